// Scalars are written so that YAML 1.1 and 1.2 readers agree, and so that no editor or git setting can change them.

import { RawNumber } from '../../base/json/value.js';
import { unicodeEscape } from '../../base/text.js';

/** What YAML forbids or reads as a line break, and what would hide or reorder text in a review. */
const UNPRINTABLE = String.raw`\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff\ud800-\udfff`;
const NEEDS_ESCAPE = new RegExp(`[${UNPRINTABLE}]`, 'u');
const TO_ESCAPE = new RegExp(`[${UNPRINTABLE}]`, 'gu');
const KEYWORD = /^(?:y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$/i;
const LIKE_A_NUMBER_OR_DATE = /^(?:\d[\d_.,:]*(?:e[-+]?\d+)?$|0[xob][\da-f_,]+$|\d{4}-\d\d?-\d\d?(?:$|[t ]))/i;
const PLAIN_START = /^[\p{L}\d_/$(]/u;
const NOT_PLAIN = /: | #|[\t\n]|[:\s]$/;
const PLAIN_IN_BRACKETS = /^[\w$][\w./$-]*$/;
/** YAML 1.1 takes an exponent only after a point and with a sign. */
const FLOAT_ONLY_IN_YAML_1_2 = /^[^.]*e|e\d/i;

function doubleQuoted(text: string): string {
  return JSON.stringify(text).replace(TO_ESCAPE, unicodeEscape);
}

export function stringOnOneLine(text: string, inBrackets: boolean): string {
  if (NEEDS_ESCAPE.test(text)) return doubleQuoted(text);
  const plain = inBrackets ? PLAIN_IN_BRACKETS.test(text) : PLAIN_START.test(text) && !NOT_PLAIN.test(text);
  if (plain && !KEYWORD.test(text) && !LIKE_A_NUMBER_OR_DATE.test(text)) return text;
  return /["\\]/.test(text) && !/[\t\n]/.test(text) ? `'${text.replaceAll("'", "''")}'` : doubleQuoted(text);
}

export function numberText(value: number | RawNumber): string {
  const text = value instanceof RawNumber ? value.text : String(value);
  return FLOAT_ONLY_IN_YAML_1_2.test(text) ? `!!float ${text}` : text;
}

/**
 * An editor trims the end of each line and of the text. yamlfmt drops a first line that is empty, and cannot always
 * read back a text that it indents. prettier takes any Unicode space for indentation.
 */
function fitsLiteralBlock(text: string): boolean {
  return !NEEDS_ESCAPE.test(text) && !/[^\S\n](\n|$)|\n\n$|^\s|\n[^\S\n \t]/.test(text);
}

/** Text with line breaks, line for line unless that takes more than `maxRows`. `margin` starts each later row. */
export function stringOnManyLines(text: string, margin: string, maxRows = Number.POSITIVE_INFINITY): string {
  const lines = text.split(/(?<=\n)/);
  if (lines.length <= maxRows && fitsLiteralBlock(text)) {
    const header = `|${text.endsWith('\n') ? '' : '-'}`;
    const body = lines.map((line) => (line === '\n' ? line : margin + line)).join('');
    return `${header}\n${text.endsWith('\n') ? body.slice(0, -1) : body}`;
  }
  const perRow = Math.max(1, Math.ceil(lines.length / maxRows));
  const rows: string[] = [];
  for (let i = 0; i < lines.length; i += perRow) {
    const row = doubleQuoted(lines.slice(i, i + perRow).join('')).slice(1, -1);
    // prettier drops the backslash that would keep a space at the start of a row.
    rows.push(i > 0 ? row.replace(/^\s/, unicodeEscape) : row);
  }
  return `"${rows.join(`\\\n${margin}`)}"`;
}
