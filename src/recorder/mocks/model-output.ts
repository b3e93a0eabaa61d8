import type { JsonPath } from '../../base/json/path.js';
import { isPlainObject, type Plain } from '../../base/json/value.js';
import { didYouMean } from '../../base/suggest.js';
import type { Finish } from '../../traffic/providers/mocking.js';

interface OutputToolCall {
  id?: string;
  name: string;
  /** Text is sent as it is, so it can be bad JSON on purpose. */
  arguments: Plain;
}

/** A mock's `output`, read as a model's answer. */
export interface ModelOutput {
  content: Plain;
  calls: OutputToolCall[];
  finish?: Finish;
  inputTokens?: number;
  outputTokens?: number;
}

/** An `output` that no model reply can be made from. */
export class OutputError extends Error {
  constructor(
    readonly path: JsonPath,
    problem: string,
  ) {
    super(problem);
  }
}

export const OUTPUT_KEYS = ['content', 'tool_calls', 'finish_reason', 'usage'];
const ARGUMENT_KEYS = ['arguments', 'input', 'args', 'parameters'];
const CALL_KEYS = ['id', 'type', 'name', 'function', ...ARGUMENT_KEYS];

const FINISHES = new Map<string, Finish>([
  ['stop', 'stop'],
  ['end_turn', 'stop'],
  ['length', 'length'],
  ['max_tokens', 'length'],
  ['tool_calls', 'tool_calls'],
  ['tool_use', 'tool_calls'],
  ['content_filter', 'content_filter'],
  ['refusal', 'content_filter'],
]);

function readCall(value: Plain, path: JsonPath): OutputToolCall {
  const call = isPlainObject(value) ? { ...value, ...(isPlainObject(value.function) && value.function) } : {};
  const stray = Object.keys(call).find((key) => !CALL_KEYS.includes(key));
  if (stray !== undefined) {
    const hint = didYouMean(stray, CALL_KEYS) || ' A tool call has a name, arguments and, if you like, an id.';
    throw new OutputError([...path, stray], `unknown key "${stray}".${hint}`);
  }
  if (typeof call.name !== 'string' || call.name === '') {
    throw new OutputError(path, 'a tool call needs a name. Write {name: get_weather, arguments: {city: Oslo}}.');
  }
  const given = ARGUMENT_KEYS.map((key) => call[key]).find((item) => item !== undefined);
  return { ...(typeof call.id === 'string' && { id: call.id }), name: call.name, arguments: given ?? {} };
}

function readFinish(value: Plain | undefined): Finish | undefined {
  if (value === undefined || value === null) return undefined;
  const finish = FINISHES.get(String(value).toLowerCase());
  if (finish) return finish;
  const choices = [...new Set(FINISHES.values())].join(', ');
  throw new OutputError(['finish_reason'], `cannot be ${JSON.stringify(value)}. Use one of: ${choices}.`);
}

function readTokens(usage: Plain | undefined, ...names: string[]): number | undefined {
  if (usage === undefined || usage === null) return undefined;
  if (!isPlainObject(usage)) throw new OutputError(['usage'], 'write {input_tokens: 10, output_tokens: 5}.');
  const name = names.find((candidate) => candidate in usage);
  if (name === undefined) return undefined;
  const count = usage[name];
  if (typeof count === 'number' && Number.isSafeInteger(count) && count >= 0) return count;
  throw new OutputError(['usage', name], 'give a whole number from 0 up.');
}

/** Undefined when the output has neither `content` nor `tool_calls`. Throws `OutputError`. */
export function readModelOutput(output: Plain | undefined): ModelOutput | undefined {
  if (typeof output === 'string') return { content: output, calls: [] };
  if (!isPlainObject(output) || !('content' in output || 'tool_calls' in output)) return undefined;
  const calls = output.tool_calls ?? [];
  if (!Array.isArray(calls)) throw new OutputError(['tool_calls'], 'give a list, such as [{name: get_weather}].');
  return {
    content: output.content ?? null,
    calls: calls.map((call, index) => readCall(call, ['tool_calls', index])),
    finish: readFinish(output.finish_reason),
    inputTokens: readTokens(output.usage, 'input_tokens', 'prompt_tokens', 'input'),
    outputTokens: readTokens(output.usage, 'output_tokens', 'completion_tokens', 'output'),
  };
}
