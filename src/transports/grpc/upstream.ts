// Upstream's end of a call.
import { type ClientHttp2Stream, constants } from 'node:http2';
import type { Connection, UpstreamEnd, UpstreamEvents } from '../../recorder/connections/ends.js';
import type { LiveMessage } from '../../traffic/connections/live.js';
import { headerValue, pairHeaders } from '../../traffic/http/headers.js';
import { BodyError, MAX_REFUSAL_BYTES } from '../../traffic/http/limits.js';
import { type Header, textOrBinary } from '../../traffic/http/types.js';
import type { Dialler } from '../dial.js';
import { describeFailure, kindOfFailure } from '../failure.js';
import { ACCEPTED_ENCODINGS, FrameReader } from './framing.js';
import type { CallMessages } from './messages.js';
import { type Http2Request, openStream } from './sessions.js';

export class GrpcUpstream implements UpstreamEnd {
  private readonly over = new AbortController();
  private readonly waiting: LiveMessage[] = [];
  private stream?: ClientHttp2Stream;

  constructor(
    private readonly dialler: Dialler,
    request: Http2Request,
    private readonly messages: CallMessages,
    private readonly events: UpstreamEvents & Pick<Connection, 'broke'>,
  ) {
    const own = request.headers.filter(([name]) => name !== 'grpc-accept-encoding');
    const headers: Header[] = [...own, ['grpc-accept-encoding', ACCEPTED_ENCODINGS]];
    openStream(dialler, { ...request, headers }, this.over.signal)
      .then((stream) => this.follow(stream))
      .catch((error: unknown) => this.failed(error));
  }

  send(said: LiveMessage): void {
    const { stream, messages } = this;
    if (!stream) return void this.waiting.push(said);
    if (!stream.writable) return;
    if (said.kind !== 'end') return void stream.write(messages.wire(said) ?? messages.framed('client', said));
    // Until now upstream may have been waiting for the client.
    stream.end().setTimeout(this.dialler.settings.upstreamTimeout * 1000, () => {
      const cause = 'upstream was silent for too long. To wait longer, raise --upstream-timeout.';
      this.finish(() => this.events.failed(cause, 'timeout'));
    });
  }

  drop(): void {
    this.over.abort();
  }

  private follow(stream: ClientHttp2Stream): void {
    this.stream = stream
      .on('error', (error) => this.failed(error))
      .on('close', () => this.failed(new Error('upstream ended the call with no status')))
      .on('response', (fields, flags, raw: string[] = []) => {
        const [status = 0, headers] = [fields[':status'], pairHeaders(raw)];
        const isTrailers = flags & constants.NGHTTP2_FLAG_END_STREAM && fields['grpc-status'] !== undefined;
        if (this.over.signal.aborted) return;
        if (isTrailers) {
          this.events.opened({ status: 200, headers: [] });
          this.ended(headers.filter(([name]) => name !== 'content-type'));
        } else if (status === 200 && fields['content-type']?.startsWith('application/grpc'))
          this.relay(stream, headers);
        else this.gatherRefusal(stream, status, headers);
      });
    for (const said of this.waiting.splice(0)) this.send(said);
  }

  private relay(stream: ClientHttp2Stream, headers: Header[]): void {
    const frames = new FrameReader(headerValue(headers, 'grpc-encoding'));
    let trailers: Header[] | undefined;
    this.events.opened({ status: 200, headers: this.messages.metadata(headers) });
    const onData = (piece: Buffer): void => {
      for (const one of frames.push(piece)) {
        if (!this.over.signal.aborted) this.events.said(this.messages.said('server', one));
      }
    };
    const onEnd = (): void => {
      if (!trailers) return void this.failed(new Error('upstream ended the call with no status'));
      frames.end();
      this.ended(trailers);
    };
    stream
      .on('trailers', (_fields, _flags, raw: string[] = []) => (trailers = pairHeaders(raw)))
      .on('data', (piece: Buffer) => this.reading(() => onData(piece)))
      .on('end', () => this.reading(onEnd));
  }

  private gatherRefusal(stream: ClientHttp2Stream, status: number, headers: Header[]): void {
    const pieces: Buffer[] = [];
    let size = 0;
    const decline = (): void =>
      this.finish(() => this.events.declined({ status, headers, body: textOrBinary(Buffer.concat(pieces)) }));
    stream.on('end', decline).on('data', (piece: Buffer) => {
      pieces.push(piece);
      size += piece.length;
      if (size > MAX_REFUSAL_BYTES) decline();
    });
  }

  private reading(read: () => void): void {
    try {
      read();
    } catch (error) {
      if (!(error instanceof BodyError)) throw error;
      this.finish(() => this.events.broke(`from upstream, ${error.message}`));
    }
  }

  private ended(trailers: Header[]): void {
    this.finish(() => this.events.said({ kind: 'end', detail: '', trailers: this.messages.metadata(trailers) }));
  }

  private failed(error: unknown): void {
    this.finish(() => this.events.failed(describeFailure(error), kindOfFailure(error)));
  }

  /** Tells the last event, unless there has been one. */
  private finish(tell: () => void): void {
    if (this.over.signal.aborted) return;
    this.over.abort();
    tell();
  }
}
