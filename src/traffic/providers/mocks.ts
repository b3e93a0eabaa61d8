import { jsonReply } from '../http/replies.js';
import type { Reply, Request } from '../http/types.js';
import { splitUrl } from '../http/url.js';
import { PROVIDERS } from './list.js';
import type { ApiMock } from './mocking.js';

/** Narrower than `readPrompt`, which also reads embeddings and token counts: a chat answer would be wrong for those. */
export function apiMockFor({ method, url, body }: Request): ApiMock | undefined {
  if (method !== 'POST' || body.kind !== 'json') return undefined;
  const { path } = splitUrl(url);
  return PROVIDERS.find(({ mock }) => mock?.handles(path, body.value))?.mock;
}

/** An error in the shape that the request's SDK expects. */
export function mockedError(request: Request, status: number, message: string): Reply {
  return apiMockFor(request)?.error(status, message) ?? jsonReply({ error: { message } }, status);
}
