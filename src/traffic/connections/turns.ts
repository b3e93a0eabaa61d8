// Where a connection's turns end, and the ordinary calls that it amounts to.
import type { Exchange } from '../http/types.js';
import { isWords } from '../messages/two-way.js';
import type { TwoWayMessage } from '../messages/types.js';
import type { TwoWayApi } from '../providers/two-way.js';
import { type Dialect, dialectOfAll, jsonOf } from './api.js';

/** Follows a connection's messages, in order. */
export class TurnTracker {
  /** Whether the client has said something that the server has not finished answering. */
  isMidTurn = false;
  private clientHasEnded = false;

  /** Returns whether this message finishes a turn. */
  pass(message: TwoWayMessage, { api }: Dialect): boolean {
    if (message.from === 'client') {
      this.clientHasEnded ||= message.kind === 'end';
      this.isMidTurn ||= message.kind !== 'end';
      return false;
    }
    if (message.kind === 'head' || message.kind === 'end') return false;
    // After a client's last word, as in gRPC, the answer goes on until the server ends.
    if (api?.endsTurn ? !endsTurn(message, api) : this.clientHasEnded) return false;
    this.isMidTurn = false;
    return true;
  }
}

function endsTurn(message: TwoWayMessage, api: TwoWayApi): boolean {
  const json = isWords(message) && !api.piece?.test(message.text) ? jsonOf(message) : undefined;
  return json !== undefined && api.endsTurn?.(json) === true;
}

/** A connection up to the end of its last finished turn. Undefined if it has none, and for any other exchange. */
export function finishedTurnsOf<T extends Exchange>(exchange: T): T | undefined {
  const { status, headers, body } = exchange.response;
  if (body.kind !== 'messages') return undefined;
  const [dialect, turns] = [dialectOfAll(exchange.request.url, body.messages), new TurnTracker()];
  const messages = body.messages.slice(0, body.messages.map((one) => turns.pass(one, dialect)).lastIndexOf(true) + 1);
  if (!messages.some(({ from }) => from === 'client')) return undefined;
  return { ...exchange, response: { status, headers, body: { ...body, messages } } };
}

/** The calls on a connection whose API is known, each with how many messages had passed by its end. */
export function placedCallsIn({
  request,
  response: { body, trailers },
}: Exchange): { call: Exchange; end: number }[] | undefined {
  if (body.kind !== 'messages') return undefined;
  const reader = dialectOfAll(request.url, body.messages).api?.calls(request);
  if (!reader) return undefined;
  const calls = body.messages.flatMap((message, index) => {
    const json = jsonOf(message);
    const call = json && reader.read(message.from, json);
    return call ? { call, end: index + 1 } : [];
  });
  const ended = (call: Exchange): Exchange => (trailers ? { ...call, response: { ...call.response, trailers } } : call);
  return [...calls, ...reader.rest().map((call) => ({ call: ended(call), end: body.messages.length }))];
}

/** The calls on a connection whose API is known. Undefined for any other exchange. */
export const callsIn = (exchange: Exchange): Exchange[] | undefined => placedCallsIn(exchange)?.map(({ call }) => call);
