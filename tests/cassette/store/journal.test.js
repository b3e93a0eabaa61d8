import { existsSync, readFileSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { EventStreamCodec } from '@smithy/eventstream-codec';
import { expect, test } from 'vitest';
import { fromPlain } from '../../../src/base/json/value.js';
import { readCassette } from '../../../src/cassette/store/cassettes.js';
import { Journal, readJournal } from '../../../src/cassette/store/journal.js';
import { bodyPieces } from '../../../src/traffic/http/body.js';
import { folder } from '../../support/cli.js';
import { listen } from '../../support/proxy.js';

/** Left by the first release when it was killed, after recording a stand-in server. Never regenerate it. */
const VERSION_1 = new URL('../../fixtures/journals/version-1.bin', import.meta.url);
const JOURNAL = 'cassettes/.erdo/journals/elsewhere-1-1-0.jsonl';

/** Starts the proxy in a folder where a run on another machine died long ago. */
function startWith(journal) {
  const cwd = folder({ [JOURNAL]: journal });
  utimesSync(join(cwd, JOURNAL), 0, 0);
  return listen(['--offline'], { cwd });
}

function frame(name, payload) {
  const texts = { ':event-type': name, ':content-type': 'application/json', ':message-type': 'event' };
  const headers = Object.fromEntries(Object.entries(texts).map(([key, value]) => [key, { type: 'string', value }]));
  return Buffer.from(new EventStreamCodec(String, Buffer.from).encode({ headers, body: Buffer.from(payload) }));
}

test('a journal of version 1 is recovered whole', async () => {
  const { cwd, output } = await startWith(readFileSync(VERSION_1));
  const { interactions } = readCassette(join(cwd, 'cassettes/default.yaml'));
  const sent = [
    ['{"n":1.0}'],
    [Buffer.of(0, 10, 255)],
    ['event: a\r\ndata: é\r\n\r\n', 'data: [DONE]\r\n\r\n'],
    ['{"n":1}\n', '{"done":true}\n'],
    ['one', ' two'],
    [frame('chunk', '{"bytes":"eyJhIjoxfQ==","p":"abc"}'), frame('metadata', '{}')],
    [frame('messageStart', '{}'), frame('messageStop', '{}').subarray(0, 20)],
  ];
  expect(interactions.map(({ response }) => bodyPieces(response.body))).toEqual(
    sent.map((pieces) => pieces.map((piece) => Buffer.from(piece))),
  );
  expect(interactions.at(-1).response.ended).toBe('cut');
  expect(output.stderr).toContain('Recovered 7 recordings');
  expect(existsSync(join(cwd, JOURNAL))).toBe(false);
});

test('a new journal states its version, and gives back every kind of reply', () => {
  const { head, entries } = readJournal(VERSION_1);
  const journal = new Journal(folder(), head);
  for (const entry of entries) journal.append(entry);
  journal.close();
  expect(readJournal(journal.file)).toEqual({ head: { ...head, version: 2 }, entries });
});

test('a journal of a newer version is left in place, with the way out', async () => {
  const journal = '{"version":3,"cassette":"default"}\n{"something":"new"}\n';
  const { cwd, output } = await startWith(journal);
  expect(output.stderr).toMatch(
    /0\.jsonl holds .* version 3, and this erdo-proxy reads up to 2\. Upgrade erdo-proxy\./,
  );
  expect(readFileSync(join(cwd, JOURNAL), 'utf8')).toBe(journal);
});

test('a long conversation is written out in full, and read back with its messages shared', () => {
  const messages = Array.from({ length: 72 }, (_, n) => fromPlain({ role: 'user', content: `é {"$items":0} ${n}` }));
  const entries = [64, 70, 72].map((length, order) => {
    const body = { kind: 'json', value: new Map([['messages', messages.slice(0, length)]]) };
    const response = { status: 200, headers: [], body: { kind: 'binary', bytes: Buffer.alloc(3e6, 10 + order) } };
    return {
      order,
      refresh: false,
      interaction: { request: { method: 'POST', url: 'x', headers: [], body }, response },
    };
  });
  const journal = new Journal(folder(), { cassette: 'default', known: [] });
  for (const entry of entries) journal.append(entry);
  journal.close();
  const message = JSON.stringify({ $map: [...messages[0]] });
  expect(readFileSync(journal.file, 'utf8').split(`["messages",[${message},{"$map"`)).toHaveLength(4);

  const read = readJournal(journal.file).entries;
  expect(isDeepStrictEqual(read, entries)).toBe(true);
  const [first, , last] = read.map(({ interaction }) => interaction.request.body.value.get('messages'));
  expect(first.filter((item, at) => item !== last[at])).toEqual([]);

  truncateSync(journal.file, statSync(journal.file).size - 1);
  expect(readJournal(journal.file).entries).toHaveLength(2);
});
