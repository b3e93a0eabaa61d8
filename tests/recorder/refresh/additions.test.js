// A listener adds to its cassette without going over the old recordings. The result must be that of a whole rewrite.
import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { Composer } from '../../../src/cassette/compose.ts';
import { GrowingCassette } from '../../../src/cassette/growing/cassette.ts';
import { readCassette } from '../../../src/cassette/store/cassettes.ts';
import { Redactor } from '../../../src/traffic/redact/redactor.ts';
import { everythingIn } from '../../support/cli.js';
import { openProxy } from '../../support/in-process.js';
import { API, chat, completion } from '../../support/proxy.js';

afterEach(() => vi.restoreAllMocks());

const CHAT = `${API}/v1/chat/completions`;
const long = (word, times = 40) => `${word} is a word that goes on.\n`.repeat(times);
const fileOf = (proxy) => join(proxy.dir, 'default.yaml');
const edit = (proxy, change) => writeFileSync(fileOf(proxy), change(proxy.cassette()));

function numberedReplies() {
  let count = 0;
  return ({ url }) => {
    const id = `reply-${++count}`;
    if (url === CHAT) return { json: completion(`Answer ${count}`, { id }) };
    const output = [
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: `Answer ${count}` }] },
    ];
    return { json: url.endsWith('/responses') ? { id, object: 'response', status: 'completed', output } : { count } };
  };
}

const OPENINGS = [
  [],
  [{ role: 'system', content: long('One') }],
  [{ role: 'system', content: long('Two') }],
  // Conversations that all begin with the same answer are tied to the first of them.
  [
    { role: 'system', content: long('Three') },
    { role: 'assistant', content: 'How can I help?' },
  ],
];
const TOOLS = ['a', 'b'].map((name) => ({ type: 'function', function: { name, description: long(name, 10) } }));
const WORDS = [
  'hi',
  'why?',
  'café',
  long('Paper'),
  long('Book'),
  `data:image/png;base64,${'QUJD'.repeat(400)}`,
  `Read ${process.cwd()}/a.txt`,
];
const EDITS = [
  (text) => `# About these.\n${text}`,
  (text) => `${text}# The end.\n`,
  (text) => `${text}  # After the last.\n`,
  (text) => text.replace(/^ {2}- id:/m, '  # The first.\n$&'),
  (text) => text.replace(/^ {2}- name:/m, '  # Shared.\n$&'),
  (text) => text.replace(/^ {4}stamp: .*\n/m, ''),
  (text) => text.replace(/(.*)^ {4}stamp: \w+\n/ms, '$1'),
  (text) => text.replaceAll('\n', '\r\n'),
];

const steps = fc.array(
  fc.record({
    kind: fc.constantFrom('next', 'next', 'next', 'new', 'new', 'by id', 'tool', 'twice', 'edit'),
    from: fc.nat(50),
    words: fc.constantFrom(...WORDS),
    tools: fc.subarray(TOOLS),
    writes: fc.nat(3).map(Boolean),
  }),
  { minLength: 12, maxLength: 30 },
);

/** Gives the cassette after each write. */
async function follow(script) {
  const proxy = await openProxy({ upstream: numberedReplies() });
  const [histories, ids, texts] = [[], [], []];
  for (const { kind, from, words, tools, writes } of script) {
    const pick = (list) => list[from % list.length];
    if (kind === 'tool') await proxy.send(`https://tool${from % 2}.example.test/find?q=${from}`);
    else if (kind === 'edit') proxy.cassette() && edit(proxy, pick(EDITS));
    else if (kind === 'by id') {
      const json = { model: 'small', input: `${words} ${from}`, previous_response_id: pick([...ids, undefined]) };
      ids.push((await proxy.send(`${API}/v1/responses`, { json })).json().id);
    } else {
      const messages = [...((kind !== 'new' && pick(histories)) || pick(OPENINGS)), { role: 'user', content: words }];
      const ask = () => proxy.send(CHAT, { json: { model: 'small', messages, tools } });
      const [reply] = await Promise.all(kind === 'twice' ? [ask(), ask()] : [ask()]);
      histories.push([...messages, reply.json().choices[0].message]);
    }
    if (!writes) continue;
    await proxy.registry.flush();
    texts.push(proxy.cassette());
  }
  const [{ errors }] = await proxy.close();
  expect(errors).toEqual([]);
  return [...texts, proxy.cassette()];
}

