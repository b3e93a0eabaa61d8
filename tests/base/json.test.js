import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonical } from '../../src/base/json/canonical.js';
import { differences } from '../../src/base/json/diff.js';
import { JsonDepthError, parseJson, parseJsonBytes } from '../../src/base/json/parse.js';
import { formatPath } from '../../src/base/json/path.js';
import { compileQuery } from '../../src/base/json/query.js';
import { toPlain } from '../../src/base/json/value.js';
import { detectStyle, writeJson } from '../../src/base/json/write.js';

const same = (a, b) => canonical(parseJson(a)) === canonical(parseJson(b));

test('number spelling and key order survive', () => {
  const text = '{"z":1.0,"2":0,"1":0,"id":9007199254740993,"e":1E+3,"n":-0,"__proto__":[]}';
  expect(writeJson(parseJson(text))).toBe(text);
});

test('agrees with JSON.parse on values', () => {
  fc.assert(
    fc.property(
      fc.json({ stringUnit: 'binary' }),
      (text) => void expect(toPlain(parseJson(text))).toEqual(JSON.parse(text)),
    ),
  );
});

test('accepts nothing that JSON.parse refuses, and never throws on damaged text', () => {
  const damage = fc.constantFrom(...'{}[]",:\\ \n\t0-.eEtn\u0001u', '');
  fc.assert(
    fc.property(fc.json(), fc.nat(), damage, (text, at, character) => {
      const cut = at % text.length;
      const damaged = text.slice(0, cut) + character + text.slice(cut + 1);
      const value = parseJson(damaged);
      if (value !== undefined) expect(toPlain(value)).toEqual(JSON.parse(damaged));
    }),
    { numRuns: 3000 },
  );
});

test('bytes parse as their text does, whole or damaged, and not at all unless they are UTF-8', () => {
  const damage = fc.constantFrom(...'{["\\ \n\0\x7fué’😀\ufeff', '');
  fc.assert(
    fc.property(fc.json({ stringUnit: 'grapheme' }), fc.nat(), damage, (text, at, character) => {
      const cut = at % text.length;
      for (const bytes of [Buffer.from(text), Buffer.from(text.slice(0, cut) + character + text.slice(cut))])
        expect(parseJsonBytes(bytes)).toEqual(parseJson(bytes.toString()));
    }),
    { numRuns: 3000 },
  );
  expect(toPlain(parseJsonBytes(Buffer.from('{"é":["a’\\n\\u00e9😀","]"]}')))).toEqual({ é: ['a’\né😀', ']'] });
  expect(parseJsonBytes(Buffer.from('["\xe9"]', 'latin1'))).toBeUndefined();
});

test('a repeated key is not structure, and depth is limited', () => {
  expect(parseJson('{"a":1,"a":2}')).toBeUndefined();
  expect(() => parseJson('['.repeat(100_000))).toThrow(JsonDepthError);
});

test.each([
  ['{"a":[1,{}],"b":"é"}', 'compact'],
  ['{"a": [1, {}], "b": "\\u00e9"}', 'spaced ascii'],
  ['{\n  "a": [\n    1\n  ],\n  "b": []\n}\n', 'indent-2 newline'],
  ['{"a":"\\u003cb\\u003e \\u0026"}\n', 'compact html newline'],
  ['{"a":"x\\/y"}', 'compact slashes'],
  ['{ "w" : "né" }', undefined],
])('the style of %j is %s', (text, style) => {
  expect(detectStyle(parseJson(text), text)).toBe(style);
});

test('canonical text ignores order and spelling, and nothing else', () => {
  expect(same('{"a":1.0,"b":[1e2,-0.0]}', '{ "b":[100,0], "a":1 }')).toBe(true);
  expect(same('[90071992547409930e-1]', '[9007199254740993]')).toBe(true);
  expect(same('[9007199254740993]', '[9007199254740992]')).toBe(false);
  expect(same('[0.1]', '[0.10000000000000001]')).toBe(false);
  expect(same('["1"]', '[1]')).toBe(false);
  expect(same('["a","b"]', '["a,\\"1:b"]')).toBe(false);
});

test('differences reach into JSON held in strings', () => {
  const [found] = differences(parseJson('{"c":"{\\"dir\\":1}"}'), parseJson('{"c":"{\\"dir\\":2}"}'));
  expect(found).toEqual({ path: ['c', 'dir'], before: 1, after: 2, embeddedAt: 1 });
});

test('a query gives paths', () => {
  expect(compileQuery('m[*].id')(parseJson('{"m":[{"id":1},{},{"id":2}]}')).map(formatPath)).toEqual([
    '$.m[0].id',
    '$.m[2].id',
  ]);
});
