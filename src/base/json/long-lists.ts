// Each request of a conversation repeats the messages before it. Once those are many, they are the very same objects in
// every request, and what is worked out from one is kept with it.
import type { Json, JsonObject } from './value.js';

/** Up to this length, doing the work again costs less than keeping it. */
const LONGEST_SHORT_LIST = 64;

export const isLongList = (value: Json | undefined): value is Json[] =>
  Array.isArray(value) && value.length > LONGEST_SHORT_LIST && value[0] instanceof Map;

/** `work`, done once for each object. */
export function oncePerObject<T>(work: (value: Json) => T): (value: Json) => T {
  const results = new WeakMap<JsonObject, T>();
  return (value) => {
    if (!(value instanceof Map)) return work(value);
    const known = results.get(value);
    if (known !== undefined) return known;
    const result = work(value);
    results.set(value, result);
    return result;
  };
}

/** Makes a test of whether any string in a value passes `test`. */
export function someString(test: (text: string) => boolean): (value: Json) => boolean {
  const inValue = (value: Json): boolean => {
    if (typeof value === 'string') return test(value);
    if (value instanceof Map) return [...value.values()].some(inValue);
    return Array.isArray(value) && value.some(isLongList(value) ? inItem : inValue);
  };
  const inItem = oncePerObject(inValue);
  return inValue;
}
