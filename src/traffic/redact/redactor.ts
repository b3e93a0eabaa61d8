import { withMembers } from '../../base/copies.js';
import { isLong, pack } from '../http/packed-body.js';
import { EMPTY_BODY, type Exchange, type Reply, type Request } from '../http/types.js';
import { SIDES } from '../messages/two-way.js';
import type { Clip, MessagesBody, TwoWayMessage } from '../messages/types.js';
import { redactBody } from './bodies.js';
import { redactClips } from './connections.js';
import type { Guess } from './guesses.js';
import { JsonRedactor } from './json.js';
import { isSearchable, Knowledge } from './knowledge.js';
import { mapHeaders, redactHeader, redactHeaders, redactUrl } from './places.js';
import type { RedactRules } from './rules.js';
import { PLACEHOLDER, type Sanitised } from './sanitised.js';
import { Scanner, type Secret } from './scanner.js';
import { secretsInVariables, type Variables } from './variables.js';

export { grantsToken } from './grants.js';
export { isCredentialName } from './names.js';

/** A `memo` holds this many results, and one more for each recording. */
const MEMO_SIZE = 4096;

/** How many of a connection's earlier messages are looked at again with its new ones. */
export const EARLIER_MESSAGES = 24;

type Head = Pick<Request, 'url' | 'headers'>;

/** One pass over a request, and what it has replaced so far. */
interface Pass {
  learns: boolean;
  secrets: Secret[];
}

export interface Reading {
  request: Sanitised<Request>;
  /** The places where a value was replaced on a guess. */
  guesses: Guess[];
}

/** The only place where a `Sanitised` value is made. */
const brand = <T>(value: T) => value as Sanitised<T>;

function sameHead(a: Request, b: Request): boolean {
  if (a.method !== b.method || a.url !== b.url || a.headers.length !== b.headers.length) return false;
  return a.headers.every((header, index) => header[0] === b.headers[index]?.[0] && header[1] === b.headers[index]?.[1]);
}

function redactReply(scanner: Scanner, reply: Reply): Reply {
  const headers = redactHeaders(scanner, reply.headers, 'reply');
  const trailers = reply.trailers && { trailers: redactHeaders(scanner, reply.trailers, 'reply') };
  return withMembers(reply, { headers, ...trailers, body: redactBody(new JsonRedactor(scanner, 'reply'), reply.body) });
}

/** Removes secrets by place, by shape and by value. Whatever holds none is returned as the same object. */
export class Redactor {
  private readonly knows: Knowledge;
  /** What `read` replaced in each request that it returned with a guess. */
  private readonly replacedIn = new WeakMap<Request, readonly Secret[]>();
  private recordings = 0;

  constructor(from: RedactRules | Redactor, variables: Variables = []) {
    this.knows = from instanceof Redactor ? from.knows.fork() : Knowledge.from(from, variables);
  }

  /** The same rules and variables, with nothing learnt. One for each run. */
  fork(): Redactor {
    return new Redactor(this);
  }

  /** Whether traffic has shown it a credential. */
  get hasLearnt(): boolean {
    return this.knows.learnt > 0;
  }

  /** Changes whenever it learns one, after which what it has sanitised may be out of date. */
  get revision(): number {
    return this.knows.learnt;
  }

  /** Like `revision`, but it also changes with a new guess. */
  get generation(): number {
    return this.knows.generation;
  }

  /** Values that were used as credentials, but are too short or plain to be replaced in ordinary text. */
  dummies(): readonly string[] {
    return this.knows.dummies();
  }

  /** Whether this run has seen that very text as a credential, or as a guess whose copies a recording would hide. */
  isSecret(text: string): boolean {
    return this.knows.hasSeen(text) || this.scanner().text(text, 'shapes') === PLACEHOLDER;
  }

  /** What sanitising replaced on a guess when it turned `live` into `clean`. */
  guessesInReply(live: Reply, clean: Reply): Guess[] {
    const reply = live.body === clean.body ? { ...live, body: EMPTY_BODY } : live;
    return this.guessesAmong(this.secretsFoundBy((scanner) => redactReply(scanner, reply)));
  }

