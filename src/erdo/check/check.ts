import { fieldName, type JsonPath } from '../../base/json/path.js';
import type { PlainObject } from '../../base/json/value.js';
import type { Agent, Position } from '../manifest/model.js';
import { type CheckContext, contextOf } from './context.js';
import { outcomesOf } from './paths/choices.js';
import { labelOf, Paths, type Visit } from './paths/paths.js';
import { type Preview, previewsOf } from './preview.js';
import type { Report, Severity } from './rule.js';
import { RULES } from './rules.js';
import { heldToTrials, trialsOf } from './trials.js';

export interface Finding extends Position {
  rule: string;
  severity: Severity;
  /** Null when the fault is in the agent's parameters, prompts or own texts. */
  step: string | null;
  /** The place within the step, such as `parameters.query`. */
  field: string | null;
  /** The name at fault. */
  reference: string | null;
  /** It ends with the "did you mean", if there is one. */
  message: string;
  suggestion?: string;
  /** One path that shows the fault, as far as the step. Empty when no path gets there. */
  path: string[];
}

export interface AgentResult {
  name: string;
  key?: string;
  file: string;
  /** In decimal, since it can pass 2^53. Zero when the dependency graph is invalid. */
  pathCount: string;
  /** False when a step has too many related conditions to follow; the count is then an upper bound. */
  pathCountIsExact: boolean;
  /** The first paths, as lists of labels; null when the dependency graph is invalid. */
  paths: string[][] | null;
  /** The names taken for inputs, sorted. Empty when the agent declares its parameters, or test data gives them. */
  assumedInputs: string[];
  /** In the order of the file. */
  findings: Finding[];
  /** With `verbose`, one per scenario. */
  previews?: Preview[];
}

export interface Checked {
  agent: Agent;
  result: AgentResult;
}

export interface CheckSettings {
  rules?: Readonly<Record<string, Severity | 'off'>>;
  /** Test data: the root of the state, once for each scenario. */
  scenarios?: readonly PlainObject[];
  /** How many paths to list. */
  maxPaths?: number;
  verbose?: boolean;
}

export const DEFAULT_MAX_PATHS = 50;

function fieldOf({ at, step }: Report): string | null {
  if ('file' in at) return null;
  // A step's handlers may be beside its fields rather than among them.
  const handlers = step ? at.indexOf('result_handlers', step.path.length - 1) : -1;
  const inner: JsonPath = at.slice(handlers === -1 ? (step?.path.length ?? 0) : handlers);
  return fieldName(inner) || null;
}

function examplePath({ step, handler, lacking }: Report, { flow, plan }: CheckContext): Visit[] {
  if (!step || !plan.valid || !flow.reaches(handler ?? step)) return [];
  return handler ? flow.pathTo(handler, lacking) : [...flow.pathTo(step, lacking), { step, outcome: 'success' }];
}

function findingsOf(context: CheckContext, rules: CheckSettings['rules'] = {}): Finding[] {
  const findings = new Map<string, Finding>();
  // A rule that is off still runs, or a trial would report its faults under another name.
  const reports = RULES.flatMap(({ id, check }) => [...check(context)].map((report) => ({ id, report })));
  for (const { id, report } of heldToTrials(reports, trialsOf(context))) {
    const severity = rules[id];
    if (severity === 'off') continue;
    const { at, reference, suggestion, words = reference ? [reference] : [] } = report;
    const key = JSON.stringify([id, at, reference ?? report.message]);
    // A template may read one name twice. Report it once, with the worse severity.
    if (findings.get(key)?.severity === 'error' || (findings.has(key) && report.severity === 'warning')) continue;
    findings.set(key, {
      rule: id,
      severity: severity ?? report.severity,
      step: report.step?.name ?? null,
      field: fieldOf(report),
      reference: reference ?? null,
      message: report.message + (suggestion ? ` Did you mean "${suggestion}"?` : ''),
      suggestion,
      ...('file' in at ? at : context.agent.locate(report.shownAt ?? at, words)),
      path: examplePath(report, context).map(labelOf),
    });
  }
  const byFile = (a: Finding, b: Finding): number => Number(a.file > b.file) - Number(a.file < b.file);
  return [...findings.values()].sort((a, b) => byFile(a, b) || a.line - b.line || a.column - b.column);
}

/** Checks one agent on all its paths. `others` are the agents that it may invoke. */
export function checkAgent(agent: Agent, settings: CheckSettings = {}, others: readonly Agent[] = []): AgentResult {
  const context = contextOf(agent, others, settings.scenarios ?? []);
  const { plan } = context;
  const paths = new Paths(plan);
  return {
    name: agent.name,
    key: agent.key,
    file: agent.file,
    pathCount: String(paths.count),
    pathCountIsExact: plan.steps.every((step) => outcomesOf(step).exact),
    paths: plan.valid ? paths.list(settings.maxPaths ?? DEFAULT_MAX_PATHS).map((path) => path.map(labelOf)) : null,
    assumedInputs: [...context.assumedInputs.keys()].sort(),
    findings: findingsOf(context, settings.rules),
    previews: settings.verbose ? previewsOf(context) : undefined,
  };
}
