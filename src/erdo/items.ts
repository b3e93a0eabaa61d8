import { updateAt, valueAt } from '../json/path.js';
import { fromPlain, type Json, type JsonObject } from '../json/value.js';
import type { Step } from '../manifest/model.js';
import { splitPath } from '../template/ast.js';
import { isTemplate } from '../template/parse.js';
import { asJson, describe, lookUp } from '../template/value.js';
import { holds } from './conditions.js';
import { asFields, Halt } from './result.js';
import type { State } from './state.js';

/** A tool's parameters are filled in later, from the model's arguments. */
const RAW_IN_MODEL_CALLS = fromPlain({ tools: { parameters: 'raw' } });

function required(value: Json, step: Step, state: State, locals: JsonObject, behaviour?: Json): Json {
  const { output, missing } = state.hydrate(value, locals, step, behaviour);
  if (missing.length === 0) return output;
  throw new Halt(
    'failed',
    `Step "${step.name}" reads what the state lacks: ${missing.join(', ')}. ` +
      "Pass it in the call's parameters, or add it to the output of the mock that should give it.",
  );
}

function parametersOf(step: Step, state: State, locals: JsonObject): JsonObject {
  // Code is sent as it is: braces in it are not templates.
  const raw = [...step.raw, ...(step.codeFiles.length > 0 ? ['code_files'] : [])].map((name) => [name, 'raw'] as const);
  const behaviour = new Map([...asFields(RAW_IN_MODEL_CALLS, ''), ...raw]);
  return asFields(required(fromPlain(step.parameters), step, state, locals, behaviour), '');
}

function listOf(value: Json | undefined, step: Step): Json[] {
  if (value === null || Array.isArray(value)) return value ?? [];
  const found = value === undefined ? 'is not in the state' : `is ${describe(value)}`;
  throw new Halt(
    'failed',
    `Step "${step.name}" iterates over ${JSON.stringify(step.iterate)}, which ${found}. It needs a list.`,
  );
}

/** `file` for `files`, `query` for `steps.plan.queries`. */
function singularOf(data: string): string {
  return (data.match(/\w+/g)?.at(-1) ?? '').replace(/ies$/, 'y').replace(/s$/, '');
}

/**
 * The hydrated parameters of each time that a step's action runs: none when its guard fails, and one for each item
 * that passes the guard when it iterates. Each is made when it is asked for, so counters rise item by item.
 */
export function* callsOf(step: Step, state: State, locals: JsonObject): Generator<JsonObject> {
  const passes = (names: JsonObject): boolean => !step.guard || holds(step.guard, { step, state, locals: names });
  if (step.mode !== 'iterate_over') {
    if (passes(locals)) yield parametersOf(step, state, locals);
    return;
  }
  const data = typeof step.iterate === 'string' ? step.iterate : '';
  const named = (item: Json): JsonObject => new Map(locals).set(singularOf(data) || 'item', item).set('item', item);
  const isWanted = (item: Json): boolean => passes(new Map([...named(item), ...(item instanceof Map ? item : [])]));
  const path = isTemplate(data) ? [] : splitPath(data);
  const own = path.length > 0 && valueAt(fromPlain(step.parameters), ...path) !== undefined;
  if (own) {
    const parameters = parametersOf(step, state, locals);
    for (const item of listOf(valueAt(parameters, ...path), step)) {
      if (isWanted(item))
        yield asFields(
          updateAt(parameters, path, () => item),
          '',
        );
    }
    return;
  }
  const found =
    path.length > 0 ? lookUp(state.view(locals), path) : required(fromPlain(step.iterate), step, state, locals);
  for (const item of listOf(found === undefined ? undefined : asJson(found), step)) {
    if (isWanted(item)) yield parametersOf(step, state, named(item));
  }
}
