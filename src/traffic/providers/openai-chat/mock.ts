import { valueAt } from '../../../base/json/path.js';
import { jsonReply } from '../../http/replies.js';
import {
  type ApiMock,
  CREATED,
  dataEvent,
  deltas,
  type MockAnswer,
  type MockToolCall,
  onlyTool,
  sseReply,
} from '../mocking.js';
import { listAt, textAt } from '../pick.js';

const MAX_CHOICES = 128;
const ERROR_CODES: Record<number, string> = { 401: 'invalid_api_key', 429: 'rate_limit_exceeded' };

const toolCall = ({ id, name, arguments: text }: MockToolCall): object => ({
  id,
  type: 'function',
  function: { name, arguments: text },
});

const emptyContent = ({ calls }: MockAnswer): string | null => (calls.length > 0 ? null : '');

function message(answer: MockAnswer): object {
  const calls = answer.calls.length > 0 ? answer.calls.map(toolCall) : undefined;
  return {
    role: 'assistant',
    content: answer.text || emptyContent(answer),
    tool_calls: calls,
    refusal: null,
    annotations: [],
  };
}

function messageDeltas(answer: MockAnswer): object[] {
  return [
    { role: 'assistant', content: emptyContent(answer), refusal: null },
    ...deltas(answer.text).map((content) => ({ content })),
    ...answer.calls.flatMap((call, index) => [
      { tool_calls: [{ index, ...toolCall({ ...call, arguments: '' }) }] },
      ...deltas(call.arguments).map((text) => ({ tool_calls: [{ index, function: { arguments: text } }] })),
    ]),
  ];
}

export const mock: ApiMock = {
  handles: (path, body) => /\/chat\/completions\/?$/.test(path) && Array.isArray(valueAt(body, 'messages')),
  callPrefix: 'call_',

  error(status, message) {
    const type = status >= 500 ? 'server_error' : status === 429 ? 'requests' : 'invalid_request_error';
    return jsonReply({ error: { message, type, param: null, code: ERROR_CODES[status] ?? null } }, status);
  },

  forcedTool: (body) =>
    valueAt(body, 'tool_choice') === 'required'
      ? onlyTool(listAt(body, 'tools'), 'function', 'name')
      : textAt(body, 'tool_choice', 'function', 'name'),

  reply({ body, model }, answer) {
    const { inputTokens, outputTokens, finish } = answer;
    const head = (object: string): object => ({ id: `chatcmpl-${answer.id}`, object, created: CREATED, model });
    const usage = {
      prompt_tokens: inputTokens,
      completion_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
    };
    const wanted = valueAt(body, 'n');
    const indexes = Array.from({ length: typeof wanted === 'number' ? Math.min(wanted, MAX_CHOICES) : 1 }, (_, i) => i);
    if (valueAt(body, 'stream') !== true) {
      const choices = indexes.map((index) => ({
        index,
        message: message(answer),
        logprobs: null,
        finish_reason: finish,
      }));
      return jsonReply({ ...head('chat.completion'), choices, usage });
    }
    const chunk = (rest: object): string => dataEvent({ ...head('chat.completion.chunk'), ...rest });
    return sseReply([
      ...indexes.flatMap((index) => [
        ...messageDeltas(answer).map((delta) => chunk({ choices: [{ index, delta, finish_reason: null }] })),
        chunk({ choices: [{ index, delta: {}, finish_reason: finish }] }),
      ]),
      ...(valueAt(body, 'stream_options', 'include_usage') === true ? [chunk({ choices: [], usage })] : []),
      'data: [DONE]\n\n',
    ]);
  },

  toolArguments: (document) =>
    listAt(document, 'choices').flatMap((choice, c) =>
      ['message', 'delta'].flatMap((holder) =>
        listAt(choice, holder, 'tool_calls').map((call, i) => ({
          path: ['choices', c, holder, 'tool_calls', i, 'function', 'arguments'],
          ...(holder === 'delta' && { fragmentOf: `${valueAt(choice, 'index')}/${valueAt(call, 'index') ?? i}` }),
        })),
      ),
    ),
};
