// What must not be read again and again where there are many files, or large ones.
import fs, { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { removeLeftovers } from '../../../src/base/atomic.ts';
import { decodeCassette } from '../../../src/cassette/decode.ts';
import { cassettePath } from '../../../src/cassette/store/paths.ts';
import { withReadableReply } from '../../../src/recorder/refresh/readable.ts';
import { folder } from '../../support/cli.js';

afterEach(() => vi.restoreAllMocks());

test('a crowded folder is listed once for leftovers, and each file still loses its own', () => {
  const names = Array.from({ length: 300 }, (_, index) => `${index}.yaml`);
  const dir = folder(Object.fromEntries([...names, '.7.yaml.1.tmp', '.8.yaml.1.tmp'].map((name) => [name, ''])));
  const list = vi.spyOn(fs, 'readdirSync');
  for (const name of names.slice(0, 8)) removeLeftovers(join(dir, name));
  expect(list).toHaveBeenCalledOnce();
  expect(['.7.yaml.1.tmp', '.8.yaml.1.tmp'].map((name) => existsSync(join(dir, name)))).toEqual([false, true]);
});

test('a name that differs by case is noticed in a folder that had long been unchanged', async () => {
  const dir = folder();
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  expect(basename(cassettePath(dir, 'shop'))).toBe('shop.yaml');
  const { ctimeMs } = fs.statSync(dir);
  await vi.waitFor(() => {
    fs.rmSync(join(dir, 'Shop.yaml'), { force: true });
    writeFileSync(join(dir, 'Shop.yaml'), '');
    expect(fs.statSync(dir).ctimeMs).not.toBe(ctimeMs);
  });
  expect(basename(cassettePath(dir, 'shop'))).toMatch(/^shop-\w{8}\.yaml$/);
});

test('a clip is seen to be whole without being read', () => {
  const text = `version: 2
interactions:
  - id: live-1
    request: {method: GET, url: 'wss://api.example.test/live'}
    response:
      status: 101
      messages: []
      bytes: {server: [{file: 0123456789abcdef.raw, size: 4}]}
`;
  const readSideFile = vi.fn(() => Buffer.from('12'));
  const sizesWith = (size) => {
    const [stored] = decodeCassette(text, { file: 'a.yaml', readSideFile, sizeOfSideFile: () => size }).interactions;
    return withReadableReply(stored).response.body.clips.server.map((clip) => clip.size);
  };
  expect(sizesWith(4)).toEqual([4]);
  expect(readSideFile).not.toHaveBeenCalled();
  expect(sizesWith(2)).toEqual([0]);
});
