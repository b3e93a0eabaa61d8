import { canonical, fingerprintOfItem } from './canonical.js';
import { isLongList } from './long-lists.js';
import { parseEmbedded } from './parse.js';
import type { JsonPath } from './path.js';
import type { Json } from './value.js';

/** One place where two values differ. A side is undefined where it has nothing there. */
export interface Difference {
  path: JsonPath;
  before: Json | undefined;
  after: Json | undefined;
  /** Set when the place is inside JSON held in a string: how many steps of `path` lead to that string. */
  embeddedAt?: number;
}

/** Where two values differ in meaning, looking inside JSON held in strings. Lists are compared by position. */
export function* differences(
  before: Json | undefined,
  after: Json | undefined,
  path: JsonPath = [],
): Generator<Difference> {
  if (before === after) return;
  if (before instanceof Map && after instanceof Map) {
    for (const key of new Set([...before.keys(), ...after.keys()])) {
      yield* differences(before.get(key), after.get(key), [...path, key]);
    }
  } else if (Array.isArray(before) && Array.isArray(after)) {
    const isLong = isLongList(before);
    for (let i = 0; i < Math.max(before.length, after.length); i++) {
      const [was, is] = [before[i], after[i]];
      if (isLong && was && is && fingerprintOfItem(was) === fingerprintOfItem(is)) continue;
      yield* differences(was, is, [...path, i]);
    }
  } else if (typeof before === 'string' && typeof after === 'string') {
    const [a, b] = [parseEmbedded(before), parseEmbedded(after)];
    const inside = a && b ? [...differences(a, b, path)] : [];
    if (inside.length === 0) yield { path, before, after };
    for (const difference of inside) yield { ...difference, embeddedAt: path.length };
  } else if (before === undefined || after === undefined || canonical(before) !== canonical(after)) {
    yield { path, before, after };
  }
}
