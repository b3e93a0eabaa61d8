import { InputError } from '../../base/error.js';
import { fieldName, type JsonPath } from '../../base/json/path.js';
import { isPlainObject, type Plain, type PlainObject } from '../../base/json/value.js';
import { didYouMean } from '../../base/suggest.js';
import { codeFilesOf } from './code-files.js';
import { parseCondition } from './condition.js';
import { type Agent, controlOf, type Handler, type Locate, type Parameter, type Step } from './model.js';
import { typeNamed } from './shape.js';

type Field = Plain | undefined;

/** Checks a manifest's structure while reading it. Written by hand because zod takes longer to load than a check. */
class Reader {
  constructor(private readonly locate: Locate) {}

  refuse(path: JsonPath, problem: string): never {
    const { file, line, column } = this.locate(path);
    const subject = path.length > 0 ? `${fieldName(path)}: ` : '';
    throw new InputError(subject + problem, { file, line, column });
  }

  object(value: Field, path: JsonPath): PlainObject {
    return isPlainObject(value) ? value : this.refuse(path, 'this must be an object. Write its fields by name.');
  }

  list(value: Field, path: JsonPath): Plain[] {
    if (value === undefined || value === null) return [];
    return Array.isArray(value) ? value : this.refuse(path, 'this must be a list. Put it in [ ].');
  }

  /** YAML reads a key such as `1` as a number. */
  text(value: Field, path: JsonPath): string | undefined {
    if (value === undefined || value === null || value === '') return undefined;
    return typeof value === 'object' ? this.refuse(path, 'this must be a string. Put it in quotes.') : String(value);
  }

  choice<T extends string>(value: Field, path: JsonPath, choices: readonly [T, ...T[]]): T {
    const text = this.text(value, path)?.toLowerCase() ?? choices[0];
    const advice = (): string => `Use one of: ${choices.join(', ')}.${didYouMean(text, choices)}`;
    return choices.find((choice) => choice === text) ?? this.refuse(path, `this cannot be "${text}". ${advice()}`);
  }

  parameter(value: Plain, path: JsonPath): Parameter {
    const fields = snakeCased(this.object(value, path));
    const key = this.text(fields.key ?? fields.name, [...path, 'key']);
    const filled = [fields.value_sources, fields.interpreters].some((list) => Array.isArray(list) && list.length > 0);
    const interpreted = Array.isArray(fields.interpreters) && fields.interpreters.length > 0;
    return {
      key: key ?? this.refuse(path, 'a parameter needs a "key". Add one.'),
      shape: { type: interpreted ? 'any' : typeNamed(fields.type) },
      required: fields.is_required !== false || filled,
      fields,
      path,
    };
  }

  step(value: Plain, at: JsonPath, unnamed: string, parent?: Handler): Step {
    const outer = this.object(value, at);
    const path = 'step' in outer ? [...at, 'step'] : at;
    const { result_handlers: ownHandlers, ...fields } = 'step' in outer ? this.object(outer.step, path) : outer;
    const key = this.text(fields.key, [...path, 'key']) ?? (parent ? undefined : unnamed);
    const action = this.text(fields.action_type, [...path, 'action_type']);
    const parameters = this.object(fields.parameters ?? {}, [...path, 'parameters']);
    const step: Step = {
      name: key ?? unnamed,
      key,
      action: action ?? this.refuse(path, 'a step needs an "action_type", such as "llm.message". Add one.'),
      parameters,
      dependsOn: this.dependencies(fields.depends_on, [...path, 'depends_on']),
      ...this.execution(fields.execution_mode, [...path, 'execution_mode']),
      exports: this.exports(fields, path),
      raw: rawParameters(fields.parameter_hydration_behaviour, parameters),
      codeFiles: codeFilesOf(parameters.code_files),
      handlers: [],
      parent,
      fields,
      wrapper: 'step' in outer ? outer : undefined,
      path,
    };
    for (const name of carriedBy(step)) step.exports.set(name, 'overwrite');
    const handlersAt = [...(outer.result_handlers ? at : path), 'result_handlers'];
    step.handlers = this.list(outer.result_handlers ?? ownHandlers, handlersAt).map((handler, index) =>
      this.handler(handler, [...handlersAt, index], index, step),
    );
    return step;
  }