  guessesAmong(secrets: readonly Secret[]): Guess[] {
    return this.knows.guessed.among(secrets);
  }

  /** Notes the credentials in a live request's URL and headers. Give it the headers that are not stored too. */
  learnFromHead({ headers, url }: Head): void {
    const pass: Pass = { learns: true, secrets: [] };
    for (const header of headers) this.headValue(pass, header[0], header[1]);
    this.headValue(pass, ':url', url);
  }

  /** Notes the credentials that a process has, and the run does not. */
  learnFromVariables(variables: Variables): void {
    for (const secret of secretsInVariables(variables, this.knows.rules)) this.knows.note(secret, true);
  }

  /** Notes the credentials in a live request, and returns it without them. It may return an equal recorded one. */
  read(live: Request): Reading {
    const { learnt } = this.knows;
    const reading = this.readOnce(live, true);
    // A secret learnt late in the request may also stand earlier in it.
    return learnt === this.knows.learnt ? reading : this.readOnce(live, false);
  }

  /** `read`, for a caller that does not report guesses. */
  learn(live: Request): Sanitised<Request> {
    return this.read(live).request;
  }

  /** Sanitises a request without learning from it. */
  request(request: Request): Sanitised<Request> {
    if (this.knows.cache.sanitised.has(request)) return brand(request);
    return this.requestWith(this.forRequests(this.knows.notLearning), request);
  }

  /**
   * `request` for each of a cassette's requests. It keeps them, so that `learn` need not scan an equal body.
   * `exchanges` are read only if a request seems to hold a secret, which may be a cursor from an earlier reply.
   */
  recorded(requests: readonly Request[], exchanges: readonly Exchange[] = []): Sanitised<Request>[] {
    const json = new JsonRedactor(this.knows.notLearning, 'request', {
      parts: new Map(),
      texts: this.knows.cache.cleanTexts,
    });
    // A long history's messages have a cache of their own.
    const clean = requests.map((request) =>
      isLong(request.body) ? this.request(request) : this.requestWith(json, request),
    );
    if (clean.some((request, index) => request !== requests[index]) && this.knows.noteCursorsOfAll(exchanges))
      return this.recorded(requests);
    this.knows.cache.noteRecorded(clean.filter(({ body }, index) => body === requests[index]?.body));
    this.recordings = requests.length;
    return clean;
  }

  /** `recorded`, for a request that was left out of it until it was needed. */
  recordedLater(request: Request, exchanges: readonly Exchange[]): Sanitised<Request> {
    const clean = this.request(request);
    return clean !== request && this.knows.noteCursorsOfAll(exchanges) ? this.request(request) : clean;
  }

  /** For a recording that plays: what it hands the client to send back stays, as it did when it was recorded. */
  noteRecordedCursors(exchange: Exchange): void {
    this.knows.noteRecordedCursors(exchange);
  }

  /** Learns from both sides, and removes a secret that one side gives away from the other too. */
  exchange<T extends Exchange>(exchange: T): Sanitised<T> {
    let { request, response }: Exchange = exchange;
    if (this.knows.cache.sanitised.has(request) && this.knows.cache.sanitised.has(response)) return brand(exchange);
    if (!this.knows.cache.sanitised.has(request)) request = this.withoutCopies(request);
    const { learnt } = this.knows;
    response = this.learnFromReply({ request, response });
    if (learnt !== this.knows.learnt) {
      request = this.request(request);
      response = redactReply(this.knows.notLearning, exchange.response);
    }
    response = this.withCleanClips(response);
    pack(request.body);
    this.knows.cache.sanitised.add(request).add(response);
    return brand(withMembers<Exchange>(exchange, { request, response }) as T);
  }

