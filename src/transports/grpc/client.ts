// The client's end of a call.
import type { ServerHttp2Stream } from 'node:http2';
import type { ClientEnd, Head, Problem } from '../../recorder/connections/ends.js';
import type { LiveMessage } from '../../traffic/connections/live.js';
import { endToEnd } from '../../traffic/http/headers.js';
import type { Header, Reply } from '../../traffic/http/types.js';
import { FIELDS_HEADER } from '../../traffic/protobuf/codec.js';
import type { CallMessages } from './messages.js';
import { asSent, forHttp2 } from './metadata.js';
import {
  answerWith,
  CONTENT_TYPE,
  endAtOnce,
  endWith,
  FAILED_PRECONDITION,
  statusTrailers,
  UNAVAILABLE,
} from './status.js';

export class GrpcClient implements ClientEnd {
  private head: readonly Header[] = [];

  constructor(
    private readonly stream: ServerHttp2Stream,
    private readonly messages: CallMessages,
  ) {}

  /** A head with no content type stands for none at all: the call ended with trailers alone. */
  open({ headers }: Head): void {
    this.head = headers;
    if (headers.some(([name]) => name === 'content-type')) this.sendHead();
  }

  send(said: LiveMessage): void {
    if (said.kind === 'end') return void this.end(asSent(said.trailers ?? []));
    this.sendHead();
    if (this.stream.writable) this.stream.write(this.messages.framed('server', said));
  }

  decline(reply: Reply): void {
    answerWith(this.stream, reply);
  }

  fail({ code, message }: Problem): void {
    this.end(statusTrailers(code === 'erdo_upstream_error' ? UNAVAILABLE : FAILED_PRECONDITION, message));
  }

  /** Other calls share the connection, so it gets the status that a client gives to a broken one. */
  drop(): void {
    this.end(statusTrailers(UNAVAILABLE, 'The call was cut off.'));
  }

  end(trailers: readonly Header[]): void {
    const { stream } = this;
    if (!stream.writable) return;
    if (!stream.headersSent) return void endAtOnce(stream, trailers);
    endWith(stream, () => trailers).end();
  }

  private sendHead(): void {
    if (this.stream.headersSent || !this.stream.writable) return;
    const headers = asSent(endToEnd(this.head)).filter(([name]) => name !== FIELDS_HEADER);
    const fields = { ...forHttp2([CONTENT_TYPE]), ...forHttp2(headers) };
    this.stream.respond({ ':status': 200, ...fields }, { waitForTrailers: true });
  }
}
