import type { Reply, Request } from '../../exchange/types.js';
import { splitUrl } from '../../exchange/url.js';
import { anthropic } from './anthropic.js';
import { bedrock } from './bedrock.js';
import { gemini } from './gemini.js';
import { openaiChat } from './openai-chat.js';
import { openaiResponses } from './openai-responses.js';
import { jsonReply, type Provider } from './provider.js';

const PROVIDERS = [openaiChat, openaiResponses, anthropic, gemini, bedrock];

/**
 * Goes by path and body, not by host, so gateways and compatible servers count. It is narrower than `readPrompt`,
 * which also reads embeddings and token counts: a chat answer would be a wrong reply to those.
 */
export function providerOf({ method, url, body }: Request): Provider | undefined {
  if (method !== 'POST' || body.kind !== 'json') return undefined;
  const { path } = splitUrl(url);
  return PROVIDERS.find((provider) => provider.handles(path, body.value));
}

/** An error in the shape that the request's SDK expects. */
export function errorReply(request: Request, status: number, message: string): Reply {
  return providerOf(request)?.error(status, message) ?? jsonReply({ error: { message } }, status);
}
