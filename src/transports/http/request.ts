import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Forward } from '../../recorder/incoming.js';
import type { Run } from '../../recorder/run.js';
import { pairHeaders } from '../../traffic/http/headers.js';
import type { ProxyContext } from '../context.js';
import { afterDelay, deliver } from './deliver.js';
import { readBody, sendAndClose } from './receive.js';
import type { Route } from './route.js';
import type { Outgoing } from './upstream.js';

const NO_BYTES = new Uint8Array();

async function relay(
  proxy: ProxyContext,
  response: ServerResponse,
  outgoing: Outgoing,
  { capture, delayMs }: Forward,
  run: Run,
): Promise<void> {
  const [upstream, { ReplyRelay }] = await Promise.all([proxy.upstream(), import('./relay.js')]);
  const handler = new ReplyRelay(response, capture);
  const close = (): void => {
    handler.clientLeft();
    if (!response.writableEnded) response.destroy();
  };
  if (response.destroyed) return close();
  response.once('close', run.hold(close));
  afterDelay(response, delayMs, () => upstream.send(outgoing, handler));
}

/** Takes one request to its run, and does as the run says. */
export async function serve(
  proxy: ProxyContext,
  request: IncomingMessage,
  response: ServerResponse,
  route: Route,
): Promise<void> {
  const { method = 'GET' } = request;
  const run = await proxy.registry.resolve(route.caller);
  const bytes = await readBody(request);
  const headers = pairHeaders(request.rawHeaders);
  const instruction = await run.handle({
    transport: 'http',
    method,
    url: route.url,
    destination: route,
    headers,
    bytes: bytes ?? NO_BYTES,
    tooLarge: !bytes,
    connection: request.socket,
  });
  if (instruction.kind === 'forward') {
    const outgoing = { route, method, headers: instruction.headers ?? headers, body: instruction.body ?? bytes };
    return relay(proxy, response, outgoing, instruction, run);
  }
  if (instruction.kind === 'connect') return void response.destroy();
  if (!bytes) return sendAndClose(response, instruction.delivery.reply);
  deliver(response, instruction.delivery, proxy.paceMs);
  if (response.writableEnded || response.destroyed) return;
  const release = run.hold(() => response.destroy());
  response.once('close', release);
}
