import { readFileSync } from 'node:fs';
import { EventStreamCodec } from '@smithy/eventstream-codec';
import { expect, test } from 'vitest';
import { toPlain } from '../../src/base/json/value.ts';
import { decodeCassette } from '../../src/cassette/decode.ts';
import { encodeCassette } from '../../src/cassette/encode.ts';
import { parseFast } from '../../src/cassette/yaml/fast.ts';
import { bodyPieces } from '../../src/traffic/http/body.ts';
import { readAnswer } from '../../src/traffic/providers/read.ts';

const fixture = (name) => readFileSync(new URL(`../fixtures/cassettes/${name}`, import.meta.url));
const source = { file: 'format-1.yaml', readSideFile: (name) => fixture(`format-1.files/${name}`) };
const text = fixture(source.file).toString();
const cassette = decodeCassette(text, source);
const [first, second, third, token, files, echo, empty] = cassette.interactions;
const pieces = ({ response }) => bodyPieces(response.body).map(String);

test('format 1 keeps its meaning: the file and its plain requests', () => {
  expect(cassette.agent).toEqual({ name: 'billing', digest: 'sha256:5f2b' });
  expect(first).toMatchObject({ id: 'chat-1', line: 7, reusable: true });
  expect(toPlain(first.request.body.value)).toEqual({
    model: 'small',
    system: 'You answer billing questions.\nBe brief.',
    messages: [
      { role: 'user', content: 'one \r\n two', cache: true },
      { role: 'user', content: 'a long text\n' },
      { role: 'user', content: 'data:image/png;base64,iVBORwD/' },
    ],
    $file: 'a real key',
  });
  expect(token.request.body.fields.join(' ')).toBe('scope,a user,b scope,c');
  expect(files.request.body.parts).toEqual([
    { name: 'purpose', body: { kind: 'text', text: 'batch' } },
    {
      name: 'file',
      filename: 'a.png',
      type: 'image/png',
      headers: [['content-id', '1']],
      body: { kind: 'binary', bytes: Buffer.from('89504e4700ff', 'hex') },
    },
  ]);
  expect(echo.request.body.bytes).toEqual(Buffer.of(0x00, 0xff, 0xc3, 0x28));
  expect(empty.request).toEqual({
    method: 'DELETE',
    url: 'http://localhost:8000/echo',
    headers: [],
    body: { kind: 'empty' },
  });
});

test('format 1 keeps its meaning: continuations', () => {
  expect(second.request).toMatchObject({
    method: 'POST',
    url: 'https://api.example.com/v1/messages?beta=true',
    headers: [['content-type', 'application/json']],
  });
  expect(toPlain(second.request.body.value)).toEqual({
    model: 'large',
    system: 'You answer billing questions.\nBe brief.',
    messages: ['hi', 'again'].map((content) => ({ role: 'user', content })),
  });
  expect(third.request).toEqual({ ...second.request, method: 'PUT', headers: [] });
});

test('format 1 keeps its meaning: replies', () => {
  expect(cassette.interactions.map(({ response }) => response.ended ?? response.status)).toEqual([
    200,
    'open',
    'cut',
    200,
    200,
    404,
    204,
  ]);
  expect(first.response.headers.join(' ')).toBe('set-cookie,a set-cookie,b');
  expect(pieces(first)).toEqual(['{"2": "caf\\u00e9", "1": [1.0, 1e-7, 9007199254740993]}\n']);
  expect(pieces(second)).toEqual([
    ': waiting\r\n\r\n',
    'id: 1\r\nevent: delta\r\ndata: {"text":"n\\u00e9"}\r\n\r\n',
    'id: 2\r\nevent: delta\r\ndata: {"text":" \\ud83d\\ude00"}\r\n\r\n',
    ': waiting\r\n\r\n',
    `data: {"text":"!","cost":"\${5}"}\r\n\r\n`,
    'retry: 10\r\ndata: {"all":"n\\u00e9 \\ud83d\\ude00!","arguments":"{\\"id\\":7}"}\r\n\r\n',
    'data:unfinished',
  ]);
  expect([token, files, echo, empty].map(pieces)).toEqual([
    ['{"n":1}\n', '{"n":'],
    ['say', ' "hi"'],
    ['  indented\n# not a comment\n'],
    [],
  ]);
});

