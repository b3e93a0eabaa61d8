// Turns of a long conversation share their work. Every promise must hold there as it does in a short one.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';
import { readCassette } from '../../../src/cassette/store/cassettes.ts';
import { Matcher } from '../../../src/traffic/match/matcher.ts';
import { Scanner } from '../../../src/traffic/redact/scanner.ts';
import { openProxy } from '../../support/in-process.js';

const URL = 'https://api.anthropic.com/v1/messages';
const ADA = { project: '/home/ada/ferry', home: '/home/ada', tmp: '/tmp' };
const CI = { project: '/builds/7/fork', home: '/users/runner', tmp: '/scratch' };
const KEY = ['sk', 'proj', 'b3Nc7Hq1Zr'.repeat(6)].join('-');
const TOKEN = ['q7Zr', 'Lm42', 'Xw9t', 'Bv31'].join('');
const SYSTEM = 'Be brief. Now: 2026-03-01T10:00:00Z';
const TURNS = 70;

const usualResult = (turn) => `Result ${turn}. ${'All is well here. '.repeat(10)}`;

/** The request of a turn, from 0, with the cache mark on its newest message. */
function requestOf(turn, { project = ADA.project, result = () => undefined, system = SYSTEM } = {}) {
  const messages = [{ role: 'user', content: [{ type: 'text', text: 'Tidy up.' }] }];
  for (let at = 0; at < turn; at++) {
    const [id, content] = [`toolu_${at}`, result(at) ?? usualResult(at)];
    messages.push(
      { role: 'assistant', content: [{ type: 'tool_use', id, name: 'read', input: { path: `${project}/f${at}.py` } }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content }] },
    );
  }
  messages.at(-1).content[0].cache_control = { type: 'ephemeral' };
  return { json: { model: 'claude', system, messages } };
}

const upstream = ({ json }) => ({ json: { turn: (json().messages.length - 1) / 2 } });

async function converse(client, options, turns = TURNS) {
  const answered = [];
  for (let turn = 0; turn < turns; turn++)
    answered.push((await client.send(URL, requestOf(turn, options))).json().turn);
  return answered;
}

async function record(options, settings) {
  const proxy = await openProxy({ upstream, ...settings });
  expect((await proxy.run((client) => converse(client, options), { folders: ADA })).errors).toEqual([]);
  return proxy;
}

async function ask({ dir }, request, { folders = ADA, ...settings } = {}) {
  const proxy = await openProxy({ dir, offline: true, ...settings });
  const { result, misses } = await proxy.run((client) => client.send(URL, request), { folders });
  return misses[0]?.message ?? result.json().turn;
}

const at = (place, text) => (turn) => (turn === place ? text : undefined);

let plain;
beforeAll(async () => {
  const dir = mkdtempSync(join(tmpdir(), 'erdo-test-'));
  plain = await record({}, { dir });
  return () => rmSync(dir, { recursive: true });
});
afterEach(() => vi.restoreAllMocks());

test('it replays whole in another folder', async () => {
  const proxy = await openProxy({ dir: plain.dir, offline: true });
  const { result, inexact } = await proxy.run((client) => converse(client, CI), { folders: CI });
  expect(result).toEqual([...Array(TURNS).keys()]);
  expect(inexact).toEqual([]);
  expect(plain.cassette()).not.toContain(`${ADA.project}/f`);
});

test('a run holds a message once, and scans it once, however many turns repeat it', async () => {
  const proxy = await openProxy({ upstream });
  const client = await proxy.start({ folders: ADA });
  const options = { result: at(35, `OPENAI_API_KEY=${KEY}`) };
  await converse(client, options, 45);
  const find = vi.spyOn(Scanner.prototype, 'find');
  await client.send(URL, requestOf(45, options));
  const ids = find.mock.calls.map(([text]) => text).filter((text) => text.startsWith('toolu_'));
  expect(new Set(ids)).toEqual(new Set(['toolu_43', 'toolu_44']));

  const run = [...proxy.registry.live][0];
  const [earlier, later] = run.parts.recorder.unwritten
    .slice(-2)
    .map(({ request }) => request.body.value.get('messages'));
  expect(earlier.filter((message, index) => message !== later[index])).toEqual([earlier.at(-1)]);
  await client.end();
  expect(proxy.cassette()).not.toContain(KEY);
});

