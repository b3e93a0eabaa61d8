import { headerValue } from '../http/headers.js';
import type { Reply } from '../http/types.js';
import { bytesIn } from '../messages/two-way.js';
import type { MessagesBody, Side, TwoWayMessage } from '../messages/types.js';
import { jsonOf } from './api.js';
import { differOnlyInIds, withoutIds } from './ids.js';

const saidBy = (side: Side, messages: readonly TwoWayMessage[]): TwoWayMessage[] =>
  messages.filter(({ from }) => from === side);

/**
 * `now`, with the two sides taking turns as in `old`, since timing settles that for a client that does not wait.
 * Not if `old` holds an answer back for longer: the client may have come to wait for it.
 */
export function interleavedAs(old: MessagesBody, now: MessagesBody): MessagesBody {
  if (old.messages.length !== now.messages.length) return now;
  const sides = { client: saidBy('client', now.messages).values(), server: saidBy('server', now.messages).values() };
  const messages: TwoWayMessage[] = [];
  let answersAhead = 0;
  for (const [at, { from }] of old.messages.entries()) {
    answersAhead += Number(from === 'server') - Number(now.messages[at]?.from === 'server');
    const { value } = sides[from].next();
    if (!value || answersAhead < 0) return now;
    messages.push(value);
  }
  return { ...now, messages };
}

/**
 * Whether two connections were answered differently while their clients still said the same, ids and clocks aside.
 * Undefined for ordinary replies.
 */
export function answersDiffer(first: Reply, second: Reply): boolean | undefined {
  const [a, b] = [first.body, second.body];
  if (a.kind !== 'messages' || b.kind !== 'messages') return undefined;
  const statusOf = ({ trailers = [] }: Reply) => headerValue(trailers, 'grpc-status');
  const digests = (body: MessagesBody, side: Side): string => String(body.clips[side].map((clip) => clip.digest()));
  const isAlike = (one: TwoWayMessage, other: TwoWayMessage | undefined): boolean => {
    if (!other || one.kind !== other.kind) return false;
    if (bytesIn(one) !== undefined && digests(a, one.from) !== digests(b, one.from)) return false;
    if (one.from === 'client') return withoutIds(one.text) === withoutIds(other.text);
    if (one.kind === 'end' && statusOf(first) !== statusOf(second)) return false;
    return differOnlyInIds(jsonOf(one) ?? one.text, jsonOf(other) ?? other.text);
  };
  const [askedA, askedB] = [saidBy('client', a.messages), saidBy('client', b.messages)];
  const parting = askedA.findIndex((one, at) => !isAlike(one, askedB[at]));
  const answersOf = ({ messages }: MessagesBody, asked: TwoWayMessage[]): TwoWayMessage[] => {
    const own = asked[parting === -1 ? askedA.length : parting];
    return saidBy('server', own ? messages.slice(0, messages.indexOf(own)) : messages);
  };
  // Timing settles how many answers had come by then, so only those that both have are compared.
  const others = answersOf(b, askedB);
  return answersOf(a, askedA).some((one, at) => at < others.length && !isAlike(one, others[at]));
}
