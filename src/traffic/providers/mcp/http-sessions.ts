// MCP over HTTP spreads one conversation over many requests. This works out from them what the server said to what.
import { parseEmbedded } from '../../../base/json/parse.js';
import { valueAt } from '../../../base/json/path.js';
import { type Json, type JsonObject, sameJson } from '../../../base/json/value.js';
import { writeJson } from '../../../base/json/write.js';
import { addToGroup } from '../../../base/lists.js';
import { headerValue } from '../../http/headers.js';
import type { Body, Exchange, Header, Reply, Request } from '../../http/types.js';
import { messageTexts, readMessages } from '../../messages/stream.js';
import {
  CANCELLED_ID,
  idOf,
  isCall,
  isCancellation,
  isProgress,
  isResponse,
  methodOf,
  PROGRESS_TOKEN,
  rpcMessages,
} from './messages.js';

/** One of the server's messages: event number `index` of the reply in `from`, or all of a reply that is no stream. */
export interface Step<T> {
  from: T;
  index: number;
  /** It is a result that comes right after a report of progress. */
  followsProgress?: boolean;
  /** For a question to the client: its id, and the request that answered it. What follows it depends on that answer. */
  question?: { id: string; answer: T };
}

export interface HttpSessions<T> {
  /** By the client's request, where more must happen than the sending of its reply. */
  scripts: Map<T, Step<T>[]>;
  /** The GET streams that carry steps of other requests: their events that belong to no request. */
  streams: Map<T, number[]>;
}

interface Session<T> {
  posts: T[];
  streams: T[];
  /** The older transport, where all that the server says comes on the stream. */
  isSse: boolean;
}

type Head = Pick<Request, 'url' | 'headers'>;

const keyOf = (url: string, headers: readonly Header[]): string =>
  `${url} ${headerValue(headers, 'mcp-session-id') ?? ''}`;

/** The same for all the requests of a session. */
export const sessionOf = ({ url, headers }: Head): string => keyOf(url, headers);

export const messagesIn = (body: Body): JsonObject[] => (body.kind === 'json' ? rpcMessages(body.value) : []);

export const opensStream = ({ request, response: { body } }: Exchange): boolean =>
  request.method === 'GET' && body.kind === 'stream' && body.framing === 'sse';

/** Each event's message, if it has one. A reply that is no stream is one event. */
function eventsOf({ response: { body } }: Exchange): (Json | undefined)[] {
  return body.kind === 'stream'
    ? messageTexts(body).map((text) => rpcMessages(parseEmbedded(text))[0])
    : [messagesIn(body)[0]];
}

/** The session that a GET stream serves. In the older transport, it starts by telling the client where to post. */
export function sessionOfStream(request: Head, { body }: Reply): { key: string; isSse: boolean } {
  const start = body.kind === 'stream' ? readMessages({ ...body, messages: body.messages.slice(0, 4) }) : [];
  const path = start.find(({ name }) => name === 'endpoint')?.data;
  const isSse = typeof path === 'string' && URL.canParse(path, request.url);
  return { key: isSse ? keyOf(new URL(path, request.url).href, []) : sessionOf(request), isSse };
}

/** Such a GET shows no state, and races with the session's first calls. */
export const listensToSession = (exchange: Exchange): boolean =>
  exchange.request.headers.some(([name]) => name === 'mcp-session-id' || name === 'mcp-protocol-version') ||
  (opensStream(exchange) && sessionOfStream(exchange.request, exchange.response).isSse);

function sessionsIn<T extends Exchange>(exchanges: readonly T[]): Session<T>[] {
  const all: Session<T>[] = [];
  const latest = new Map<string, Session<T>>();
  const begin = (key: string, isSse = false): Session<T> => {
    const session = { posts: [], streams: [], isSse };
    all.push(session);
    latest.set(key, session);
    return session;
  };
  const joined = ({ request }: T): Session<T> => latest.get(sessionOf(request)) ?? begin(sessionOf(request));
  for (const exchange of exchanges) {
    const { request, response } = exchange;
    const [message] = messagesIn(request.body);
    if (opensStream(exchange)) {
      const { key, isSse } = sessionOfStream(request, response);
      (isSse ? begin(key, true) : joined(exchange)).streams.push(exchange);
    } else if (message) {
      const begins = methodOf(message) === 'initialize' && !latest.get(sessionOf(request))?.isSse;
      (begins ? begin(keyOf(request.url, response.headers)) : joined(exchange)).posts.push(exchange);
    }
  }
  return all.filter(({ posts }) => posts.length > 0);
}

