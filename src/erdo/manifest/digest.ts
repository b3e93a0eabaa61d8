import { basename } from 'node:path';
import { shortDigest } from '../../base/digest.js';
import { canonical } from '../../base/json/canonical.js';
import { mapStrings } from '../../base/json/path.js';
import { fromPlain, isPlainObject, type Plain, type PlainObject } from '../../base/json/value.js';
import type { Condition } from './condition.js';
import type { Agent, Step } from './model.js';

const STATUS_TEXT = /^(running|finished)_?(status|message)/i;
/** The other fields that change what a step sends or shows, with their defaults. */
const STEP_SETTINGS: PlainObject = {
  output_content_type: 'text',
  user_output_visibility: 'visible',
  bot_output_visibility: 'hidden',
  output_channels: [],
  history_content_type: null,
  history_role: null,
  ui_content_type: null,
};

export function digestOf(value: unknown): string {
  const text = canonical(mapStrings(fromPlain(value), (each) => each.replace(/\r\n?/g, '\n')));
  return shortDigest(text);
}

function conditionMeaning(condition: Condition): unknown {
  if (condition.kind === 'not') return ['not', conditionMeaning(condition.condition)];
  if ('conditions' in condition) return [condition.kind, ...condition.conditions.map(conditionMeaning)];
  if (condition.kind === 'test') return [condition.test, condition.subject, condition.value];
  return condition.kind === 'unknown' ? [condition.type, condition.leaf] : condition;
}

function withoutStatusTexts(tool: Plain): Plain {
  return isPlainObject(tool)
    ? Object.fromEntries(Object.entries(tool).filter(([key]) => !STATUS_TEXT.test(key)))
    : tool;
}

function stepMeaning(step: Step): unknown {
  const { tools, code_files: listed } = step.parameters;
  const code = step.codeFiles.map(({ filename, content }) => [basename(filename), content]);
  return {
    name: step.name,
    action: step.action,
    parameters: {
      ...Object.fromEntries(Object.entries(step.parameters).filter(([, value]) => value !== null)),
      tools: Array.isArray(tools) ? tools.map(withoutStatusTexts) : (tools ?? undefined),
      code_files: code.length > 0 ? code : (listed ?? undefined),
    },
    dependsOn: step.dependsOn?.toSorted(),
    execution: [step.mode, step.iterate, step.guard && conditionMeaning(step.guard)],
    exports: step.exports,
    raw: [...step.raw].sort(),
    settings: Object.entries(STEP_SETTINGS).map(([name, usual]) => step.fields[name] || usual),
    handlers: step.handlers.map(({ final, condition, steps }) => [
      final,
      conditionMeaning(condition),
      steps.map(stepMeaning),
    ]),
  };
}

function inputMeanings({ parameters }: Agent): unknown {
  const filled = (list: Plain | undefined): Plain => (Array.isArray(list) ? list : []);
  return new Map(
    parameters.map(({ key, shape, required, fields }) => [
      key,
      [shape.type, required, filled(fields.value_sources), filled(fields.interpreters)],
    ]),
  );
}

/** A hash of what an agent does. Its formatting, place on disk, descriptions and status texts do not count. */
export function agentDigest(agent: Agent): string {
  return digestOf([agent.bot.persona || null, inputMeanings(agent), agent.steps.map(stepMeaning)]);
}
