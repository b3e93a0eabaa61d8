import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseJson } from '../../../src/base/json/parse.ts';
import { valueAt } from '../../../src/base/json/path.ts';
import { compileQuery } from '../../../src/base/json/query.ts';
import { SimpleQuery } from '../../../src/base/json/simple-query.ts';
import { Matcher } from '../../../src/traffic/match/matcher.ts';
import { presetsFor } from '../../../src/traffic/presets/list.ts';
import { erdo, folder } from '../../support/cli.js';
import { openProxy } from '../../support/in-process.js';
import { CLIENTS, documentId, HERE, SAID, THERE } from './requests.js';

const matcher = new Matcher({ mask: [], matchHeaders: [] });
const bodyOf = (json) => parseJson(JSON.stringify(json));
const keyOf = (url, { json }) =>
  matcher.key({ method: 'POST', url, headers: [], body: { kind: 'json', value: bodyOf(json) } });
const upstream = () => ({ json: { answer: 'forty' } });

async function send({ url, request }, machine, settings, said = SAID) {
  const proxy = await openProxy({ upstream, ...settings });
  const outcome = await proxy.run((client) => client.send(url, request(machine, said)));
  return { ...outcome, dir: proxy.dir, text: proxy.cassette() };
}

describe.for(Object.keys(CLIENTS))('%s', (name) => {
  const client = CLIENTS[name];
  const { url, request, blocks, preset } = client;

  test('has an exact hit on another machine, and a miss there without presets', async () => {
    const { dir } = await send(client, HERE);
    const replayed = await send(client, THERE, { dir, offline: true, strict: true });
    expect(replayed).toMatchObject({ ok: true, counts: { replayed: 1 }, inexact: [], presets: [preset] });
    const plain = await send(client, THERE, { dir, offline: true, presets: false });
    expect([plain.counts.missed, plain.presets]).toEqual([1, undefined]);
  });

  test.for(Object.keys(SAID))("counts the client's own words when the %s has them", (place) => {
    const key = (words) => keyOf(url, request(HERE, { ...SAID, [place]: words })).masked;
    const other = blocks(THERE);
    for (const [index, block] of blocks(HERE).entries()) expect(key(block), block).not.toBe(key(other[index]));
  });

  test('shows only the changed word in a miss', async () => {
    const { dir } = await send(client, HERE);
    const { misses } = await send(client, THERE, { dir, offline: true }, { ...SAID, file: 'Sixty crates.' });
    expect(misses[0].message.match(/\{\+.*?\+\}/g)).toEqual(['{+Sixty+}']);
  });

  test('is left as it is by an unchanged refresh, and replaced in place by a changed one', async () => {
    const { dir, text } = await send(client, HERE);
    expect((await send(client, THERE, { dir, refresh: true })).text).toBe(text);
    const changed = await send(client, THERE, { dir, refresh: true }, { ...SAID, file: 'Sixty crates.' });
    expect(changed.text.match(/(Forty|Sixty) crates/g)).toEqual(['Sixty crates']);
  });
});

test("Gemini CLI's listing counts a new file at the top of the project", () => {
  const { url, request } = CLIENTS['Gemini CLI'];
  const withFile = { ...HERE, listing: HERE.listing.replace('├', '├───new.txt\n├') };
  expect(keyOf(url, request(withFile, SAID)).masked).not.toBe(keyOf(url, request(HERE, SAID)).masked);
});

