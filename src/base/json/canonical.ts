import { hash } from 'node:crypto';
import { isLongList, oncePerObject } from './long-lists.js';
import { type Json, type JsonObject, RawNumber } from './value.js';

const NUMBER_PARTS = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

/** One spelling per value, worked out on the digits so that no precision is lost. */
function canonicalNumber(text: string): string {
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = NUMBER_PARTS.exec(text) ?? [];
  const digits = (whole + fraction).replace(/^0+/, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  if (end === 0) return '0';
  return `${sign}${digits.slice(0, end)}e${BigInt(exponent) + BigInt(digits.length - end - fraction.length)}`;
}

function numberText(value: number | RawNumber): string {
  if (typeof value === 'number') return String(value);
  const exact = canonicalNumber(value.text);
  const nearest = Number(value.text);
  return Number.isFinite(nearest) && canonicalNumber(String(nearest)) === exact ? String(nearest) : `~${exact}`;
}

/** Most objects have a few keys, and for those the built-in sort costs more than all the rest of `canonical`. */
function sortedKeys(object: JsonObject): string[] {
  if (object.size > 12) return [...object.keys()].sort();
  const keys: string[] = [];
  for (const key of object.keys()) {
    let at = keys.length;
    for (; at > 0 && (keys[at - 1] as string) > key; at--) keys[at] = keys[at - 1] as string;
    keys[at] = key;
  }
  return keys;
}

function spelt(value: Json, ofLongList?: (list: Json[]) => string): string {
  if (typeof value === 'string') return `"${value.length}:${value}`;
  if (typeof value === 'number' || value instanceof RawNumber) return numberText(value);
  if (typeof value !== 'object' || value === null) return String(value);
  let text = '';
  if (Array.isArray(value)) {
    if (ofLongList && isLongList(value)) return ofLongList(value);
    for (const item of value) text += `${spelt(item, ofLongList)},`;
    return `[${text}]`;
  }
  for (const key of sortedKeys(value)) text += `${key.length}:${key}${spelt(value.get(key) ?? null, ofLongList)},`;
  return `{${text}}`;
}

/**
 * Text that is equal for two values exactly when they differ only in key order and number spelling.
 * It is not JSON: strings carry their length in place of escapes, which is faster and as unambiguous.
 */
export const canonical = (value: Json): string => spelt(value);

/** Keeps each text under 128 KB, because V8 frees larger strings much later. */
const ITEMS_AT_ONCE = 1024;

function byItems(list: Json[]): string {
  const fingerprints = list.map(fingerprintOfItem);
  let text = '';
  for (let at = 0; at < list.length; at += ITEMS_AT_ONCE)
    text += hash('sha256', fingerprints.slice(at, at + ITEMS_AT_ONCE).join(''), 'base64');
  return `<${text}>`;
}

/** Like `canonical`, but with a digest of a long list's items, each of which is read only once. */
export const shortCanonical = (value: Json): string => spelt(value, byItems);

export function fingerprintOf(value: Json): string {
  const text = shortCanonical(value);
  // UTF-8 would turn every lone surrogate into the same character.
  return hash('sha256', text.isWellFormed() ? text : JSON.stringify(text), 'base64');
}

export const fingerprintOfItem = oncePerObject(fingerprintOf);
