import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonical, fingerprintOf } from '../../src/base/json/canonical.ts';
import { Packed } from '../../src/base/json/packed.ts';
import { parseJson } from '../../src/base/json/parse.ts';
import { SharingParser } from '../../src/base/json/sharing-parser.ts';
import { fromPlain, sameJson } from '../../src/base/json/value.ts';

const parse = (parser, text) => parser.parse(Buffer.from(text));
const messagesOf = (parser, messages, indent) =>
  parse(parser, JSON.stringify({ messages }, null, indent)).get('messages');
const [ask, answer, more] = ['é "one" }', 'two \\', '{three'].map((content) => ({ role: 'user', content }));

test.each([undefined, 2])('a message that comes again is the same object, wherever it stands (indent %s)', (indent) => {
  const parser = new SharingParser();
  const first = messagesOf(parser, [ask, answer], indent);
  const marked = messagesOf(parser, [{ ...ask, cache_control: {} }, answer, more], indent);
  const window = messagesOf(parser, [more, ask], indent);
  expect(marked[0]).not.toBe(first[0]);
  expect(marked[1]).toBe(first[1]);
  expect(window[0]).toBe(marked[2]);
  expect(window[1]).toBe(first[0]);
});

test('it forgets what many other documents have followed', () => {
  const parser = new SharingParser();
  const [first] = messagesOf(parser, [ask]);
  for (let count = 0; count < 60; count++) messagesOf(parser, [{ content: String(count).padEnd(100_000) }]);
  expect(messagesOf(parser, [ask])[0]).not.toBe(first);
});

test.each([
  '{"a":{"b":{},{}}}',
  '{"a":[{"b":1,"b":2}]}',
  '{"a":[{"b":1},]}',
  '{"a":[{"b":"1}]}',
  '{"a":[{}{}]}',
  `{"a":[{"b":${'['.repeat(256)}${']'.repeat(256)}}]}`,
])('it declines what the plain parser does: %#', (text) => {
  expect(parse(new SharingParser(), text)).toBeUndefined();
});

test('after any documents, it reads a whole or a damaged one as the plain parser does', () => {
  const item = fc.oneof(fc.constantFrom(ask, answer, more, { $run: 0 }, {}), fc.jsonValue({ maxDepth: 2 }));
  const member = fc.oneof(fc.array(item), fc.dictionary(fc.string(), item), item);
  const damage = fc.option(fc.tuple(fc.nat(), fc.nat(1), fc.constantFrom('', ...'{}[],"\\ x')));
  const document = fc.tuple(fc.oneof(fc.dictionary(fc.string(), member), fc.array(member)), damage);
  const readsAlike = (documents) => {
    const parser = new SharingParser();
    return documents.every(([value, damaged]) => {
      const whole = JSON.stringify(value);
      const [at, cut, added] = damaged ?? [0, 0, ''];
      const text = (whole.slice(0, at % whole.length) + added + whole.slice((at % whole.length) + cut)).toWellFormed();
      return sameJson(parse(parser, text), parseJson(text));
    });
  };
  fc.assert(fc.property(fc.array(document, { minLength: 2 }), readsAlike), { seed: 18, numRuns: 200 });
});

test('long lists have one fingerprint exactly when they have one canonical text', () => {
  const list = Array.from({ length: 70 }, (_, n) => ({ n, text: 'x' }));
  const edits = [{ text: 'x', n: 9 }, { n: 9, text: 'y' }, { n: 9, text: '\ud800' }, { n: 9, text: '\ud801' }, 9, null];
  const values = [list, list.slice(1), list.toReversed(), ...edits.map((item) => list.with(9, item))].map(fromPlain);
  const classes = (name) => values.map((value) => values.findIndex((other) => name(other) === name(value)));
  expect(classes(fingerprintOf)).toEqual(classes(canonical));
});

test('a packed value reads the same after any number of others', () => {
  const items = Array.from({ length: 200 }, (_, n) => fromPlain({ n }));
  const lists = [items, items.slice(0, 128), items.with(70, fromPlain({})), items.with(64, 1), items.slice(3)];
  const values = [...lists, ...lists].map((list, n) => new Map(Object.entries({ n, list, tools: items, z: [] })));
  const packed = values.map((value) => new Packed(value));
  expect(packed[0].value).not.toBe(values[0]);
  expect(packed.filter((one, at) => !sameJson(one.value, values[at]))).toEqual([]);
});

test('two forms of one history each share their pieces with the turn before', () => {
  const live = Array.from({ length: 130 }, (_, n) => fromPlain({ n }));
  const portable = live.with(1, fromPlain({}));
  const turns = [live.slice(0, 128), portable.slice(0, 128), live, portable];
  const [first, second, third, fourth] = turns.map((list) => new Packed(new Map([['list', list]])).lists[0][1]);
  expect(third[0]).toBe(first[0]);
  expect(fourth[0]).toBe(second[0]);
  expect(fourth[1]).toBe(first[1]);
});
