// Writes the small part of YAML that `fast.ts` reads.
import { isNumber, type Json, type JsonObject } from '../../base/json/value.js';
import { numberText, stringOnManyLines, stringOnOneLine } from './scalars.js';

const SHORT_LIST = 60;
/** YAML wants `?` before a key of more than 1,024 characters. */
const LONGEST_KEY = 1000;

const inBrackets = new WeakSet<object>();
const rowLimits = new WeakMap<JsonObject, number>();

/** Asks for this list or mapping to be written in brackets. */
export function oneLine<T extends Json[] | JsonObject>(value: T): T {
  inBrackets.add(value);
  return value;
}

/** Asks for each text in this mapping to take at most so many rows. */
export function limitRows(texts: JsonObject, rows: number): void {
  rowLimits.set(texts, rows);
}

function flow(value: Json): string {
  if (typeof value === 'string') return stringOnOneLine(value, true);
  if (isNumber(value)) return numberText(value);
  if (Array.isArray(value)) return `[${value.map(flow).join(', ')}]`;
  if (value instanceof Map) return `{${[...value].map(([key, item]) => `${flow(key)}: ${flow(item)}`).join(', ')}}`;
  return String(value);
}

function isVectorOrShort(list: Json[]): boolean {
  if (list.every(isNumber)) return true;
  let width = 0;
  for (const item of list)
    width += typeof item === 'string' && /^[\w./-]*$/.test(item) ? item.length + 2 : SHORT_LIST + 1;
  return width <= SHORT_LIST;
}

function isBlock(value: Json): value is Json[] | JsonObject {
  if (value instanceof Map) return value.size > 0 && !inBrackets.has(value);
  return Array.isArray(value) && !inBrackets.has(value) && !isVectorOrShort(value);
}

function leaf(value: Json, margin: string, maxRows?: number): string {
  if (typeof value !== 'string') return flow(value);
  const manyLines = value.trim().includes('\n');
  return manyLines ? stringOnManyLines(value, margin, maxRows) : stringOnOneLine(value, false);
}

/** The first row has no margin, so that it can follow a dash. */
function block(value: Json[] | JsonObject, margin: string): string {
  const inner = `${margin}  `;
  const rows: string[] = [];
  if (Array.isArray(value)) {
    for (const item of value) rows.push(`- ${isBlock(item) ? block(item, inner) : leaf(item, inner)}`);
  } else {
    for (const [key, item] of value) {
      const name = stringOnOneLine(key, false);
      const start = name.length > LONGEST_KEY ? `? ${name}\n${margin}:` : `${name}:`;
      rows.push(
        start + (isBlock(item) ? `\n${inner}${block(item, inner)}` : ` ${leaf(item, inner, rowLimits.get(value))}`),
      );
    }
  }
  return rows.join(`\n${margin}`);
}

/** A mapping or a list of mappings, with no line break at the end. */
export function emitYaml(value: Json[] | JsonObject, margin = ''): string {
  return margin + block(value, margin);
}
