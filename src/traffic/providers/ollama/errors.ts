import { headerValue } from '../../http/headers.js';
import { jsonReply } from '../../http/replies.js';
import { splitUrl } from '../../http/url.js';
import type { ErrorShape } from '../proxy-errors.js';

const DEFAULT_PORT = 11434;

/** Many apps have an `/api/chat` of their own, so the path alone does not tell. */
export const ollamaError: ErrorShape = ({ status, message }, { url, headers }) => {
  const { hostname, port, path } = splitUrl(url);
  const isOwnClient = /^ollama\b/i.test(headerValue(headers, 'user-agent') ?? '');
  const isOllama = isOwnClient || port === DEFAULT_PORT || hostname === 'ollama.com';
  return isOllama && path.includes('/api/') ? jsonReply({ error: message }, status) : undefined;
};
