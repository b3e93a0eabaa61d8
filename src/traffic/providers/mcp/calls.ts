import type { Json } from '../../../base/json/value.js';
import { okReply } from '../../http/replies.js';
import { type Body, EMPTY_BODY, type Exchange, type Request } from '../../http/types.js';
import { jsonLines } from '../../messages/stream.js';
import type { Side } from '../../messages/types.js';
import { oneOrMany } from '../pick.js';
import type { CallReader } from '../two-way.js';
import { idOf, isCall, isResponse, methodOf } from './messages.js';

/** Reads a connection as MCP over HTTP would have it. The server's questions are calls too. */
export class McpCalls implements CallReader {
  private readonly open: Record<Side, Map<string, Json>> = { client: new Map(), server: new Map() };
  /** The server's notifications, which go with its next response. */
  private notifications: Json[] = [];

  constructor(private readonly opening: Request) {}

  read(from: Side, message: Json): Exchange | undefined {
    // A batch counts as one call, known by its first member.
    const [first = null] = oneOrMany(message);
    if (methodOf(first) === 'ping') return undefined;
    if (isCall(first)) this.open[from].set(idOf(first), message);
    else if (from === 'server' && methodOf(first)) this.notifications.push(message);
    const asked = this.open[from === 'client' ? 'server' : 'client'];
    const call = isResponse(first) ? asked.get(idOf(first)) : undefined;
    if (call === undefined) return undefined;
    asked.delete(idOf(first));
    const said = from === 'server' ? [...this.notifications.splice(0), message] : [message];
    const body: Body = said.length === 1 ? { kind: 'json', value: message } : jsonLines(said);
    return { request: this.requestOf(call), response: okReply(body) };
  }

  rest(): Exchange[] {
    return [...this.open.client.values(), ...this.open.server.values()].map((call) => ({
      request: this.requestOf(call),
      response: { status: 200, headers: [], body: EMPTY_BODY, ended: 'open' },
    }));
  }

  private requestOf(value: Json): Request {
    return { ...this.opening, body: { kind: 'json', value } };
  }
}
