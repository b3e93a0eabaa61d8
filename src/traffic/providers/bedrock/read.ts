// Converse, and the bodies that only Bedrock's `invoke` carries. Claude's and OpenAI's bodies have their own readers.

import { oncePerObject } from '../../../base/json/long-lists.js';
import { type JsonPath, valueAt } from '../../../base/json/path.js';
import type { Json } from '../../../base/json/value.js';
import { headerValue } from '../../http/headers.js';
import type { Header } from '../../http/types.js';
import {
  contentOf,
  hasChatMessages,
  message,
  offeredTools,
  resultContent,
  toolCall,
  toolResult,
  usage,
  usageWithCache,
  valueText,
} from '../content.js';
import { plainPrompt } from '../openai-chat/read.js';
import { has, joined, latest, listAt, numberAt, oneOrMany, textAt, without } from '../pick.js';
import type { JsonRequest, Provider } from '../provider.js';
import { stepsOf } from '../steps.js';
import { StreamedCalls } from '../streamed-calls.js';
import type { Answer, Content, Prompt, ToolResult, Usage } from '../types.js';

const MODEL_PATH = /\/model\/[^/]+\/(converse|invoke)[a-z-]*$/;
const PROMPT_KEYS = ['prompt', 'inputText', 'message', 'texts'];
const NOT_TEXT = ['toolUse', 'toolResult', 'reasoningContent', 'cachePoint'];

const visible = (content: Json | undefined): Content =>
  contentOf(oneOrMany(content).filter((block) => !NOT_TEXT.some((key) => has(block, key))));

/** In a stream, the result of one of Bedrock's own tools is only a list of parts. */
function resultOf(block: Json): ToolResult | undefined {
  const result = valueAt(block, 'toolResult');
  const parts = Array.isArray(result) ? result : valueAt(result, 'content');
  if (!Array.isArray(parts)) return undefined;
  const said = resultContent(parts.map((part) => (has(part, 'json') ? valueText(valueAt(part, 'json')) : part)));
  return toolResult(textAt(result, 'toolUseId'), undefined, said, textAt(result, 'status') === 'error');
}

const messageOf = oncePerObject((item) => {
  const blocks = listAt(item, 'content');
  const calls = blocks
    .flatMap((block) => valueAt(block, 'toolUse') ?? [])
    .map((call) => toolCall(textAt(call, 'toolUseId'), textAt(call, 'name'), valueAt(call, 'input')));
  const results = blocks.flatMap((block) => resultOf(block) ?? []);
  return message(textAt(item, 'role'), visible(valueAt(item, 'content')), calls, results);
});

export function prompt({ path, body }: JsonRequest): Prompt | undefined {
  const operation = MODEL_PATH.exec(path)?.[1];
  if (!operation) return undefined;
  if (!hasChatMessages(body)) {
    const key = PROMPT_KEYS.find((name) => has(body, name));
    return key ? plainPrompt('bedrock', body, key) : undefined;
  }
  // Through `invoke`, Amazon's own models take Converse's blocks, which have no `type`.
  const block = valueAt(body, 'messages', 0, 'content', 0);
  if (operation === 'invoke' && (block === undefined || has(block, 'type'))) return undefined;
  const settings = without(body, 'system', 'messages', 'toolConfig');
  const toolChoice = valueAt(body, 'toolConfig', 'toolChoice');
  return {
    provider: 'bedrock',
    system: visible(body.get('system')).text,
    messages: listAt(body, 'messages').map(messageOf),
    tools: offeredTools(listAt(body, 'toolConfig', 'tools').filter((tool) => !has(tool, 'cachePoint'))),
    settings: toolChoice ? settings.set('toolChoice', toolChoice) : settings,
  };
}

