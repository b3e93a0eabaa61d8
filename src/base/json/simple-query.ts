// The part of JSONPath that needs no library: `.name`, `['name']`, `[0]`, `[*]` over a list, `[:-1]`, and
// `[?@.a.b[0]=='text']` with `==` or `!=`.
import { isLongList, oncePerObject } from './long-lists.js';
import { mapChildren, valueAt } from './path.js';
import type { Json } from './value.js';

/** A member's name, or a test for a list's items. */
type Step = string | ((item: Json, index: number, length: number) => boolean);

const STEP = /\.(\w+)|\['([^']+)'\]|\[(\d+|\*|:-1)\]|\[\?@\.([\w.[\]]+)([=!])='([^']*)'\]/gy;

function stepOf([, name, quoted, items, field, operator, text]: RegExpMatchArray): Step {
  if (field) {
    const names = (field.match(/\w+/g) ?? []).map((part) => (/^\d/.test(part) ? Number(part) : part));
    return (item) => (valueAt(item, ...names) === text) === (operator === '=');
  }
  if (!items) return name ?? quoted ?? '';
  if (items === '*') return () => true;
  return items === ':-1' ? (_, index, length) => index < length - 1 : (_, index) => index === Number(items);
}

export class SimpleQuery {
  private readonly steps: Step[];

  constructor(expression: string) {
    const found = [...expression.slice(1).matchAll(STEP)];
    if (`$${found.map(([text]) => text).join('')}` !== expression) throw new Error(`${expression} is no simple query`);
    this.steps = found.map(stepOf);
  }

  /** Makes a test of whether anything that is selected passes `test`. */
  some(test: (found: Json) => boolean, depth = 0): (value: Json | undefined) => boolean {
    const step = this.steps[depth];
    if (step === undefined) return (value) => value !== undefined && test(value);
    const inChild = this.some(test, depth + 1);
    if (typeof step === 'string') return (value) => value instanceof Map && inChild(value.get(step));
    const inMessage = oncePerObject(inChild);
    return (value) => {
      const inItem: (item: Json, index: number) => boolean = isLongList(value) ? inMessage : inChild;
      return (
        Array.isArray(value) && value.some((item, index) => step(item, index, value.length) && inItem(item, index))
      );
    };
  }

  /** A copy with what is selected changed, or `value` itself if nothing is. Undefined removes a member. */
  update(value: Json, change: (found: Json) => Json | undefined, depth = 0): Json | undefined {
    const step = this.steps[depth];
    if (step === undefined) return change(value);
    if (typeof step !== 'string') {
      if (!Array.isArray(value)) return value;
      return mapChildren(value, (item, index) =>
        step(item, Number(index), value.length) ? (this.update(item, change, depth + 1) ?? null) : item,
      );
    }
    const child = valueAt(value, step);
    if (child === undefined || !(value instanceof Map)) return value;
    const changed = this.update(child, change, depth + 1);
    if (changed === child) return value;
    return changed === undefined
      ? new Map([...value].filter(([name]) => name !== step))
      : new Map(value).set(step, changed);
  }
}
