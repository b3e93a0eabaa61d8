import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { type WebSocket, WebSocketServer } from 'ws';
import type { ClientEnd, Connection, Head, Problem } from '../../recorder/connections/ends.js';
import { errorReply } from '../../recorder/error-reply.js';
import type { LiveMessage } from '../../traffic/connections/live.js';
import { endToEnd, headerSafe } from '../../traffic/http/headers.js';
import { MAX_MESSAGE_BYTES } from '../../traffic/http/limits.js';
import type { Header, Reply } from '../../traffic/http/types.js';
import { PLACEHOLDER } from '../../traffic/redact/sanitised.js';
import { refuse } from '../http/sockets.js';
import { close, listen, ping, SUBPROTOCOL, send } from './messages.js';

const POLICY_VIOLATION = 1008;
/** These describe upstream's own handshake or body, and ours are others. */
const NOT_PASSED_ON = /^(sec-websocket-(accept|extensions)|content-(length|encoding))$/;

const passedOn = (headers: readonly Header[]): Header[] =>
  endToEnd(headers).filter(([name]) => !NOT_PASSED_ON.test(name));

/** A close frame holds one short line, so it gets the first difference if there is one. */
function reasonOf({ code, message }: Problem): string {
  const difference = /\n {4}(.*)/.exec(message)?.[1];
  return `${code}: ${difference ?? message.replace(/^.*?\S: /, '')}`;
}

/** The client's side of a WebSocket. It is offered no compression, which would only cost time on one machine. */
export class ClientSocket implements ClientEnd {
  socket?: WebSocket;
  connection?: Connection;
  private isCorked = false;

  constructor(
    private readonly request: IncomingMessage,
    private readonly raw: Socket,
    private readonly upstream: () => WebSocket | undefined,
  ) {
    // Only a tick later, so that a goodbye is heard first, and a connection that fails at once exists by then.
    raw.once('close', () => this.socket ?? setImmediate(() => this.connection?.left()));
  }

  open({ headers }: Head): void {
    const { request } = this;
    const offered = request.headers[SUBPROTOCOL]?.split(/\s*,\s*/) ?? [];
    // A server may choose the subprotocol that held the key.
    const asOffered = (chosen: string): string =>
      chosen.endsWith(PLACEHOLDER)
        ? (offered.findLast((one) => one.startsWith(chosen.slice(0, -PLACEHOLDER.length))) ?? chosen)
        : chosen;
    const lines = passedOn(headers).map(
      ([name, value]) => `${name}: ${headerSafe(name === SUBPROTOCOL ? asOffered(value) : value)}`,
    );
    delete request.headers[SUBPROTOCOL];
    const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: MAX_MESSAGE_BYTES });
    server.on('headers', (own) => own.push(...lines));
    server.handleUpgrade(request, this.raw, Buffer.alloc(0), (socket) => {
      this.socket = socket;
      listen(socket, {
        said: (said) => this.connection?.said(said),
        broke: (cause) => this.connection?.broke(cause),
        closed: () => this.connection?.left(),
      });
      // The library answers it, but it is also what keeps an idle upstream from hanging up.
      socket.on('ping', (data) => ping(this.upstream(), data));
      this.raw.resume();
    });
  }

  /** Messages that are due together leave in one write. */
  send(said: LiveMessage): void {
    if (!this.socket) return;
    if (!this.isCorked) {
      this.isCorked = true;
      this.raw.cork();
      process.nextTick(() => this.uncork());
    }
    send(this.socket, said, this.upstream());
  }

  decline(reply: Reply): void {
    refuse(this.raw, { ...reply, headers: passedOn(reply.headers) });
  }

  fail(problem: Problem): void {
    if (this.socket) close(this.socket, POLICY_VIOLATION, reasonOf(problem));
    else this.decline(errorReply(400, problem.code, problem.message));
  }

  drop(): void {
    this.uncork();
    this.raw.end(() => this.raw.destroy());
    setTimeout(() => this.raw.destroy(), 1000).unref();
  }

  private uncork(): void {
    if (this.isCorked) this.raw.uncork();
    this.isCorked = false;
  }
}
