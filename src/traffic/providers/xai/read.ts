import { valueAt } from '../../../base/json/path.js';
import type { Json } from '../../../base/json/value.js';
import { contentOf, contentText, message, offeredTools, toolResult, usage } from '../content.js';
import { chatToolCalls } from '../openai-chat/read.js';
import { has, joined, latest, listAt, numberAt, textAt, total, without } from '../pick.js';
import type { JsonRequest } from '../provider.js';
import type { Answer, Message, Prompt } from '../types.js';

export const CHAT = /\/xai_api\.Chat\/(?:GetCompletion|GetCompletionChunk|StartDeferredCompletion)$/;

/** `user` for `ROLE_USER`. */
const plain = (name: string | undefined): string | undefined => name?.replace(/^[A-Z]+_/, '').toLowerCase();
const roleOf = (item: Json | undefined): string | undefined => plain(textAt(item, 'role'));
const isInstruction = (item: Json): boolean => /^(?:system|developer)$/.test(roleOf(item) ?? '');
const textOf = (item: Json): string => contentText(valueAt(item, 'content'));

function turn(item: Json): Message {
  const role = roleOf(item);
  const said = contentOf(valueAt(item, 'content'));
  if (role !== 'tool' && role !== 'function') return message(role, said, chatToolCalls(item));
  return message(role, '', [], [toolResult(textAt(item, 'tool_call_id'), textAt(item, 'name'), said)]);
}

export function prompt({ path, body }: JsonRequest): Prompt | undefined {
  if (!CHAT.test(path)) return undefined;
  const items = listAt(body, 'messages');
  const follows = textAt(body, 'previous_response_id');
  return {
    provider: 'xai',
    model: textAt(body, 'model'),
    system: items.filter(isInstruction).map(textOf).join('\n\n'),
    messages: items.filter((item) => !isInstruction(item)).map(turn),
    tools: offeredTools(listAt(body, 'tools')),
    settings: without(body, 'model', 'messages', 'tools', 'previous_response_id'),
    ...(follows && { follows }),
  };
}

const saidIn = (output: Json): Json | undefined => valueAt(output, 'message') ?? valueAt(output, 'delta');

/** Several outputs are alternatives, or else the steps of tools that xAI runs. Either way the last speaks for the model. */
function modelsOutputs(outputs: Json[]): Json[] {
  const indexOf = (output: Json): number => numberAt(output, 'index') ?? 0;
  const ofTools = new Set(outputs.filter((output) => roleOf(saidIn(output)) === 'tool').map(indexOf));
  const last = outputs.map(indexOf).reduce((most, index) => (ofTools.has(index) ? most : Math.max(most, index)), 0);
  return outputs.filter((output) => indexOf(output) === last);
}

export function answer(events: readonly Json[]): Answer | undefined {
  const all = events.flatMap((event) => listAt(event, 'outputs'));
  const isXai = (output: Json): boolean =>
    /^ROLE_/.test(textAt(saidIn(output), 'role') ?? '') || /^REASON_/.test(textAt(output, 'finish_reason') ?? '');
  if (!all.some(isXai)) return undefined;
  const outputs = modelsOutputs(all);
  const counts = events.findLast((event) => has(event, 'usage'));
  const count = (name: string) => numberAt(counts, 'usage', name);
  // A tool that xAI runs is listed again with each change of its status.
  const calls = all.flatMap((output) => chatToolCalls(saidIn(output)));
  return {
    id: latest(events, (event) => textAt(event, 'id')),
    model: latest(events, (event) => textAt(event, 'model')),
    text: joined(outputs, (output) => textAt(saidIn(output), 'content')),
    reasoning: joined(outputs, (output) => textAt(saidIn(output), 'reasoning_content')),
    toolCalls: [...new Map(calls.map((call, index) => [call.id ?? index, call])).values()],
    finishReason: plain(latest(outputs, (output) => textAt(output, 'finish_reason'))),
    // Reasoning is paid for as output, and is not among the completion's tokens.
    usage: usage(
      count('prompt_tokens'),
      total([count('completion_tokens'), count('reasoning_tokens')]),
      count('cached_prompt_text_tokens'),
    ),
  };
}