/** A client may wait for one of these before it makes its next call, so it is never kept for that call. */
const tellsOfChange = (message: Json): boolean => /(list_changed|\/updated)$/.test(methodOf(message));

class SessionReader<T extends Exchange> {
  private readonly calls: { post: T; at: number; message: Json }[];
  private readonly answers: typeof this.calls;
  /** The calls whose response has yet to come on a stream. */
  private readonly open: Set<(typeof this.calls)[number]>;
  private readonly cancelled: Set<string>;

  constructor(
    private readonly session: Session<T>,
    private readonly found: HttpSessions<T>,
  ) {
    const sent = session.posts.flatMap((post, at) =>
      messagesIn(post.request.body).map((message) => ({ post, at, message })),
    );
    this.calls = sent.filter(({ message }) => isCall(message));
    this.answers = sent.filter(({ message }) => isResponse(message));
    const cancellations = sent.filter(({ message }) => isCancellation(message));
    this.cancelled = new Set(cancellations.map(({ message }) => writeJson(valueAt(message, ...CANCELLED_ID) ?? null)));
    this.open = new Set(session.isSse ? this.calls.filter(({ post }) => post.response.status < 300) : []);
  }

  read(): void {
    const own = this.session.posts.map((post, at) =>
      eventsOf(post).map((message, index): Step<T> => ({ from: post, index, ...this.questionIn(message, at) })),
    );
    const elsewhere = new Map<T, Step<T>[]>();
    for (const stream of this.session.streams) this.readStream(stream, elsewhere);
    for (const [at, post] of this.session.posts.entries()) {
      const [steps = [], others = []] = [own[at], elsewhere.get(post)];
      if (others.length === 0 && !steps.some(({ question }) => question)) continue;
      const result = eventsOf(post).findIndex((message) => message !== undefined && isResponse(message));
      const inOrder = steps.toSpliced(result === -1 ? steps.length : result, 0, ...others);
      this.found.scripts.set(post, this.session.isSse ? others : inOrder);
    }
  }

  private readStream(stream: T, steps: Map<T, Step<T>[]>): void {
    const opening: number[] = [];
    const events = eventsOf(stream);
    const lastResponse = events.findLastIndex((message) => message !== undefined && isResponse(message));
    let previous: T | undefined;
    for (const [index, message] of events.entries()) {
      const { question } = this.questionIn(message, -1);
      const cause = message === undefined ? undefined : this.causeOf(message, question?.answer, index < lastResponse);
      const owner = cause ?? (this.session.isSse ? previous : undefined);
      const followsProgress = isProgress(events[index - 1]) && isResponse(message ?? null);
      previous = owner;
      if (owner) addToGroup(steps, owner, { from: stream, index, question, followsProgress });
      else opening.push(index);
    }
    if (this.session.isSse || opening.length < events.length) this.found.streams.set(stream, opening);
  }

  private questionIn(message: Json | undefined, askedAt: number): Pick<Step<T>, 'question'> {
    if (message === undefined || !isCall(message)) return {};
    const id = idOf(message);
    const index = this.answers.findIndex((answer) => answer.at > askedAt && idOf(answer.message) === id);
    const [answer] = index === -1 ? [] : this.answers.splice(index, 1);
    return answer ? { question: { id, answer: answer.post } } : {};
  }

  /** The request that a message on a GET stream belongs to. */
  private causeOf(message: Json, answer: T | undefined, isBeforeResponse: boolean): T | undefined {
    const open = [...this.open];
    if (isResponse(message)) {
      const call = open.find((one) => idOf(one.message) === idOf(message));
      if (call) this.open.delete(call);
      return call?.post;
    }
    const token = valueAt(message, 'params', 'progressToken');
    if (token !== undefined) {
      const asks = (call: { message: Json }) => sameJson(valueAt(call.message, ...PROGRESS_TOKEN), token);
      return this.calls.find(asks)?.post;
    }
    const before = answer ? this.session.posts.indexOf(answer) : Number.POSITIVE_INFINITY;
    if (!this.session.isSse) {
      const call = answer && this.calls.findLast(({ at }) => at < before);
      return call && methodOf(call.message) !== 'initialize' ? call.post : undefined;
    }
    if (tellsOfChange(message) || !(answer || isBeforeResponse)) return undefined;
    return open.find(({ at, message: call }) => at < before && !this.cancelled.has(idOf(call)))?.post;
  }
}

export function readHttpSessions<T extends Exchange>(exchanges: readonly T[]): HttpSessions<T> {
  const found: HttpSessions<T> = { scripts: new Map(), streams: new Map() };
  for (const session of sessionsIn(exchanges)) new SessionReader(session, found).read();
  return found;
}