test('after each write the file is, byte for byte, what a whole rewrite gives', async () => {
  const grow = vi.spyOn(GrowingCassette.prototype, 'grow');
  await fc.assert(
    fc.asyncProperty(steps, async (script) => {
      const added = await follow(script);
      const open = vi.spyOn(GrowingCassette, 'open').mockReturnValue(undefined);
      const rewritten = await follow(script).finally(() => open.mockRestore());
      expect(added).toEqual(rewritten);
    }),
    { seed: 18, numRuns: 8, endOnFailure: true },
  );
  expect(grow.mock.results.filter(({ value }) => value).length).toBeGreaterThan(40);
}, 120_000);

const question = (number, opening = OPENINGS[1]) => ({
  json: { model: 'small', messages: [...opening, { role: 'user', content: `Question ${number}` }] },
});

/** A listener that has written `count` recordings, and one more on its own. */
async function listenerWith(count, opening) {
  const proxy = await openProxy({ upstream: numberedReplies() });
  for (let number = 0; number <= count; number++) {
    await proxy.send(CHAT, question(number, opening));
    if (number >= count - 1) await proxy.registry.flush();
  }
  await proxy.send(CHAT, question(0, opening));
  return proxy;
}

const nextTurn = (number, opening = OPENINGS[1]) =>
  question(`after ${number}`, [
    ...question(number, opening).json.messages,
    { role: 'assistant', content: `Answer ${number + 1}` },
  ]);

test.each([
  ['separate conversations', OPENINGS[1]],
  ['conversations that open with the same answer', OPENINGS[3]],
])('the work of a write does not grow with the number of %s', async (_, opening) => {
  const workWith = async (count) => {
    const proxy = await listenerWith(count, opening);
    const spies = [
      vi.spyOn(Composer.prototype, 'text'),
      ...['request', 'recorded'].map((name) => vi.spyOn(Redactor.prototype, name)),
    ];
    for (const request of [question('new', opening), nextTurn(3, opening), question(0, opening)]) {
      await proxy.send(CHAT, request);
      await proxy.registry.flush();
      await new Promise((resolve) => setTimeout(resolve, 110));
    }
    const [composed, ...scans] = spies.map(({ mock }) => mock.calls);
    const work = [composed.map(([{ interactions }]) => interactions.length), scans.map(({ length }) => length)];
    vi.restoreAllMocks();
    expect(readCassette(fileOf(proxy)).interactions[4].request.body.value.get('messages')).toHaveLength(
      opening.length + 3,
    );
    await proxy.close();
    return work;
  };
  expect(await workWith(100)).toEqual(await workWith(10));
});

test('what was added plays at once, and every recording is known by its id and its line', async () => {
  const proxy = await listenerWith(5);
  await proxy.send(CHAT, nextTurn(1));
  await proxy.registry.flush();
  expect(await proxy.send(CHAT, nextTurn(1))).toMatchObject({ status: 200, fromUpstream: false });
  const { playback } = (await proxy.registry.resolve({})).parts;
  const places = (interactions) => interactions.map(({ id, line }) => `${id} ${line}`).sort();
  expect(places(playback.playlist.recordings.map(({ interaction }) => interaction))).toEqual(
    places(readCassette(fileOf(proxy)).interactions),
  );
  await proxy.close();
});

test("another process's recordings are kept, also when they come while the lock is awaited", async () => {
  const proxy = await listenerWith(3);
  const other = await openProxy({ dir: proxy.dir, upstream: numberedReplies() });
  for (const name of ['a', 'b']) {
    await Promise.all([proxy.send(CHAT, question(`ours ${name}`)), other.send(CHAT, question(`theirs ${name}`))]);
    await Promise.all([proxy.registry.flush(), other.registry.flush()]);
  }
  expect(proxy.cassette().match(/Question (ours|theirs) [ab]/g)).toHaveLength(4);
  await Promise.all([proxy.close(), other.close()]);
});

test("an edit that leaves the file's size and time as they were is kept", async () => {
  const proxy = await listenerWith(3);
  for (const [index, answer] of ['Answer 1', 'Answer 2'].entries()) {
    utimesSync(fileOf(proxy), 1e9, 1e9);
    await proxy.send(CHAT, question(`new ${index}`));
    const { grow } = GrowingCassette.prototype;
    vi.spyOn(GrowingCassette.prototype, 'grow').mockImplementationOnce(function (interactions) {
      edit(proxy, (text) => text.replace(answer, `Edited ${index}`));
      utimesSync(fileOf(proxy), 1e9, 1e9);
      return grow.call(this, interactions);
    });
    await proxy.registry.flush();
    vi.restoreAllMocks();
  }
  expect(readFileSync(fileOf(proxy), 'utf8').match(/Edited \d|Question new \d/g)).toHaveLength(4);
  await proxy.close();
});

