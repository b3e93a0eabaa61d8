import { oncePerObject } from '../../../base/json/long-lists.js';
import { valueAt } from '../../../base/json/path.js';
import type { Json } from '../../../base/json/value.js';
import { attached } from '../attachments.js';
import {
  contentOf,
  contentText,
  instructions,
  isInstruction,
  labelled,
  message,
  offeredTools,
  resultContent,
  together,
  toolCall,
  toolResult,
  usage,
} from '../content.js';
import { has, joined, latest, listAt, numberAt, oneOrMany, textAt, typeOf, without } from '../pick.js';
import type { JsonRequest } from '../provider.js';
import { stepsOf } from '../steps.js';
import { StreamedCalls } from '../streamed-calls.js';
import type { Answer, Content, Message, Prompt, ToolCall, ToolResult } from '../types.js';

const isCall = (item: Json): boolean => typeOf(item).endsWith('_call');

/** A function's call, or that of a built-in tool such as `web_search_call`. */
function callOf(item: Json): ToolCall {
  const given = ['arguments', 'input', 'action', 'code'].map((key) => valueAt(item, key)).find(Boolean);
  const name = textAt(item, 'name') ?? typeOf(item).replace(/_call$/, '');
  return toolCall(textAt(item, 'call_id') ?? textAt(item, 'id'), name, given);
}

/** A function's output, or what a built-in tool's call holds of its own result. */
function resultOf(item: Json): ToolResult | undefined {
  const isOutput = typeOf(item).endsWith('_output');
  if (!isOutput && !isCall(item)) return undefined;
  const given = ['error', 'output', 'outputs', 'results', 'tools'].map((key) => valueAt(item, key)).find(Boolean);
  if (!isOutput && oneOrMany(given).length === 0) return undefined;
  const id = textAt(item, 'call_id') ?? (isOutput ? undefined : textAt(item, 'id'));
  return toolResult(id, undefined, resultContent(given), has(item, 'error'));
}

const isMessage = (item: Json): boolean =>
  typeof item === 'string' || has(item, 'role') || isCall(item) || typeOf(item).endsWith('_output');

const messageOf = oncePerObject((item) => {
  if (typeof item === 'string') return message('user', item);
  if (has(item, 'role')) return message(textAt(item, 'role'), contentOf(valueAt(item, 'content')));
  if (isCall(item)) return message('assistant', '', [callOf(item)]);
  return message('tool', '', [], [resultOf(item) ?? []].flat());
});

/** A call belongs to the model's message before it. */
function messagesOf(items: readonly Json[]): Message[] {
  const messages: Message[] = [];
  for (const item of items.filter(isMessage)) {
    const [last, next] = [messages.at(-1), messageOf(item)];
    if (last?.role !== 'assistant' || next.toolCalls.length === 0) messages.push(next);
    else messages[messages.length - 1] = { ...last, toolCalls: [...last.toolCalls, ...next.toolCalls] };
  }
  return messages;
}

export function prompt({ path, body }: JsonRequest): Prompt | undefined {
  const asks =
    ['input', 'conversation', 'previous_response_id'].some((key) => has(body, key)) || has(body, 'prompt', 'id');
  if (!asks || !/\/responses(\/compact|\/input_tokens)?\/?$/.test(path)) return undefined;
  const items = oneOrMany(body.get('input'));
  return {
    provider: 'openai-responses',
    model: textAt(body, 'model'),
    system: instructions(body.get('instructions'), items),
    messages: messagesOf(items.filter((item, at) => !isInstruction(item, at))),
    tools: offeredTools(listAt(body, 'tools')),
    settings: without(body, 'model', 'instructions', 'input', 'tools'),
    follows: textAt(body, 'previous_response_id'),
    thread: textAt(body, 'conversation') ?? textAt(body, 'conversation', 'id'),
  };
}

type Output = Pick<Answer, 'text' | 'attachments' | 'reasoning' | 'toolCalls' | 'steps'>;

function saidIn(items: readonly Json[]): Content {
  const contents = items.flatMap((item) => {
    const image = typeOf(item) === 'image_generation_call' && textAt(item, 'result');
    if (image) return labelled(attached(image, 'image'));
    return typeOf(item) === 'message' ? listAt(item, 'content').map((part) => contentOf(part)) : [];
  });
  return together(contents);
}

function fromItems(items: readonly Json[]): Output {
  const partsOf = (type: string, key: string): Json[] =>
    items.filter((item) => typeOf(item) === type).flatMap((item) => listAt(item, key));
  const toolCalls = items.filter(isCall).map(callOf);
  return {
    ...saidIn(items),
    reasoning: contentText([...partsOf('reasoning', 'summary'), ...partsOf('reasoning', 'content')]),
    toolCalls,
    ...stepsOf(items, toolCalls, { isCall, resultOf, contentOf: saidIn }),
  };
}

/** For a stream that stopped before the event that repeats the whole response. */
function fromDeltas(events: readonly Json[]): Output {
  const deltas = (type: RegExp) => joined(events, (event) => (type.test(typeOf(event)) ? textAt(event, 'delta') : ''));
  const calls = new StreamedCalls();
  for (const event of events) {
    const [index, item = null] = [numberAt(event, 'output_index'), valueAt(event, 'item')];
    if (isCall(item)) {
      const { id, name, arguments: whole } = callOf(item);
      calls.add(index, { id, name, whole: typeOf(event).endsWith('.done') ? whole : undefined });
    } else if (/call_(arguments|input)\.delta$/.test(typeOf(event))) {
      calls.add(index, { fragment: textAt(event, 'delta') });
    }
  }
  return {
    text: deltas(/^response\.(output_text|refusal)\.delta$/),
    reasoning: deltas(/^response\.reasoning(_summary)?_text\.delta$/),
    toolCalls: calls.list(),
  };
}

export function answer(events: readonly Json[]): Answer | undefined {
  const isWhole = (event: Json): boolean => /^response(\.compaction)?$/.test(textAt(event, 'object') ?? '');
  if (!events.some((event) => isWhole(event) || typeOf(event).startsWith('response.'))) return undefined;
  const response = latest(events, (event) => (isWhole(event) ? event : valueAt(event, 'response')));
  // A compaction's output repeats the user's messages.
  const items = listAt(response, 'output').filter((item) => textAt(item, 'role') !== 'user');
  // A refusal's status is an ordinary `completed`.
  const isRefusal = items.some((item) => listAt(item, 'content').some((part) => typeOf(part) === 'refusal'));
  const status = isRefusal ? 'refusal' : textAt(response, 'status');
  return {
    id: textAt(response, 'id'),
    model: textAt(response, 'model'),
    ...(items.length > 0 ? fromItems(items) : fromDeltas(events)),
    finishReason: textAt(response, 'incomplete_details', 'reason') ?? (status === 'in_progress' ? undefined : status),
    usage: usage(
      numberAt(response, 'usage', 'input_tokens'),
      numberAt(response, 'usage', 'output_tokens'),
      numberAt(response, 'usage', 'input_tokens_details', 'cached_tokens'),
    ),
    error: textAt(response, 'error', 'message'),
  };
}
