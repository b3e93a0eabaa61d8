import { valueAt } from '../../../base/json/path.js';
import { jsonReply } from '../../http/replies.js';
import {
  type ApiMock,
  argumentObject,
  CREATED,
  dataEvent,
  deltas,
  type MockAnswer,
  onlyTool,
  sseReply,
} from '../mocking.js';
import { listAt, typeOf } from '../pick.js';
import { isInteraction } from './read.js';

const STATUSES = { stop: 'completed', length: 'incomplete', tool_calls: 'requires_action', content_filter: 'failed' };

const ERROR_CODES: Record<number, string> = {
  401: 'authentication',
  403: 'permission_denied',
  404: 'not_found',
  429: 'rate_limit_exceeded',
  503: 'service_unavailable',
  504: 'deadline_exceeded',
};

/** Each step: whole, as it begins in a stream, and its deltas. */
function stepsOf({ text, calls }: MockAnswer): { whole: object; begun: object; deltas: object[] }[] {
  const words = {
    whole: { type: 'model_output', content: [{ type: 'text', text }] },
    begun: { type: 'model_output' },
    deltas: deltas(text).map((piece) => ({ type: 'text', text: piece })),
  };
  const uses = calls.map((call) => {
    const begun = { type: 'function_call', id: call.id, name: call.name, arguments: {} };
    const pieces = deltas(call.arguments).map((piece) => ({ type: 'arguments_delta', arguments: piece }));
    return { whole: { ...begun, arguments: argumentObject(call) }, begun, deltas: pieces };
  });
  return text || calls.length === 0 ? [words, ...uses] : uses;
}

const event = (type: string, data: object): string => `event: ${type}\n${dataEvent({ ...data, event_type: type })}`;

export const mock: ApiMock = {
  handles: isInteraction,
  callPrefix: 'call_',

  error(status, message) {
    const code = ERROR_CODES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request');
    return jsonReply({ error: { code, message } }, status);
  },

  forcedTool(body) {
    const choice = valueAt(body, 'generation_config', 'tool_choice');
    if ((valueAt(choice, 'allowed_tools', 'mode') ?? choice) !== 'any') return undefined;
    return onlyTool(listAt(choice, 'allowed_tools', 'tools')) ?? onlyTool(listAt(body, 'tools'), 'name');
  },

  reply({ body, model }, answer) {
    const { inputTokens, outputTokens } = answer;
    const steps = stepsOf(answer);
    const head = { id: `v1_${answer.id}`, object: 'interaction', model };
    const time = new Date(CREATED * 1000).toISOString();
    const usage = {
      total_input_tokens: inputTokens,
      total_output_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
    };
    const finished = { ...head, status: STATUSES[answer.finish], created: time, updated: time, usage };
    if (valueAt(body, 'stream') !== true) return jsonReply({ ...finished, steps: steps.map((step) => step.whole) });
    return sseReply([
      event('interaction.created', { interaction: { ...head, status: 'in_progress' } }),
      ...steps.flatMap((step, index) => [
        event('step.start', { index, step: step.begun }),
        ...step.deltas.map((delta) => event('step.delta', { index, delta })),
        event('step.stop', { index }),
      ]),
      event('interaction.completed', { interaction: finished }),
      'event: done\ndata: [DONE]\n\n',
    ]);
  },

  toolArguments(document) {
    const isStreamed = typeOf(valueAt(document, 'delta')) === 'arguments_delta';
    if (isStreamed) return [{ path: ['delta', 'arguments'], fragmentOf: String(valueAt(document, 'index')) }];
    return listAt(document, 'steps').flatMap((step, i) =>
      typeOf(step) === 'function_call' ? [{ path: ['steps', i, 'arguments'] }] : [],
    );
  },
};
