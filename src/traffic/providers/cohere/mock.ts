import { type JsonPath, valueAt } from '../../../base/json/path.js';
import { type Json, toPlain } from '../../../base/json/value.js';
import { jsonReply } from '../../http/replies.js';
import type { Reply } from '../../http/types.js';
import { streamOf } from '../../messages/stream.js';
import { type ApiMock, argumentObject, deltas, type MockAnswer, namedEvent, onlyTool, sseReply } from '../mocking.js';
import { listAt, textAt } from '../pick.js';
import { isChatV1, isChatV2 } from './read.js';

const FINISHES_V1 = { stop: 'COMPLETE', length: 'MAX_TOKENS', tool_calls: 'COMPLETE', content_filter: 'ERROR_TOXIC' };
/** Version 2 has no reason of its own for filtered content. */
const FINISHES_V2 = { ...FINISHES_V1, tool_calls: 'TOOL_CALL', content_filter: 'ERROR' };

function usageOf({ inputTokens, outputTokens }: MockAnswer): object {
  const counts = { input_tokens: inputTokens, output_tokens: outputTokens };
  return { billed_units: counts, tokens: counts };
}

/** Clients send this back as the next request's history. */
function historyV1(body: Json, reply: object): unknown[] {
  const [message, results] = [textAt(body, 'message'), listAt(body, 'tool_results')];
  return [
    ...listAt(body, 'chat_history').map(toPlain),
    ...(message ? [{ role: 'USER', message }] : []),
    ...(results.length > 0 ? [{ role: 'TOOL', tool_results: toPlain(results) }] : []),
    { role: 'CHATBOT', ...reply },
  ];
}

function replyV1(body: Json, answer: MockAnswer): Reply {
  const { id, text, calls } = answer;
  const toolCalls = calls.length > 0 && {
    tool_calls: calls.map((call) => ({ name: call.name, parameters: argumentObject(call) })),
  };
  const response = {
    response_id: id,
    text,
    generation_id: id,
    chat_history: historyV1(body, { message: text, ...toolCalls }),
    finish_reason: FINISHES_V1[answer.finish],
    ...toolCalls,
    meta: { api_version: { version: '1' }, ...usageOf(answer) },
  };
  if (valueAt(body, 'stream') !== true) return jsonReply(response);
  const events = [
    { event_type: 'stream-start', generation_id: id },
    ...deltas(text).map((piece) => ({ event_type: 'text-generation', text: piece })),
    ...calls
      .flatMap(({ name, arguments: given }, index) => [
        { index, name },
        ...deltas(given).map((parameters) => ({ index, parameters })),
      ])
      .map((delta) => ({ event_type: 'tool-calls-chunk', tool_call_delta: delta })),
    ...(toolCalls ? [{ event_type: 'tool-calls-generation', text, ...toolCalls }] : []),
    { is_finished: true, event_type: 'stream-end', response, finish_reason: response.finish_reason },
  ];
  const lines = events.map((event) => `${JSON.stringify({ is_finished: false, ...event })}\n`);
  return {
    status: 200,
    headers: [['content-type', 'application/stream+json']],
    body: streamOf('ndjson', lines),
  };
}

function replyV2(body: Json, answer: MockAnswer): Reply {
  const { id, text } = answer;
  const hasText = text !== '' || answer.calls.length === 0;
  const calls = answer.calls.map(({ id, ...called }) => ({ id, type: 'function', function: called }));
  const ending = { finish_reason: FINISHES_V2[answer.finish], usage: usageOf(answer) };
  if (valueAt(body, 'stream') !== true) {
    const content = hasText ? [{ type: 'text', text }] : undefined;
    const message = { role: 'assistant', content, tool_calls: calls.length > 0 ? calls : undefined };
    return jsonReply({ id, message, ...ending });
  }
  const block = (kind: string, index: number, start: object, pieces: object[]) => [
    { type: `${kind}-start`, index, delta: { message: start } },
    ...pieces.map((message) => ({ type: `${kind}-delta`, index, delta: { message } })),
    { type: `${kind}-end`, index },
  ];
  const words = deltas(text).map((piece) => ({ content: { text: piece } }));
  const events = [
    { id, type: 'message-start', delta: { message: { role: 'assistant' } } },
    ...(hasText ? block('content', 0, { content: { type: 'text', text: '' } }, words) : []),
    ...calls.flatMap((call, index) => {
      const start = { tool_calls: { ...call, function: { ...call.function, arguments: '' } } };
      const pieces = deltas(call.function.arguments).map((piece) => ({
        tool_calls: { function: { arguments: piece } },
      }));
      return block('tool-call', index, start, pieces);
    }),
    { type: 'message-end', delta: ending },
  ];
  return sseReply([...events.map(namedEvent), 'data: [DONE]\n\n']);
}

export const mock: ApiMock = {
  handles: (path, body) => isChatV1(path, body) || isChatV2(path, body),
  callPrefix: 'call_',
  error: (status, message) => jsonReply({ message }, status),

  forcedTool: (body) =>
    valueAt(body, 'tool_choice') === 'REQUIRED' ? onlyTool(listAt(body, 'tools'), 'function', 'name') : undefined,

  reply: ({ path, body }, answer) => (isChatV1(path, body) ? replyV1 : replyV2)(body, answer),

  toolArguments(document) {
    const each = (list: JsonPath, ...inner: JsonPath) =>
      listAt(document, ...list).map((_, i) => ({ path: [...list, i, ...inner] }));
    const index = String(valueAt(document, 'index') ?? valueAt(document, 'tool_call_delta', 'index'));
    return [
      ...each(['tool_calls'], 'parameters'),
      ...each(['response', 'tool_calls'], 'parameters'),
      { path: ['tool_call_delta', 'parameters'], fragmentOf: index },
      ...each(['message', 'tool_calls'], 'function', 'arguments'),
      { path: ['delta', 'message', 'tool_calls', 'function', 'arguments'], fragmentOf: index },
    ];
  },
};
