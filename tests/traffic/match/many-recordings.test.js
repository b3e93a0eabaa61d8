// Among many recordings only a few are compared in full. A request's own recording must be among them.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { exchangeOf } from '../../../bench/workload.js';
import { fromPlain } from '../../../src/base/json/value.ts';
import { Needles } from '../../../src/base/needles.ts';
import { nearest } from '../../../src/traffic/match/nearest.ts';
import { unknownsOppositePlaceholders } from '../../../src/traffic/match/placeholders.ts';
import { SecretPlaces } from '../../../src/traffic/match/secret-places.ts';
import { Shortlist } from '../../../src/traffic/match/shortlist.ts';
import { Withholding } from '../../../src/traffic/match/withhold.ts';
import { WordIndex } from '../../../src/traffic/match/word-index.ts';
import { PLACEHOLDER } from '../../../src/traffic/redact/sanitised.ts';
import { openProxy } from '../../support/in-process.js';
import { API, chat, completion } from '../../support/proxy.js';

vi.mock('../../../src/traffic/match/nearest.ts', { spy: true });

const CHAT = `${API}/v1/chat/completions`;
const viewOf = (json, url = CHAT) => fromPlain({ method: 'POST', url, json });
const range = (count) => Array.from({ length: count }, (_, index) => index);

test('needles are found wherever a text includes them', () => {
  const text = (maxLength) => fc.string({ unit: fc.constantFrom('a', 'b', 'é', ' '), maxLength });
  fc.assert(
    fc.property(fc.array(text(6)), text(30), (needles, haystack) => {
      expect(new Needles(needles).foundIn(haystack)).toEqual(new Set(needles.filter((one) => haystack.includes(one))));
    }),
    { seed: 18 },
  );
});

test('the index of words keeps every recording that matches through its placeholders', () => {
  const dummies = ['my key', 'hunter2'];
  const piece = fc.constantFrom(...'SLOT SLOT one two 42 日本 . - = "'.split(' '), ' ', ' ', ' ', '\n');
  const filler = fc.constantFrom(
    PLACEHOLDER,
    PLACEHOLDER,
    '',
    'None',
    'sk-test',
    'Zx81kQp4Lm',
    'a b c d 1234',
    ...dummies,
  );
  const fillers = fc.array(filler, { minLength: 8, maxLength: 8 });
  const forms = [
    (text) => ({ text }),
    (text) => ({ text: JSON.stringify({ text }) }),
    (text) => ({ text: btoa(encodeURI(text)) }),
  ];
  let [matches, leftOut] = [0, 0];
  fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 8 }),
      fillers,
      fillers,
      fc.constantFrom(...forms),
      fc.boolean(),
      (pieces, was, is, form, isFormat1) => {
        const filled = (values) => viewOf(form(pieces.map((one, at) => (one === 'SLOT' ? values[at] : one)).join('')));
        const [recorded, sent] = [filled(was), filled(is)];
        // The others make the words of its text the rarest that it has.
        const all = [recorded, ...range(9).map(() => viewOf({}))];
        const isKept = new WordIndex(all, (view) => ({ view, isFormat1 }))
          .candidatesFor(sent, dummies)
          .includes(recorded);
        const isMatch = unknownsOppositePlaceholders(recorded, sent, { dummies, isFormat1 }) !== undefined;
        [matches, leftOut] = [matches + Number(isMatch), leftOut + Number(!isKept)];
        return isKept || !isMatch;
      },
    ),
    { seed: 18, numRuns: 3000 },
  );
  expect(Math.min(matches, leftOut)).toBeGreaterThan(100);
});

test('a secret that is learnt late is no obstacle, though it was the rarest word of a recording', async () => {
  const proxy = await openProxy({ upstream: () => ({ json: completion('Done') }) });
  const [secret, known] = ['Vq7hT2mXw9LpR4zK', ['sk', 'proj', 'Vd8Kq2Lw5T'.repeat(6)].join('-')];
  const asking = (key, number) => ({ json: chat(`Use ${known}`, `${key} for ${number}`) });
  await proxy.run(async (run) => {
    for (const number of range(20))
      await run.send(CHAT, asking(number === 0 ? secret : 'nothing', Math.max(number, 1)));
  });
  const { result } = await proxy.run(async (run) => {
    await run.send(CHAT, asking('something', 'else'));
    await run.send(`${API}/login`, { headers: { 'x-api-key': secret } });
    return run.send(CHAT, asking(secret, 1));
  });
  expect(result).toMatchObject({ status: 200, fromUpstream: false });
});

