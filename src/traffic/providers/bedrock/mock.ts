import { valueAt } from '../../../base/json/path.js';
import { jsonReply } from '../../http/replies.js';
import { eventHeaders, textFrame } from '../../messages/frames.js';
import { streamOf } from '../../messages/stream.js';
import { type ApiMock, argumentObject, deltas, type MockAnswer, onlyTool } from '../mocking.js';
import { listAt, textAt } from '../pick.js';

const STOP_REASONS = {
  stop: 'end_turn',
  length: 'max_tokens',
  tool_calls: 'tool_use',
  content_filter: 'content_filtered',
};

const ERROR_TYPES: Record<number, string> = {
  403: 'AccessDeniedException',
  404: 'ResourceNotFoundException',
  408: 'ModelTimeoutException',
  429: 'ThrottlingException',
  503: 'ServiceUnavailableException',
};

const frame = (event: string, payload: object): Buffer => textFrame(eventHeaders(event), JSON.stringify(payload));

/** Each content block: whole, and as a stream's start and deltas. */
function blocksOf({ text, calls }: MockAnswer): { whole: object; start?: object; deltas: object[] }[] {
  const uses = calls.map((call) => {
    const toolUse = { toolUseId: call.id, name: call.name };
    const pieces = deltas(call.arguments).map((input) => ({ toolUse: { input } }));
    return { whole: { toolUse: { ...toolUse, input: argumentObject(call) } }, start: { toolUse }, deltas: pieces };
  });
  const words = { whole: { text }, deltas: deltas(text).map((piece) => ({ text: piece })) };
  return text || calls.length === 0 ? [words, ...uses] : uses;
}

/** The Converse API. */
export const mock: ApiMock = {
  handles: (path) => path.includes('/model/') && /\/converse(-stream)?$/.test(path),
  callPrefix: 'tooluse_',

  error(status, message) {
    const type = ERROR_TYPES[status] ?? (status >= 500 ? 'InternalServerException' : 'ValidationException');
    return jsonReply({ message }, status, [['x-amzn-errortype', type]]);
  },

  forcedTool(body) {
    const config = valueAt(body, 'toolConfig');
    if (valueAt(config, 'toolChoice', 'any')) return onlyTool(listAt(config, 'tools'), 'toolSpec', 'name');
    return textAt(config, 'toolChoice', 'tool', 'name');
  },

  reply({ path }, answer) {
    const { inputTokens, outputTokens } = answer;
    const blocks = blocksOf(answer);
    const stopReason = STOP_REASONS[answer.finish];
    const metadata = {
      usage: { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens },
      metrics: { latencyMs: 0 },
    };
    if (!path.endsWith('-stream')) {
      const message = { role: 'assistant', content: blocks.map((block) => block.whole) };
      return jsonReply({ output: { message }, stopReason, ...metadata });
    }
    const frames = [
      frame('messageStart', { role: 'assistant' }),
      ...blocks.flatMap(({ start, deltas: pieces }, contentBlockIndex) => [
        ...(start ? [frame('contentBlockStart', { contentBlockIndex, start })] : []),
        ...pieces.map((delta) => frame('contentBlockDelta', { contentBlockIndex, delta })),
        frame('contentBlockStop', { contentBlockIndex }),
      ]),
      frame('messageStop', { stopReason }),
      frame('metadata', metadata),
    ];
    return {
      status: 200,
      headers: [['content-type', 'application/vnd.amazon.eventstream']],
      body: streamOf('frames', frames),
    };
  },

  toolArguments: (document) => [
    { path: ['delta', 'toolUse', 'input'], fragmentOf: String(valueAt(document, 'contentBlockIndex')) },
    ...listAt(document, 'output', 'message', 'content').map((_, i) => ({
      path: ['output', 'message', 'content', i, 'toolUse', 'input'],
    })),
  ],
};
