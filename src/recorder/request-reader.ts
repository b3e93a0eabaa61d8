import { hash } from 'node:crypto';
import { SharingParser } from '../base/json/sharing-parser.js';
import { decodeRequestBody } from '../traffic/http/body.js';
import { isLong } from '../traffic/http/packed-body.js';
import type { Body, Header, Request } from '../traffic/http/types.js';
import type { Key } from '../traffic/match/matcher.js';
import type { Guess } from '../traffic/redact/guesses.js';
import type { Reading, Redactor } from '../traffic/redact/redactor.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';
import type { Incoming } from './incoming.js';
import type { RunContext } from './options.js';
import type { InvokedAgent } from './protocol.js';

/** Besides those that are stored, these bear on how a request is read. */
const DECODING_HEADERS = new Set(['content-encoding', 'accept']);

/** A smaller body has too little in it to share. */
const WORTH_SHARING = 8 * 1024;

type Summary = Pick<ParsedRequest, 'key' | 'url' | 'guesses'>;

/** A request on its way through a run. A repeat's key is known already, so it is decoded only if need be. */
export class ParsedRequest {
  readonly key: Key;
  readonly url: Sanitised<string>;
  /** The places where a value was redacted on a guess. */
  readonly guesses: readonly Guess[];
  agent?: InvokedAgent;
  private reading?: Reading;

  constructor(
    private readonly reader: RequestReader,
    readonly incoming: Incoming,
    private decoded?: Request,
  ) {
    const workOut = (): Summary => {
      const { request, guesses } = this.read();
      return { key: reader.context.matcher.key(request), url: request.url, guesses };
    };
    ({ key: this.key, url: this.url, guesses: this.guesses } = decoded ? workOut() : reader.once(incoming, workOut));
  }

  /** With its secrets. It must never be stored or shown. */
  get live(): Request {
    const { method, url, headers, bytes } = this.incoming;
    this.decoded ??= { method, url, headers, body: this.reader.decode(bytes, headers) };
    return this.decoded;
  }

  get request(): Sanitised<Request> {
    return this.read().request;
  }

  private read(): Reading {
    this.reading ??= this.reader.sanitise(this.live);
    return this.reading;
  }

  /** The same call, to be matched and recorded as `live`. */
  withRequest(live: Request): ParsedRequest {
    this.reader.redactor.learnFromHead(live);
    return new ParsedRequest(this.reader, this.incoming, live);
  }
}

/** Turns wire requests into keys. */
export class RequestReader {
  private readonly memo: (digest: string, workOut: () => Summary) => Summary;
  private lastHead = { text: '', digest: '' };
  private parser?: SharingParser;

  constructor(
    readonly context: Pick<RunContext, 'matcher' | 'headers'>,
    readonly redactor: Redactor,
  ) {
    this.memo = redactor.memo();
  }

  /** Throws `BodyError` or `JsonDepthError`. */
  read(incoming: Incoming): ParsedRequest {
    // Even a repeat can bring a new credential, which may also stand in its body.
    this.redactor.learnFromHead(incoming);
    return new ParsedRequest(this, incoming);
  }

  /** From now on, requests share what they have in common. It pays once they are kept, or repeat a long history. */
  shareBodies(): void {
    this.parser ??= new SharingParser();
  }

  decode(bytes: Uint8Array, headers: readonly Header[]): Body {
    const isLarge = bytes.length > WORTH_SHARING || headers.some(([name]) => name === 'content-encoding');
    const body = decodeRequestBody(bytes, headers, isLarge ? this.parser : undefined);
    if (isLarge && isLong(body)) this.shareBodies();
    return body;
  }

  sanitise({ method, url, headers, body }: Request): Reading {
    return this.redactor.read({ method, url, headers: this.context.headers.request(headers), body });
  }

  /** Skips `workOut` for a request that has come before. */
  once({ method, url, headers, bytes }: Incoming, workOut: () => Summary): Summary {
    let text = `${method} ${url}`;
    for (const header of headers) {
      const [name, value] = header;
      // A signature in `authorization` is new each time, and what is stored of it never changes.
      const isStored = name !== 'authorization' && this.context.headers.keepsInRequest(header);
      if (isStored || DECODING_HEADERS.has(name) || this.context.matcher.countsHeader(name))
        text += `\n${name}:${value}`;
    }
    if (text !== this.lastHead.text) this.lastHead = { text, digest: hash('sha256', text, 'binary') };
    return this.memo(this.lastHead.digest + hash('sha256', bytes, 'binary'), workOut);
  }
}