  private dependencies(value: Field, path: JsonPath): string[] | undefined {
    if (value === undefined || value === null) return undefined;
    const keys = typeof value === 'string' ? [value] : this.list(value, path);
    return keys.map((key, index) => this.text(key, [...path, index]) ?? '');
  }

  private execution(value: Field, path: JsonPath): Pick<Step, 'mode' | 'iterate' | 'guard'> {
    const { mode, data, if_condition } = typeof value === 'string' ? { mode: value } : this.object(value ?? {}, path);
    return {
      mode: this.choice(mode, [...path, 'mode'], ['all', 'iterate_over', 'all_background']),
      iterate: data ?? undefined,
      guard: if_condition ? parseCondition(if_condition, [...path, 'if_condition']) : undefined,
    };
  }

  private exports(fields: PlainObject, at: JsonPath): Step['exports'] {
    const name = 'output_behavior' in fields ? 'output_behavior' : 'output_behaviour';
    const exports: Step['exports'] = new Map();
    for (const [field, value] of Object.entries(this.object(fields[name] ?? {}, [...at, name]))) {
      // Erdo's documentation also nests these maps; the outer field reaches the root either way.
      const behaviour = isPlainObject(value)
        ? 'merge'
        : this.choice(value, [...at, name, field], ['step_only', 'merge', 'overwrite']);
      if (behaviour !== 'step_only') exports.set(field, behaviour);
    }
    return exports;
  }

  private handler(value: Plain, path: JsonPath, index: number, owner: Step): Handler {
    const fields = this.object(value, path);
    const handler: Handler = {
      name: `${owner.name}.h${index}`,
      index,
      final: this.choice(fields.type, [...path, 'type'], ['final', 'intermediate']) === 'final',
      condition: parseCondition(fields.if_conditions, [...path, 'if_conditions']),
      steps: [],
      owner,
      fields,
      path,
    };
    handler.steps = this.list(fields.steps, [...path, 'steps']).map((step, position) =>
      this.step(step, [...path, 'steps', position], `${handler.name}.s${position}`, handler),
    );
    return handler;
  }
}

/** `Agent.to_json()` writes `RunningStatus` where the SDK's other exports write `running_status`. */
function snakeCased(fields: PlainObject): PlainObject {
  const snake = (key: string): string => key.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase();
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [snake(key), value]));
}

/** The values that a checkpoint or a jump hands on to the steps after it, with no `output_behaviour`. */
function carriedBy(step: Step): string[] {
  if (step.action === 'checkpoint_attempt') return Object.keys(step.parameters);
  const { parameters } = step.parameters;
  return controlOf(step)?.kind === 'jump' && isPlainObject(parameters) ? Object.keys(parameters) : [];
}

/** The setting is one word for the whole step, or a map by parameter. */
function rawParameters(behaviour: Field, parameters: PlainObject): Set<string> {
  const isRaw = (name: string): boolean => (isPlainObject(behaviour) ? behaviour[name] : behaviour) === 'raw';
  return new Set(Object.keys(parameters).filter(isRaw));
}

/** Reads the manifest at `path` in a document, in any of the SDK's three layouts. */
export function normalise(value: unknown, file: string, locate: Locate, path: JsonPath = []): Agent {
  const reader = new Reader(locate);
  if (!isPlainObject(value) || !('steps' in value)) {
    return reader.refuse(path, 'this is not an agent manifest: it has no "steps". Name a manifest or a Python file.');
  }
  const bot = snakeCased(reader.object(value.bot ?? {}, [...path, 'bot']));
  const key = reader.text(bot.key, [...path, 'bot', 'key']);
  const each = <T>(field: string, read: (item: Plain, at: JsonPath, index: number) => T): T[] =>
    reader.list(value[field], [...path, field]).map((item, index) => read(item, [...path, field, index], index));
  return {
    name: reader.text(bot.name ?? value.name, [...path, 'bot', 'name']) ?? key ?? file,
    key,
    file,
    parameters: each('parameter_definitions', (item, at) => reader.parameter(item, at)),
    steps: each('steps', (item, at, index) => reader.step(item, at, `step_${index + 1}`)),
    bot,
    manifest: value,
    path,
    sources: [],
    faults: [],
    locate,
  };
}
