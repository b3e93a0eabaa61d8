// Secrets that free text labels. The grammar is a label, a way of assigning, and a value that could be a credential.
// Prompts are full of code and examples, so what it finds is a guess.

import type { CustomRules } from './custom.js';
import { percentDecoded } from './encodings.js';
import { type Table, tableHeadedBy } from './labels/columns.js';
import { type Label, labelsIn } from './labels/label.js';
import { findByPosition } from './labels/positions.js';
import { type Value, valueAt } from './labels/value.js';
import { matchesAt, valueStart, WAYS, type Way } from './labels/ways.js';
import { isDummy, wordsOf } from './looks.js';
import type { Span } from './spans.js';
import { couldBeCredential, type Demand } from './values.js';

/** A longer value is not read again for each label inside it, which would take quadratic time. */
const LONG_VALUE = 300;

/** What follows most labels: a short word or a name in code. Seeing so is much quicker than reading a value. */
const PLAIN_WORD = /(?!Bearer|Basic|[Tt]oken |Bot)[A-Za-z]?[a-z]{0,6}(?:[_.([][a-z_.()[\],:]{0,80}|[,;:)]{0,3})\s/y;

function spanOf({ name, isCertain }: Label, start: number, end: number, value: string): Span {
  return { start, end, kind: `the value of ${name}`, ...(isCertain ? { learn: value } : { guess: name }) };
}

const LINE_END = / *(?:\r?\n|$)/y;

/** `POSTGRES_PASSWORD: swordfish`, alone on its line. In code a comma or a semicolon would follow. */
function isComposeVariable(text: string, label: Label, value: Value): boolean {
  const isBareWord = text.slice(label.end, value.start) === ': ' && /^[a-z]+$/.test(value.text);
  return isBareWord && /^[A-Z\d]+_[A-Z\d_]+$/.test(label.name) && matchesAt(LINE_END, text, value.end);
}

function demandOn(label: Label, value: Value, isVariable: boolean): Demand {
  if (isVariable && label.demand === 'password' && /^[A-Z]?[a-z]+$/.test(value.text)) return 'word';
  return isVariable || value.hasScheme ? 'password' : label.demand;
}

function isSecret(text: string, label: Label, way: Way, value: Value): boolean {
  if ((way.value === 'quoted' && !value.isQuoted) || !matchesAt(way.after, text, value.end)) return false;
  if (label.isCertain && way.isDirect) return /\w/.test(value.text) && !isDummy(value.text);
  // `NAME=value` is how a shell or a .env file sets a variable, and seldom how code is written.
  const isVariable = value.start <= label.end + 2 && text[label.end] === '=' && !/[a-z]/.test(label.name);
  const demand = way.isLoose ? 'random' : demandOn(label, value, isVariable || isComposeVariable(text, label, value));
  // A long word of another language can look random.
  if (way.isLoose && /^[A-Z]?[a-z]+$/.test(value.text)) return false;
  if (label.inQuery) return couldBeCredential(percentDecoded(value.text), demand);
  return couldBeCredential(
    value.text,
    demand,
    value.isQuoted || isVariable || way.value === 'literal' ? 'literal' : 'bare',
  );
}

/** Returns where the next label may start. */
function findAssigned(text: string, label: Label, spans: Span[]): number {
  let next = label.end;
  for (const way of WAYS) {
    const at = valueStart(text, label, way);
    if (at === -1 || (!label.isCertain && matchesAt(PLAIN_WORD, text, at))) continue;
    const value = valueAt(text, at, label.inQuery && !/["']/.test(text.charAt(at)));
    if (isSecret(text, label, way, value)) {
      spans.push(spanOf(label, value.start, value.end, label.inQuery ? percentDecoded(value.text) : value.text));
      return value.end;
    }
    if (!value.isQuoted && value.end - value.start > LONG_VALUE) next = value.end - LONG_VALUE;
  }
  return next;
}

function findInColumn({ headings, rows }: Table, label: Label, spans: Span[]): void {
  const column = headings.findIndex(
    ({ start, text }) =>
      start <= label.start && start + text.length >= label.end && start + text.length <= label.end + 3,
  );
  for (const row of column === -1 ? [] : rows) {
    const { start = 0, text = '' } = row[column] ?? {};
    if (couldBeCredential(text, label.demand, 'bare')) spans.push(spanOf(label, start, start + text.length, text));
  }
}

const listedNames = new WeakMap<CustomRules, RegExp>();

/** Finds the names under `redact.names`, in any case style. */
function listedIn(rules: CustomRules): RegExp | undefined {
  if (rules.secretNames.length > 0 && !listedNames.has(rules)) {
    const names = rules.secretNames.map((name) => wordsOf(name).join('[-_. ]?')).filter(Boolean);
    if (names.length > 0) listedNames.set(rules, new RegExp(`(?<!\\w)(?:${names.join('|')})(?![\\w-])`, 'gi'));
  }
  return listedNames.get(rules);
}

/** Members whose meaning comes from a neighbour or a parent. */
const NAMED_VALUE = /"(?:value|grant_type|logprob|\w*[Hh]eaders)\\*"/;

/** Whether JSON text may have a member whose name marks a credential. */
export function hasCredentialLabel(text: string): boolean {
  return labelsIn(text).length > 0 || NAMED_VALUE.test(text);
}

export function findLabelled(text: string, rules: CustomRules, spans: Span[]): void {
  const found: Span[] = [];
  let table: Table | undefined;
  let next = 0;
  for (const label of labelsIn(text, listedIn(rules))) {
    if (label.start < next) continue;
    next = findAssigned(text, label, found);
    if (!table || label.start >= table.end) table = tableHeadedBy(text, label);
    if (table.rows.length > 0) findInColumn(table, label, found);
  }
  findByPosition(text, found);
  for (const span of found) if (span.guess === undefined || !rules.isAllowedName(span.guess)) spans.push(span);
}
