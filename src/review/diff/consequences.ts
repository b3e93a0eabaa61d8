// An agent passes on the answers and the ids that it is given, so one change comes up again in later requests.
import { differences } from '../../base/json/diff.js';
import { scalarText } from '../../base/json/write.js';
import { jsonEscape } from '../../base/text.js';
import type { Turn } from '../../traffic/conversations/turns.js';
import type { Pair } from './align.js';
import type { Change } from './changes.js';

/** Whether a change only repeats another. */
export type Follows = (change: Pick<Change, 'before' | 'after'>) => boolean;

type Swap = readonly [old: string, now: string];

/** A shorter answer is a label, such as `spam`, and an agent that passes on another label acts differently. */
const MIN_ANSWER_LENGTH = 20;
const MIN_ID_LENGTH = 4;
const ID_NAME = /(^|_)id$|[a-z]I[dD]$/;

/** A number that is part of a longer one, such as an amount, is not that id. */
function replaced(text: string, value: string, by: string): string {
  if (!/^\d+$/.test(value)) return text.replaceAll(value, by);
  return text.replace(new RegExp(`(?<!\\d\\.?)${value}(?!\\.?\\d)`, 'g'), by);
}

function swap([old = '', now = '']: Pair<string>, least: number): Swap[] {
  return old !== now && Math.min(old.length, now.length) >= least ? [[old, now]] : [];
}

function swapsBetween([old, now]: Pair<Turn>): Swap[] {
  if (!old || !now) return [];
  if (old.answer && now.answer) {
    const texts: Pair<string> = [old.answer.text.trim(), now.answer.text.trim()];
    return [...swap(texts, MIN_ANSWER_LENGTH), ...swap([old.answer.id, now.answer.id], MIN_ID_LENGTH)];
  }
  const [before, after] = [old.interaction.response.body, now.interaction.response.body];
  if (before.kind !== 'json' || after.kind !== 'json') return [];
  return [...differences(before.value, after.value)].flatMap(({ path, before, after }) =>
    before && after && ID_NAME.test(String(path.at(-1)))
      ? swap([scalarText(before), scalarText(after)], MIN_ID_LENGTH)
      : [],
  );
}

/** `pairs` are all the turns of one cassette. */
export function consequencesOf(pairs: readonly Pair<Turn>[]): Follows {
  const plain = pairs.flatMap(swapsBetween).sort(([a], [b]) => b.length - a.length);
  const swaps = [...plain, ...plain.map(([old, now]): Swap => [jsonEscape(old), jsonEscape(now)])];
  return ({ before, after }) => {
    if (before === undefined || after === undefined) return false;
    const fitting = swaps.filter(([old, now]) => before.includes(old) && after.includes(now));
    // Both sides lose the values, so that a new one which holds the old is not swapped twice.
    const without = (text: string, side: 0 | 1): string =>
      fitting.reduce((rest, one, index) => replaced(rest, one[side], `\0${'\x01'.repeat(index)}\0`), text);
    return fitting.length > 0 && without(before, 0) === without(after, 1);
  };
}
