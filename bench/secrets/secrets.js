// Measures the redactor in both directions: `npm run secrets -- [--sample N] [--any] [FOLDER...]`.
// docs/reference/secrets.md has the figures.
import { parseArgs } from 'node:util';
import { bodyBytes, decodeRequestBody } from '../../src/traffic/http/body.ts';
import { Redactor } from '../../src/traffic/redact/redactor.ts';
import { HOSTILE } from './hostile.js';
import { filesUnder, inContext, isLocale } from './installed.js';
import { ALPHANUMERIC, drawn, LETTERS, leaks, SMALL, WAYS } from './planted.js';

const HEADERS = [['content-type', 'application/json']];

function toolResult(content) {
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'tool', tool_call_id: 'call_1', content }] });
  const url = 'https://api.test/v1/chat/completions';
  return { method: 'POST', url, headers: HEADERS, body: decodeRequestBody(Buffer.from(body), HEADERS) };
}

const redactor = new Redactor({});
const stored = (text) => JSON.parse(bodyBytes(redactor.fork().learn(toolResult(text)).body)).messages[0].content;

function measurePlanted() {
  const samples = WAYS.flatMap(({ name, samples }) => samples.map((sample) => ({ name, ...sample })));
  const leaked = samples.filter(({ text, secrets }) => leaks(stored(text), secrets));
  for (const { name, text } of leaked) console.log(`leaked, ${name}: ${JSON.stringify(stored(text))}`);
  console.log(`${leaked.length} of ${samples.length} secrets, planted in ${WAYS.length} ways, leaked.`);
  if (leaked.length > 0) process.exitCode = 1;
}

const DRAWS = 1000;
const ALPHABETS = {
  'letters and digits': ALPHANUMERIC,
  'letters, digits and symbols': `${ALPHANUMERIC}!#$%&()*+,-./:;<=>?@[]^_{|}~`,
  hex: '0123456789abcdef',
  letters: LETTERS,
  'small letters': SMALL,
};

/** A random password can happen to look like a word or like code. This says how often. */
function measureDrawn() {
  for (const template of ['DB_PASSWORD=§', 'password = "§"', 'password: §', 'token: "§"']) {
    for (const [name, alphabet] of Object.entries(ALPHABETS)) {
      const rates = [12, 16, 32].map((length) => {
        const values = Array.from({ length: DRAWS }, (_, seed) => drawn(`${seed}`, length, alphabet));
        const leaked = values.filter((value) => leaks(redactor.text(template.replace('§', () => value)), [value]));
        return `${((100 * leaked.length) / DRAWS).toFixed(1)}% of ${length}`;
      });
      console.log(`${template} with ${name}: leaked ${rates.join(', ')}`);
    }
  }
}

function cpuMs(text) {
  const before = process.cpuUsage();
  redactor.scanner().find(text);
  return process.cpuUsage(before).user / 1000;
}

/** Eight times the text should take about eight times as long. */
function measureHostile() {
  const times = HOSTILE.map(({ name, make }) => ({ name, small: cpuMs(make(25_000)), large: cpuMs(make(200_000)) }));
  for (const { name, small, large } of times.sort((a, b) => b.large - a.large).slice(0, 5)) {
    console.log(`${name} repeated: ${small.toFixed(0)} ms for 25 KB, ${large.toFixed(0)} ms for 200 KB`);
  }
}

function measureInstalled(folders, choice) {
  const counts = { files: 0, locales: 0, changed: 0 };
  for (const { path, text } of filesUnder(folders, choice)) {
    counts.files++;
    if (isLocale(path)) counts.locales++;
    if (stored(text) === text) continue;
    counts.changed++;
    const secrets = redactor.secretsIn({
      request: toolResult(text),
      response: { headers: [], body: { kind: 'empty' } },
    });
    console.log(path);
    for (const value of new Set(secrets.map(({ value }) => value))) console.log(`  ${inContext(text, value)}`);
  }
  console.log(`${counts.changed} of ${counts.files} files changed. ${counts.locales} of the files are locale files.`);
}

const { positionals: folders, values: choice } = parseArgs({
  allowPositionals: true,
  options: { sample: { type: 'string' }, any: { type: 'boolean' } },
});
if (folders.length > 0) measureInstalled(folders, choice);
else {
  measurePlanted();
  measureDrawn();
  measureHostile();
}
