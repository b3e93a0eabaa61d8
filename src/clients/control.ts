// The client of a proxy's control API. It uses a bare socket, which a test's stubs for fetch and node:http cannot affect.
import { connect } from 'node:net';
import { withoutBrackets } from '../base/text.js';

interface ControlOptions {
  body?: object;
  signal?: AbortSignal;
  maxBytes?: number;
}

/** Sends one request to `/_erdo/ROUTE`. In HTTP/1.0 the reply is not chunked, and ends with the connection. */
export async function sendControl(
  { hostname, port, host }: URL,
  method: string,
  route: string,
  { body, signal, maxBytes = Number.POSITIVE_INFINITY }: ControlOptions,
): Promise<{ status: number; text: string }> {
  const json = body ? JSON.stringify(body) : '';
  const socket = connect({ port: Number(port || 80), host: withoutBrackets(hostname), signal });
  const headers = `host: ${host}\r\ncontent-type: application/json\r\ncontent-length: ${Buffer.byteLength(json)}`;
  socket.write(`${method} /_erdo/${route} HTTP/1.0\r\n${headers}\r\n\r\n${json}`);
  let reply = '';
  for await (const piece of socket.setEncoding('utf8')) {
    reply += piece;
    if (socket.bytesRead > maxBytes) throw new Error(`/_erdo/${route} is too large`);
  }
  const [head, status] = /^HTTP\/1\.\d (\d{3}).*?\r\n\r\n/s.exec(reply) ?? [];
  if (!head) throw new Error('it gave no HTTP reply');
  return { status: Number(status), text: reply.slice(head.length) };
}

/** The JSON that a route gives. Throws the proxy's own error, if it sent one. */
export async function askProxy<T>(proxyUrl: string, method: string, route: string, body?: object): Promise<T> {
  const proxy = new URL(proxyUrl);
  const reply = await sendControl(proxy, method, route, { body }).catch(() => undefined);
  if (!reply) throw new Error(`erdo-proxy does not answer at ${proxy.host}. Start it, or unset ERDO_PROXY_URL.`);
  const answer = JSON.parse(reply.text) as T & { error?: { message: string } };
  if (answer.error) throw new Error(`erdo-proxy: ${answer.error.message}`);
  return answer;
}
