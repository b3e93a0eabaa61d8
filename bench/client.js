// The load generator, the same for every server. It sends bytes made beforehand, and only finds the end of each reply
// while the clock runs; the replies are decoded and checked afterwards.
import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import { BenchError } from './processes.js';
import { HOST, PATH } from './workload.js';

export const CONNECTIONS = 16;
const [HEAD_END, LAST_CHUNK] = [Buffer.from('\r\n\r\n'), Buffer.from('\r\n0\r\n\r\n')];
/** What OpenAI's Python SDK sends. */
const HEADERS = `Host: ${HOST}
Accept-Encoding: gzip, deflate
Connection: keep-alive
Accept: application/json
Content-Type: application/json
User-Agent: OpenAI/Python 2.8.0
X-Stainless-Lang: python
X-Stainless-Package-Version: 2.8.0
X-Stainless-OS: Linux
X-Stainless-Arch: x64
X-Stainless-Runtime: CPython
X-Stainless-Runtime-Version: 3.12.1
Authorization: Bearer ${['sk', 'proj', 'b3Nc7Hq1Zr'.repeat(6)].join('-')}
X-Stainless-Async: false
x-stainless-retry-count: 0`.replaceAll('\n', '\r\n');

export const headOf = (path, body) =>
  `POST ${path} HTTP/1.1\r\n${HEADERS}\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n`;

export function wireOf(exchange) {
  exchange.wire ??= Buffer.from(headOf(PATH, exchange.request) + exchange.request);
  return exchange.wire;
}

/** One kept-alive connection, with one request at a time. */
class Connection {
  constructor(socket) {
    this.socket = socket.on('data', (piece) => this.take(piece)).on('error', () => {});
    socket.on('close', () => this.waiting?.reject(new BenchError('a server closed a connection in use')));
  }

  /** Resolves to the reply's bytes in pieces, and when the first of its body came. */
  ask(wire) {
    return new Promise((resolve, reject) => {
      this.waiting = { resolve, reject, pieces: [], size: 0 };
      this.socket.write(wire);
    });
  }

  take(piece) {
    const reply = this.waiting;
    reply.pieces.push(piece);
    reply.size += piece.length;
    if (reply.start === undefined) {
      const seen = reply.pieces.length === 1 ? piece : Buffer.concat(reply.pieces);
      const headEnd = seen.indexOf(HEAD_END);
      if (headEnd === -1) return;
      reply.start = headEnd + HEAD_END.length;
      reply.length = /content-length: (\d+)/i.exec(seen.latin1Slice(0, headEnd))?.[1];
    }
    if (reply.size > reply.start) reply.firstAt ??= performance.now();
    if (reply.length ? reply.size < reply.start + Number(reply.length) : !endsChunks(reply.pieces)) return;
    this.waiting = undefined;
    reply.resolve(reply);
  }
}

function endsChunks(pieces) {
  const tail = pieces.at(-1).length >= LAST_CHUNK.length ? pieces.at(-1) : Buffer.concat(pieces.slice(-7));
  return tail.subarray(-LAST_CHUNK.length).equals(LAST_CHUNK);
}

/** `tunnel` is the target of CONNECT, if any; `trust` is a secure context, or absent for plain HTTP. */
export async function connect({ port, tunnel, trust, cassette, login = cassette && `${cassette}:-` }) {
  const socket = net.connect({ host: '127.0.0.1', port, noDelay: true });
  await once(socket, 'connect');
  if (tunnel) {
    const header = login ? `Proxy-Authorization: Basic ${btoa(login)}\r\n` : '';
    socket.write(`CONNECT ${tunnel} HTTP/1.1\r\nHost: ${tunnel}\r\n${header}\r\n`);
    await once(socket, 'data');
  }
  if (!trust) return new Connection(socket);
  const secure = tls.connect({ socket, servername: HOST, secureContext: trust, ALPNProtocols: ['http/1.1'] });
  await once(secure, 'secureConnect');
  return new Connection(secure);
}

/** A reply's status, and its body as the chunks that it came in. */
export function decode({ pieces, start, length }) {
  const bytes = Buffer.concat(pieces);
  const status = Number(bytes.latin1Slice(9, 12));
  if (length) return { status, chunks: [bytes.subarray(start)] };
  const chunks = [];
  for (let at = start; ; ) {
    const lineEnd = bytes.indexOf(0x0a, at) + 1;
    const size = Number.parseInt(bytes.latin1Slice(at, lineEnd), 16);
    if (!size) return { status, chunks };
    chunks.push(bytes.subarray(lineEnd, lineEnd + size));
    at = lineEnd + size + 2;
  }
}

export function check(server, exchange, reply) {
  const { status, chunks } = decode(reply);
  if (status === 200 && server.isRight(exchange, chunks)) return;
  throw new BenchError(`${server.name} gave a wrong reply: ${status} ${chunks.join('').slice(0, 600)}`);
}

/** Sends `exchanges` in order, cycling, until `count` are sent or `seconds` have passed. */
export async function load(server, exchanges, { count = exchanges.length, seconds = 600 } = {}) {
  const wires = exchanges.map(wireOf);
  const connections = await Promise.all(Array.from({ length: CONNECTIONS }, () => connect(server)));
  const replies = [];
  let sent = 0;
  const [startedAt, before] = [performance.now(), performance.eventLoopUtilization()];
  const work = async (connection) => {
    while (sent < count && performance.now() - startedAt < seconds * 1000) {
      const index = sent++;
      replies[index] = await connection.ask(wires[index % wires.length]);
    }
  };
  await Promise.all(connections.map(work));
  const rate = (sent * 1000) / (performance.now() - startedAt);
  const busy = performance.eventLoopUtilization(before).utilization;
  for (const { socket } of connections) socket.destroy();
  for (const [index, reply] of replies.entries()) check(server, exchanges[index % exchanges.length], reply);
  return { rate, sent, busy };
}
