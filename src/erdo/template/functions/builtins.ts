import { percentEscape } from '../../../base/text.js';
import { formatValue, hex, isPrintable } from '../format.js';
import { sprint, sprintf } from '../printf.js';
import { compareText, describe, ExecutionError, floatOf, typeName, type Value } from '../value.js';
import type { Implementation } from './context.js';

const HTML: Record<string, string> = {
  '\0': '\ufffd',
  '"': '&#34;',
  "'": '&#39;',
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
};

function compare(a: Value, b: Value): number {
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  if (typeof a === 'bigint' && typeof b === 'bigint') return Number(a - b);
  const [left, right] = [floatOf(a), floatOf(b)];
  if (left !== undefined && right !== undefined) return left - right;
  throw new ExecutionError(`cannot compare ${describe(a)} with ${describe(b)}`);
}

function indexInto(item: Value, key: Value): Value {
  if (item instanceof Map && typeof key === 'string') return item.get(key) ?? null;
  if (typeof key !== 'bigint' || !(Array.isArray(item) || typeof item === 'string')) {
    throw new ExecutionError(`cannot index ${describe(item)} with ${describe(key)}`);
  }
  const element = (typeof item === 'string' ? Buffer.from(item) : item)[Number(key)];
  if (element === undefined) throw new ExecutionError(`index ${key} is out of range`);
  return typeof item === 'string' ? BigInt(Number(element)) : element;
}

const joined = (args: Value[]): string => sprint(args.map((value) => value ?? '<no value>'));

function escapeScript(character: string): string {
  if ('\\\'"'.includes(character)) return `\\${character}`;
  const code = character.codePointAt(0) ?? 0;
  return code > 127 && isPrintable(character) ? character : `\\u${hex(code, 4).toUpperCase()}`;
}

const escapeQuery = (character: string): string => (character === ' ' ? '+' : percentEscape(character));

/** Those of Go's own functions that Erdo does not replace. */
export const BUILTINS = {
  call(_, callee: Value) {
    throw new ExecutionError(`cannot call a value of type ${typeName(callee)}`);
  },
  ge: (_, a: Value, b: Value) => compare(a, b) >= 0,
  le: (_, a: Value, b: Value) => compare(a, b) <= 0,
  html: (_, ...args: Value[]) => joined(args).replace(/[\0"'&<>]/g, (character) => HTML[character] ?? ''),
  js: (_, ...args: Value[]) => joined(args).replace(/[\\'"<>&=]|[^ -\x7f]/gu, escapeScript),
  urlquery: (_, ...args: Value[]) => joined(args).replace(/[^\w.~-]/gu, escapeQuery),
  index({ budget }, item: Value, ...keys: Value[]) {
    if (item === null) throw new ExecutionError('cannot index null');
    return keys.reduce((current, key) => {
      if (typeof current === 'string') budget.spendOn(current);
      return indexInto(current, key);
    }, item);
  },
  print: (_, ...args: Value[]) => sprint(args),
  println: (_, ...args: Value[]) => `${args.map((value) => formatValue(value)).join(' ')}\n`,
  printf: (_, format: string, ...args: Value[]) => sprintf(format, args),
} satisfies Record<string, Implementation>;
