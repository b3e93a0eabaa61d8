import type { Json } from './value.js';

export type JsonPath = readonly (string | number)[];

/** As JSONPath: `$.messages[0].content`. */
export function formatPath(path: JsonPath): string {
  const steps = path.map((step) => {
    if (typeof step === 'number') return `[${step}]`;
    return /^[A-Za-z_]\w*$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  });
  return `$${steps.join('')}`;
}

/** As a user names a field: `messages[0].content`. */
export const fieldName = (path: JsonPath): string => formatPath(path).replace(/^\$\.?/, '');

export function valueAt(value: Json | undefined, ...path: JsonPath): Json | undefined {
  let current = value;
  for (const step of path) {
    if (typeof step === 'number') current = Array.isArray(current) ? current[step] : undefined;
    else current = current instanceof Map ? current.get(step) : undefined;
  }
  return current;
}

/** A copy with the value at `path` changed. A path that leads nowhere changes nothing. */
export function updateAt(value: Json, path: JsonPath, change: (old: Json) => Json): Json {
  const [step, ...rest] = path;
  if (step === undefined) return change(value);
  const child = valueAt(value, step);
  if (child === undefined) return value;
  const changed = updateAt(child, rest, change);
  if (changed === child) return value;
  if (Array.isArray(value)) return value.with(Number(step), changed);
  return value instanceof Map ? new Map(value).set(String(step), changed) : value;
}

/** Maps an object's or list's direct children, and returns `value` itself when none changed. */
export function mapChildren(value: Json, change: (child: Json, key: string | number) => Json): Json {
  if (Array.isArray(value)) {
    let copy: Json[] | undefined;
    value.forEach((item, index) => {
      const changed = change(item, index);
      if (changed === item) return;
      copy ??= [...value];
      copy[index] = changed;
    });
    return copy ?? value;
  }
  if (!(value instanceof Map)) return value;
  let copy: Map<string, Json> | undefined;
  for (const [key, item] of value) {
    const changed = change(item, key);
    if (changed === item) continue;
    copy ??= new Map(value);
    copy.set(key, changed);
  }
  return copy ?? value;
}

/** Maps every string value, and returns `value` itself when none changed. */
export function mapStrings(value: Json, change: (text: string) => string): Json {
  const visit = (item: Json): Json => (typeof item === 'string' ? change(item) : mapChildren(item, visit));
  return visit(value);
}
