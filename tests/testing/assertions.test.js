import { expect, test } from 'vitest';
import * as api from '../../src/index.ts';

const erdo = { ...api };

const data = { user: { name: 'Ada', note: null, admin: true }, items: [{ id: 1 }, { id: 2 }], map: { 0: 'zero' } };
const events = [
  { payload: 'a fragment' },
  { payload: { dataset: { id: 'd1', key: 'sales' } } },
  { payload: { datasets: ['d2'] } },
];

test.each([
  ['textContains', ['Hello World', 'World'], true],
  ['textContains', ['Hello World', 'world'], false],
  ['textContains', ['Hello World', 'wORLD', { caseSensitive: false }], true],
  ['textContains', [{ answer: 'forty' }, 'forty'], true],
  ['textEquals', [42, '42'], true],
  ['textEquals', [' yes', 'yes'], false],
  ['textEquals', ['YES', 'yes', { caseSensitive: false }], true],
  ['textMatches', ['order 1234 sent', '\\d{4}'], true],
  ['textMatches', ['SENT', /sent/], false],
  ['textMatches', ['SENT', 'sent', 'i'], true],
  ['containsConcepts', ['Sorry, Money back.', [['refund', 'money back'], 'sorry']], true],
  ['containsConcepts', ['Money back.', [['refund', 'money back'], 'sorry']], false],
  ['containsConcepts', ['Sorry', ['sorry'], { caseSensitive: true }], false],
  ['jsonPathExists', [data, 'user.note'], true],
  ['jsonPathExists', [data, 'user.age'], false],
  ['jsonPathExists', [data, 'user.constructor'], false],
  ['jsonPathExists', [data, 'items.0'], false],
  ['jsonPathExists', [data, 'items.length'], false],
  ['jsonPathExists', [data, 'items[2]'], false],
  ['jsonPathExists', [data, 'map.0'], true],
  ['jsonPathExists', ['{', ''], false],
  ['jsonPathEquals', [data, 'items[-1].id', 2], true],
  ['jsonPathEquals', [data, 'items[0].id', '1'], false],
  ['jsonPathEquals', [data, 'user.admin', 1], true],
  ['jsonPathEquals', [JSON.stringify(data), 'user', { admin: true, note: null, name: 'Ada' }], true],
  ['jsonPathEquals', [data, 'user', { name: 'Ada' }], false],
  ['jsonPathEquals', ['[1]', '', [1]], true],
  ['jsonPathEquals', ['not JSON', 'a', 1], false],
  ['hasDataset', [{ events }], true],
  ['hasDataset', [{ events }, { id: 'other', key: 'sales' }], true],
  ['hasDataset', [{ events }, { id: 'd2' }], true],
  ['hasDataset', [{ events }, { key: 'd2' }], false],
  ['hasDataset', [{ datasets: [], events }], false],
])('%s of %j is %s', (name, args, expected) => {
  expect(erdo[name](...args)).toBe(expected);
});

test('jsonPathEquals throws where there is nothing', () => {
  expect(() => erdo.jsonPathEquals(data, 'user.age', undefined)).toThrow('nothing at the path "user.age"');
});

test('assertions on calls say so when there is no run', async () => {
  await expect(erdo.assertMaxModelCalls(1)).rejects.toThrow('There is no run to look at');
});
