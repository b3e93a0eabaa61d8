import { valueAt } from '../../../base/json/path.js';
import { jsonReply } from '../../http/replies.js';
import { type ApiMock, argumentObject, deltas, type MockAnswer, namedEvent, onlyTool, sseReply } from '../mocking.js';
import { listAt, textAt } from '../pick.js';

const STOP_REASONS = { stop: 'end_turn', length: 'max_tokens', tool_calls: 'tool_use', content_filter: 'refusal' };

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

/** Each content block: whole, as it begins in a stream, and its deltas. */
function blocksOf({ text, calls }: MockAnswer): { whole: object; begun: object; deltas: object[] }[] {
  const words = {
    whole: { type: 'text', text },
    begun: { type: 'text', text: '' },
    deltas: deltas(text).map((piece) => ({ type: 'text_delta', text: piece })),
  };
  const uses = calls.map((call) => {
    const begun = { type: 'tool_use', id: call.id, name: call.name, input: {} };
    const pieces = deltas(call.arguments).map((piece) => ({ type: 'input_json_delta', partial_json: piece }));
    return { whole: { ...begun, input: argumentObject(call) }, begun, deltas: pieces };
  });
  return text || calls.length === 0 ? [words, ...uses] : uses;
}

export const mock: ApiMock = {
  handles(path, body) {
    // Chat services have a /messages too, but no model. Vertex names the model in the path and the version here.
    const named = /\/messages\/?$/.test(path) ? 'model' : /:(raw|streamRaw)Predict$/.test(path) && 'anthropic_version';
    const counts = path.includes('/count-tokens:');
    return named && !counts && textAt(body, named) !== undefined && Array.isArray(valueAt(body, 'messages'));
  },
  callPrefix: 'toolu_',

  error(status, message) {
    const type = ERROR_TYPES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request_error');
    return jsonReply({ type: 'error', error: { type, message } }, status);
  },

  forcedTool: (body) =>
    valueAt(body, 'tool_choice', 'type') === 'any'
      ? onlyTool(listAt(body, 'tools'), 'name')
      : textAt(body, 'tool_choice', 'name'),

  reply({ body, model }, answer) {
    const blocks = blocksOf(answer);
    const head = { id: `msg_${answer.id}`, type: 'message', role: 'assistant', model };
    const stop = { stop_reason: STOP_REASONS[answer.finish], stop_sequence: null };
    const usage = { input_tokens: answer.inputTokens, output_tokens: answer.outputTokens };
    if (valueAt(body, 'stream') !== true) {
      return jsonReply({ ...head, content: blocks.map((block) => block.whole), ...stop, usage });
    }
    const begun = {
      ...head,
      content: [],
      stop_reason: null,
      stop_sequence: null,
      usage: { ...usage, output_tokens: 0 },
    };
    const events = [
      { type: 'message_start', message: begun },
      ...blocks.flatMap((block, index) => [
        { type: 'content_block_start', index, content_block: block.begun },
        ...block.deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: stop, usage },
      { type: 'message_stop' },
    ];
    return sseReply(events.map(namedEvent));
  },

  toolArguments: (document) => [
    { path: ['delta', 'partial_json'], fragmentOf: String(valueAt(document, 'index')) },
    ...listAt(document, 'content').flatMap((block, i) =>
      valueAt(block, 'type') === 'tool_use' ? [{ path: ['content', i, 'input'] }] : [],
    ),
  ],
};
