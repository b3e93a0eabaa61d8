import { oncePerObject } from '../../../base/json/long-lists.js';
import { valueAt } from '../../../base/json/path.js';
import type { Json } from '../../../base/json/value.js';
import { contentOf, contentText, message, offeredTools, toolCall, toolResult, usage, valueText } from '../content.js';
import { has, joined, latest, listAt, numberAt, oneOrMany, textAt, total, without } from '../pick.js';
import type { JsonRequest } from '../provider.js';
import { stepsOf } from '../steps.js';
import type { Answer, Content, Prompt, ToolCall, ToolResult } from '../types.js';

export const snake = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** Requests may spell a member in camel case or in snake case. */
export const member = (value: Json | undefined, name: string) => valueAt(value, name) ?? valueAt(value, snake(name));

const TOOL_PARTS = [
  'functionCall',
  'functionResponse',
  'toolCall',
  'toolResponse',
  'executableCode',
  'codeExecutionResult',
];

/** Google's own tools have a type and no name. */
const nameOf = (call: Json | undefined) => textAt(call, 'name') ?? textAt(member(call, 'toolType'));
const isThought = (part: Json): boolean => valueAt(part, 'thought') === true;
const partsOf = (content: Json | undefined): Json[] =>
  typeof content === 'string' ? [content] : oneOrMany(valueAt(content, 'parts'));

function callsIn(parts: readonly Json[]): ToolCall[] {
  return parts.flatMap((part) => {
    const [call, code] = [member(part, 'functionCall') ?? member(part, 'toolCall'), member(part, 'executableCode')];
    if (code instanceof Map) return [toolCall(textAt(code, 'id'), 'codeExecution', without(code, 'id'))];
    return call ? [toolCall(textAt(call, 'id'), nameOf(call), valueAt(call, 'args'))] : [];
  });
}

function resultOf(part: Json): ToolResult | undefined {
  const run = member(part, 'codeExecutionResult');
  const failed = /FAILED|EXCEEDED/.test(textAt(run, 'outcome') ?? '');
  if (run) return toolResult(textAt(run, 'id'), 'codeExecution', textAt(run, 'output') ?? '', failed);
  const result = member(part, 'functionResponse') ?? member(part, 'toolResponse');
  const said = result && contentOf([valueText(valueAt(result, 'response')), ...listAt(result, 'parts')]);
  return said ? toolResult(textAt(result, 'id'), nameOf(result), said) : undefined;
}

function isVisible(part: Json): boolean {
  const onlySignature = part instanceof Map && part.size === 1 && member(part, 'thoughtSignature');
  return !isThought(part) && !onlySignature && !TOOL_PARTS.some((name) => member(part, name));
}

const said = (parts: Json[]): Content => contentOf(parts.filter(isVisible), '');
const stepsIn = (parts: Json[], calls: ToolCall[]) =>
  stepsOf(parts, calls, { isCall: (part) => callsIn([part]).length > 0, resultOf, contentOf: said });

const messageOf = oncePerObject((content) => {
  const parts = partsOf(content);
  const results = parts.flatMap((part) => resultOf(part) ?? []);
  const read = message(textAt(content, 'role'), contentOf(parts.filter(isVisible)), callsIn(parts), results);
  return read.role === 'assistant' ? { ...read, ...stepsIn(parts, read.toolCalls) } : read;
});

function contentsOf({ path, body }: JsonRequest): Json[] {
  if (!/embedContents?$/i.test(path)) return oneOrMany(body.get('contents'));
  const parts = [body, ...listAt(body, 'requests')].flatMap((one) => partsOf(valueAt(one, 'content')));
  return parts.length > 0 ? [new Map([['parts', parts]])] : [];
}

export function prompt(request: JsonRequest): Prompt | undefined {
  const { path, body } = request;
  const contents = contentsOf(request);
  if (contents.length === 0 || !(has(contents, 0, 'parts') || /generateContent$/i.test(path))) return undefined;
  const tools = oneOrMany(body.get('tools')).flatMap((tool) => member(tool, 'functionDeclarations') ?? tool);
  const read = ['model', 'contents', 'content', 'requests', 'tools', 'systemInstruction', 'system_instruction'];
  return {
    provider: 'gemini',
    model: textAt(body, 'model'),
    system: contentText(partsOf(member(body, 'systemInstruction'))),
    messages: contents.map(messageOf),
    tools: offeredTools(tools),
    settings: without(body, ...read),
  };
}

export function answer(events: readonly Json[]): Answer | undefined {
  const marks = [
    ['usageMetadata'],
    ['promptFeedback'],
    ['candidates', 0, 'content'],
    ['candidates', 0, 'finishReason'],
  ];
  if (!events.some((event) => marks.some((path) => has(event, ...path)))) return undefined;
  const candidates = events.flatMap(
    (event) => listAt(event, 'candidates').find((one) => !numberAt(one, 'index')) ?? [],
  );
  const parts = candidates.flatMap((candidate) => listAt(candidate, 'content', 'parts'));
  const count = (name: string) => latest(events, (event) => numberAt(event, 'usageMetadata', `${name}TokenCount`));
  const toolCalls = callsIn(parts);
  const sum = (...names: string[]) => total(names.map(count));
  return {
    model: latest(events, (event) => textAt(event, 'modelVersion')),
    ...said(parts),
    reasoning: joined(parts.filter(isThought), (part) => textAt(part, 'text')),
    toolCalls,
    ...stepsIn(parts, toolCalls),
    finishReason:
      latest(candidates, (candidate) => textAt(candidate, 'finishReason')) ??
      latest(events, (event) => textAt(event, 'promptFeedback', 'blockReason')),
    // Thoughts are billed as output, but counted apart from it.
    usage: usage(sum('prompt', 'toolUsePrompt'), sum('candidates', 'thoughts'), count('cachedContent')),
  };
}
