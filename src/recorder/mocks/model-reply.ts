import { createHash } from 'node:crypto';
import { isPlainObject, type Plain } from '../../base/json/value.js';
import { bodyBytes } from '../../traffic/http/body.js';
import type { Reply, Request } from '../../traffic/http/types.js';
import { splitUrl } from '../../traffic/http/url.js';
import type { ApiMock, MockRequest } from '../../traffic/providers/mocking.js';
import { readPrompt } from '../../traffic/providers/read.js';
import type { ModelOutput } from './model-output.js';

const CHARACTERS_PER_TOKEN = 4;

const estimateTokens = (characters: number): number => Math.ceil(characters / CHARACTERS_PER_TOKEN);

const asText = (value: Plain): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** Frameworks get structured output by forcing a tool, and then look for the object in that tool's arguments. */
function asForcedCall(output: ModelOutput, tool: string | undefined): ModelOutput {
  if (!tool || output.calls.length > 0 || !isPlainObject(output.content)) return output;
  return { ...output, content: null, calls: [{ name: tool, arguments: output.content }] };
}

/** The reply that carries `mocked` in the format of `api`. */
export function modelReply(api: ApiMock, request: Request, mocked: ModelOutput): Reply {
  const body = request.body.kind === 'json' ? request.body.value : null;
  const { path, query = '' } = splitUrl(request.url);
  const asked: MockRequest = { body, path, query, model: readPrompt(request)?.model ?? 'mock' };
  const output = asForcedCall(mocked, api.forcedTool(body));
  const sent = bodyBytes(request.body);
  // Ids come from the content, not a counter: they differ between turns and do not depend on the order of arrival.
  const id = `mock${createHash('sha256').update(sent).update(JSON.stringify(output)).digest('hex').slice(0, 16)}`;
  const text = output.content === null ? '' : asText(output.content);
  const calls = output.calls.map((call, index) => ({
    id: call.id ?? `${api.callPrefix}${id}${index}`,
    name: call.name,
    arguments: asText(call.arguments),
  }));
  const written = calls.reduce((length, call) => length + call.name.length + call.arguments.length, text.length);
  return api.reply(asked, {
    id,
    text,
    calls,
    finish: output.finish ?? (calls.length > 0 ? 'tool_calls' : 'stop'),
    inputTokens: output.inputTokens ?? estimateTokens(sent.length),
    outputTokens: output.outputTokens ?? estimateTokens(written),
  });
}
