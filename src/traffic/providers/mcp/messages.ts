// The kinds of JSON-RPC message. Either side may send any of them.
import { valueAt } from '../../../base/json/path.js';
import { fromPlain, type Json, type JsonObject, mappingOf } from '../../../base/json/value.js';
import { writeJson } from '../../../base/json/write.js';
import { has, oneOrMany, textAt } from '../pick.js';

const INTERNAL_ERROR = -32603;

/** In `_meta`, it holds the id of the call that began a subscription. */
export const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';

/** In the request that opens a stdio session, it holds a digest of the server's command. */
export const COMMAND_HEADER = 'mcp-command';

export const isRpc = (value: Json | undefined): value is JsonObject => value instanceof Map && value.has('jsonrpc');

/** A body or a line holds one message or a batch. */
export const rpcMessages = (value: Json | undefined): JsonObject[] => oneOrMany(value).filter(isRpc);

export const methodOf = (message: Json | undefined): string => textAt(message, 'method') ?? '';

export const isCall = (message: Json): boolean => isRpc(message) && message.has('method') && message.has('id');

export const isResponse = (message: Json): boolean => isRpc(message) && !message.has('method') && has(message, 'id');

export const isProgress = (message: Json | undefined): boolean => methodOf(message) === 'notifications/progress';

export const isCancellation = (message: Json | undefined): boolean => methodOf(message) === 'notifications/cancelled';

/** Where a cancellation names its call. */
export const CANCELLED_ID = ['params', 'requestId'];

/** Where a call asks for reports of its progress. */
export const PROGRESS_TOKEN = ['params', '_meta', 'progressToken'];

/** Such a call stays open until the client leaves. */
export const isSubscription = (method: string): boolean => method === 'subscriptions/listen';

/** The TypeScript SDK drops a report of progress that it reads together with the call's result. */
export const AFTER_PROGRESS_MS = 20;

/** As a key. The number 1 and the text "1" are different ids. */
export const idOf = (message: Json): string => writeJson(valueAt(message, 'id') ?? null);

/** The proxy's own error, as the response to the call with this id. */
export const rpcError = (id: unknown, type: string, message: string): JsonObject =>
  mappingOf({ jsonrpc: '2.0', id: fromPlain(id), error: fromPlain({ code: INTERNAL_ERROR, message, data: { type } }) });
