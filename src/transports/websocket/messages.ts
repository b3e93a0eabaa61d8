// Between the `ws` library's events and what a run hears. The library joins fragments, inflates, and answers pings.
import type { WebSocket } from 'ws';
import { codeOf, messageOf } from '../../base/error.js';
import type { LiveMessage } from '../../traffic/connections/live.js';
import { OVER_MESSAGE_LIMIT } from '../../traffic/http/limits.js';

export const SUBPROTOCOL = 'sec-websocket-protocol';

const NO_CODE = 1005;
const BROKEN_OFF = 1006;
const LONGEST_REASON = 123;
const TOO_LARGE = `it is ${OVER_MESSAGE_LIMIT}. Use --passthrough for this host.`;
/** With this much waiting for one side, the other is no longer read. */
const MOST_WAITING = 2 ** 20;

interface Listener {
  said(said: LiveMessage): void;
  /** It sent what is not WebSocket, or too much. */
  broke(cause: string): void;
  closed(): void;
}

export function listen(socket: WebSocket, listener: Listener): void {
  socket
    .on('message', (bytes: Buffer, isBinary) =>
      listener.said(isBinary ? { kind: 'binary', bytes } : { kind: 'text', text: bytes.toString() }),
    )
    .on('error', (error) =>
      listener.broke(codeOf(error) === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH' ? TOO_LARGE : `${messageOf(error)}.`),
    )
    .on('close', (code, reason) => {
      const detail = code === NO_CODE ? '' : `${code}${reason.length > 0 ? ` ${reason}` : ''}`;
      if (code !== BROKEN_OFF) listener.said({ kind: 'end', detail });
      listener.closed();
    });
}

const isSendable = (code: number): boolean =>
  (code >= 3000 && code <= 4999) || (code >= 1000 && code <= 1014 && (code < 1004 || code > BROKEN_OFF));

export function close(socket: WebSocket, code: number, reason: string): void {
  const { read } = new TextEncoder().encodeInto(reason, new Uint8Array(LONGEST_REASON));
  // A paused socket would never see the other side's goodbye.
  socket.resume();
  if (isSendable(code)) socket.close(code, reason.slice(0, read));
  else socket.close();
}

export function ping(socket: WebSocket | undefined, data: Buffer): void {
  if (socket && socket.readyState === socket.OPEN) socket.ping(data);
}

/** `source` is paused for as long as `socket` cannot keep up. */
export function send(socket: WebSocket, said: LiveMessage, source?: WebSocket): void {
  if (socket.readyState !== socket.OPEN) return;
  if (said.kind === 'end')
    return void close(socket, Number.parseInt(said.detail, 10), said.detail.replace(/^\d+ ?/, ''));
  const data = said.kind === 'text' ? said.text : said.bytes;
  if (!source || socket.bufferedAmount < MOST_WAITING) return void socket.send(data);
  source.pause();
  socket.send(data, () => source.resume());
}
