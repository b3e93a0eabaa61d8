import { expect, test } from 'vitest';
import { fingerprintOf } from '../../../../src/base/json/canonical.ts';
import { parseEmbedded } from '../../../../src/base/json/parse.ts';
import { factsFor } from '../../../../src/traffic/match/learn/facts.ts';
import { learnMasks } from '../../../../src/traffic/match/learn/masks.ts';
import { Masks } from '../../../../src/traffic/match/masks.ts';

const CLOCK = Date.parse('2031-02-03T12:00:00Z');
const FACTS = factsFor({ folder: 'cassettes', config: 'erdo-proxy.yaml' });
const REPLY = { status: 200, headers: [], body: { kind: 'empty' } };

const viewOf = (body) =>
  new Map([
    ['url', 'https://api.example.test/chat'],
    ['json', parseEmbedded(JSON.stringify(typeof body === 'string' ? { messages: [{ content: body }] } : body))],
  ]);
const learn = (bodies) => learnMasks([{ views: bodies.map(viewOf), reply: REPLY }], FACTS, CLOCK);
const git = (status, log) => `Status:\n${status}\n\nRecent commits:\n${log}\n\nFix the bug.`;

// The recording and two replays; then a later request that must hit, and one that must miss.
test.each([
  ['hash=dd0b0; pay 5', 'hash=68744; pay 5', 'hash=a10c8; pay 5', 'hash=12345; pay 5', 'hash=12345; pay 6'],
  ['Now 09:15:01, go', 'Now 23:15:07, go', 'Now 00:15:09, go', 'Now 11:42:00, go', 'Now 11:42:00, stop'],
  ['Blob q8/Zk+3PaL0= a', 'Blob Xw7Rt5Yb2Mc= a', 'Blob 9+d4Jf6Gs1A= a', 'Blob /AeUiOo7Rt5= a', 'Blob /AeUiOo7Rt5= b'],
  ['Use a, b, c.', 'Use b, a, c.', 'Use a, b, c.', 'Use c, b, a.', 'Use c, b, d.'],
  ['T:\n- a\n- b\nGo', 'T:\n- b\n- a\nGo', 'T:\n- a\n- b\nGo', 'T:\n- b\n- a\nGo', 'T:\n- b\n- c\nGo'],
  ['A took 5 ms', 'A took 6 ms', 'A took 6 ms', 'A took 0.5 ms', 'B took 5 ms'],
  [
    'It ran in 5 s. Reply in 5 s.',
    'It ran in 6 s. Reply in 5 s.',
    'It ran in 7 s. Reply in 5 s.',
    'It ran in 9 s. Reply in 5 s.',
    'It ran in 5 s. Reply in 9 s.',
  ],
  [
    ...Array(3).fill('Today is 2031-02-03; due 2031-02-03'),
    'Today is 2031-03-09; due 2031-02-03',
    'Today is 2031-02-03; due 2031-03-09',
  ],
  [
    git('?? cassettes/', 'abc1234 Start'),
    ...Array(2).fill(git('?? cassettes/\n?? erdo-proxy.yaml', 'abc1234 Start')),
    git('(clean)', 'def5678 Record\nabc1234 Start'),
    git(' M main.py', 'abc1234 Start'),
  ],
  [
    'OS Version: Darwin 24.1.0 Pay 5',
    ...Array(2).fill('OS Version: Linux 6.8.0-1-aws Pay 5'),
    'OS Version: Linux 7.0 Pay 5',
    'OS Version: Linux 7.0 Pay 6',
  ],
  ['PGID: 71 a', 'PGID: 72 a', 'PGID: 72 a', 'PGID: 9 a', 'PGID: 9 b'],
  [...['a', 'b', 'b', 'c'].map((hash) => ({ metadata: { latest_git_commit_hash: hash } })), { metadata: { a: 1 } }],
  [{ ms: [1, 1] }, { ms: [2, 3] }, { ms: [4, 4] }, { ms: [5, 6] }, { ms: [5, 6, 7] }],
])('learns from %j', (recorded, first, second, hit, miss) => {
  const masks = new Masks(learn([recorded, first, second]).map(({ rule }) => rule));
  const print = (body) => fingerprintOf(masks.apply(viewOf(body)).view);
  for (const body of [first, second, hit]) expect(print(body)).toBe(print(recorded));
  expect(print(miss)).not.toBe(print(recorded));
});

test.each([
  ['Be brief.', 'Be long.', 'Be long.'],
  ['Send 40 crates.', 'Send 45 crates.', 'Send 45 crates.'],
  ['Deliver on 2031-01-09.', 'Deliver on 2031-02-04.', 'Deliver on 2031-02-04.'],
  ['Today is 2030-01-09.', 'Today is 2030-05-05.', 'Today is 2030-05-05.'],
  ['Open 0dd96239-3b2d-4c7d-9c80-0c2968d178c7', ...Array(2).fill('Open 26f44f36-bb97-4142-ae9e-9d66d3580ba8')],
  ['Explain run-81', 'Explain run-27', 'Explain run-27'],
  ['Do a, b, c.', 'Do b, a, c.', 'Do b, a, c.'],
  [{ steps: ['a', 'b'] }, { steps: ['b', 'a'] }, { steps: ['b', 'a'] }],
  ['The balance is 100.', 'The balance is 90.', 'The balance is 80.'],
  ['Pay 40 dollars', 'Pay 41 dollars', 'Pay 43 dollars'],
  ['Pay EUR 40', 'Pay EUR 41', 'Pay EUR 43'],
  [{ amount_cents: 40 }, { amount_cents: 41 }, { amount_cents: 43 }],
  ['Reboot device id 1041', 'Reboot device id 1042', 'Reboot device id 1042'],
  ['Reboot device id lamp41', 'Reboot device id fan77', 'Reboot device id fan77'],
  ['Stop process id 77', 'Stop process id 12', 'Stop process id 12'],
  ['Platform: Linux. Pay 40.', 'Platform: Linux. Pay 45.', 'Platform: Linux. Pay 45.'],
  ...['branch', 'digits', 'commitment'].map((name) => [4, 6, 6].map((value) => ({ metadata: { [name]: value } }))),
  ['Write about ships.', 'Write about trains.', 'Write about planes.'],
  ['Meet at 2031-06-01 10:00.', 'Meet at 2031-06-02 00:00.', 'Meet at 2031-05-31 22:00.'],
  [{ model: 'm-4o12' }, { model: 'm-5x34' }, { model: 'm-6y56' }],
  ['Log in with erdo-redacted now', 'Log in with x8Kq2mZp41 now', 'Log in with b7Tn5wLc93 now'],
])('learns nothing from %j against %j', (...bodies) => {
  expect(learn(bodies)).toEqual([]);
});

test("an example has the recording's id and not a replay's", () => {
  const [{ comment }] = learn(['Ticket x8Kq2mZp41', 'Ticket b7Tn5wLc93', 'Ticket p2Vr9sDf60']);
  expect(comment).toBe('An id. Example: "x8Kq2mZp41" when recorded, another on replay, at $.messages[0].content');
});
