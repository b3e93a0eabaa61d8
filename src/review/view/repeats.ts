// A cassette stores once what its requests repeat. So must the page, or it would grow with the square of its turns.
import { hash } from 'node:crypto';
import { canonical } from '../../base/json/canonical.js';
import { ItemMap } from '../../base/json/long-lists.js';
import { mapChildren } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { sum } from '../../base/lists.js';
import { counted } from '../../base/text.js';

/** Less than this is easier to read again than to look up. */
const WORTH_A_REFERENCE = 2000;

interface Sighting {
  /** The interaction that showed it first. */
  id: string;
  length: number;
}

/** Things in a row that were all shown before, from `first` to `last`, or that were not. */
export interface Run<T> {
  items: T[];
  seen?: { first: string; last: string };
}

/** What one cassette's page has shown so far. */
export class Repeats {
  private readonly byContent = new Map<string, Sighting>();
  /** Later requests share their history's very objects, which saves spelling each out again. */
  private readonly byIdentity = new ItemMap<object, Sighting>();

  /** Notes that `id` shows `thing`, and says where it was shown first if that was elsewhere. */
  earlier<T>(thing: T, id: string, spell: (thing: T) => string = String, index?: number): Sighting | undefined {
    const object = typeof thing === 'object' && thing !== null ? thing : undefined;
    let sighting = object && this.byIdentity.get(object, index);
    if (!sighting) {
      const text = spell(thing);
      const key = hash('sha256', text, 'base64');
      sighting = this.byContent.get(key) ?? { id, length: text.length };
      this.byContent.set(key, sighting);
      if (object) this.byIdentity.set(object, sighting, index);
    }
    return sighting.id === id ? undefined : sighting;
  }

  runs<T>(items: readonly T[], id: string, spell: (item: T) => string): Run<T>[] {
    const runs: { items: T[]; sightings: Sighting[] }[] = [];
    for (let index = 0; index < items.length; index++) {
      const item = items[index] as T;
      const sighting = this.earlier(item, id, spell, index);
      let run = runs.at(-1);
      if (!run || run.sightings.length > 0 !== Boolean(sighting)) {
        run = { items: [], sightings: [] };
        runs.push(run);
      }
      run.items.push(item);
      if (sighting) run.sightings.push(sighting);
    }
    return runs.map(({ items: own, sightings }) => {
      const [first, last] = [sightings[0]?.id, sightings.at(-1)?.id];
      const isLong = sum(sightings, ({ length }) => length) > WORTH_A_REFERENCE;
      return { items: own, seen: first && last && isLong ? { first, last } : undefined };
    });
  }

  /** A request's body, with a note in place of each long member or run of items that an earlier request had. */
  shorten(body: Json, id: string): Json {
    const note = ({ items, seen }: Run<Json>, what: string): Json[] =>
      seen ? [`… ${what}as in ${seen.first}${seen.last === seen.first ? '' : ` to ${seen.last}`}`] : items;
    const member = (value: Json): Json => {
      if (!Array.isArray(value)) return this.runs([value], id, canonical).flatMap((run) => note(run, ''))[0] ?? null;
      return this.runs(value, id, canonical).flatMap((run) => note(run, `${counted(run.items.length, 'item')}, `));
    };
    return Array.isArray(body) ? member(body) : mapChildren(body, member);
  }
}
