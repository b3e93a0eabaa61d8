// Differences between two requests as a reader would tell them: an item that left a list does not change all after it.

import { fingerprintOfItem } from '../../base/json/canonical.js';
import { type Difference, differences } from '../../base/json/diff.js';
import type { JsonPath } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { cached } from '../../base/lists.js';

type Indexes = [before: number, after: number];

const fingerprints = new WeakMap<Json[], string[]>();

const fingerprintsOf = (list: Json[]): string[] => cached(fingerprints, list, () => list.map(fingerprintOfItem));

/** The positions of items that both lists have, in order. They stay in place unless a shift explains more. */
function sharedItems(before: Json[], after: Json[]): Indexes[] {
  const [old, now] = [fingerprintsOf(before), fingerprintsOf(after)];
  const inPlace = now.flatMap((item, index): Indexes[] => (item === old[index] ? [[index, index]] : []));
  if (inPlace.length === Math.min(old.length, now.length)) return inPlace;
  const shifted: Indexes[] = [];
  const known = new Set(old);
  for (const [index, item] of now.entries()) {
    const at = known.has(item) ? old.indexOf(item, (shifted.at(-1)?.[0] ?? -1) + 1) : -1;
    if (at !== -1) shifted.push([at, index]);
  }
  return shifted.length > inPlace.length ? shifted : inPlace;
}

/** A path has the indexes of `after`, except to an item that only `before` has. */
export function* alignedDifferences(
  before: Json | undefined,
  after: Json | undefined,
  path: JsonPath = [],
): Generator<Difference> {
  if (before === after) return;
  if (before instanceof Map && after instanceof Map) {
    for (const key of new Set([...before.keys(), ...after.keys()])) {
      yield* alignedDifferences(before.get(key), after.get(key), [...path, key]);
    }
  } else if (Array.isArray(before) && Array.isArray(after)) {
    let [old, now] = [0, 0];
    for (const [oldEnd, nowEnd] of [...sharedItems(before, after), [before.length, after.length] as Indexes]) {
      for (; old < oldEnd || now < nowEnd; old++, now++) {
        const [was, is] = [old < oldEnd ? before[old] : undefined, now < nowEnd ? after[now] : undefined];
        yield* alignedDifferences(was, is, [...path, is === undefined ? old : now]);
      }
      [old, now] = [oldEnd + 1, nowEnd + 1];
    }
  } else yield* differences(before, after, path);
}
