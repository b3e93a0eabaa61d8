import { type JsonPath, valueAt } from '../../../base/json/path.js';
import { toPlain } from '../../../base/json/value.js';
import { jsonReply } from '../../http/replies.js';
import {
  type ApiMock,
  CREATED,
  deltas,
  type MockAnswer,
  type MockRequest,
  type MockToolCall,
  namedEvent,
  onlyTool,
  sseReply,
} from '../mocking.js';
import { mock as chatMock } from '../openai-chat/mock.js';
import { listAt, textAt } from '../pick.js';

type Event = { type: string; [member: string]: unknown };

/** An output item as it begins and ends, and the events between. */
interface Item {
  begun: object;
  done: { id: string };
  events: Event[];
}

const INCOMPLETE: Record<string, string> = { length: 'max_output_tokens', content_filter: 'content_filter' };

function messageItem({ id, text }: MockAnswer): Item {
  const part = { type: 'output_text', text, annotations: [], logprobs: [] };
  const done = { id: `msg_${id}`, type: 'message', status: 'completed', role: 'assistant', content: [part] };
  const events = [
    { type: 'response.content_part.added', part: { ...part, text: '' } },
    ...deltas(text).map((delta) => ({ type: 'response.output_text.delta', delta, logprobs: [] })),
    { type: 'response.output_text.done', text, logprobs: [] },
    { type: 'response.content_part.done', part },
  ].map((event) => ({ ...event, content_index: 0 }));
  return { begun: { ...done, status: 'in_progress', content: [] }, done, events };
}

function callItem({ id, name, arguments: text }: MockToolCall): Item {
  const done = { id: `fc_${id}`, type: 'function_call', status: 'completed', call_id: id, name, arguments: text };
  const events = [
    ...deltas(text).map((delta) => ({ type: 'response.function_call_arguments.delta', delta })),
    { type: 'response.function_call_arguments.done', name, arguments: text },
  ];
  return { begun: { ...done, status: 'in_progress', arguments: '' }, done, events };
}

function response(
  { body, model }: MockRequest,
  answer: MockAnswer,
  items: Item[],
): { status: string; [member: string]: unknown } {
  const reason = INCOMPLETE[answer.finish];
  return {
    id: `resp_${answer.id}`,
    object: 'response',
    created_at: CREATED,
    status: reason ? 'incomplete' : 'completed',
    error: null,
    incomplete_details: reason ? { reason } : null,
    model,
    output: items.map((item) => item.done),
    parallel_tool_calls: valueAt(body, 'parallel_tool_calls') !== false,
    tool_choice: toPlain(valueAt(body, 'tool_choice') ?? 'auto'),
    tools: toPlain(listAt(body, 'tools')),
    usage: {
      input_tokens: answer.inputTokens,
      input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
      output_tokens: answer.outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: answer.inputTokens + answer.outputTokens,
    },
  };
}

export const mock: ApiMock = {
  handles: (path, body) =>
    /\/responses\/?$/.test(path) && (textAt(body, 'model') ?? textAt(body, 'prompt', 'id')) !== undefined,
  callPrefix: 'call_',
  error: chatMock.error,

  forcedTool: (body) =>
    valueAt(body, 'tool_choice') === 'required'
      ? onlyTool(listAt(body, 'tools'), 'name')
      : textAt(body, 'tool_choice', 'name'),

  reply(request, answer) {
    const items = [
      ...(answer.text || answer.calls.length === 0 ? [messageItem(answer)] : []),
      ...answer.calls.map(callItem),
    ];
    const whole = response(request, answer, items);
    if (valueAt(request.body, 'stream') !== true) return jsonReply(whole);
    const begun = { ...whole, status: 'in_progress', incomplete_details: null, output: [], usage: null };
    const events: Event[] = [
      { type: 'response.created', response: begun },
      { type: 'response.in_progress', response: begun },
      ...items.flatMap((item, index) =>
        [
          { type: 'response.output_item.added', item: item.begun },
          ...item.events.map((event) => ({ ...event, item_id: item.done.id })),
          { type: 'response.output_item.done', item: item.done },
        ].map((event) => ({ ...event, output_index: index })),
      ),
      { type: `response.${whole.status}`, response: whole },
    ];
    return sseReply(events.map((event, index): Event => ({ ...event, sequence_number: index })).map(namedEvent));
  },

  toolArguments(document) {
    const type = valueAt(document, 'type');
    if (type === 'response.function_call_arguments.done') return [{ path: ['arguments'] }];
    if (type === 'response.function_call_arguments.delta') {
      return [{ path: ['delta'], fragmentOf: String(valueAt(document, 'output_index')) }];
    }
    const listed = (...path: JsonPath): JsonPath[] => listAt(document, ...path).map((_, i) => [...path, i]);
    return [
      ...(type === 'response.output_item.done' ? [['item']] : []),
      ...listed('output'),
      ...listed('response', 'output'),
    ]
      .filter((path) => valueAt(document, ...path, 'type') === 'function_call')
      .map((path) => ({ path: [...path, 'arguments'] }));
  },
};
