import type { Json } from '../base/json/value.js';

/** Gives a function that renames those keys of one mapping that match `pattern`, such as `$file` and `$$file`. */
export function keyRenamer(pattern: RegExp): (value: Json, rename: (key: string) => string) => Json {
  return (value, rename) => {
    if (!(value instanceof Map)) return value;
    for (const key of value.keys()) {
      if (key[0] !== '$' || !pattern.test(key)) continue;
      return new Map([...value].map(([name, item]) => [pattern.test(name) ? rename(name) : name, item]));
    }
    return value;
  };
}
