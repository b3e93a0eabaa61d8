// The sentences that count what a comparison holds.

import { grouped } from '../../../base/display.js';
import { sum } from '../../../base/lists.js';
import { counted } from '../../../base/text.js';
import type { CassetteDiff, Comparison, InteractionDiff } from '../compare.js';

type Figure = readonly [count: number, words: string];

/** `120 → 90 (-25%)`, or the one figure when it stayed. */
export function shift(before: number, after: number): string {
  if (grouped(before) === grouped(after)) return grouped(after);
  const percent = before > 0 ? Math.round((100 * (after - before)) / before) : 0;
  return `${grouped(before)} → ${grouped(after)}${percent ? ` (${percent > 0 ? '+' : ''}${percent}%)` : ''}`;
}

/** `3 calls changed, 1 added`: the first figure says what is counted. */
function figures(noun: string, all: readonly Figure[]): string {
  const present = all.filter(([count]) => count > 0);
  const texts = present.map(([count, words], index) => `${index === 0 ? counted(count, noun) : count} ${words}`);
  return texts.join(', ') || `no ${noun}s`;
}

const STATUSES = ['changed', 'added', 'removed'] as const;

export function callCounts(diffs: readonly CassetteDiff[]): string {
  const interactions = diffs.flatMap((diff) => diff.interactions);
  const calls = figures('call', [
    ...STATUSES.map((status): Figure => [interactions.filter((one) => one.status === status).length, status]),
    [sum(diffs, (diff) => diff.unchanged), 'unchanged'],
    [sum(diffs, (diff) => diff.incidental), 'different only in ids, masked values or the like'],
  ]);
  const tokens = (kind: 'input' | 'output') =>
    [sum(diffs, (diff) => diff.before[kind]), sum(diffs, (diff) => diff.after[kind])] as const;
  const [input, output] = [tokens('input'), tokens('output')];
  return [...input, ...output].some(Boolean)
    ? `${calls}; tokens in ${shift(...input)}, out ${shift(...output)}`
    : calls;
}

function cassetteCounts(diffs: readonly CassetteDiff[]): string {
  const statusOf = ({ status, interactions }: CassetteDiff) =>
    status === 'changed' && interactions.length === 0 ? 'with no change that counts' : status;
  const words = [...STATUSES, 'renamed', 'with no change that counts'];
  return figures(
    'cassette',
    words.map((word): Figure => [diffs.filter((diff) => statusOf(diff) === word).length, word]),
  );
}

/** `2 answers reworded, in 1 cassette`, for each kind of minor edit that there is. */
export function minorCounts(diffs: readonly CassetteDiff[]): string[] {
  const count = (has: (one: InteractionDiff) => boolean, noun: string, words: string): string[] => {
    const each = diffs.map(({ interactions }) => interactions.filter(has).length).filter(Boolean);
    return each.length > 0
      ? [`${counted(sum(each, Number), noun)} ${words}, in ${counted(each.length, 'cassette')}`]
      : [];
  };
  const having = (kind: string) => (one: InteractionDiff) => one.edits.some(({ minor }) => minor === kind);
  const onlyFollows = ({ edits }: InteractionDiff) =>
    edits.length > 0 && edits.every(({ minor }) => minor === 'consequence');
  return [
    ...count(having('wording'), 'answer', 'reworded'),
    ...count(having('values'), 'structured or one-word answer', 'with other values'),
    ...count(having('data'), 'call', 'with other data from a tool or a server'),
    ...count(onlyFollows, 'call', 'with only other token counts, or passing on a changed answer or id'),
  ];
}

export function summaryOf({ before, after, changed, behaviourChanged, cassettes }: Comparison): string[] {
  if (!changed) return [`No changes between ${before} and ${after}.`];
  const drifted = cassettes.filter(({ behaviour }) => behaviour.length > 0).length;
  const verdict = behaviourChanged
    ? `Behaviour changed in ${counted(drifted, 'cassette')}.`
    : 'Behaviour did not change.';
  const isCompared = cassettes.some(({ status }) => status === 'changed');
  return [
    `${before} → ${after}: ${cassetteCounts(cassettes)}.${isCompared ? ` ${verdict}` : ''}`,
    `In those cassettes: ${callCounts(cassettes)}.`,
  ];
}
