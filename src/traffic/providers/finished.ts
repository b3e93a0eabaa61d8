import { parseEmbedded } from '../../base/json/parse.js';
import type { Body } from '../http/types.js';
import { endsWhole, readMessages } from '../messages/stream.js';
import { PROVIDERS } from './list.js';
import type { StreamEvent } from './provider.js';

/** Until one of these is in the raw bytes, a stream is not at its last event. */
export const LAST_EVENT_HINT = new RegExp(
  ['jsonrpc', ...PROVIDERS.flatMap(({ lastEvent }) => lastEvent?.hint.source ?? [])].join('|'),
);

/** Undefined when the body is no stream, or stops inside an event. */
function latestEvent(body: Body): StreamEvent | undefined {
  if (body.kind !== 'stream' || !endsWhole(body)) return undefined;
  const [{ name, headers, data = '' } = {}] = readMessages({ ...body, messages: body.messages.slice(-1) });
  return { framing: body.framing, name: headers && name, text: String(data), json: parseEmbedded(String(data)) };
}

/** Whether a stream is complete, though its connection may still be open. */
export function reachedLastEvent(method: string, body: Body): boolean {
  const event = latestEvent(body);
  const json = event?.json;
  // A JSON-RPC call ends with its result. MCP's GET stream carries JSON-RPC too, but has no end.
  if (json instanceof Map && json.has('jsonrpc')) return method === 'POST' && (json.has('result') || json.has('error'));
  return event !== undefined && PROVIDERS.some(({ lastEvent }) => lastEvent?.is(event));
}
