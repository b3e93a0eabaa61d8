// An Erdo invocation is one streamed request. Its steps run on the server, and stand here as tool calls.
import { valueAt } from '../../../base/json/path.js';
import type { Json } from '../../../base/json/value.js';
import { contentText, instructions, isInstruction, message, toolCall, valueText } from '../content.js';
import { has, joined, latest, listAt, textAt, without } from '../pick.js';
import type { JsonRequest } from '../provider.js';
import type { Answer, Prompt, ToolCall } from '../types.js';

export function prompt({ path, body }: JsonRequest): Prompt | undefined {
  if (!/\/bots\/[^/]+\/invoke(-from-thread)?$/.test(path)) return undefined;
  const items = listAt(body, 'messages');
  const messages = items
    .filter((item, at) => !isInstruction(item, at))
    .map((item) => message(textAt(item, 'role'), contentText(valueAt(item, 'content'))));
  if (has(body, 'message')) messages.push(message('user', contentText(body.get('message'))));
  const settings = without(body, 'messages', 'message');
  const system = instructions(undefined, items);
  const thread = textAt(body, 'thread_id');
  return { provider: 'erdo', system, messages, tools: [], settings, thread, inputs: settings };
}

/** A step is announced in one event. Its parameters may come then, or with its result. */
function stepsIn(events: readonly Json[]): ToolCall[] {
  const steps = new Map<string, ToolCall>();
  for (const event of events) {
    const [key, action] = [textAt(event, 'payload', 'key'), textAt(event, 'payload', 'action_type')];
    const id = textAt(event, 'metadata', 'step_id') ?? key ?? '';
    if (key && action && !steps.has(id)) steps.set(id, toolCall(key, action, undefined));
    const step = steps.get(id);
    if (step) step.arguments = valueAt(event, 'payload', 'parameters') ?? step.arguments;
  }
  return [...steps.values()];
}

function outputText(output: Json | undefined): string {
  if (output instanceof Map && output.size === 0) return '';
  const items = listAt(output, 'content');
  if (items.length === 0) return textAt(output, 'content') ?? valueText(output);
  return items.map((item) => valueText(valueAt(item, 'content') ?? valueAt(item, 'text') ?? item)).join('\n');
}

export function answer(events: readonly Json[]): Answer | undefined {
  if (!events.some((event) => event instanceof Map && event.has('payload') && event.has('metadata'))) return undefined;
  const payloads = events.map((event) => valueAt(event, 'payload') ?? null);
  const result = payloads.findLast(
    (payload) => payload instanceof Map && payload.has('status') && payload.has('output'),
  );
  const toolCalls = stepsIn(events);
  if (!result && toolCalls.length === 0 && !events.some((one) => has(one, 'metadata', 'invocation_id')))
    return undefined;
  const visible = events.filter((event) => textAt(event, 'metadata', 'user_visibility') !== 'hidden');
  const error = valueAt(result, 'error');
  return {
    text: outputText(valueAt(result, 'output')) || joined(visible, (event) => textAt(event, 'payload')),
    toolCalls,
    finishReason: textAt(result, 'status'),
    error: result
      ? (textAt(error, 'message') ?? valueText(error))
      : latest(payloads, (payload) => textAt(payload, 'error')),
  };
}
