// The proxy's side of the link to `erdo-proxy mcp`.
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { textOrBytes } from '../../base/bytes.js';
import { InputError } from '../../base/error.js';
import { parseEmbedded } from '../../base/json/parse.js';
import type { Connect, UpstreamEvents } from '../../recorder/connections/ends.js';
import { commandDigest } from '../../recorder/server-command.js';
import type { LiveMessage } from '../../traffic/connections/live.js';
import { OVER_MESSAGE_LIMIT } from '../../traffic/http/limits.js';
import { EMPTY_BODY, type Reply } from '../../traffic/http/types.js';
import { parseQuery, splitUrl } from '../../traffic/http/url.js';
import type { Side } from '../../traffic/messages/types.js';
import { COMMAND_HEADER } from '../../traffic/providers/mcp/messages.js';
import { replyEvents } from '../../traffic/providers/payloads.js';
import { textAt } from '../../traffic/providers/pick.js';
import type { Redactor } from '../../traffic/redact/redactor.js';
import type { ProxyContext } from '../context.js';
import { callerOf } from '../http/route.js';
import { messageHead, refuse } from '../http/sockets.js';
import { LINK_PROTOCOL, listenOn, PASSED_THROUGH, SERVER_NAME, sendOn, unpackWords, WORDS_HEADER } from './link.js';
import { claimName } from './names.js';

function saidIn(line: Buffer): LiveMessage {
  const content = textOrBytes(line);
  return typeof content === 'string' ? { kind: 'text', text: content } : { kind: 'binary', bytes: content };
}

function pass(link: Socket, from: Side, said: LiveMessage): void {
  if (said.kind === 'end') sendOn(link, `${from}End`, said.detail);
  // An edited cassette may have JSON on several lines, where a line break can only be white space.
  else sendOn(link, from, said.kind === 'text' ? said.text.replaceAll('\n', ' ') : said.bytes);
}

function fail(link: Socket, problem: { code: string; message: string }): void {
  sendOn(link, 'problem', JSON.stringify(problem));
  link.resume().end();
}

function decline(link: Socket, { status, body }: Reply): void {
  const [json] = replyEvents(body);
  fail(link, {
    code: textAt(json, 'error', 'code') ?? 'erdo_refused',
    message: textAt(json, 'error', 'message') ?? `the proxy answered for this server with status ${status}.`,
  });
}

function join(link: Socket, { connect }: Connect, redactor: Redactor): void {
  let server: UpstreamEvents | undefined;
  const connection = connect({
    client: {
      open: () => {},
      send: (said) => pass(link, 'server', said),
      decline: (reply) => decline(link, reply),
      fail: (problem) => fail(link, problem),
      drop: () => link.end(),
    },
    dial(events) {
      server = events;
      sendOn(link, 'start');
      return { send: (said) => pass(link, 'client', said), drop: () => sendOn(link, 'stop') };
    },
  });
  listenOn(link, {
    secret: (line) => {
      const json = parseEmbedded(String(line));
      redactor.learnFromVariables([[textAt(json, 'name') ?? '', textAt(json, 'value') ?? '']]);
    },
    client: (line) => connection.said(saidIn(line)),
    clientEnd: () => connection.said({ kind: 'end', detail: '' }),
    start: () => server?.opened({ status: 200, headers: [] }),
    server: (line) => server?.said(saidIn(line)),
    serverEnd: (code) => server?.said({ kind: 'end', detail: String(code) }),
    stop: (cause) => server?.failed(String(cause)),
    tooLong: (side) => connection.broke(`a message of the ${side} is ${OVER_MESSAGE_LIMIT}`),
  });
  link.once('end', () => link.end()).once('close', () => connection.left());
  if (link.destroyed) connection.left();
}

/** Takes a wrapper's link to its run, and does as the run says. Throws `InputError` before the link is accepted. */
export async function serveStdio(proxy: ProxyContext, request: IncomingMessage, link: Socket): Promise<void> {
  const query = new Map(parseQuery(splitUrl(`http://proxy${request.url}`).query ?? ''));
  const name = query.get('name')?.toLowerCase() ?? '';
  if (request.headers.upgrade !== LINK_PROTOCOL || !SERVER_NAME.test(name))
    throw new InputError('"erdo-proxy mcp" is of another version than the proxy. Use the same for both.');
  const destination = { hostname: name, port: 0, path: '/' };
  if (proxy.registry.context.rules.passesThrough(destination))
    return refuse(link, { status: PASSED_THROUGH, headers: [], body: EMPTY_BODY });
  const run = await proxy.registry.resolve(callerOf(request));
  const command = String(request.headers[WORDS_HEADER] ?? '');
  link.once('close', claimName(run, name, command));
  const instruction = await run.handle({
    transport: 'stdio',
    method: 'MCP',
    url: `stdio://${name}`,
    destination,
    headers: [[COMMAND_HEADER, commandDigest(unpackWords(command), run.redactor, run.options.folders)]],
    bytes: new Uint8Array(),
    connection: link,
  });
  const headers = Object.entries({ connection: 'upgrade', upgrade: LINK_PROTOCOL });
  link.write(messageHead('HTTP/1.1 101 Switching Protocols', headers));
  if (instruction.kind === 'connect') join(link, instruction, run.redactor);
  else if (instruction.kind === 'answer') decline(link, instruction.delivery.reply);
}
