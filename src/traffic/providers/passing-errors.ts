import { parseEmbedded } from '../../base/json/parse.js';
import { bodyBytes } from '../http/body.js';
import { grpcFailure } from '../http/grpc-status.js';
import { headerValue } from '../http/headers.js';
import type { Body, Header, Reply, Request } from '../http/types.js';
import { splitUrl } from '../http/url.js';
import { eventsOf, isWords } from '../messages/two-way.js';
import type { MessagesBody } from '../messages/types.js';
import { PROVIDERS } from './list.js';
import { payloadsOf, replyEvents } from './payloads.js';
import { has, isPassingStatus } from './pick.js';
import { isPoll } from './polls.js';
import type { StreamEvent } from './provider.js';
import { readPrompt } from './read.js';

/** A failure may be followed by an event of usage, and by `[DONE]`. */
const LAST_EVENTS = 3;

function lastEvents(body: Body): StreamEvent[] {
  const framed = body.kind === 'stream' ? payloadsOf({ ...body, messages: body.messages.slice(-LAST_EVENTS) }) : [];
  const events = framed.flatMap(({ name, headers, data = '' }) => {
    const [text, json] = [String(data), parseEmbedded(String(data))];
    return body.kind === 'stream' && json ? { framing: body.framing, name: headers && name, text, json } : [];
  });
  // Gemini breaks into its stream with an error that is plain JSON, on several lines.
  const last = body.kind === 'stream' ? parseEmbedded(String(body.messages.at(-1)?.wire)) : undefined;
  const unframed = last instanceof Map ? [last] : events.length > 0 ? [] : replyEvents(body).slice(-LAST_EVENTS);
  return [...events, ...unframed.map((json) => ({ framing: 'json', text: '', json }))];
}

/** Speech and images are streamed with no prompt that is read, so server-sent events count unless they are JSON-RPC. */
function asksModel(request: Request, reply: Body): boolean {
  const isEvents = reply.kind === 'stream' && /^(sse|frames)$/.test(reply.framing);
  if (isEvents) return !lastEvents(reply).some(({ json }) => has(json, 'jsonrpc'));
  const { path } = splitUrl(request.url);
  return PROVIDERS.some(({ paths }) => paths?.chat?.test(path)) || isPoll(request) || readPrompt(request) !== undefined;
}

/** WebSocket close codes for a fault of the server's, and reasons that are about the key or the account. */
const PASSING_CLOSE = /^101[1-4]\b|^\d{4} .*(api[ _]?key|unauthori[sz]ed|authenticat|quota|billing|rate[ _]?limit)/i;

/** gRPC's counterparts of 401, 403, 408, 429 and 5xx. UNIMPLEMENTED is not among them: it comes every time. */
const PASSING_STATUS =
  /^(?:CANCELLED|UNKNOWN|DEADLINE_EXCEEDED|PERMISSION_DENIED|RESOURCE_EXHAUSTED|INTERNAL|UNAVAILABLE|DATA_LOSS|UNAUTHENTICATED)$/;

const isAboutAccount = (text: string): boolean => PROVIDERS.some(({ accountError }) => accountError?.test(text));

function errorOfGrpc(trailers: readonly Header[]): string | undefined {
  const status = grpcFailure({ trailers }) ?? '';
  const text =
    status === 'INVALID_ARGUMENT' ? (headerValue(trailers, 'grpc-message') ?? '').replaceAll('%20', ' ') : '';
  if (isAboutAccount(text)) return 'upstream refused the key or the account';
  return PASSING_STATUS.test(status) ? `upstream answered ${status}` : undefined;
}

function errorOfConnection({ messages }: MessagesBody): string | undefined {
  const end = messages.find(({ kind }) => kind === 'end');
  if (end?.from === 'server' && PASSING_CLOSE.test(end.text)) return `upstream closed the connection with ${end.text}`;
  const last = messages.findLast((message) => message.from === 'server' && isWords(message));
  const events = lastEvents(eventsOf(last ? [last] : [])).filter(({ json }) => !has(json, 'jsonrpc'));
  return events.some(isPassing) ? 'the connection ended in an error' : undefined;
}

const isPassing = (event: StreamEvent): boolean => PROVIDERS.some((api) => api.isPassingError?.(event));

/** The cause, when a reply is a failure that the same request may not meet again. */
export function passingError(
  { status, headers, ended, body, trailers = [] }: Reply,
  request: Request,
): string | undefined {
  if (body.kind === 'messages') return errorOfGrpc(trailers) ?? errorOfConnection(body);
  if (ended === 'cut') return 'upstream cut the reply off';
  const refusal = status === 400 ? `${headerValue(headers, 'x-amzn-errortype')} ${bodyBytes(body)}` : '';
  if (status === 402 || isAboutAccount(refusal)) {
    return `upstream refused the key or the account with ${status}`;
  }
  if (status >= 500 || isPassingStatus(status)) return `upstream answered ${status}`;
  // An API that fails after sending its 200 says so in the body. An error in a tool's reply is the tool's answer.
  if (status >= 300 || !asksModel(request, body)) return undefined;
  const failed = lastEvents(body).some(isPassing);
  return failed ? `the ${body.kind === 'stream' ? 'stream ended in' : 'reply holds'} an error` : undefined;
}
