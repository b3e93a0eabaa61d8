import type { ClientRequest, IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { WebSocket } from 'ws';
import type { UpstreamEnd, UpstreamEvents } from '../../recorder/connections/ends.js';
import type { LiveMessage } from '../../traffic/connections/live.js';
import { decodeReplyBody } from '../../traffic/http/body.js';
import { headerValue, pairHeaders } from '../../traffic/http/headers.js';
import { MAX_MESSAGE_BYTES, MAX_REFUSAL_BYTES } from '../../traffic/http/limits.js';
import type { Header } from '../../traffic/http/types.js';
import type { Dialler } from '../dial.js';
import { describeFailure } from '../failure.js';
import { outgoingHead } from '../http/outgoing.js';
import type { Route } from '../http/route.js';
import { listen, ping, SUBPROTOCOL, send } from './messages.js';

/** The library makes a handshake of its own. */
const HANDSHAKE = /^sec-websocket-(key|version|extensions)$/;

/** A WebSocket to upstream, opened as the client asked. */
export class UpstreamSocket implements UpstreamEnd {
  socket?: WebSocket;
  private waiting?: LiveMessage[] = [];
  private isDropped = false;

  constructor(
    private readonly events: UpstreamEvents,
    private readonly client: () => WebSocket | undefined,
  ) {}

  async open(dialler: Dialler, route: Route, given: readonly Header[]): Promise<void> {
    const { endpoint, path, headers } = outgoingHead(dialler, route, given);
    let connection: Socket | undefined;
    try {
      connection = await dialler.open(endpoint);
      if (this.isDropped) return void connection.destroy();
      const opened = connection;
      // The path and the headers are set on the request itself, where the library neither tidies nor checks them.
      const finishRequest = (request: ClientRequest): void => {
        request.path = path;
        request.removeHeader('host');
        for (const [name, value] of headers) if (!HANDSHAKE.test(name)) request.appendHeader(name, value);
        request.end();
      };
      this.socket = new WebSocket('ws://upstream', {
        createConnection: () => opened,
        finishRequest,
        handshakeTimeout: dialler.settings.upstreamTimeout * 1000 || undefined,
        maxPayload: MAX_MESSAGE_BYTES,
        perMessageDeflate: /permessage-deflate/.test(headerValue(given, 'sec-websocket-extensions') ?? ''),
      });
      this.follow(this.socket);
    } catch (error) {
      connection?.destroy();
      this.events.failed(describeFailure(error));
    }
  }

  send(said: LiveMessage): void {
    if (this.waiting) this.waiting.push(said);
    else if (this.socket) send(this.socket, said, this.client());
  }

  drop(): void {
    this.isDropped = true;
    const { socket } = this;
    const hasMoreToSend = socket && (socket.readyState === socket.CLOSING || socket.bufferedAmount > 0);
    if (!hasMoreToSend) socket?.terminate();
    else setTimeout(() => socket.terminate(), 1000).unref();
  }

  private follow(socket: WebSocket): void {
    const { events } = this;
    let headers: Header[] = [];
    socket
      .on('upgrade', (response) => {
        headers = pairHeaders(response.rawHeaders);
        delete response.headers[SUBPROTOCOL];
      })
      .on('unexpected-response', (_, response) => void this.declined(response))
      .on('ping', (data) => ping(this.client(), data))
      .on('open', () => {
        const waiting = this.waiting ?? [];
        this.waiting = undefined;
        events.opened({ status: 101, headers });
        for (const said of waiting) this.send(said);
      });
    listen(socket, {
      said: (said) => events.said(said),
      broke: (cause) => events.failed(cause),
      closed: () => events.failed('it hung up.'),
    });
  }

  /** A wrong key, a rate limit or a redirect: the client needs to see which. */
  private async declined(response: IncomingMessage): Promise<void> {
    const { statusCode: status = 0, rawHeaders } = response;
    try {
      const pieces: Buffer[] = [];
      let size = 0;
      for await (const piece of response) {
        size += piece.length;
        if (size > MAX_REFUSAL_BYTES) throw new Error(`it answered ${status} and did not upgrade`);
        pieces.push(piece);
      }
      const headers = pairHeaders(rawHeaders);
      this.events.declined({ status, headers, body: decodeReplyBody([Buffer.concat(pieces)], headers) });
    } catch (error) {
      this.events.failed(describeFailure(error));
    }
  }
}