const bodyOf = (index) => JSON.parse(exchangeOf('short', index).request);
const prose = (index) => exchangeOf('short', index).answer;
const withBody = (edit) => (index, isSent) => {
  const body = bodyOf(index);
  edit(body, isSent, index);
  return viewOf(body);
};
const add = (message, words) => Object.assign(message, { content: message.content + words });
const stamp = (isSent, index) => new Date(1.7e12 + (isSent ? 9e9 : 0) + index * 7919).toISOString();

test.each(
  Object.entries({
    'edited instructions': withBody(({ messages }, isSent) => isSent && add(messages[0], ' Be brief.')),
    'an edited question': withBody(({ messages }, isSent) => isSent && add(messages[3], ' Thanks.')),
    'a message less': withBody(({ messages }, isSent) => isSent && messages.splice(1, 1)),
    'another model and no tools': withBody(
      (body, isSent) => isSent && Object.assign(body, { model: 'big', tools: [] }),
    ),
    'a clock amid the only text': (index, isSent) =>
      viewOf({ input: `${prose(index % 15)} ${stamp(isSent, index)} ${prose(100 + Math.floor(index / 15))}` }),
    'a grid of papers and questions': (index, isSent) =>
      viewOf(chat(`Answer${isSent ? ' briefly' : ''}.`, prose(index % 15), prose(100 + Math.floor(index / 15)))),
    'an id in the path': (index, isSent) =>
      viewOf(bodyOf(index), `${API}/threads/t${1000 + index + (isSent ? 5000 : 0)}/runs`),
  }),
)('the shortlist has the nearest of all recordings after %s', (_, make) => {
  const recordings = range(300).map((index) => make(index, false));
  const shortlist = new Shortlist();
  for (const view of recordings) shortlist.add(view, view);
  const used = new Set(recordings.filter((_, index) => index % 3 === 0));
  const among = (views, sent) =>
    recordings.indexOf(
      nearest(
        sent,
        views,
        (view) => view,
        (view) => used.has(view),
      ),
    );
  for (let index = 1; index < 300; index += 18) {
    const sent = make(index, true);
    expect(
      among(
        shortlist.for(sent, (view) => used.has(view)),
        sent,
      ),
    ).toBe(among(recordings, sent));
  }
});

test('what follows the words before any of many placeholders is withheld, to where its recording goes on', () => {
  const places = new SecretPlaces();
  for (const number of range(50))
    places.add(`Log in with ${PLACEHOLDER} as user ${number}.`).add(`${number}: ${PLACEHOLDER} is the code`);
  const shown = (text) => new Withholding(undefined, new Map([['text', text]]), places).value(text);
  expect(shown('Log in with swordfish as user 7.\nBye')).toBe('Log in with <withheld>\nBye');
  expect(shown('7: swordfish is the code')).toBe('7: <withheld> is the code');
  expect(shown('7: nothing to hide')).toBe('7: nothing to hide');
});

test('each of many misses is compared with few recordings, and is still told which mask cures it', async () => {
  const proxy = await openProxy({ upstream: () => ({ json: completion('Done') }) });
  const askAll = (isSent) => async (run) => {
    for (const index of range(100))
      await run.send(CHAT, { json: chat(`It is ${stamp(isSent, index)}.`, prose(index)) });
  };
  await proxy.run(askAll(false));
  nearest.mockClear();
  const offline = await openProxy({ dir: proxy.dir, offline: true });
  const { misses } = await offline.run(askAll(true));
  expect(nearest.mock.calls.filter(([, candidates]) => candidates.length > 24)).toHaveLength(8);
  const ids = [...proxy.cassette().matchAll(/- id: (.*)/g)].map(([, id]) => id);
  expect(misses.map(({ message }) => /Nearest recording: (\S+)/.exec(message)[1])).toEqual(ids);
  expect(misses.filter(({ message }) => message.includes('which makes it a hit'))).toHaveLength(100);
});
