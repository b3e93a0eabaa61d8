import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../src/base/error.ts';
import { decodeCassette } from '../../src/cassette/decode.ts';
import { encodeCassette } from '../../src/cassette/encode.ts';
import { OrderedScript } from '../../src/traffic/connections/ordered-script.ts';
import { RpcScript } from '../../src/traffic/connections/rpc-script.ts';
import { toLive, toStored } from '../../src/traffic/connections/stored.ts';
import { callsIn } from '../../src/traffic/connections/turns.ts';
import { EMPTY_BODY } from '../../src/traffic/http/types.ts';
import { twoWay as realtime } from '../../src/traffic/providers/openai-realtime/two-way.ts';
import { readAnswer, readPrompt } from '../../src/traffic/providers/read.ts';

const SETTINGS = { seed: 14, numRuns: 300 };
const source = { file: 'talk.yaml', readSideFile: () => new Uint8Array() };

const awkward = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.constantFrom('erdo-bytes-3', 'erdo-bytes-x', `\${text}`, '$file', 'null', '12', '\r\n', ' ', '[DONE]', '{'),
);
const word = fc.constantFrom(
  'type',
  'id',
  'method',
  'response',
  'item',
  'session',
  'serverContent',
  'setup',
  'toolCall',
);
const json = fc.oneof(
  fc.dictionary(fc.oneof(word, awkward), fc.oneof(awkward, fc.jsonValue({ maxDepth: 2 })), { maxKeys: 4 }),
  fc.record({
    type: fc.constantFrom('response.done', 'response.create', 'response.output_text.delta'),
    delta: awkward,
  }),
  fc.record({ type: fc.constant('response.output_audio.delta'), delta: fc.oneof(fc.base64String(), awkward) }),
  fc.record(
    { jsonrpc: fc.constant('2.0'), id: fc.nat(3), method: fc.constantFrom('ping', 'a') },
    { requiredKeys: ['jsonrpc'] },
  ),
);
const text = fc.oneof(
  awkward,
  fc.tuple(json, fc.nat(2)).map(([value, indent]) => JSON.stringify(value, null, indent)),
);
const said = fc.oneof(
  { weight: 6, arbitrary: text.map((one) => ({ kind: 'text', text: one })) },
  fc.oneof(text, fc.uint8Array()).map((bytes) => ({ kind: 'binary', bytes: Buffer.from(bytes) })),
  awkward.map((detail) => ({ kind: 'end', detail })),
);
const messages = fc.array(
  fc
    .tuple(fc.constantFrom('client', 'server', 'server'), said)
    .map(([from, one]) => toStored(from, one, realtime).message),
  { maxLength: 14 },
);

const connection = (list, path = '/v1/realtime') => ({
  request: { method: 'GET', url: `wss://api.example.test${path}`, headers: [], body: EMPTY_BODY },
  response: { status: 101, headers: [], body: { kind: 'messages', messages: list, clips: { client: [], server: [] } } },
});

test("any message of a server's comes back from its stored form as it was", () => {
  fc.assert(
    fc.property(said, (one) => void expect(toLive(toStored('server', one, realtime))).toEqual(one)),
    SETTINGS,
  );
});

test('any messages come back from a cassette, and every reader takes them', () => {
  const paths = fc.constantFrom('/v1/realtime', '/v1/responses', '/ws/BidiGenerateContent', '/rpc');
  const check = (list, path) => {
    const [read] = decodeCassette(encodeCassette({ interactions: [connection(list, path)] }).text, source).interactions;
    expect(read.response.body.messages).toEqual(list);
    for (const { request, response } of callsIn(read) ?? []) if (readPrompt(request)) readAnswer(response);
  };
  fc.assert(fc.property(messages, paths, check), SETTINGS);
});

test("once a client has said all its messages, each of the server's has come due exactly once", () => {
  const check = (all, Script) => {
    const list = all.filter(({ text }) => !/erdo-bytes-\d/.test(text));
    const script = new Script(list);
    const due = script.due();
    for (const [index, { from }] of list.entries()) {
      if (from === 'server') continue;
      // Nothing is given away that was recorded after what the client has still to say.
      if (Script === OrderedScript) expect(Math.max(-1, ...due)).toBeLessThan(index);
      script.take(index);
      due.push(...script.due());
    }
    expect(due.sort((a, b) => a - b)).toEqual([...list.keys()].filter((index) => list[index].from === 'server'));
    expect([script.isComplete(), script.awaited()]).toEqual([true, undefined]);
  };
  fc.assert(fc.property(messages, fc.constantFrom(OrderedScript, RpcScript), check), SETTINGS);
});

const BY_HAND = `version: 2
interactions:
  - request: {method: GET, url: "wss://api.example.test/live"}
    response:
      status: 101
      messages:
        - server: hello # it speaks first
        - client: {ask: 1}
        - {end: server, with: 1000}
`;

test('a connection can be written by hand', () => {
  expect(decodeCassette(BY_HAND, source).interactions[0].response.body.messages).toEqual([
    { from: 'server', text: 'hello' },
    { from: 'client', text: '{"ask":1}' },
    { from: 'server', text: '1000', kind: 'end' },
  ]);
});

test.each([
  ['- server: hello', '- sever: hello', /talk.yaml:7.*client, server/],
  ['end: server', 'end: both', /talk.yaml:9.*client or server/],
  ['- client: {ask: 1}', '- {client: a, server: b}', /talk.yaml:8.*unknown key "server"/],
  ['status: 101', 'status: 101\n      bytes: {client: [{file: ../a.raw, size: 1}]}', /talk.yaml:6.*side file/],
])('%j changed to %j is refused with its line', (from, to, message) => {
  const read = () => decodeCassette(BY_HAND.replace(from, to), source);
  expect(read).toThrow(InputError);
  expect(read).toThrow(message);
});
