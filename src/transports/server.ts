import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { codeOf, InputError, messageOf } from '../base/error.js';
import { withoutBrackets } from '../base/text.js';
import { errorReply } from '../recorder/error-reply.js';
import type { Registry } from '../recorder/registry.js';
import { warmUp } from '../recorder/warm-up.js';
import { splitUrl } from '../traffic/http/url.js';
import type { Methods } from '../traffic/protobuf/schema.js';
import { addressFilter } from './access.js';
import type { ClientHelp, ProxyContext } from './context.js';
import { Dialler, type UpstreamSettings } from './dial.js';
import { Front } from './front.js';
import type { Passthrough } from './http/passthrough.js';
import type { Channel } from './http/route.js';
import { refuse } from './http/sockets.js';
import type { Upstream } from './http/upstream.js';
import type { Authority } from './tls/authority.js';

export interface ProxySettings extends UpstreamSettings {
  host: string;
  port: number;
  allow: readonly string[];
  reverse: readonly string[];
  offline: boolean;
  pace: number;
  methods?: Methods;
}

function parseReverse(rule: string): { port: number; url: string; channel: Channel } {
  const [, port, url = ''] = /^(\d{1,5})=(https?:\/\/[^/?#@\s]+[^?#\s]*)$/i.exec(rule) ?? [];
  if (!port || Number(port) > 65_535)
    throw new InputError('--reverse takes a port and a URL, such as 8081=https://api.openai.com.');
  const target = splitUrl(url);
  const endpoint = { secure: /^https/i.test(url), hostname: target.hostname, port: target.port };
  return { port: Number(port), url, channel: { ...endpoint, prefix: target.path.replace(/\/$/, ''), caller: {} } };
}

/** The ports, and everything behind them. */
export class ProxyServer {
  port = 0;
  /** The `--reverse` ports as bound. */
  readonly reverse: { port: number; url: string }[] = [];
  private readonly context: ProxyContext;
  private readonly front: Front;
  private readonly isAllowed: (address: string) => boolean;
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();
  private readonly noticed = new Set<string>();
  private upstream?: Promise<Upstream>;
  private passthrough?: Promise<Passthrough>;

  constructor(
    private readonly settings: ProxySettings,
    registry: Registry,
    authority: Authority,
    help: ClientHelp,
  ) {
    const dialler = new Dialler(settings);
    const { redactor, log } = registry.context;
    this.isAllowed = addressFilter(settings.allow);
    this.context = {
      registry,
      authority,
      dialler,
      offline: settings.offline,
      paceMs: settings.pace,
      methods: settings.methods,
      help,
      upstream: () => (this.upstream ??= import('./http/upstream.js').then(({ Upstream }) => new Upstream(dialler))),
      passthrough: () =>
        (this.passthrough ??= import('./http/passthrough.js').then(
          ({ Passthrough }) => new Passthrough(dialler, this.context.notice),
        )),
      notice: (text) => {
        const message = redactor.text(text);
        if (this.noticed.size > 1000) this.noticed.clear();
        if (!this.noticed.has(message) && this.servers.length > 0) log(message, 'notice');
        this.noticed.add(message);
        return message;
      },
    };
    this.front = new Front(this.context);
  }

  async listen(): Promise<void> {
    try {
      const rules = this.settings.reverse.map(parseReverse);
      for (const { port, url, channel } of rules) this.reverse.push({ port: await this.open(port, channel), url });
      this.port = await this.open(this.settings.port);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** Does ahead what would hold up the first request. `control` is for a client that will start runs. */
  async warmUp({ control = false } = {}): Promise<void> {
    if (control) await Promise.all([import('./control/routes.js'), import('./control/run-request.js')]);
    warmUp(this.context.registry.context);
    if (!this.settings.offline) await (await this.context.upstream()).prepare();
  }

  stopAccepting(): void {
    for (const server of this.servers.splice(0)) server.close();
  }

  async close(): Promise<void> {
    this.stopAccepting();
    for (const socket of this.sockets) socket.destroy();
    (await this.passthrough)?.close();
    await (await this.upstream)?.close();
  }

  private async open(wanted: number, channel?: Channel): Promise<number> {
    const host = this.settings.host === 'localhost' ? '127.0.0.1' : withoutBrackets(this.settings.host);
    const port = await this.bind(host, wanted, channel).catch((error: unknown) => {
      const flag = channel ? '--reverse' : '--port';
      const cause =
        codeOf(error) === 'EADDRINUSE'
          ? `the port is in use. Choose another with ${flag}`
          : `${messageOf(error)}. Check --host and ${flag}`;
      throw new InputError(`cannot listen on ${host}:${wanted}: ${cause}.`);
    });
    // `localhost` may resolve to either loopback address. A machine without IPv6 needs only the one.
    if (host === '127.0.0.1' || host === '0.0.0.0') {
      await this.bind('::1', port, channel).catch((error: unknown) => {
        if (codeOf(error) !== 'EADDRINUSE' || wanted === 0) return;
        this.context.notice(`Another program has [::1]:${port}. Tell clients 127.0.0.1, not localhost.`);
      });
    }
    this.context.dialler.ownPorts.add(port);
    if (channel) this.front.reversePorts.set(port, channel);
    return port;
  }

  private async bind(host: string, port: number, channel?: Channel): Promise<number> {
    const server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => this.admit(socket, channel));
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
    this.servers.push(
      server.on('error', (error) => this.context.notice(`Could not accept a connection: ${error.message}`)),
    );
    return (server.address() as AddressInfo).port;
  }

  private admit(socket: Socket, channel?: Channel): void {
    this.sockets.add(socket.on('error', () => {}).on('close', () => this.sockets.delete(socket)));
    const { remoteAddress } = socket;
    if (remoteAddress === undefined) socket.destroy();
    else if (this.isAllowed(remoteAddress)) {
      if (channel) void this.front.acceptReversed(socket, { ...channel });
      else this.front.accept(socket);
    } else {
      const message = this.context.notice(
        `Refused a client at ${remoteAddress}. To accept it, start the proxy with --allow ${remoteAddress}.`,
      );
      refuse(socket, errorReply(403, 'erdo_forbidden', message));
    }
  }
}
