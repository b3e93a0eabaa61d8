import { oncePerObject } from '../../../base/json/long-lists.js';
import { valueAt } from '../../../base/json/path.js';
import type { Json } from '../../../base/json/value.js';
import { headerValue } from '../../http/headers.js';
import {
  contentOf,
  hasChatMessages,
  instructions,
  isInstruction,
  message,
  offeredTools,
  resultContent,
  toolCall,
  toolResult,
  usageWithCache,
} from '../content.js';
import { has, joined, latest, listAt, numberAt, oneOrMany, textAt, total, typeOf, without } from '../pick.js';
import type { JsonRequest } from '../provider.js';
import { stepsOf } from '../steps.js';
import { StreamedCalls } from '../streamed-calls.js';
import type { Answer, Content, Prompt, ToolResult, Usage } from '../types.js';

// The server's own tools have names such as `server_tool_use` and `web_search_tool_result`.
const isCall = (block: Json): boolean => typeOf(block).endsWith('tool_use');
const isResult = (block: Json): boolean => typeOf(block).endsWith('tool_result');

function resultOf(block: Json): ToolResult | undefined {
  if (!isResult(block)) return undefined;
  const content = valueAt(block, 'content');
  const failed = valueAt(block, 'is_error') === true || typeOf(content).endsWith('_error');
  return toolResult(textAt(block, 'tool_use_id'), undefined, resultContent(content), failed);
}

const visible = (blocks: Json[]): Content =>
  contentOf(blocks.filter((block) => !isCall(block) && !isResult(block) && !typeOf(block).endsWith('thinking')));

const messageOf = oncePerObject((item) => {
  const blocks = oneOrMany(valueAt(item, 'content'));
  const calls = blocks
    .filter(isCall)
    .map((block) => toolCall(textAt(block, 'id'), textAt(block, 'name'), valueAt(block, 'input')));
  const results = blocks.flatMap((block) => resultOf(block) ?? []);
  const read = message(textAt(item, 'role'), visible(blocks), calls, results);
  return read.role === 'assistant'
    ? { ...read, ...stepsOf(blocks, calls, { isCall, resultOf, contentOf: visible }) }
    : read;
});

export function prompt({ path, headers, body }: JsonRequest): Prompt | undefined {
  const versioned = has(body, 'anthropic_version') || headerValue(headers, 'anthropic-version') !== undefined;
  const addressed = has(body, 'model') && /\/messages(\/count_tokens)?\/?$/.test(path);
  if (!hasChatMessages(body) || !(versioned || addressed) || path.endsWith('/completions')) return undefined;
  const items = listAt(body, 'messages');
  return {
    provider: 'anthropic',
    model: textAt(body, 'model'),
    system: instructions(body.get('system'), items),
    messages: items.filter((item, at) => !isInstruction(item, at)).map(messageOf),
    tools: offeredTools(listAt(body, 'tools')),
    settings: without(body, 'model', 'system', 'messages', 'tools'),
  };
}

function usageIn(heads: readonly Json[]): Usage | undefined {
  // These passes are billed, but left out of the totals.
  const extra = oneOrMany(latest(heads, (head) => valueAt(head, 'usage', 'iterations'))).filter((pass) =>
    ['compaction', 'advisor_message'].includes(typeOf(pass)),
  );
  const count = (name: string) =>
    total([latest(heads, (head) => numberAt(head, 'usage', name)), ...extra.map((pass) => numberAt(pass, name))]);
  const [read, written] = [count('cache_read_input_tokens'), count('cache_creation_input_tokens')];
  return usageWithCache(count('input_tokens'), count('output_tokens'), read, written);
}

export function answer(events: readonly Json[]): Answer | undefined {
  const isWhole = (event: Json): boolean =>
    typeOf(event) === 'message' && textAt(event, 'role') === 'assistant' && Array.isArray(valueAt(event, 'content'));
  const isPiece = (event: Json): boolean => /^(message_start|content_block_(start|delta))$/.test(typeOf(event));
  if (!events.some((event) => isWhole(event) || isPiece(event))) return undefined;
  const heads = events.map((event) => valueAt(event, 'message') ?? event);
  const pieces: Json[] = [];
  const calls = new StreamedCalls();
  const add = (index: number | undefined, piece: Json): void => {
    pieces.push(piece);
    if (has(piece, 'partial_json')) calls.add(index, { fragment: textAt(piece, 'partial_json') });
    if (!isCall(piece)) return;
    calls.add(index, { id: textAt(piece, 'id'), name: textAt(piece, 'name'), whole: valueAt(piece, 'input') });
  };
  for (const head of heads) {
    for (const [index, block] of listAt(head, 'content').entries()) add(index, block);
    add(numberAt(head, 'index'), valueAt(head, 'content_block') ?? valueAt(head, 'delta') ?? null);
  }
  const said = (some: Json[]): Content => ({ text: joined(some, (piece) => textAt(piece, 'text')) });
  const toolCalls = calls.list();
  return {
    model: latest(heads, (head) => textAt(head, 'model')),
    ...said(pieces),
    reasoning: joined(pieces, (piece) => textAt(piece, 'thinking')),
    toolCalls,
    ...stepsOf(pieces, toolCalls, { isCall, resultOf, contentOf: said }),
    finishReason: latest(heads, (head) => textAt(head, 'stop_reason') ?? textAt(head, 'delta', 'stop_reason')),
    usage: usageIn(heads),
  };
}
