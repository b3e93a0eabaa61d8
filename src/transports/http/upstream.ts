import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { Agent, Client, type Dispatcher } from 'undici';
import { withoutBrackets } from '../../base/text.js';
import type { Header } from '../../traffic/http/types.js';
import { formatOrigin } from '../../traffic/http/url.js';
import type { Dialler } from '../dial.js';
import { toleratingContinue } from './continue.js';
import { outgoingHead } from './outgoing.js';
import type { Route } from './route.js';

export interface Outgoing {
  route: Route;
  method: string;
  headers: readonly Header[];
  body?: Uint8Array;
}

const MAX_HEAD_BYTES = 256 * 1024;

/** undici compiles its parser for its first reply, so it is given one from memory. */
async function compileParser(): Promise<void> {
  const wire = new Duplex({
    read() {},
    write(_piece, _encoding, done) {
      this.push('HTTP/1.1 200 OK\r\ncontent-length: 1\r\n\r\n.');
      done();
    },
  });
  const client = new Client('http://localhost', { connect: (_, done) => setImmediate(done, null, wire as Socket) });
  await (await client.request({ method: 'GET', path: '/' })).body.dump();
  await client.destroy();
}

/** A run's upstream HTTP. An offline proxy never loads this module, and so never pays for undici. */
export class Upstream {
  private readonly agent: Agent;

  constructor(private readonly dialler: Dialler) {
    const timeout = Math.ceil(dialler.settings.upstreamTimeout * 1000);
    this.agent = new Agent({
      headersTimeout: timeout,
      bodyTimeout: timeout,
      maxHeaderSize: MAX_HEAD_BYTES,
      connect({ protocol, hostname, port }, done) {
        const secure = protocol === 'https:';
        dialler.open({ secure, hostname: withoutBrackets(hostname), port: Number(port || (secure ? 443 : 80)) }).then(
          (socket) => done(null, toleratingContinue(socket, MAX_HEAD_BYTES)),
          (error: Error) => done(error, null),
        );
      },
    });
  }

  /** Does now what would hold up the first request. It opens no connection. */
  prepare(): Promise<void> {
    this.dialler.trust();
    return compileParser();
  }

  send(outgoing: Outgoing, handler: Dispatcher.DispatchHandler): void {
    this.agent.dispatch({ ...this.optionsFor(outgoing), body: outgoing.body, idempotent: false }, handler);
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }

  private optionsFor({ route, method, headers }: Outgoing): Dispatcher.DispatchOptions & { origin: string } {
    const { endpoint, path, headers: sent } = outgoingHead(this.dialler, route, headers);
    return {
      origin: formatOrigin(endpoint.secure, endpoint.hostname, endpoint.port),
      path,
      method,
      // The body may not be the client's own, so undici works out its length.
      headers: sent.filter(([name]) => name !== 'content-length').flat(),
    };
  }
}
