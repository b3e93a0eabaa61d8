// Picks the earlier request that a request should continue, by looking up a few likely ones rather than trying all.
import { createHash } from 'node:crypto';
import { oncePerObject } from '../../base/json/long-lists.js';
import { valueAt } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import type { Request } from '../../traffic/http/types.js';
import { splitUrl } from '../../traffic/http/url.js';
import { type Difference, difference, sizeOf } from './difference.js';

export interface Continuation {
  id: string;
  base: Request;
  changes: Difference;
}

/** A request that does more than add to an earlier one is tied to it only to save this many characters. */
const WORTH_SHARING = 600;
/** Cache markers move from turn to turn, and some clients wrap the text that carries one in a typed block. */
const MOVES_BETWEEN_TURNS = /^(type$|cache)/;
const RECENT_ITEMS = 16;
const NOT_MESSAGES = /tool|function|system/i;
const ANSWER = /^(assistant|model|chatbot|function_call)$/i;

/** Small enough that mixing two hashes stays an exact integer. */
const HASH_RANGE = 2 ** 47 - 115;

const digest = (text: string): number => createHash('sha1').update(text).digest().readUIntBE(0, 6) % HASH_RANGE;
const mixed = (first: number, second: number): number => (first * 31 + second) % HASH_RANGE;

function words(value: Json): string {
  if (Array.isArray(value)) return value.map(words).join('');
  if (!(value instanceof Map)) return typeof value === 'string' ? value : '';
  const keys = [...value.keys()].filter((key) => !MOVES_BETWEEN_TURNS.test(key)).sort();
  return keys.map((key) => words(value.get(key) ?? null)).join('');
}

/** Equal for values that say the same. It only guides the search: `difference` is exact. */
const gist = oncePerObject((value) =>
  digest(typeof value === 'object' && value !== null ? words(value) : String(value)),
);

/** Hashes of a list of messages, under which later requests look it up. */
interface Keys {
  /** One for each beginning of the list. */
  prefixes: number[];
  /** Those of the beginnings that hold an answer. Separate conversations often open alike. */
  answered: number[];
  /** One for each message with the one before it. */
  pairs: number[];
}

function keysOf(value: Json, place: number, depth = 0): Keys[] {
  if (value instanceof Map && depth < 2) {
    return [...value].flatMap(([key, item]) =>
      NOT_MESSAGES.test(key) ? [] : keysOf(item, mixed(place, digest(key)), depth + 1),
    );
  }
  if (!Array.isArray(value) || !(value[0] instanceof Map)) return [];
  const items = value.map((item, index) => mixed(place, gist(item, index)));
  let prefix = 0;
  const prefixes = items.map((item) => (prefix = mixed(prefix, item)));
  const answer = value.findIndex((item) => ANSWER.test(String(valueAt(item, 'role') ?? valueAt(item, 'type'))));
  const pairs = items.map((item, index) => mixed(items[index - 1] ?? 0, item));
  return [{ prefixes, answered: answer === -1 ? [] : prefixes.slice(answer), pairs }];
}

type Earlier = { id: string; base: Request };

/** Only turns of one conversation are tied together, so that a change to one conversation leaves the others alone. */
export class History {
  private readonly first = new Map<number, Earlier>();
  private readonly endedWith = new Map<number, Earlier>();

  /** Adds a request, and with `wanted` says how best to write it given those added before. */
  add(id: string, request: Request, wanted: boolean): Continuation | undefined {
    if (request.body.kind !== 'json') return undefined;
    const { value } = request.body;
    const lists = keysOf(value, digest(splitUrl(request.url).origin));
    const best = wanted ? this.best(value, lists) : undefined;
    const earlier = { id, base: request };
    for (const { prefixes, answered, pairs } of lists) {
      for (const key of answered) if (!this.first.has(key)) this.first.set(key, earlier);
      for (const key of [prefixes.at(-1), pairs.at(-1)]) this.endedWith.set(key ?? 0, earlier);
    }
    return best;
  }

  /** The ids of the only earlier requests that bear on how this one is written, or whose place here it would take. */
  near({ url, body }: Request): string[] {
    const lists = body.kind === 'json' ? keysOf(body.value, digest(splitUrl(url).origin)) : [];
    const found = lists.flatMap(({ prefixes, answered, pairs }) => [
      ...answered.map((key) => this.first.get(key)),
      ...[...prefixes, ...pairs.slice(-RECENT_ITEMS)].map((key) => this.endedWith.get(key)),
    ]);
    return [...new Set(found)].flatMap((earlier) => earlier?.id ?? []);
  }

  private best(value: Json, lists: readonly Keys[]): Continuation | undefined {
    const latest = (index: Map<number, Earlier>, keys: number[]): Earlier | undefined =>
      index.get(keys.findLast((key) => index.has(key)) ?? -1);
    const turns = lists.map(({ prefixes }) => latest(this.endedWith, prefixes.slice(0, -1)));
    const candidates = new Set([
      ...turns,
      ...lists.map(({ answered }) => latest(this.first, answered)),
      ...lists.map(({ pairs }) => latest(this.endedWith, pairs.slice(-RECENT_ITEMS, -1))),
    ]);
    let best: Continuation | undefined;
    for (const earlier of [...candidates].slice(0, RECENT_ITEMS)) {
      const changes = earlier?.base.body.kind === 'json' && difference(earlier.base.body.value, value);
      if (!earlier || !changes || changes.cost >= (best?.changes.cost ?? Number.POSITIVE_INFINITY)) continue;
      const saved = sizeOf(value) - changes.cost;
      const isNextTurn = turns.includes(earlier) && changes.append.length > 0;
      if (saved >= (isNextTurn ? 0 : WORTH_SHARING)) best = { id: earlier.id, base: earlier.base, changes };
    }
    return best;
  }
}