test("format 1 keeps its meaning: frames, as AWS's decoder reads them", () => {
  const codec = new EventStreamCodec((bytes) => Buffer.from(bytes).toString(), Buffer.from);
  const wire = bodyPieces(third.response.body);
  expect(wire.pop()).toEqual(Buffer.alloc(3));
  const shown = ({ headers, body }) =>
    [...Object.entries(headers).map(([name, { value }]) => `${name}=${value}`), Buffer.from(body)].join(' ');
  expect(wire.map((bytes) => shown(codec.decode(bytes)))).toEqual([
    ':event-type=messageStart :content-type=application/json :message-type=event {"role":"assistant"}',
    ':event-type=chunk :content-type=application/json :message-type=event {"bytes":"eyJhIjoxfQ==","p":"abc"}',
    ':message-type=exception slow',
  ]);
});

test('both readers take the sample, and writing it back changes nothing', () => {
  expect(parseFast(text)).toBeDefined();
  expect(decodeCassette(`${text}...\n`, source)).toEqual(cassette);
  const written = encodeCassette(cassette, { text, ...source });
  expect([written.text, written.sideFiles.size]).toEqual([text, 2]);
});

test('the examples in the manual replay as it says', () => {
  const manual = readFileSync(new URL('../../docs/reference/cassettes.md', import.meta.url), 'utf8');
  const examples = [...manual.matchAll(/```yaml\n([^`]*)```/g)].map((match) => match[1]);
  const [whole, stream] = ['version:', 'answer:'].map((start) => examples.find((example) => example.startsWith(start)));
  const other = whole.slice(0, whole.indexOf('      answer:')) + stream.replace(/^(?=.)/gm, '      ');
  const [turn, pinged] = [whole, other].map((example) => decodeCassette(example, source).interactions[1]);
  expect(readAnswer(turn.response).text).toBe('No, not yet.');
  expect(toPlain(turn.request.body.value).messages).toHaveLength(4);
  expect(pieces(pinged).map((event) => /"(?:text|type)": ?"(.*?)"/.exec(event)[1])).toEqual([
    'ping',
    'No',
    ',',
    'ping',
    ' not',
    ' yet',
    '.',
  ]);
});

test('format 2 keeps its meaning, in both readers, and writing it back changes nothing', () => {
  const from = { file: 'format-2.yaml', readSideFile: (name) => fixture(`format-2.files/${name}`) };
  const sample = fixture(from.file).toString();
  const read = decodeCassette(sample, from);
  const system = 'You answer billing questions.\nBe brief.';
  expect(read.agent).toEqual({ name: 'billing', digest: 'sha256:5f2b' });
  expect(read.interactions.map(({ request, response, ...rest }) => rest)).toEqual([
    { id: 'chat-m4x8b', line: 20, reusable: true },
    { id: 'chat-t9r2c', line: 35, ownServer: true },
    { id: 'chat-1', line: 55, format: 1 },
  ]);
  expect(toPlain(read.interactions[1].request.body.value)).toEqual({
    system,
    tools: [{ name: 'lookup', $shared: 'a real key', notes: 'a long text\n' }],
    messages: ['hi', system],
  });
  expect(pieces(read.interactions[0])).toEqual(['{"$shared":"only requests refer"}']);
  expect(read.unusable.map(({ line }) => line)).toEqual([46, 63]);
  expect(parseFast(sample)).toBeDefined();
  expect(decodeCassette(`${sample}...\n`, from)).toEqual(read);
  expect(encodeCassette(read, { text: sample, ...from }).text).toBe(sample);
});