  /**
   * Brings `clean` up to date with all the messages so far, in place, at a cost that does not grow with their number.
   * Returns the place of the first message that is new or has changed.
   */
  extend(clean: Sanitised<Exchange>, live: MessagesBody): number {
    const { request, response } = clean;
    const messages = (response.body.kind === 'messages' ? response.body.messages : []) as TwoWayMessage[];
    const known = messages.length;
    const redactFrom = (start: number): readonly TwoWayMessage[] => this.messages(request, live.messages.slice(start));
    const firstChange = (redacted: readonly TwoWayMessage[], start: number): number => {
      const at = redacted.findIndex(({ text }, index) => text !== messages[start + index]?.text);
      return at === -1 ? known : start + at;
    };
    const { cache } = this.knows;
    let start = cache.sanitised.has(response) ? Math.max(0, known - EARLIER_MESSAGES) : 0;
    let redacted = redactFrom(start);
    // A secret has come to light, which may reach back any distance.
    if (start > 0 && (cache !== this.knows.cache || firstChange(redacted, start) < known)) {
      [start, redacted] = [0, redactFrom(0)];
    }
    const changed = firstChange(redacted, start);
    messages.length = changed;
    for (const message of redacted.slice(changed - start)) messages.push(message);
    // The spool has sanitised the clips.
    response.body = { kind: 'messages', messages, clips: live.clips };
    this.knows.cache.sanitised.add(response);
    return changed;
  }

  /** Some of a connection's messages, sanitised together. */
  messages(request: Request, messages: readonly TwoWayMessage[]): readonly TwoWayMessage[] {
    const body: MessagesBody = { kind: 'messages', messages, clips: { client: [], server: [] } };
    return this.exchange({ request, response: { status: 0, headers: [], body } }).response.body.messages;
  }

  /** For logs, URLs and messages. */
  text(text: string): Sanitised<string> {
    const scanner = this.knows.notLearning;
    const isUrl = /^(?:http|ws)s?:\/\/\S*$/.test(text);
    return brand(isUrl ? redactUrl(scanner, text) : new JsonRedactor(scanner, 'reply').string(text));
  }

  /** A memo for what is worked out from sanitised values. It forgets everything when a secret is learnt. */
  memo<T extends object>(): (key: string, workOut: () => T) => T {
    const results = new Map<string, T>();
    let { learnt } = this.knows;
    return (key, workOut) => {
      const known = learnt === this.knows.learnt && results.get(key);
      if (known) return known;
      const result = workOut();
      if (learnt !== this.knows.learnt || results.size >= MEMO_SIZE + this.recordings) results.clear();
      learnt = this.knows.learnt;
      results.set(key, result);
      return result;
    };
  }

  /** What sanitising would replace. The values are the secrets themselves: never print them. */
  secretsIn({ request, response }: Exchange): Secret[] {
    const inReply = this.secretsFoundBy((scanner) => {
      const { body } = redactReply(scanner, response);
      for (const side of SIDES) if (body.kind === 'messages') redactClips(scanner, body.clips[side]);
    });
    return [...this.secretsInRequest(request), ...inReply];
  }

  secretsFoundBy(scan: (scanner: Scanner) => unknown): Secret[] {
    const secrets: Secret[] = [];
    scan(this.scanner((secret) => secrets.push(secret)));
    return secrets;
  }

  /** The rules for plain text and bytes, with all that has been learnt. */
  scanner(report: (secret: Secret) => void = () => {}): Scanner {
    return this.knows.scanner(report);
  }

  private readOnce(live: Request, learns: boolean): Reading {
    const pass: Pass = { learns, secrets: [] };
    const head = withMembers(live, this.head(pass, live));
    const recorded = this.knows.cache.recordedWith(live.body);
    const json = this.forRequests(this.scannerFor(pass));
    const body = recorded ? live.body : redactBody(json, live.body);
    const request = recorded && sameHead(head, recorded) ? recorded : withMembers(head, { body });
    const guesses = this.knows.guessed.among(pass.secrets);
    if (guesses.length > 0 && request !== recorded) this.replacedIn.set(request, pass.secrets);
    return { request: brand(request), guesses };
  }

