// Each request of a conversation repeats the messages before it. Once those are many, they are the very same objects in
// every request, and what is worked out from one is kept with it.
import type { Json } from './value.js';

/** Up to this length, doing the work again costs less than keeping it. */
const LONGEST_SHORT_LIST = 64;

export const isLongList = (value: Json | undefined): value is Json[] =>
  Array.isArray(value) && value.length > LONGEST_SHORT_LIST && value[0] instanceof Map;

/** A `WeakMap` that first looks at what last stood at the same index of a long list, which is many times quicker. */
export class ItemMap<K extends object, T> {
  private readonly all = new WeakMap<K, T>();
  private readonly items: K[] = [];
  private readonly values: T[] = [];

  get(item: K, index = 0): T | undefined {
    const at = index - LONGEST_SHORT_LIST;
    if (at >= 0 && this.items[at] === item) return this.values[at];
    const value = this.all.get(item);
    if (value !== undefined) this.place(item, value, at);
    return value;
  }

  set(item: K, value: T, index = 0): T {
    this.all.set(item, value);
    this.place(item, value, index - LONGEST_SHORT_LIST);
    return value;
  }

  private place(item: K, value: T, at: number): void {
    if (at < 0) return;
    this.items[at] = item;
    this.values[at] = value;
  }
}

/** `work`, done once for each object. `index` is its place in its list, if it has one. */
export function oncePerObject<T>(work: (value: Json) => T): (value: Json, index?: number) => T {
  const results = new ItemMap<object, T>();
  return (value, index) =>
    typeof value === 'object' && value !== null
      ? (results.get(value, index) ?? results.set(value, work(value), index))
      : work(value);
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
