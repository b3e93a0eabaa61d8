import type { JsonPath } from '../../base/json/path.js';
import { jsonEscape } from '../../base/text.js';
import type { Handler, Position, Step, Word } from '../manifest/model.js';
import type { Shape } from '../manifest/shape.js';
import type { Span } from '../template/ast.js';
import type { CheckContext } from './context.js';
import { isPartial } from './paths/comparisons.js';
import { whyMeaningless } from './paths/operands.js';
import type { Mismatch } from './state/choices.js';
import type { StateKey } from './state/flow.js';
import type { Unknown } from './state/guesses.js';
import type { Read } from './state/reads.js';
import type { Site } from './state/sites.js';
import { nounFor } from './state/value-types.js';

export type Severity = 'error' | 'warning';

/** What a rule says. The checker adds the position and an example path. */
export interface Report {
  severity: Severity;
  /** What is wrong, then the way out. */
  message: string;
  step?: Step;
  /** Set when the fault is in a handler's condition. */
  handler?: Handler;
  /** The manifest path of the value at fault, or a position if the fault is not in the manifest. */
  at: JsonPath | Position;
  /** Where to point instead of `at`, when the value that the message names is written elsewhere. */
  shownAt?: JsonPath;
  /** The name at fault. */
  reference?: string;
  /** How the user's file may spell it, best first. By default, as `reference`. */
  words?: Word[];
  suggestion?: string;
  /** The example path should be one on which the state lacks this key. */
  lacking?: StateKey;
  /** The template at fault. */
  site?: Site;
  /** It says only that the template fails on the test data, so it gives way to a report that says why. */
  fromTrial?: boolean;
}

export interface Rule {
  id: string;
  /** One line, for lists of rules. */
  summary: string;
  check(context: CheckContext): Iterable<Report>;
}

/** An error where the fault is certain, and a warning where Erdo might cope. */
export const errorIf = (certain: boolean | undefined): Severity => (certain ? 'error' : 'warning');

/** The ways that a file may spell part of a template. The `lead` avoids matching the same word in prose. */
function spellings(template: string, { start, end }: Span): Word[] {
  const [text = ''] = template.slice(start, Math.min(end, start + 200)).split('\n');
  const before = template.slice(Math.max(0, start - 80), start);
  const line = before.slice(before.lastIndexOf('\n') + 1);
  const action = text.startsWith('{{') ? '' : line.slice(Math.max(0, line.lastIndexOf('{{')));
  return [line, action].flatMap((lead) => [
    { lead, text },
    { lead: jsonEscape(lead), text: jsonEscape(text) },
  ]);
}

export function aboutSite(site: Site, span: Span, severity: Severity, message: string): Report {
  const hydrated = site.role !== 'status' && site.role !== 'code';
  return {
    severity: hydrated ? severity : 'warning',
    message,
    step: site.ofAgent ? undefined : site.step,
    handler: site.handler,
    site,
    at: site.path,
    words: [...spellings(site.text, span), '{{'],
  };
}

/** A report on a path that a template reads. Python spells it `state.a.b` or `step.output.b`. */
export function aboutRead(read: Read, severity: Severity, message: string, suggestion?: string): Report {
  const { site, reference, name, origin, gap } = read;
  const culprit = gap?.name ?? (origin.kind === 'unknown' ? origin.name : (reference.path.at(-1) ?? name));
  return {
    ...aboutSite(site, reference, severity, message),
    reference: name,
    words: [
      ...(site.bare ? [] : spellings(site.text, reference)),
      `state.${name}`,
      { lead: 'output.', text: culprit },
      name,
      culprit,
    ],
    suggestion,
    lacking: origin.kind === 'written' ? origin.key : undefined,
  };
}

/** A report on a comparison that can never hold. `source` leads into the list of the values that it could have. */
export function aboutMismatch({ site, name }: Read, mismatch: Mismatch, source: string): Report {
  const { value, choices, suggestion, span } = mismatch;
  const { step, handler, test, role } = site;
  const verb = !span && test && isPartial(test) ? 'never has' : 'is never';
  const filters = role === 'guard' && step.mode === 'iterate_over' && !span ? ' No item matches it.' : '';
  const message = `"${name}" ${verb} "${value}": ${source} ${choices.slice(0, 12).join(', ')}.${filters}`;
  const place = span ? aboutSite(site, span, 'warning', message) : { step, handler, at: test?.valuePath ?? site.path };
  return { ...place, severity: 'warning', message, reference: value, suggestion };
}

/** For reading a field of a list or a text. */
export function noSuchFieldText(path: string, name: string, { type }: Shape): string {
  const problem = `${path} is ${nounFor(type)}, so it has no field "${name}".`;
  if (/^(length|len|size|count)$/.test(name)) return `${problem} Write {{len .Data.${path}}}.`;
  return type === 'list' ? `${problem} Pick an element first, as in ${path}.0.${name}.` : problem;
}

/** The severity of reading a name that nothing provides. Undefined when it is probably no fault. */
export function severityOfUnknown({ site, tolerant, reference }: Read, unknown: Unknown): Severity | undefined {
  const { doubt, suggestion, meant } = unknown;
  if (reference.path[0] === 'steps' && doubt === 'none') return errorIf(!tolerant);
  if (meant === 'step' && reference.path[1] === 'output') return errorIf(doubt === 'none' && !tolerant && !site.bare);
  // A comparison that makes no sense is reported as that.
  if (site.bare && site.test && whyMeaningless(site.test)) return undefined;
  // `find` tries its target as a path before taking it as text.
  if (reference.callee === 'find' && tolerant) return undefined;
  if (tolerant || doubt === 'much' || site.role === 'code') return suggestion ? 'warning' : undefined;
  // We do not know whether the server treats an operand without braces as a path.
  if (site.bare && site.test) return suggestion || meant === 'schema field' ? 'warning' : undefined;
  return errorIf(doubt === 'none' || suggestion !== undefined);
}

/** A note for a fault that running the template would not show. */
export function whyUnseen({ reference, tolerant }: Read): string {
  if (tolerant) return ' It is always empty here.';
  if (reference.absence === 'hidden') return ' The engine hides this inside a function call, and uses an empty value.';
  return reference.conditional ? ' The engine reports it only when this branch runs.' : '';
}