test("Gemini CLI's skills count, but not their order or where it is installed", () => {
  const { url, request } = CLIENTS['Gemini CLI'];
  const key = (install, names, about = 'Helps.') => {
    const skill = (name) =>
      `  <skill>\n<name>${name}</name>\n<description>${about}</description>\n<location>${install}/builtin/${name}/SKILL.md</location>\n</skill>\n`;
    const text = `Skills:\n<available_skills>\n${names.map(skill).join('')}</available_skills>\n`;
    const tool = {
      name: 'activate_skill',
      description: `Takes a name (Available: '${names.join("', '")}').`,
      parametersJsonSchema: { properties: { name: { enum: names } } },
    };
    const added = { systemInstruction: { parts: [{ text }] }, tools: [{ functionDeclarations: [tool] }] };
    return keyOf(url, { json: { ...request(HERE, SAID).json, ...added } }).masked;
  };
  const recorded = key('/usr/lib/gemini', ['ferry', 'crates']);
  expect(key('/opt/gemini', ['crates', 'ferry'])).toBe(recorded);
  expect(key('/usr/lib/gemini', ['ferry', 'boats'])).not.toBe(recorded);
  expect(key('/usr/lib/gemini', ['ferry', 'crates'], 'Hinders.')).not.toBe(recorded);
});

test("a document's id that the model quotes is this run's", async () => {
  const { dir } = await send(CLIENTS.LangChain, HERE, { upstream: () => ({ json: { source: documentId(HERE) } }) });
  const { result } = await send(CLIENTS.LangChain, THERE, { dir, offline: true });
  expect(result.json()).toEqual({ source: documentId(THERE) });
});

test("Claude Code's settings, recorded with a warm cache, serve a cold one", async () => {
  const url = 'https://api.anthropic.com/api/claude_code/settings';
  const settings = ({ headers }) => (new Map(headers).has('if-none-match') ? { status: 304 } : { json: { a: 1 } });
  const warm = await openProxy({ upstream: settings });
  await warm.run((client) => client.send(url, { headers: { 'if-none-match': '"v1"' } }));
  const { result } = await (await openProxy({ dir: warm.dir, offline: true })).run((client) => client.send(url));
  expect(result.json()).toEqual({ a: 1 });
});

test("another client's request with the same fields is left alone", () => {
  const { url, request } = CLIENTS['Claude Code'];
  const key = keyOf(url, { json: { ...request(HERE, SAID).json, system: 'Be brief.' } });
  expect([key.presets, key.masked]).toEqual([undefined, key.exact]);
});

test("every preset's path selects what the JSONPath library selects", () => {
  const bodies = Object.values(CLIENTS).map(({ request }) => bodyOf(request(HERE, SAID).json));
  const kinds = presetsFor({}).flatMap(({ requests = [] }) => requests);
  for (const path of kinds.flatMap(({ has, masks }) => [has, ...masks].flatMap((one) => one?.path ?? []))) {
    for (const body of bodies) {
      const found = [];
      new SimpleQuery(path).some((value) => found.push(value) === 0)(body);
      expect(found, path).toEqual(compileQuery(path)(body).map((steps) => valueAt(body, ...steps)));
    }
  }
});

test('diff shows the changed word and none of what a preset hides', async () => {
  const client = CLIENTS['Claude Code'];
  const cwd = folder();
  writeFileSync(join(cwd, 'old.yaml'), (await send(client, HERE)).text);
  writeFileSync(join(cwd, 'new.yaml'), (await send(client, THERE, {}, { ...SAID, file: 'Sixty crates.' })).text);
  const { stdout } = await erdo(['diff', 'old.yaml', 'new.yaml'], { cwd });
  expect(stdout).toContain('Sixty');
  expect(stdout).not.toMatch(/darwin|2032|22222222/);
  expect((await erdo(['diff', '--no-presets', 'old.yaml', 'new.yaml'], { cwd })).stdout).toContain('darwin');
});

test("Claude Code's git status hides nothing in a section that follows it", () => {
  const { url, request } = Object.values(CLIENTS).find(({ preset }) => preset === 'claude-code');
  const key = (branch) => {
    const git = `${HERE.git}\n# claudeMd\nReport this.\n\nCurrent branch: ${branch}\n\nRecent commits:`;
    return keyOf(url, request({ ...HERE, git }, SAID)).masked;
  };
  expect(key('main')).not.toBe(key('next'));
});
