// A JSON-RPC id only pairs a reply with its call, so it is left out of matching and echoed in the reply.

import { parseEmbedded } from '../../base/json/parse.js';
import { type JsonPath, mapChildren, updateAt, valueAt } from '../../base/json/path.js';
import { type Json, type JsonObject, sameJson } from '../../base/json/value.js';
import { detectStyle, writeJson } from '../../base/json/write.js';
import type { Body } from '../http/types.js';
import { mapData } from '../messages/stream.js';
import {
  CANCELLED_ID,
  isCall,
  isCancellation,
  isProgress,
  isResponse,
  isRpc,
  PROGRESS_TOKEN,
  rpcMessages,
  SUBSCRIPTION_ID,
} from '../providers/mcp/messages.js';
import { without } from '../providers/pick.js';

/** MCP carries these in `_meta`. As headers they are noise too. */
const TRACE_CONTEXT = ['traceparent', 'tracestate', 'baggage', 'sentry-trace'];

/** A body is one message or a batch. */
function mapMessages(value: Json, change: (message: JsonObject) => Json): Json {
  const one = (message: Json): Json => (isRpc(message) ? change(message) : message);
  return Array.isArray(value) ? mapChildren(value, one) : one(value);
}

/** An empty `_meta` or `params` goes as well, since a client that does not trace sends neither. */
function withoutTraceContext(message: JsonObject): JsonObject {
  const params = message.get('params');
  if (!(params instanceof Map)) return message;
  const meta = params.get('_meta');
  const kept = meta instanceof Map ? without(meta, ...TRACE_CONTEXT) : undefined;
  const rest = !kept ? params : kept.size > 0 ? new Map(params).set('_meta', kept) : without(params, '_meta');
  return rest.size > 0 ? new Map(message).set('params', rest) : without(message, 'params');
}

/** Where a client's message holds ids of the client's own choosing. */
function ownIdsIn(message: Json): JsonPath[] {
  if (isCall(message)) return [['id'], PROGRESS_TOKEN];
  return isCancellation(message) ? [CANCELLED_ID] : [];
}

export function withoutRpcIds(value: Json): Json {
  return mapMessages(value, (message) =>
    ownIdsIn(message).reduce<Json>((rest, path) => updateAt(rest, path, () => null), withoutTraceContext(message)),
  );
}

/** Some clients count tokens apart from ids, so the two must not be taken for each other. No id is a list. */
const asToken = (token: Json): Json => [token];

/** The ids of a request's calls, and after them their progress tokens. */
export function rpcIds(body: Body): Json[] {
  if (body.kind !== 'json') return [];
  const calls = rpcMessages(body.value).filter(isCall);
  const tokens = calls.map((call) => valueAt(call, ...PROGRESS_TOKEN)).filter((token) => token !== undefined);
  return [...calls.map((call) => call.get('id') ?? null), ...tokens.map(asToken)];
}

/** The reply with each recorded id replaced by the one at the same position in `asked`. */
export function echoRpcIds(body: Body, recorded: readonly Json[], asked: readonly Json[]): Body {
  if (sameJson([...recorded], [...asked])) return body;
  const swap = (id: Json): Json => asked[recorded.findIndex((old) => sameJson(old, id))] ?? id;
  const swapToken = (token: Json): Json => valueAt(swap(asToken(token)), 0) ?? token;
  const echo = (message: Json): Json => {
    if (isResponse(message))
      return updateAt(updateAt(message, ['id'], swap), ['result', '_meta', SUBSCRIPTION_ID], swap);
    if (isProgress(message)) return updateAt(message, ['params', 'progressToken'], swapToken);
    return updateAt(message, ['params', '_meta', SUBSCRIPTION_ID], swap);
  };
  const echoText = (text: string): string => {
    const value = parseEmbedded(text);
    const changed = value && mapMessages(value, echo);
    return value && changed !== undefined && changed !== value ? writeJson(changed, detectStyle(value, text)) : text;
  };
  if (body.kind === 'json') return { ...body, value: mapMessages(body.value, echo) };
  if (body.kind === 'text') return { ...body, text: echoText(body.text) };
  return body.kind === 'stream' ? mapData(body, (data) => (typeof data === 'string' ? echoText(data) : data)) : body;
}
