import { type JsonPath, mapChildren } from '../../base/json/path.js';
import type { Json, JsonObject } from '../../base/json/value.js';
import { type FunctionCall, type Problem, type Program, type Template, withoutMark } from './ast.js';
import { Budget } from './budget.js';
import { callDirectly } from './direct.js';
import { AbsentField, Execution } from './execute.js';
import { parseIntText } from './literals.js';
import { parseTemplate } from './parse.js';
import { asJson, ExecutionError, type Fields, lookUp, type Value } from './value.js';

export interface HydrationError extends Problem {
  kind: 'syntax' | 'execution';
  /** Which string failed, when the value is a list or an object. */
  path: JsonPath;
}

export interface Hydrated {
  /** Partial when keys are missing, and null after an error. */
  output: Json;
  /** The keys that the engine reports, sorted. */
  missing: string[];
  error?: HydrationError;
  /** The state after any counters and `removekey`. The one given is never changed. */
  state: JsonObject;
}

const OPTIONAL_VARIABLE = /\{\{\s*([^\s{}]+)\?\s*\}\}|%\(([^\s()]+)\?\)s/g;

class Failure extends Error {
  constructor(readonly detail: HydrationError) {
    super(detail.message);
  }
}

class Hydration {
  readonly missing = new Set<string>();
  readonly #budget = new Budget();

  constructor(readonly state: Fields) {}

  value(value: Json, behaviour: Json | undefined, path: JsonPath): Json {
    if (behaviour === 'raw') return value;
    if (typeof value === 'string') return this.#string(value, path);
    return mapChildren(value, (child, key) => {
      const own = typeof key === 'number' ? behaviour : behaviour instanceof Map ? behaviour.get(key) : undefined;
      return this.value(child, own, [...path, key]);
    });
  }

  #string(source: string, path: JsonPath): Json {
    try {
      const value = this.#route(parseTemplate(source), source, path);
      this.#budget.spendOn(value);
      return asJson(value);
    } catch (error) {
      if (!(error instanceof ExecutionError)) throw error;
      throw new Failure({ kind: 'execution', message: error.message, start: 0, end: source.length, path });
    }
  }

  #route(template: Template, source: string, path: JsonPath): Value {
    if (template.route === 'text') return source;
    if (template.route === 'go') return this.#callOrGo(template.attempt, template.program, source, path);
    if (template.route === 'call') return this.#callOrGo(template.call, template.fallback, source, path);
    const value = lookUp(this.state, template.lookup.path) ?? null;
    if (value !== null || template.lookup.optional) return value;
    this.missing.add(template.lookup.path);
    // Inside a list or an object, the engine leaves the string as it was.
    return path.length > 0 ? source : null;
  }

  /** What a call finds missing is reported only if the string is then run as a Go template. */
  #callOrGo(call: FunctionCall | undefined, program: Program, source: string, path: JsonPath): Value {
    // One `?` makes a key optional throughout its string.
    const optional = new Set([...source.matchAll(OPTIONAL_VARIABLE)].map((match) => match[1] ?? match[2]));
    const absent = new Set<string>();
    const report = (key: string, always = false): void => {
      if (always || (!withoutMark(key).optional && !optional.has(key))) absent.add(key);
    };
    const context = { state: this.state, data: this.state, budget: this.#budget, report };
    const value = call && callDirectly(call, context);
    if (value !== undefined) return value;
    if (program.error) throw new Failure({ kind: 'syntax', ...program.error, path });
    const execution = new Execution(program, context);
    try {
      execution.run();
    } catch (error) {
      const { start, end } = execution.at;
      if (error instanceof AbsentField && optional.has(error.message)) {
        const message = `.${error.message} is absent, and {{${error.message}?}} in the same string makes that an error`;
        throw new Failure({ kind: 'execution', message, start, end, path });
      }
      if (error instanceof AbsentField) absent.add(error.message);
      else if (error instanceof ExecutionError)
        throw new Failure({ kind: 'execution', message: error.message, start, end, path });
      else throw error;
    }
    for (const key of absent) this.missing.add(key);
    // The engine removes these from the finished text, even when they came from the state.
    const text = execution.output.replaceAll('<no value>', '').replace(OPTIONAL_VARIABLE, '');
    return (absent.size === 0 ? parseIntText(text) : undefined) ?? text;
  }
}

/**
 * Renders every string in `value` as Erdo's engine does. A field is left alone where `behaviour` has `raw` at the same
 * path, list indexes aside.
 */
export function hydrate(value: Json, state: JsonObject, behaviour?: Json): Hydrated {
  const hydration = new Hydration(new Map(state));
  let result: Pick<Hydrated, 'output' | 'error'>;
  try {
    result = { output: hydration.value(value, behaviour, []) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    result = { output: null, error: error.detail };
  }
  const written = [...hydration.state].filter(([key, item]) => item !== state.get(key));
  const after =
    written.length > 0 ? new Map([...state, ...written.map(([key, item]) => [key, asJson(item)] as const)]) : state;
  return { ...result, missing: [...hydration.missing].sort(), state: after };
}