  /**
   * A request as it is stored: a value that was guessed in one place goes from the rest of its body too. A live request
   * keeps its copies for matching, since a replay may not label them as the recording did.
   */
  private withoutCopies(given: Request): Request {
    const request = this.learn(given);
    const values = this.knows.guessed.clientsOwn(this.replacedIn.get(given) ?? this.replacedIn.get(request) ?? []);
    if (values.length === 0) return request;
    const known = this.knows.known.copy();
    for (const { value, kind } of values) known.add(value, kind);
    const scanner = new Scanner(this.knows.rules, known, () => {});
    const items = this.knows.cache.itemsWithout(values.map(({ value }) => value));
    return withMembers(request, { body: redactBody(new JsonRedactor(scanner, 'request', { items }), request.body) });
  }

  /** The request is sanitised already. */
  private learnFromReply({ request, response }: Exchange): Reply {
    this.knows.noteCursors({ request, response });
    const guesses = this.knows.guessed.foundBy(this.knows.rules, (scanner) => redactReply(scanner, response));
    const scanner = this.scanner((secret) => {
      if (secret.guess !== undefined) guesses.push(secret);
      // A reply's short or plain value is not a dummy key that the client might send.
      else this.knows.note(secret, isSearchable(secret.value));
    });
    const clean = redactReply(scanner, response);
    for (const secret of this.knows.guessed.follow(guesses, request)) this.knows.note(secret, true);
    return clean;
  }

  /** Apart from the rest of a reply, since an hour of audio is to be read once and not on every pass. */
  private withCleanClips(reply: Reply): Reply {
    const { body } = reply;
    if (body.kind !== 'messages') return reply;
    const clean = (clips: readonly Clip[]): readonly Clip[] => {
      const result = this.knows.cache.sanitised.has(clips) ? clips : redactClips(this.knows.notLearning, clips);
      this.knows.cache.sanitised.add(result);
      return result;
    };
    const clips = withMembers(body.clips, { client: clean(body.clips.client), server: clean(body.clips.server) });
    return withMembers(reply, { body: withMembers(body, { clips }) });
  }

  private secretsInRequest({ url, headers, body }: Request): Secret[] {
    return this.secretsFoundBy((scanner) => {
      redactUrl(scanner, url);
      redactHeaders(scanner, headers, 'request');
      redactBody(new JsonRedactor(scanner, 'request', { items: this.knows.cache.items }), body);
    });
  }

  private forRequests(scanner: Scanner): JsonRedactor {
    return new JsonRedactor(scanner, 'request', { texts: this.knows.cache.cleanTexts, items: this.knows.cache.items });
  }

  private requestWith(json: JsonRedactor, request: Request): Sanitised<Request> {
    const head = this.head({ learns: false, secrets: [] }, request);
    return brand(withMembers(request, { ...head, body: redactBody(json, request.body) }));
  }

  private scannerFor({ learns, secrets }: Pass): Scanner {
    return this.scanner((secret) => {
      secrets.push(secret);
      this.knows.note(secret, learns);
    });
  }

  private head(pass: Pass, head: Head): Head {
    const headers = mapHeaders(head.headers, (name, value) => this.headValue(pass, name, value));
    return { headers, url: this.headValue(pass, ':url', head.url) };
  }

  private headValue(pass: Pass, name: string, given: string): string {
    let scanned = this.knows.cache.repeated(name, given);
    if (!scanned) {
      const { unknownSeen } = this.knows;
      const secrets: Secret[] = [];
      const scanner = this.scannerFor({ learns: pass.learns, secrets });
      const clean = name === ':url' ? redactUrl(scanner, given) : redactHeader(scanner, name, given, 'request');
      scanned = { given, clean, secrets };
      // A cached value is not scanned again, so one with a credential that is yet to be learnt is left out.
      if (unknownSeen === this.knows.unknownSeen) this.knows.cache.noteLatest(name, scanned);
    }
    for (const secret of scanned.secrets) pass.secrets.push(secret);
    return scanned.clean;
  }
}
