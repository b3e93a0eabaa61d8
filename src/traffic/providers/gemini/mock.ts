import { valueAt } from '../../../base/json/path.js';
import type { Json } from '../../../base/json/value.js';
import { jsonReply } from '../../http/replies.js';
import { type ApiMock, type ArgumentSlot, argumentObject, dataEvent, deltas, onlyTool, sseReply } from '../mocking.js';
import { listAt } from '../pick.js';

const FINISH_REASONS = { stop: 'STOP', length: 'MAX_TOKENS', tool_calls: 'STOP', content_filter: 'SAFETY' };

const ERROR_STATUSES: Record<number, string> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
  504: 'DEADLINE_EXCEEDED',
};

function toolArguments(document: Json): ArgumentSlot[] {
  if (Array.isArray(document)) {
    return document.flatMap((chunk, i) => toolArguments(chunk).map(({ path }) => ({ path: [i, ...path] })));
  }
  return listAt(document, 'candidates').flatMap((candidate, c) =>
    listAt(candidate, 'content', 'parts').map((_, i) => ({
      path: ['candidates', c, 'content', 'parts', i, 'functionCall', 'args'],
    })),
  );
}

export const mock: ApiMock = {
  handles: (path) => /(:|%3A)(generate|streamGenerate)Content$/.test(path),
  callPrefix: 'call_',
  toolArguments,

  error(code, message) {
    const status = ERROR_STATUSES[code] ?? (code >= 500 ? 'INTERNAL' : 'INVALID_ARGUMENT');
    return jsonReply({ error: { code, message, status } }, code);
  },

  forcedTool(body) {
    const config = valueAt(body, 'toolConfig', 'functionCallingConfig');
    if (valueAt(config, 'mode') !== 'ANY') return undefined;
    const declared = listAt(body, 'tools').flatMap((tool) => listAt(tool, 'functionDeclarations'));
    return onlyTool(listAt(config, 'allowedFunctionNames')) ?? onlyTool(declared, 'name');
  },

  reply({ path, query, model }, answer) {
    const streamed = path.endsWith('streamGenerateContent');
    const chunk = (parts: object[], last: boolean): object => ({
      candidates: [
        { content: { role: 'model', parts }, ...(last && { finishReason: FINISH_REASONS[answer.finish] }), index: 0 },
      ],
      usageMetadata: {
        promptTokenCount: answer.inputTokens,
        ...(last && { candidatesTokenCount: answer.outputTokens }),
        totalTokenCount: answer.inputTokens + (last ? answer.outputTokens : 0),
      },
      modelVersion: model,
      responseId: answer.id,
    });
    const texts = (streamed ? deltas(answer.text) : [answer.text].filter(Boolean)).map((text) => ({ text }));
    const calls = answer.calls.map((call) => ({
      functionCall: { id: call.id, name: call.name, args: argumentObject(call) },
    }));
    const ending = calls.length > 0 ? calls : [texts.pop() ?? { text: '' }];
    if (!streamed) return jsonReply(chunk([...texts, ...ending], true));
    const chunks = [...texts.map((part) => chunk([part], false)), chunk(ending, true)];
    // Without alt=sse, the stream is one JSON array.
    return /(^|&)(\$|%24)?alt=sse(&|$)/.test(query) ? sseReply(chunks.map(dataEvent)) : jsonReply(chunks);
  },
};
