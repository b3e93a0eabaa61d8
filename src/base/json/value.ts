/** A number whose spelling JavaScript would change: `1.0`, `1e3`, an integer above 2^53. */
export class RawNumber {
  constructor(readonly text: string) {}
}

/** A Map, because plain objects reorder integer-like keys and give `__proto__` a meaning. */
export type JsonObject = Map<string, Json>;

/** A JSON value that keeps key order and number spelling. Treat it as immutable: subtrees are shared. */
export type Json = null | boolean | string | number | RawNumber | Json[] | JsonObject;

/** What `JSON.parse` returns. */
export type Plain = null | boolean | string | number | Plain[] | PlainObject;
export type PlainObject = { [key: string]: Plain };

export const isPlainObject = (value: unknown): value is PlainObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isNumber = (value: Json | undefined): value is number | RawNumber =>
  typeof value === 'number' || value instanceof RawNumber;

/** Empty for anything but an object. */
export const membersOf = (value: Json | undefined): JsonObject => (value instanceof Map ? value : new Map());

export function numberFromText(text: string): number | RawNumber {
  const value = Number(text);
  return String(value) === text ? value : new RawNumber(text);
}

export function toPlain(value: Json): Plain {
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, toPlain(item)]));
  if (Array.isArray(value)) return value.map(toPlain);
  return value instanceof RawNumber ? Number(value.text) : value;
}

/** Follows `JSON.stringify`: undefined members are left out, and what JSON cannot hold becomes null. */
export function fromPlain(value: unknown): Json {
  if (typeof value === 'string' || typeof value === 'boolean' || value instanceof RawNumber) return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (typeof value !== 'object' || value === null) return null;
  if (Array.isArray(value)) return value.map(fromPlain);
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  return new Map(entries.filter(([, item]) => item !== undefined).map(([key, item]) => [String(key), fromPlain(item)]));
}

/** True when both would be written the same: key order and number spelling count. */
export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (a instanceof RawNumber) return b instanceof RawNumber && a.text === b.text;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => sameJson(item, b[i]));
  if (!(a instanceof Map && b instanceof Map) || a.size !== b.size) return false;
  const [keys, values] = [b.keys(), b.values()];
  for (const key of a.keys()) if (keys.next().value !== key) return false;
  for (const value of a.values()) if (!sameJson(value, values.next().value)) return false;
  return true;
}

/** An object without the members that are undefined. */
export function mappingOf(members: Record<string, Json | undefined>): JsonObject {
  const mapping: JsonObject = new Map();
  for (const [key, value] of Object.entries(members)) if (value !== undefined) mapping.set(key, value);
  return mapping;
}
