import { createHash } from 'node:crypto';
import { decodeRequestBody } from '../exchange/body.js';
import { EMPTY_BODY, type Request } from '../exchange/types.js';
import type { Key } from '../match/matcher.js';
import type { Redactor } from '../redact/redactor.js';
import type { Sanitised } from '../redact/sanitised.js';
import type { Incoming } from './decision.js';
import type { RunContext } from './options.js';

const MOST_REMEMBERED = 4096;
/** Besides those that count in matching, these decide how the bytes are read. */
const DECODING_HEADERS = new Set(['content-type', 'content-encoding', 'accept']);

/** A request on its way through a run. A repeat arrives with its key known, and is decoded only if need be. */
export class Asked {
  private sanitised?: Sanitised<Request>;

  constructor(
    private readonly intake: Intake,
    readonly incoming: Incoming,
    private known?: { key: Key; url: Sanitised<string> },
    private decoded?: Request,
  ) {}

  /** With its secrets. It must never be stored or shown. */
  get live(): Request {
    const { method, url, headers, bytes } = this.incoming;
    this.decoded ??= { method, url, headers, body: decodeRequestBody(bytes, headers) };
    return this.decoded;
  }

  get request(): Sanitised<Request> {
    this.sanitised ??= this.intake.sanitise(this.live);
    return this.sanitised;
  }

  get facts(): { key: Key; url: Sanitised<string> } {
    this.known ??= { key: this.intake.context.matcher.key(this.request), url: this.request.url as Sanitised<string> };
    return this.known;
  }
}

/** Turns wire requests into keys, and remembers the key of bytes that it has seen before. */
export class Intake {
  private readonly seen = new Map<string, Asked['facts']>();
  private seenAtVersion = 0;

  constructor(
    readonly context: RunContext,
    private readonly redactor: Redactor,
  ) {}

  sanitise(live: Request): Sanitised<Request> {
    this.redactor.learn(live);
    return this.redactor.request({ ...live, headers: this.context.headers.request(live.headers) });
  }

  /** Throws `BodyError` or `JsonDepthError`. */
  read(incoming: Incoming): Asked {
    const { method, url, headers, bytes } = incoming;
    let head = `${method} ${url}`;
    for (const [name, value] of headers) {
      if (DECODING_HEADERS.has(name) || this.context.matcher.countsHeader(name)) head += `\n${name}:${value}`;
    }
    const digest = createHash('sha256').update(`${head}\n\n`).update(bytes).digest('base64');
    // The same bytes can come with a new credential, and a new secret can change any key.
    if (this.seen.has(digest)) this.redactor.learn({ method, url, headers, body: EMPTY_BODY });
    this.forgetIfStale();
    const asked = new Asked(this, incoming, this.seen.get(digest));
    const { facts } = asked;
    this.forgetIfStale();
    this.seen.set(digest, facts);
    return asked;
  }

  private forgetIfStale(): void {
    if (this.seenAtVersion === this.redactor.version && this.seen.size < MOST_REMEMBERED) return;
    this.seen.clear();
    this.seenAtVersion = this.redactor.version;
  }
}
