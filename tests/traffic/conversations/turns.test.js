import { expect, test } from 'vitest';
import { conversationsOf, turnNumber } from '../../../src/traffic/conversations/turns.js';
import { cassetteOf, chat, exchange } from '../../review/recordings.js';

const read = (interactions) => conversationsOf(cassetteOf(interactions).interactions);
const positions = (conversations) => conversations.map((turns) => turns.map(({ position }) => position));

test('interleaved conversations are told apart, and each turn holds only what is new', () => {
  const [a, b] = [chat('s', ['a', 'a2']), chat('s', ['b', 'b2'])];
  const conversations = read([a[0], b[0], b[1], a[1]]);
  expect(positions(conversations)).toEqual([
    [0, 3],
    [1, 2],
  ]);
  expect(conversations[0][1].newMessages).toMatchObject([{ role: 'user', text: 'a2' }]);
});

test('of several tries, the one whose answer was taken up continues', () => {
  const [first, second] = chat('s', ['a', 'b'], () => 'Chosen');
  expect(positions(read([first, ...chat('s', ['a'], () => 'Other'), second]))).toEqual([[0, 2], [1]]);
});

test('a conversation that the server remembers is followed by its reply ids', () => {
  const respond = (input, id, previous) =>
    exchange(
      'https://models.example.test/v1/responses',
      { model: 'm', input, previous_response_id: previous },
      { object: 'response', id },
    );
  expect(positions(read([respond('a', 'r1'), respond('b', 'r2'), respond('c', 'r3', 'r1')]))).toEqual([[0, 2], [1]]);
});

test('a branch is a conversation of its own, which shows its whole history', () => {
  const conversations = read([...chat('s', ['hi', 'refund']), chat('s', ['hi', 'cancel'])[1]]);
  expect(positions(conversations)).toEqual([[0, 1], [2]]);
  expect(conversations[1][0].newMessages.map(({ text }) => text)).toEqual(['hi', 'About hi', 'cancel']);
});

test('turns are counted by their history, or by their links where the server keeps it', () => {
  const inThread = (input, conversation) =>
    exchange('https://models.example.test/v1/responses', { model: 'm', input, conversation }, { object: 'response' });
  const opened = exchange('https://models.example.test/v1/conversations', {}, { id: 'c1' });
  const earlier = [opened, inThread('a', 'c1'), inThread('x', 'c2'), inThread('b', 'c1')];
  expect(positions(read(earlier))).toEqual([[0], [1, 3], [2]]);
  const asked = [inThread('c', 'c1'), inThread('c', 'c3'), chat('s', ['a', 'b'])[1], opened];
  expect(asked.map(({ request }) => turnNumber(request, () => earlier))).toEqual([3, 1, 2, undefined]);
});