test.each([
  ['has the anchor', 0],
  ['has an alias', 1],
])('YAML aliases keep their meaning when a value comes to be shared with the recording that %s', async (_, place) => {
  const proxy = await openProxy({ upstream: numberedReplies() });
  for (const at of [0, 1]) await proxy.send(CHAT, question(at, OPENINGS[at + 1]));
  await proxy.registry.flush();
  edit(proxy, (text) =>
    text.replace('model: small', 'model: &model small').replaceAll('model: small', 'model: *model'),
  );
  await proxy.send(CHAT, question('new', OPENINGS[place + 1]));
  await proxy.registry.flush();
  const { interactions } = readCassette(fileOf(proxy));
  expect(interactions.map(({ request }) => request.body.value.get('model'))).toEqual(['small', 'small', 'small']);
  expect((await proxy.close())[0].errors).toEqual([]);
});

test('a reply that ends the file in a "|+" scalar does not gain the blank line before a new recording', async () => {
  const proxy = await openProxy({ upstream: () => ({ headers: { 'content-type': 'text/plain' }, body: 'Hello' }) });
  await proxy.send(`${API}/first`);
  await proxy.registry.flush();
  edit(proxy, (text) => text.replace('text: Hello', 'text: |+\n        Hello'));
  await proxy.send(`${API}/second`);
  await proxy.registry.flush();
  expect(readCassette(fileOf(proxy)).interactions.map(({ response }) => response.body.text)).toEqual([
    'Hello\n',
    'Hello',
  ]);
  await proxy.close();
});

test('a new turn never takes the continuations of the whole cassette past what can be read', async () => {
  const proxy = await listenerWith(1);
  const item = (id, request) =>
    `\n  - id: ${id}\n    request:\n      ${request.join('\n      ')}\n    response:\n      status: 200\n`;
  // Each copies an object of one member, which counts as 4 items, and its list: 50 million in all, the very limit.
  const length = 99_996;
  const base = item('base', ['method: POST', `url: ${API}/sum`, `json: {data: [${Array(length).fill(0).join(', ')}]}`]);
  const turns = Array.from({ length: 500 }, (_, at) =>
    item(`cut-${at}`, ['continues: base', `remove: ["data[1:${length}]"]`]),
  );
  edit(proxy, (text) => text + base + turns.join(''));
  for (const request of [question('new'), nextTurn(1)]) {
    await proxy.send(CHAT, request);
    await proxy.registry.flush();
  }
  expect(readCassette(fileOf(proxy)).interactions).toHaveLength(505);
  expect((await proxy.close())[0].errors).toEqual([]);
}, 120_000);

test('a secret that is learnt later goes from what is unwritten, and the old recordings match without it', async () => {
  const [early, late] = ['Vq7hT2mXw9LpR4zK', 'Bn3cY8dFs6JgU1eA'];
  const proxy = await listenerWith(3);
  await proxy.send(CHAT, { json: chat('Be brief.', `Use ${early} here`) });
  await proxy.registry.flush();
  await proxy.send(CHAT, { json: chat('Be brief.', `And ${late} there`) });
  for (const key of [early, late]) await proxy.send(`${API}/${key.length}`, { headers: { 'x-api-key': key } });
  await proxy.registry.flush();
  expect(everythingIn(proxy.dir)).not.toContain(late);
  const again = await proxy.send(CHAT, { json: chat('Be brief.', `Use ${early} here`) });
  expect(again).toMatchObject({ status: 200, fromUpstream: false });
  await proxy.close();
});

test('a signature that is new in each request does not have the old recordings sanitised again', async () => {
  const proxy = await listenerWith(3);
  const signed = async (number) => {
    const signature = `${number}f3a9c1e5b2d8046`.repeat(4);
    const credential = `${['AKIA', 'Q7RZ2M4XKP9TB3WN'].join('')}/20260101/us-east-1/bedrock/aws4_request`;
    const authorization = `AWS4-HMAC-SHA256 Credential=${credential}, SignedHeaders=host, Signature=${signature}`;
    await proxy.send(CHAT, { ...question(`signed ${number}`), headers: { authorization } });
    await proxy.registry.flush();
  };
  for (const number of [1, 2]) await signed(number);
  const recorded = vi.spyOn(Redactor.prototype, 'recorded');
  for (const number of [3, 4]) await signed(number);
  expect(recorded).not.toHaveBeenCalled();
  await proxy.close();
});
