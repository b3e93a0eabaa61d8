// Decides which values several conversations share, and names each after its content.

import { mapChildren } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { cached } from '../../base/lists.js';
import { sizeOf } from '../continuation/difference.js';
import { freeTag } from '../digest.js';
import { oneLine } from '../yaml/emit.js';
import { nameIn, REFERENCE, renameKeys } from './read.js';

const WORTH_SHARING = 200;
const TAG_LENGTH = 6;
const WORD = /^[a-z][a-z_]{1,23}$/i;
/** Keys that say less about a value than the key above them does. */
const VAGUE = /^(content|text|parts|function|json|set|append)$/;
/** The keys of a request that hold its JSON, or changes to it. */
const JSON_KEYS = ['json', 'set', 'append'];

/** A request as it is written, and the id of its conversation's first turn. */
export type Written = { request: Json; conversation: string };
type Visit = (value: Json, label: string) => Json | undefined;

/** A real key `$shared` gains a `$`. */
export const escaped = (value: Json): Json => renameKeys(mapChildren(value, escaped), (key) => `$${key}`);

const roleOf = (value: Json | undefined): Json | undefined => (value instanceof Map ? value.get('role') : undefined);

/** A message stays where it is read. Only the long texts in it are shared. */
const isMessages = (value: Json): boolean => (Array.isArray(value) ? value.some(roleOf) : roleOf(value) !== undefined);

/** Offers `visit` each value that could be shared, outermost first. What it returns takes that value's place. */
function rewritten(request: Json, visit: Visit): Json {
  const walk = (value: Json, label: string, isWrapper = false): Json => {
    if (sizeOf(value) < WORTH_SHARING) return value;
    const replacement = isWrapper || isMessages(value) ? undefined : visit(value, label);
    if (replacement !== undefined) return replacement;
    const [role] = [roleOf(value)].filter((one) => typeof one === 'string');
    const labelOf = (key: string): string => (WORD.test(key) && !VAGUE.test(key) ? key : label);
    return mapChildren(value, (child, key) => walk(child, labelOf(role ?? String(key))));
  };
  return mapChildren(request, (body, key) => {
    if (!JSON_KEYS.includes(String(key))) return body;
    return key === 'append' ? mapChildren(body, (items) => walk(items, 'text', true)) : walk(body, 'text', true);
  });
}

/** Each value of a written request that could be shared. */
export function sharableIn(request: Json): Json[] {
  const values: Json[] = [];
  rewritten(request, (value) => void values.push(value));
  return values;
}

/** The names that `value` refers to, in order. */
export function namesIn(value: Json): string[] {
  if (!(value instanceof Map || Array.isArray(value))) return [];
  const name = nameIn(value);
  return name === undefined ? [...value.values()].flatMap(namesIn) : [name];
}

/**
 * The requests with references in place of what they share, and every value by name. One of `known` keeps its name
 * for as long as anything uses it, since another branch may be using it too.
 */
export function share(
  written: readonly Written[],
  known: ReadonlyMap<string, Json>,
): { requests: Json[]; values: Map<string, Json> } {
  const keys = new Map<Json, string>();
  const keyOf = (value: Json): string => cached(keys, value, () => writeJson(value));
  const values = new Map(known);
  const names = new Map([...known].map(([name, value]) => [keyOf(value), name]));
  const users = new Map<string, Set<string>>();
  for (const { request, conversation } of written) {
    for (const value of sharableIn(request)) cached(users, keyOf(value), () => new Set()).add(conversation);
  }
  const reference: Visit = (value, label) => {
    const key = keyOf(value);
    if (!names.has(key) && ((users.get(key)?.size ?? 0) < 2 || namesIn(value).length > 0)) return undefined;
    const isTaken = (tag: string): boolean => values.has(`${label}-${tag}`);
    const name = cached(names, key, () => `${label}-${freeTag(key, TAG_LENGTH, isTaken)}`);
    if (!values.has(name)) values.set(name, value);
    return oneLine(new Map([[REFERENCE, name]]));
  };
  return { requests: written.map(({ request }) => rewritten(request, reference)), values };
}
