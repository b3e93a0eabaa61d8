import type { Plain } from '../../../base/json/value.js';
import { cached } from '../../../base/lists.js';
import { closest } from '../../../base/suggest.js';
import type { Expression, FunctionCall, Span } from '../../template/ast.js';
import { isTemplate, parseTemplate } from '../../template/parse.js';
import { holds } from '../paths/comparisons.js';
import type { Read } from './reads.js';
import type { Site } from './sites.js';

/** A text that a value is compared with, although the value can never match it. */
export interface Mismatch {
  value: string;
  choices: string[];
  suggestion?: string;
  /** Where the text is in the template. Absent when it is a condition's value. */
  span?: Span;
}

/** The functions that compare what they read with their last argument, or with any other. */
const COMPARES = /^(eq|ne|filter|findByValue)$/;

const callsBySite = new WeakMap<Site, FunctionCall[]>();

function* callsIn(node: unknown): Generator<FunctionCall> {
  if (typeof node !== 'object' || node === null) return;
  if ('kind' in node && node.kind === 'call') yield node as FunctionCall;
  for (const child of Object.values(node)) yield* callsIn(child);
}

/** Whether the read is all of a condition's subject or value, and not a part of a longer text. */
export function isOperand({ site }: Read, operand: 'subject' | 'value'): boolean {
  const path = operand === 'subject' ? site.test?.subjectPath : site.test?.valuePath;
  return site.path === path && /^(\{\{ ?(get "[^"]*"|[^\s{}]*) ?\}\}|[^{}]*)$/.test(site.text);
}

function literalsBeside({ site, reference }: Read): (Expression & { kind: 'literal' })[] {
  const around = ({ start, end }: Span): boolean => start <= reference.start && reference.end <= end;
  const calls = cached(callsBySite, site, () => [...callsIn(parseTemplate(site.text))]);
  const { name, args = [] } = calls.find((call) => call.name === reference.callee && around(call)) ?? {};
  const others = name === 'eq' || name === 'ne' ? args.filter((argument) => !around(argument)) : args.slice(-1);
  return others.filter((argument) => argument.kind === 'literal');
}

/** The comparisons of a read with a text outside its `enum`, or of a boolean with neither "true" nor "false". */
export function mismatchesOf(read: Read): Mismatch[] {
  const { site, shape, reference } = read;
  const { test } = site;
  const choices = shape.choices?.map(String) ?? (shape.type === 'boolean' && test ? ['true', 'false'] : undefined);
  if (!choices) return [];
  const mismatch = (value: Plain, matches: (choice: string) => boolean, span?: Span): Mismatch[] =>
    typeof value !== 'string' || value === '' || isTemplate(value) || choices.some(matches)
      ? []
      : [{ value, choices, suggestion: closest(value, choices), span }];
  if (COMPARES.test(reference.callee ?? '') && shape.choices) {
    return literalsBeside(read).flatMap((literal) =>
      mismatch(typeof literal.value === 'string' ? literal.value : null, (choice) => choice === literal.value, literal),
    );
  }
  if (!test || !/^(Text|IsAny)/.test(test.test) || !isOperand(read, 'subject')) return [];
  return [test.value].flat().flatMap((value) => mismatch(value, (choice) => holds({ ...test, value }, choice)));
}
