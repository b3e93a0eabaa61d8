import { asBuffer } from '../../../base/bytes.js';
import { unlessThrown } from '../../../base/error.js';
import { headerValue } from '../../http/headers.js';
import { jsonReply } from '../../http/replies.js';
import type { Header } from '../../http/types.js';
import type { ErrorShape } from '../proxy-errors.js';
import { rpcError } from './messages.js';

function rpcMessage(bytes: Buffer): { id?: unknown } | undefined {
  const message = bytes.includes('"jsonrpc"') && unlessThrown(() => JSON.parse(bytes.toString()));
  return message?.jsonrpc === '2.0' ? message : undefined;
}

/** Version 1 of Python's MCP client, which is the one built on httpx, reads no body after an error status. */
const readsOnlySuccess = (headers: readonly Header[]): boolean =>
  /^python-httpx\//.test(headerValue(headers, 'user-agent') ?? '') &&
  /text\/event-stream/.test(headerValue(headers, 'accept') ?? '');

/** A JSON-RPC error. */
export const mcpError: ErrorShape = ({ status, code, message }, { headers, bytes }) => {
  const asked = rpcMessage(asBuffer(bytes));
  if (!asked) return undefined;
  const { id = null } = asked;
  return jsonReply(rpcError(id, code, message), id !== null && readsOnlySuccess(headers) ? 200 : status);
};
