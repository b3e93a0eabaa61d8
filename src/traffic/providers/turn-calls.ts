// For APIs that hold one conversation on a connection: each turn as a request and its streamed reply.
import type { Json } from '../../base/json/value.js';
import { okReply } from '../http/replies.js';
import type { Exchange, Request } from '../http/types.js';
import { jsonLines } from '../messages/stream.js';
import type { CallReader } from './two-way.js';

export interface TurnRules {
  endsTurn(event: Json): boolean;
  /** The body of the turn's request. Undefined if nothing was asked. */
  request(sent: readonly Json[], events: readonly Json[]): Json | undefined;
}

function callOf({ method, url }: Request, value: Json, events: readonly Json[]): Exchange {
  return {
    request: { method, url, headers: [], body: { kind: 'json', value } },
    response: okReply(jsonLines(events)),
  };
}

/** `isKept` leaves out the messages that say nothing to a reader, so that a long turn stays small. */
export function turnCalls(
  opening: Request,
  rules: TurnRules,
  isKept: (message: Json) => boolean = () => true,
): CallReader {
  let [sent, events]: [Json[], Json[]] = [[], []];
  const finish = (): Exchange | undefined => {
    const value = rules.request(sent, events);
    const call = value === undefined ? undefined : callOf(opening, value, events);
    [sent, events] = [[], []];
    return call;
  };
  return {
    read(from, message) {
      if (isKept(message)) (from === 'client' ? sent : events).push(message);
      return from === 'server' && rules.endsTurn(message) ? finish() : undefined;
    },
    rest: () => [sent.length > 0 ? finish() : undefined].flatMap((call) => call ?? []),
  };
}
