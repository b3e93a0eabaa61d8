import { jsonReply } from '../traffic/http/replies.js';
import type { Reply } from '../traffic/http/types.js';
import { awsError } from '../traffic/providers/aws/errors.js';
import { mcpError } from '../traffic/providers/mcp/errors.js';
import { ollamaError } from '../traffic/providers/ollama/errors.js';
import { type FailedRequest, usualFields } from '../traffic/providers/proxy-errors.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';

/** For the clients that would not show the usual shape. The first that knows the request answers it. */
const SHAPES = [mcpError, awsError, ollamaError];

/** An error whose message the client of `request` shows. With a 4xx status no SDK retries. */
export function errorReply(status: number, code: string, message: Sanitised<string>, request?: FailedRequest): Reply {
  const error = { status, code, message };
  const own = request && SHAPES.reduce<Reply | undefined>((found, shape) => found ?? shape(error, request), undefined);
  const reply = own ?? jsonReply(usualFields(error), status);
  return status < 500 ? { ...reply, headers: [...reply.headers, ['x-should-retry', 'false']] } : reply;
}

export function upstreamFailure(message: Sanitised<string>, request?: FailedRequest): Reply {
  return errorReply(502, 'erdo_upstream_error', message, request);
}