test.each([
  ['a hit', {}, '55'],
  ['a miss', { result: at(50, 'Another result.') }, 'Another'],
  ['a miss with advice', { system: SYSTEM.replace('10:00', '11:30') }, '--mask timestamp'],
])('%s reads only a few of the long turns', async (_, options, says) => {
  const key = vi.spyOn(Matcher.prototype, 'key');
  expect(String(await ask(plain, requestOf(55, options)))).toContain(says);
  const lengths = new Set(key.mock.calls.map(([{ body }]) => body.value.get('messages').length));
  expect([...lengths].filter((length) => length > 64).length).toBeLessThan(9);
});

test.each([1, 40, TURNS - 2])(
  'one changed word in result %i is a miss that names it and its recording',
  async (turn) => {
    const message = await ask(plain, requestOf(TURNS - 1, { ...CI, result: at(turn, `${usualResult(turn)}Not`) }), {
      folders: CI,
    });
    const { id } = readCassette(`${plain.dir}/default.yaml`).interactions.at(-1);
    expect(message).toContain(`Nearest recording: ${id}`);
    expect(message.match(/\$\.\S+:/g)).toEqual([`$.messages[${2 * turn + 2}].content[0].content:`]);
  },
);

test('a turn far past the end is compared with the last one', async () => {
  const { id } = readCassette(`${plain.dir}/default.yaml`).interactions.at(-1);
  expect(await ask(plain, requestOf(TURNS + 20))).toContain(`Nearest recording: ${id}`);
});

test('a secret that comes to light at the end goes from every turn', async () => {
  const proxy = await openProxy({ upstream });
  const options = { result: at(40, `Use ${TOKEN} later.`) };
  await proxy.run(async (client) => {
    await converse(client, options);
    await client.send(URL, { ...requestOf(TURNS, options), headers: { authorization: `Bearer ${TOKEN}` } });
  });
  expect(proxy.cassette()).toContain('Use erdo-redacted later.');
  expect(proxy.cassette()).not.toContain(TOKEN);
  expect(await ask(proxy, requestOf(60, { result: at(40, 'Use dummy later.') }))).toBe(60);
  // Only turns that are far from this one show where the secret stands.
  const early = await ask(proxy, requestOf(3, { result: at(1, `Use ${TOKEN} later.`) }));
  expect(early).toContain('<withheld>');
  expect(early).not.toContain(TOKEN);
});

test('advice for an early turn covers the later ones, and is right', async () => {
  const stamped = (day) => ({
    system: `Now: 2026-03-0${day}T10:00:00Z`,
    result: at(50, `Started at 2026-03-0${day}T10:00:00Z`),
  });
  const proxy = await record(stamped(1));
  expect(await ask(proxy, requestOf(0, stamped(2)))).toContain('--mask timestamp');
  expect(await ask(proxy, requestOf(60, stamped(2)), { mask: ['timestamp'] })).toBe(60);
});

test.each(['$.messages', '$[?@[0].role]', '..[?length(@) > 0 && @[0].role]'])(
  'under a mask of the whole history, %s, its length does not count',
  async (path) => {
    expect(await ask(plain, requestOf(TURNS + 5), { mask: [{ path }] })).toBe(0);
  },
);

test('a later run extends it from another folder, and a literal path replays', async () => {
  const { dir } = await record();
  const proxy = await openProxy({ dir, upstream });
  const { counts } = await proxy.run((client) => converse(client, CI, TURNS + 2), { folders: CI });
  expect(counts).toMatchObject({ replayed: TURNS, recorded: 2 });
  expect(proxy.cassette().match(/continues:/g)).toHaveLength(TURNS + 1);
  expect(await ask(proxy, requestOf(TURNS + 1))).toBe(TURNS + 1);
  expect(await ask(proxy, requestOf(60), { folders: CI })).toBe(60);
});
