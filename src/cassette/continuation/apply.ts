// A request that `continues` another lists what differs in its JSON: `remove`, then `set`, then `append`.

import { MAX_JSON_DEPTH } from '../../base/json/parse.js';
import { formatPath, type JsonPath, valueAt } from '../../base/json/path.js';
import type { Json, JsonObject } from '../../base/json/value.js';
import { didYouMean } from '../../base/suggest.js';
import type { Field } from '../field.js';

export const CHANGE_KEYS = ['remove', 'set', 'append'];

/** Each continuation copies the lists that it changes, so a small file could otherwise fill the memory. */
export const MAX_COPIED_ITEMS = 50_000_000;
const STEP = /\.([A-Za-z_][\w-]*)|\[(\d{1,9})(?::(\d{1,9}))?\]|\[("(?:[^"\\]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*")\]/y;

/** JSONPath without its `$.`: `messages[0].content`. */
export function pathText(path: JsonPath): string {
  return formatPath(path).replace(/^\$\./, '');
}

/** `count` is more than 1 for a range, `messages[1:3]`. */
function parsePath(text: string, field: Field, takesRange = false): { path: JsonPath; count: number } {
  const source = text.startsWith('$') ? text.slice(1) : `.${text}`;
  const path: (string | number)[] = [];
  let count = 1;
  for (let at = 0; at < source.length; at = STEP.lastIndex) {
    STEP.lastIndex = at;
    const [step, name, index, end, quoted] = STEP.exec(source) ?? [];
    if (end) count = takesRange && STEP.lastIndex === source.length ? Number(end) - Number(index) : 0;
    if (!step || count < 1 || path.length > MAX_JSON_DEPTH || /[^ -\uffff]/.test(step)) {
      field.fail(`"${text}" is not a path. Write one like messages[0].content.`);
    }
    path.push(name ?? (quoted ? (JSON.parse(quoted) as string) : Number(index)));
  }
  return { path, count };
}

/** Applies the changes of one cassette's continuations. What they leave alone is shared with the earlier request. */
export class Changes {
  copied = 0;
  private own = new Set<Json>();
  private root: Json = null;

  apply(base: Json, request: Field): Json {
    this.root = base;
    this.own = new Set();
    for (const item of request.get('remove').items()) this.remove(item);
    for (const [path, value] of request.get('set').members()) this.set(parsePath(path, value).path, value);
    for (const [path, items] of request.get('append').members()) this.append(parsePath(path, items).path, items);
    return this.root;
  }

  private missing(path: JsonPath, field: Field): never {
    const parent = valueAt(this.root, ...path.slice(0, -1));
    const hint = parent instanceof Map ? didYouMean(String(path.at(-1)), parent.keys()) : '';
    field.fail(
      `the request that this one continues has no ${pathText(path)}.${hint || ' Correct the path or remove this.'}`,
    );
  }

  private copy(value: Json, path: JsonPath, field: Field, added: Json[] = []): Json[] | JsonObject {
    if (!(value instanceof Map || Array.isArray(value))) {
      field.fail(
        `${pathText(path)} is not a list or mapping in the request that this one continues. Correct the path.`,
      );
    }
    if (this.own.has(value) && added.length === 0) return value;
    if (!this.own.has(value)) this.copied += value instanceof Map ? value.size * 4 : value.length;
    if (this.copied > MAX_COPIED_ITEMS)
      field.fail('the continuations in this cassette are too large to expand. Split it.');
    // A list that grew by pushing would keep half as much again in spare room.
    const copy = value instanceof Map ? new Map(value) : value.concat(added);
    this.own.add(copy);
    return copy;
  }

  /** The list or mapping at `path`, safe to change. A list ends with `added`. */
  private open(path: JsonPath, field: Field, added?: Json[]): Json[] | JsonObject {
    const addedAt = (depth: number): Json[] | undefined => (depth === path.length ? added : undefined);
    let node = this.copy(this.root, [], field, addedAt(0));
    this.root = node;
    for (const [index, step] of path.entries()) {
      const [child, here] = [valueAt(node, step), path.slice(0, index + 1)];
      const copy = this.copy(child === undefined ? this.missing(here, field) : child, here, field, addedAt(index + 1));
      put(node, step, copy);
      node = copy;
    }
    return node;
  }

  private remove(field: Field): void {
    const { path, count } = parsePath(field.text(), field, true);
    const step = path.at(-1) ?? field.fail('the whole body cannot be removed. Write this request out in full.');
    const parent = this.open(path.slice(0, -1), field);
    const last = typeof step === 'number' ? step + count - 1 : step;
    if (valueAt(parent, last) === undefined) this.missing([...path.slice(0, -1), last], field);
    if (parent instanceof Map) parent.delete(String(step));
    else parent.splice(Number(step), count);
  }

  private set(path: JsonPath, field: Field): void {
    const step = path.at(-1) ?? field.fail('"set" changes a part of the body. To replace all of it, use "json".');
    const parent = this.open(path.slice(0, -1), field);
    const fits = parent instanceof Map ? typeof step === 'string' : valueAt(parent, step) !== undefined;
    if (!fits) this.missing(path, field);
    put(parent, step, field.value ?? null);
  }

  private append(path: JsonPath, field: Field): void {
    const list = this.open(
      path,
      field,
      field.items().map(({ value }) => value ?? null),
    );
    if (!Array.isArray(list)) field.fail(`${pathText(path)} is not a list. Use "set" to change it.`);
  }
}

function put(parent: Json[] | JsonObject, step: string | number, value: Json): void {
  if (parent instanceof Map) parent.set(String(step), value);
  else parent[Number(step)] = value;
}
