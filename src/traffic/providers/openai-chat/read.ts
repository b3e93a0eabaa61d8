// Chat completions and the many services that copy them, legacy completions, and embeddings.
import { oncePerObject } from '../../../base/json/long-lists.js';
import { valueAt } from '../../../base/json/path.js';
import type { Json, JsonObject } from '../../../base/json/value.js';
import { attached } from '../attachments.js';
import {
  contentOf,
  contentText,
  hasChatMessages,
  instructions,
  isInstruction,
  labelled,
  message,
  offeredTools,
  together,
  toolCall,
  toolResult,
  usage,
} from '../content.js';
import { has, joined, latest, listAt, numberAt, oneOrMany, textAt, without } from '../pick.js';
import type { JsonRequest } from '../provider.js';
import { StreamedCalls } from '../streamed-calls.js';
import type { Answer, Content, Prompt, ToolCall, Usage } from '../types.js';

function callsIn(item: Json | undefined): Json[] {
  // Snowflake adds an empty one to every message.
  const legacy = oneOrMany(valueAt(item, 'function_call'))
    .filter((call) => textAt(call, 'name') || valueAt(call, 'arguments'))
    .map((call) => new Map([['function', call]]));
  return [...listAt(item, 'tool_calls'), ...legacy];
}

const nameOf = (call: Json) => textAt(call, 'function', 'name') ?? textAt(call, 'custom', 'name');
const argumentsOf = (call: Json) => valueAt(call, 'function', 'arguments') ?? valueAt(call, 'custom', 'input');

export function chatToolCalls(item: Json | undefined): ToolCall[] {
  return callsIn(item).map((call) => toolCall(textAt(call, 'id'), nameOf(call), argumentsOf(call)));
}

/** Mistral and Cohere send a list of parts, with their reasoning among them. */
const visibleParts = (item: Json): Json[] =>
  oneOrMany(valueAt(item, 'content')).filter((part) => !has(part, 'thinking'));

const chatMessage = oncePerObject((item) => {
  const role = textAt(item, 'role');
  const said = contentOf([...visibleParts(item), ...imagesIn(item)]);
  if (role !== 'tool' && role !== 'function') return message(role, said, chatToolCalls(item));
  const name = textAt(item, 'name') ?? textAt(item, 'tool_name');
  return message(role, '', [], [toolResult(textAt(item, 'tool_call_id'), name, said)]);
});

/** Ollama and OpenRouter keep a message's images beside its content. */
function imagesIn(item: Json): Json[] {
  return listAt(item, 'images').map((image) => (image instanceof Map ? image : new Map([['image', image]])));
}

export function chatPrompt(provider: string, body: JsonObject): Prompt {
  const items = listAt(body, 'messages');
  return {
    provider,
    model: textAt(body, 'model'),
    system: instructions(undefined, items),
    messages: items.filter((item, at) => !isInstruction(item, at)).map(chatMessage),
    tools: offeredTools([...listAt(body, 'tools'), ...listAt(body, 'functions')]),
    settings: without(body, 'model', 'messages', 'tools', 'functions'),
  };
}

/** A request that holds its text under `key` and no conversation. */
export function plainPrompt(provider: string, body: JsonObject, key: string): Prompt {
  return {
    provider,
    model: textAt(body, 'model'),
    system: contentText(body.get('system')),
    messages: [message('user', contentOf([...oneOrMany(body.get(key)), ...imagesIn(body)]))],
    tools: [],
    settings: without(body, 'model', 'system', 'images', key),
  };
}

export function prompt({ path, body }: JsonRequest): Prompt | undefined {
  if (hasChatMessages(body) && (has(body, 'model') || /completions\/?$|\/invoke/.test(path))) {
    return chatPrompt('openai-chat', body);
  }
  if (/\/completions\/?$/.test(path) && has(body, 'prompt')) return plainPrompt('openai-completions', body, 'prompt');
  if (/\/embeddings\/?$/.test(path) && has(body, 'input')) return plainPrompt('openai-embeddings', body, 'input');
  return undefined;
}

function usageIn(event: Json): Usage | undefined {
  const counts = valueAt(event, 'usage') ?? valueAt(event, 'x_groq', 'usage');
  const output = numberAt(counts, 'completion_tokens');
  return usage(
    numberAt(counts, 'prompt_tokens') ?? (output === undefined ? numberAt(counts, 'total_tokens') : undefined),
    output,
    numberAt(counts, 'prompt_tokens_details', 'cached_tokens') ?? numberAt(counts, 'prompt_cache_hit_tokens'),
  );
}

export function assembleCalls(pieces: readonly Json[]): ToolCall[] {
  const calls = new StreamedCalls();
  for (const call of pieces) {
    const given = argumentsOf(call);
    const piece = typeof given === 'string' ? { fragment: given } : { whole: given };
    calls.add(numberAt(call, 'index'), { id: textAt(call, 'id'), name: nameOf(call), ...piece });
  }
  return calls.list();
}

function visibleText(item: Json): string {
  return contentText(visibleParts(item)) || (textAt(item, 'refusal') ?? textAt(item, 'audio', 'transcript') ?? '');
}

/** A whole reply's sound has a header that tells its format. A stream's is bare samples, in pieces. */
function mediaIn(pieces: readonly Json[]): Content[] {
  const images = pieces.flatMap(imagesIn).map((image) => contentOf(image));
  const sound = pieces
    .flatMap((piece) => textAt(piece, 'audio', 'data') || [])
    .map((data) => Buffer.from(data, 'base64'));
  if (sound.length === 0) return images;
  return [...images, labelled(attached(Buffer.concat(sound), sound.length > 1 ? 'audio/pcm' : 'audio'))];
}

function reasoned(item: Json): string {
  const parts = listAt(item, 'content').flatMap((part) => listAt(part, 'thinking'));
  return textAt(item, 'reasoning_content') ?? textAt(item, 'reasoning') ?? contentText(parts);
}

function isCompletion(event: Json): boolean {
  const choice = valueAt(event, 'choices', 0);
  if (has(event, 'data', 0, 'embedding') || has(choice, 'delta') || has(choice, 'message')) return true;
  return has(choice, 'text') && (has(event, 'model') || has(choice, 'finish_reason'));
}

export function answer(events: readonly Json[]): Answer | undefined {
  if (!events.some(isCompletion)) return undefined;
  const choices = events.flatMap((event) => listAt(event, 'choices').find((one) => !numberAt(one, 'index')) ?? []);
  const deltas = choices.flatMap((choice) => valueAt(choice, 'delta') ?? []);
  // Perplexity sends a message and a delta side by side, streamed or not.
  const whole = deltas.length > 1 ? undefined : latest(choices, (choice) => valueAt(choice, 'message'));
  const pieces = whole ? [whole] : deltas;
  const text = joined(pieces, visibleText) || joined(choices, (choice) => textAt(choice, 'text'));
  // Its `finish_reason` is an ordinary `stop`.
  const isRefusal = pieces.some((piece) => textAt(piece, 'refusal'));
  return {
    model: latest(events, (event) => textAt(event, 'model')),
    ...together([...(text ? [{ text }] : []), ...mediaIn(pieces)]),
    reasoning: joined(pieces, reasoned),
    toolCalls: whole ? chatToolCalls(whole) : assembleCalls(deltas.flatMap(callsIn)),
    finishReason: isRefusal ? 'refusal' : latest(choices, (choice) => textAt(choice, 'finish_reason')),
    usage: latest(events, usageIn),
  };
}