function converseAnswer(events: readonly Json[]): Answer {
  const blocks: Json[] = [];
  const calls = new StreamedCalls();
  const add = (index: number | undefined, block: Json): void => {
    blocks.push(block);
    const call = valueAt(block, 'toolUse');
    if (!call) return;
    const input = valueAt(call, 'input');
    const piece = typeof input === 'string' ? { fragment: input } : { whole: input };
    calls.add(index, { id: textAt(call, 'toolUseId'), name: textAt(call, 'name'), ...piece });
  };
  for (const event of events) {
    for (const [index, block] of listAt(event, 'output', 'message', 'content').entries()) add(index, block);
    const piece = valueAt(event, 'contentBlockStart') ?? valueAt(event, 'contentBlockDelta');
    add(numberAt(piece, 'contentBlockIndex'), valueAt(piece, 'start') ?? valueAt(piece, 'delta') ?? null);
  }
  const counts = latest(events, (event) => valueAt(event, 'usage') ?? valueAt(event, 'metadata', 'usage'));
  const count = (name: string) => numberAt(counts, `${name}Tokens`) ?? numberAt(counts, `${name}TokenCount`);
  const thoughts = blocks.flatMap((block) => valueAt(block, 'reasoningContent') ?? []);
  const said = (some: Json[]): Content => ({ text: joined(some, (block) => textAt(block, 'text')) });
  const toolCalls = calls.list();
  return {
    ...said(blocks),
    reasoning: joined(thoughts, (thought) => textAt(thought, 'text') ?? textAt(thought, 'reasoningText', 'text')),
    toolCalls,
    ...stepsOf(blocks, toolCalls, { isCall: (block) => has(block, 'toolUse', 'name'), resultOf, contentOf: said }),
    finishReason: latest(events, (event) => textAt(event, 'stopReason') ?? textAt(event, 'messageStop', 'stopReason')),
    usage: usageWithCache(count('input'), count('output'), count('cacheReadInput'), count('cacheWriteInput')),
  };
}

export function answer(events: readonly Json[]): Answer | undefined {
  const isConverse = (event: Json): boolean =>
    has(event, 'output', 'message', 'role') || has(event, 'messageStart') || has(event, 'contentBlockDelta');
  return events.some(isConverse) ? converseAnswer(events) : undefined;
}

/** The counts that Bedrock adds to every `invoke` reply, whichever model wrote it. */
function invokeUsage(events: readonly Json[], headers: readonly Header[]): Usage | undefined {
  const metrics = latest(events, (event) => valueAt(event, 'amazon-bedrock-invocationMetrics'));
  const count = (side: string): number | undefined => {
    const header = headerValue(headers, `x-amzn-bedrock-${side}-token-count`) ?? '';
    return /^\d+$/.test(header) ? Number(header) : numberAt(metrics, `${side}TokenCount`);
  };
  return usage(count('input'), count('output'));
}

/** Where Llama, Titan, Cohere, Mistral, Jurassic and Claude's text API each put their text and their reason to stop. */
const INVOKE_SHAPES: readonly (readonly [text: JsonPath, reason: JsonPath])[] = [
  [['generation'], ['stop_reason']],
  [['outputText'], ['completionReason']],
  [
    ['results', 0, 'outputText'],
    ['results', 0, 'completionReason'],
  ],
  [
    ['generations', 0, 'text'],
    ['generations', 0, 'finish_reason'],
  ],
  [
    ['outputs', 0, 'text'],
    ['outputs', 0, 'stop_reason'],
  ],
  [
    ['completions', 0, 'data', 'text'],
    ['completions', 0, 'finishReason', 'reason'],
  ],
  [['completion'], ['stop_reason']],
  [['text'], ['finish_reason']],
];

function invokeAnswer(events: readonly Json[]): Answer {
  const shape = INVOKE_SHAPES.find(([text]) => events.some((event) => has(event, ...text)));
  return {
    text: shape ? joined(events, (event) => textAt(event, ...shape[0])) : '',
    toolCalls: [],
    finishReason: shape && latest(events, (event) => textAt(event, ...shape[1])),
  };
}

/** Any API could have those fields, so they are read only when Bedrock's token counts are there too. */
export const hostedAnswer: Provider['hostedAnswer'] = (read, events, headers) => {
  const counts = invokeUsage(events, headers);
  return counts && { ...(read ?? invokeAnswer(events)), usage: read?.usage ?? counts };
};
