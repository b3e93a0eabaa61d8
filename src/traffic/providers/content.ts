import { shortDigest } from '../../base/digest.js';
import { canonical } from '../../base/json/canonical.js';
import { oncePerObject } from '../../base/json/long-lists.js';
import { parseEmbedded } from '../../base/json/parse.js';
import { mapChildren, mapStrings, valueAt } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { type JsonStyle, writeJson } from '../../base/json/write.js';
import { attachmentOf } from './attachments.js';
import { has, listAt, oneOrMany, textAt, without } from './pick.js';
import type { Attachment, Content, Message, Prompt, ToolCall, ToolResult, Usage } from './types.js';

const MIN_GUESSED_BYTES = 48;

/** A short label for a part of an unknown kind. It holds a digest, so a changed part shows as changed. */
function label(part: Json): string {
  if (!(part instanceof Map)) return writeJson(part);
  // Anthropic's cache markers move from turn to turn.
  const content = canonical(without(part, 'cache_control'));
  const kind = textAt(part, 'type') ?? [...part.keys()][0] ?? 'part';
  return `[${kind} ${shortDigest(content).slice(0, 12)}]`;
}

export const labelled = (attachment: Attachment): Content => ({ text: attachment.label, attachments: [attachment] });

export function together(contents: readonly Content[], separator = '\n'): Content {
  const text = contents.map((content) => content.text).join(separator);
  const attachments = contents.flatMap((content) => content.attachments ?? []);
  return attachments.length > 0 ? { text, attachments } : { text };
}

function knownPart(part: Json): Content | undefined {
  const text = typeof part === 'string' ? part : (textAt(part, 'text') ?? textAt(part, 'refusal'));
  if (text !== undefined) return { text };
  const attachment = attachmentOf(part);
  return attachment && labelled(attachment);
}

/** A string, a part or a list of parts, by default one part to a line. */
export function contentOf(content: Json | undefined, separator?: string): Content {
  const parts = oneOrMany(content).map((part) => knownPart(part) ?? { text: label(part) });
  return together(parts, separator);
}

export const contentText = (content: Json | undefined): string => contentOf(content).text;

/** Any value as JSON, with a label in place of each attachment's data. */
export function jsonContent(value: Json, style?: JsonStyle): Content {
  const attachments: Attachment[] = [];
  const shorten = (one: Json): Json => {
    const attachment = attachmentOf(one);
    const size = attachment?.size ?? 0;
    // In a tool's own data, a short `data` beside `type: file` is more likely a word than base64.
    if (!attachment || size < MIN_GUESSED_BYTES) return mapChildren(one, shorten);
    attachments.push(attachment);
    return mapStrings(one, (text) => (text.length > size && !text.includes(' ') ? attachment.label : text));
  };
  return together([{ text: writeJson(shorten(value), style), attachments }]);
}

/** Like `contentOf`, for what a tool returned. A provider's own tools return parts of many kinds, shown as JSON. */
export function resultContent(content: Json | undefined): Content {
  const readable = (part: Json) => (part instanceof Map ? without(part, 'encrypted_content', 'cache_control') : part);
  return together(oneOrMany(content).map((part) => knownPart(part) ?? jsonContent(readable(part))));
}

/** Text as it is; any other value as JSON. */
export function valueText(value: Json | undefined): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : writeJson(value);
}

export function toolCall(id: string | undefined, name: string | undefined, given: Json | undefined): ToolCall {
  const parsed = typeof given === 'string' && given !== '' ? (parseEmbedded(given) ?? given) : given;
  return { ...(id && { id }), name: name ?? '', arguments: parsed || new Map() };
}

const asContent = (said: Content | string): Content => (typeof said === 'string' ? { text: said } : said);

export function toolResult(
  callId: string | undefined,
  name: string | undefined,
  said: Content | string,
  failed = false,
): ToolResult {
  return { ...(callId && { callId }), ...(name && { name }), ...asContent(said), ...(failed && { failed }) };
}

/** A message that only carries tool results has the role `tool`, whatever its provider calls it. */
export function message(
  role: string | undefined,
  said: Content | string,
  toolCalls: ToolCall[] = [],
  toolResults: ToolResult[] = [],
): Message {
  const rest = { ...asContent(said), toolCalls, toolResults };
  if (role === 'assistant' || role === 'model') return { role: 'assistant', ...rest };
  return { role: toolResults.length > 0 && !rest.text ? 'tool' : 'user', ...rest };
}

export const isInstruction = oncePerObject((item) => {
  const role = textAt(item, 'role');
  return role === 'system' || role === 'developer';
});

/** A request's own instructions, then those among its messages. */
export function instructions(own: Json | undefined, items: readonly Json[]): string {
  const inMessages = items.filter(isInstruction).map((item) => contentText(valueAt(item, 'content')));
  return [contentText(own), ...inMessages].filter(Boolean).join('\n\n');
}

const hasRole = oncePerObject((item) => has(item, 'role'));

/** Mail and queue APIs have `messages` too, but theirs have no roles. */
export function hasChatMessages(body: Json): boolean {
  const messages = listAt(body, 'messages');
  return messages.length > 0 && messages.every(hasRole);
}

export function offeredTools(definitions: readonly Json[]): Prompt['tools'] {
  return definitions.map((definition) => {
    const inner = ['function', 'custom', 'toolSpec'].map((key) => textAt(definition, key, 'name')).find(Boolean);
    const only = definition instanceof Map ? [...definition.keys()][0] : undefined;
    return { name: inner ?? textAt(definition, 'name') ?? textAt(definition, 'type') ?? only ?? '', definition };
  });
}

export function usage(input: number | undefined, output: number | undefined, cachedInput?: number): Usage | undefined {
  if (input === undefined && output === undefined) return undefined;
  return { input: input ?? 0, output: output ?? 0, ...(cachedInput ? { cachedInput } : {}) };
}

/** For providers that count cache reads and writes apart from the other input tokens. */
export function usageWithCache(input: number | undefined, output: number | undefined, read = 0, written = 0) {
  return usage(input === undefined ? undefined : input + read + written, output, read);
}
