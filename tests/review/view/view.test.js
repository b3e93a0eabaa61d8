import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { erdo, folder } from '../../support/cli.js';
import { cassetteFiles, chat, completion, realtime, spoken } from '../recordings.js';

const view = async (interactions) =>
  (await erdo(['view', '--out', '-'], { cwd: folder(cassetteFiles('cassettes/a', interactions)) })).stdout;
const rawIn = (page) => page.match(/H4sI[\w+/=]+/g).map((text) => String(gunzipSync(Buffer.from(text, 'base64'))));
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const prose = (index) => `Text ${index}. ${'Some plain words. '.repeat(10)}`;
const user = (content) => ({ role: 'user', content });
const IMAGE = { type: 'image_url', image_url: { url: `data:image/png;base64,${'QUJD'.repeat(20_000)}` } };

test.each([
  ['a long conversation', (count) => chat('Be brief.', many(count, prose))],
  [
    'conversations with one long prompt',
    (count) => many(count, (index) => chat(prose(0).repeat(100), [prose(index)])[0]),
  ],
  [
    'a history whose start changes',
    (count) => many(count, (index) => completion([user(`At ${index}`), ...many(index, prose).map(user)], 'Yes')),
  ],
  [
    'one image sent again and again',
    (count) => many(count, (index) => completion([user([prose(index), IMAGE])], 'Yes')),
  ],
])('%s adds about the same to the page with each turn', async (_, make) => {
  const [small, large] = [await view(make(40)), await view(make(120))];
  expect((large.length - small.length) / 80).toBeLessThan(2500);
});

test('a raw request says where its history was shown, and holds no secret', async () => {
  const turns = chat('Be brief.', many(12, prose));
  turns[11].request.headers = [['x-note', `sk-proj-${'Zq7x'.repeat(12)}`]];
  const raws = rawIn(await view(turns));
  expect(raws[1]).toContain('Text 0.');
  expect(raws[11]).toMatch(/x-note: erdo-redacted.*… 22 items, as in chat-1 to chat-11.*Text 11\./s);
  expect(raws[11]).not.toMatch(/Text 0\.|Zq7x/);
});

test('an answer that is sent back edited shows its edit, and its call once', async () => {
  const calls = [{ id: 'a', function: { name: 'look_up', arguments: '{}' } }];
  const back = [
    user('Hi'),
    { role: 'assistant', content: 'Edited', tool_calls: calls },
    { role: 'tool', content: '4' },
  ];
  const page = await view([completion('Hi', { content: 'Wait', tool_calls: calls }), completion(back, 'Done')]);
  expect(page.match(/(?<=data-text>)(Wait|Edited|\{\}|Done)/g)).toEqual(['Wait', '{}', 'Edited', 'Done']);
});

test("a large page gets a folder, and a later page clears out only the earlier one's files", async () => {
  const large = many(100, (index) => completion(`Ask ${index}`, prose(index).repeat(450)));
  const cwd = folder({ ...cassetteFiles('large', large), ...cassetteFiles('small', [completion('Hi', 'Hello')]) });
  const [page, beside] = [join(cwd, 'page.html'), join(cwd, 'page.html.files')];
  const write = async (name) => (await erdo(['view', name, '--out', 'page.html'], { cwd })).stderr;
  expect(await write('small.yaml')).toBe('Wrote page.html with 1 cassette.\n');
  expect(existsSync(beside)).toBe(false);
  expect(await write('large.yaml')).toContain('needs page.html.files beside it');
  expect(statSync(page).size).toBeLessThan(100_000);
  writeFileSync(join(beside, 'notes.js'), '');
  await write('small.yaml');
  expect([readdirSync(beside), readFileSync(page, 'utf8').includes('Hello')]).toEqual([['notes.js'], true]);
});

test("a small page leaves alone a file or an empty folder that has its folder's name", async () => {
  const cwd = folder({ ...cassetteFiles('cassettes/a', [completion('Hi', 'Hello')]), 'a.html.files': 'Mine' });
  mkdirSync(join(cwd, 'b.html.files'));
  for (const page of ['a.html', 'b.html']) {
    expect([(await erdo(['view', '--out', page], { cwd })).status, existsSync(join(cwd, `${page}.files`))]).toEqual([
      0,
      true,
    ]);
  }
});

/** Each sound in a page: its encoding, its rate and its samples. */
const wavesIn = (page) =>
  page.match(/UklGR[\w+/=]+/g).map((text) => {
    const wave = Buffer.from(text, 'base64');
    return `${wave.readUInt16LE(20)} ${wave.readUInt32LE(24)} ${wave.subarray(44)}`;
  });
const sounds = (...words) => words.map((word) => Buffer.from(word));

test.each([
  [{}, '1 24000', '1 24000'],
  [{ audio: { input: { format: { type: 'audio/pcm', rate: 16_000 } } } }, '1 16000', '1 24000'],
  [{ input_audio_format: 'g711_alaw', audio: { output: { format: { type: 'audio/pcmu' } } } }, '6 8000', '7 8000'],
])('each turn of a Realtime connection has its own sound, for the session %j', async (session, heard, said) => {
  const page = await view([realtime(session, sounds('hi', 'well'), sounds('more', 'no'))]);
  expect(wavesIn(page)).toEqual([`${heard} hi`, `${said} well`, `${heard} more`, `${said} no`]);
});

test('a Gemini Live turn has its sound, and so has a connection with no turn', async () => {
  const [asked, answered, dictated] = sounds('hi', 'well', 'note');
  const parts = [{ inlineData: { mimeType: 'audio/pcm;rate=22050', data: 'SOUND' } }];
  const live = spoken(
    'wss://gemini.example.test/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent',
    [
      ['client', { setup: { model: 'm' } }],
      ['client', { realtimeInput: { audio: { mimeType: 'audio/pcm', data: 'SOUND' } } }, asked],
      ['server', { serverContent: { modelTurn: { parts } } }, answered],
      ['server', { serverContent: { outputTranscription: { text: 'Well' }, turnComplete: true } }],
    ],
  );
  const dictation = spoken('wss://models.example.test/v1/realtime', [
    ['client', { type: 'input_audio_buffer.append', audio: 'SOUND' }, dictated],
  ]);
  expect(wavesIn(await view([live, dictation]))).toEqual(['1 16000 hi', '1 22050 well', '1 24000 note']);
});

test('with no --out, the page is cassettes.html', async () => {
  const cwd = folder({ 'cassettes/a.yaml': '' });
  expect((await erdo(['view'], { cwd })).stderr).toBe('Wrote cassettes.html with 1 cassette.\n');
  expect(existsSync(join(cwd, 'cassettes.html'))).toBe(true);
});
