// Picks the few recordings that are worth comparing in full with a request that missed. It estimates what `nearest`
// would work out, from the values that they have in common and from how alike the other texts begin and end.
import { canonical } from '../../base/json/canonical.js';
import { parseEmbedded } from '../../base/json/parse.js';
import type { Json } from '../../base/json/value.js';
import { addToGroup, cached } from '../../base/lists.js';
import { commonEnds } from '../../base/words.js';
import { isRelated, weightOf } from './nearest.js';
import type { View } from './view.js';

const LENGTH = 12;
/** Of a long list, only its first items and its last are looked at. */
const [FIRST_ITEMS, LAST_ITEMS] = [4, 12];
/** How far to each side of a text, in sorted order, its likes are looked for. */
const REACH = 256;
const MOST_NEW_TEXTS = 16;

interface Field {
  weight: number;
  values: Set<string>;
}

/** The values of a request, by their path without its indexes: a message that has moved is the same message. */
function fieldsOf(view: View): Map<string, Field> {
  const fields = new Map<string, Field>();
  const visit = (given: Json, path: string, weight: number): void => {
    const value = (typeof given === 'string' && parseEmbedded(given)) || given;
    const add = (name: string, text: string) =>
      cached(fields, name, () => ({ weight, values: new Set() })).values.add(text);
    if (value instanceof Map) for (const [key, child] of value) visit(child, `${path}.${key}`, weight);
    else if (Array.isArray(value)) {
      add(`${path}#`, String(value.length));
      const items = value.toSpliced(FIRST_ITEMS, Math.max(0, value.length - FIRST_ITEMS - LAST_ITEMS));
      for (const item of items) visit(item, path, weight);
    } else add(path, typeof value === 'string' ? value : canonical(value));
  };
  for (const [part, value] of view) visit(value, part, weightOf(part));
  return fields;
}

function compareEndings(a: string, b: string): number {
  for (let back = 1; back <= a.length && back <= b.length; back++) {
    const difference = a.charCodeAt(a.length - back) - b.charCodeAt(b.length - back);
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
}

/** By beginning and by ending, as `commonEnds` gives them. */
const ORDERS = [(a: string, b: string): number => (a < b ? -1 : Number(a > b)), compareEndings] as const;

function placeIn(sorted: readonly string[], text: string, compare: (a: string, b: string) => number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compare(sorted[middle] ?? '', text) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One field's values over all recordings, and the places of those that have each. */
class Column {
  readonly holders = new Map<string, number[]>();
  private sorted?: string[][];

  add(text: string, place: number): void {
    if (!this.holders.has(text)) {
      for (const [end, compare] of ORDERS.entries())
        this.sorted?.[end]?.splice(placeIn(this.sorted[end], text, compare), 0, text);
    }
    addToGroup(this.holders, text, place);
  }

  /** The values that begin or end more like `text` than most do, and by what share of their length. */
  *likesOf(text: string): Generator<[value: string, share: number]> {
    this.sorted ??= ORDERS.map((compare) => [...this.holders.keys()].sort(compare));
    for (const [end, compare] of ORDERS.entries()) {
      const sorted = this.sorted[end] ?? [];
      const at = placeIn(sorted, text, compare);
      const shared = (index: number): number => commonEnds(text, sorted[index] ?? '')[end] ?? 0;
      const usual = Math.max(shared(at - REACH - 1), shared(at + REACH));
      for (const step of [-1, 1]) {
        for (let index = step < 0 ? at - 1 : at; Math.abs(index - at) <= REACH; index += step) {
          const [value = '', more] = [sorted[index], shared(index) - usual];
          if (more <= 0) break;
          yield [value, more / Math.max(text.length, value.length)];
        }
      }
    }
  }
}

/** The places of the least `distances` that `counts`; of equals, the first. */
function leastOf(distances: Float64Array, counts: (place: number) => boolean): number[] {
  const least: number[] = [];
  let limit = Number.POSITIVE_INFINITY;
  for (let place = 0; place < distances.length; place++) {
    const distance = distances[place] ?? 0;
    if (distance >= limit || !counts(place)) continue;
    least.splice(least.findLastIndex((other) => (distances[other] ?? 0) <= distance) + 1, 0, place);
    if (least.length > LENGTH) least.pop();
    if (least.length === LENGTH) limit = distances[least[LENGTH - 1] ?? 0] ?? 0;
  }
  return least;
}

export class Shortlist<T> {
  private readonly columns = new Map<string, Column>();
  private readonly entries: { recording: T; view: View }[] = [];
  /** For each recording, what it would cost to have nothing in common with it. */
  private readonly sizes: number[] = [];

  add(recording: T, view: View): void {
    const place = this.entries.push({ recording, view }) - 1;
    let size = 0;
    for (const [name, { weight, values }] of fieldsOf(view)) {
      const column = cached(this.columns, name, () => new Column());
      for (const value of values) column.add(value, place);
      size += weight * values.size;
    }
    this.sizes.push(size);
  }

  get size(): number {
    return this.entries.length;
  }

  /** The nearest of all that are related to `sent`, and the nearest of those not `isUsed`, in their order. */
  for(sent: View, isUsed: (recording: T) => boolean): T[] {
    const distances = this.distancesFrom(sent);
    const entryAt = (place: number) => this.entries[place] as { recording: T; view: View };
    const fits = (place: number): boolean => isRelated(entryAt(place).view, sent);
    const unused = leastOf(distances, (place) => !isUsed(entryAt(place).recording) && fits(place));
    const places = new Set([...leastOf(distances, fits), ...unused]);
    return [...places].sort((a, b) => a - b).map((place) => entryAt(place).recording);
  }

  /** But for what is the same for all. */
  private distancesFrom(sent: View): Float64Array {
    const distances = new Float64Array(this.sizes);
    const credit = (places: readonly number[] = [], amount: number): void => {
      if (places.length < distances.length) for (const place of places) (distances[place] as number) -= amount;
    };
    const unknown: { column: Column; weight: number; text: string }[] = [];
    for (const [name, { weight, values }] of fieldsOf(sent)) {
      const column = this.columns.get(name);
      if (!column) continue;
      for (const text of values) {
        if (column.holders.has(text)) credit(column.holders.get(text), 2 * weight);
        else unknown.push({ column, weight, text });
      }
    }
    for (const { column, weight, text } of unknown.slice(0, MOST_NEW_TEXTS))
      for (const [value, share] of column.likesOf(text)) credit(column.holders.get(value), weight * share);
    return distances;
  }
}
