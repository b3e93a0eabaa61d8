import type { Difference } from '../../base/json/diff.js';
import { valueAt } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { cached, sum } from '../../base/lists.js';
import { commonEnds } from '../../base/words.js';
import { splitUrl } from '../http/url.js';
import { alignedDifferences } from './align.js';
import { HISTORY_NAMES } from './history.js';
import type { View } from './view.js';

/** Another endpoint is further away than any edit to the body. */
const WEIGHTS: Record<string, number> = { method: 3000, url: 1000 };

export const weightOf = (part: string): number => WEIGHTS[part] ?? 1;

/** What each further item costs where several in a row are gone. */
const CHEAPEST_ITEM = 0.25;

/** How many more messages one history has than the other, which is known without comparing them. */
function lengthGap(one: View, other: View): number {
  return sum(HISTORY_NAMES, (name) => {
    const [a, b] = [valueAt(one, 'json', name), valueAt(other, 'json', name)];
    return Array.isArray(a) && Array.isArray(b) ? Math.abs(a.length - b.length) : 0;
  });
}

function cost({ path, before, after }: Difference): number {
  const weight = weightOf(String(path[0]));
  if (typeof before === 'string' && typeof after === 'string') {
    const [start, tail] = commonEnds(before, after);
    return weight * (2 - (start + tail) / Math.max(before.length, after.length, 1));
  }
  // Which parameters a URL has says nearly as much as its path.
  if (path[0] === 'query' && path.length === 2 && (before === undefined || after === undefined)) return 7;
  const isStructure = (value: Json | undefined): boolean => value instanceof Map || Array.isArray(value);
  // A whole message more or less says more than one changed field.
  return isStructure(before) || isStructure(after) ? 3 + Math.log10(writeJson(before ?? after ?? null).length) : 2;
}

const endpoints = new WeakMap<View, unknown[]>();

const endpointOf = (view: View): unknown[] =>
  cached(endpoints, view, () => {
    const { hostname, path } = splitUrl(String(view.get('url')));
    return [view.get('method'), hostname, path];
  });

/** Whether one request could have been meant as the other: a download is no variant of a chat call. */
export function isRelated(one: View, other: View): boolean {
  const parts = endpointOf(other);
  return endpointOf(one).filter((part, index) => part === parts[index]).length >= 2;
}

/**
 * The candidate that differs least from `view`; the first of several as near. One that `isUnlikely` is chosen only
 * where it is far nearer than the rest, or alone has the same endpoint.
 */
export function nearest<T>(
  view: View,
  candidates: readonly T[],
  viewOf: (candidate: T) => View,
  isUnlikely: (candidate: T) => boolean = () => false,
): T | undefined {
  let best: T | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const candidate of candidates) {
    const factor = isUnlikely(candidate) ? 3 : 1;
    if (factor * (1 + CHEAPEST_ITEM * lengthGap(viewOf(candidate), view)) >= least) continue;
    let [total, dropping] = [factor, false];
    for (const difference of alignedDifferences(viewOf(candidate), view)) {
      // A history that was trimmed has lost several items in one edit.
      const drops = difference.after === undefined && typeof difference.path.at(-1) === 'number';
      total += factor * (drops && dropping ? CHEAPEST_ITEM : cost(difference));
      dropping = drops;
      if (total >= least) break;
    }
    if (total < least) [best, least] = [candidate, total];
  }
  return best;
}
