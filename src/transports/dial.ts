import { once } from 'node:events';
import { request } from 'node:http';
import net, { isIP, type Socket } from 'node:net';
import tls, { type SecureContext } from 'node:tls';
import { InputError } from '../base/error.js';
import { readText } from '../base/read.js';
import { formatOrigin, hostMatcher, splitUrl } from '../traffic/http/url.js';
import { isLoopback } from './access.js';
import { type Endpoint, parseAuthority } from './http/route.js';

export interface UpstreamSettings {
  upstreamCa?: string;
  connectTo: readonly string[];
  upstreamProxy?: string;
  /** In seconds; 0 is for ever. */
  upstreamTimeout: number;
}

const CONNECT_MS = 15_000;
/** Tells our own Node preload, if it is in this process, to leave the connection alone. */
const DIRECT = { erdoDirect: true };

function parseRedirect(rule: string): { applies: ReturnType<typeof hostMatcher>; hostname: string; port?: number } {
  const [host, target = ''] = rule.split('=');
  const address = parseAuthority(target);
  if (!host || !address)
    throw new InputError(`--connect-to cannot be "${rule}". Write it as api.example.com=127.0.0.1:8443.`);
  return {
    applies: hostMatcher([host]),
    hostname: address.hostname,
    port: /:\d+$/.test(target) ? address.port : undefined,
  };
}

function parseProxy(text: string): Endpoint & { authorization?: string } {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new InputError('--upstream-proxy must be an http or https URL, such as http://proxy.example.com:3128.');
  }
  const { hostname, port } = splitUrl(url.origin);
  const login = [url.username, url.password].map((part) =>
    part.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString()),
  );
  const authorization = url.username ? `Basic ${Buffer.from(login.join(':')).toString('base64')}` : undefined;
  return { secure: url.protocol === 'https:', hostname, port, authorization };
}

async function ready<T extends Socket>(socket: T, event: string, limitMs: number): Promise<T> {
  const late = (): Error => Object.assign(new Error(`no connection after ${limitMs / 1000} s`), { code: 'ETIMEDOUT' });
  const timer = setTimeout(() => socket.destroy(late()), limitMs);
  // From here on an error shows as a close, to whoever holds the socket by then.
  socket.on('error', () => {});
  await once(socket, event).finally(() => clearTimeout(timer));
  return socket;
}

/** Opens every connection to upstream. `HTTPS_PROXY` is never read: under `run` and `env` it names this proxy. */
export class Dialler {
  /** Our own ports, which upstream must never turn out to be. */
  readonly ownPorts = new Set<number>();
  readonly proxy?: ReturnType<typeof parseProxy>;
  private readonly redirects: ReturnType<typeof parseRedirect>[];
  private readonly extraRoots?: string;
  private readonly connectMs: number;
  private roots?: SecureContext;

  constructor(readonly settings: UpstreamSettings) {
    const { connectTo, upstreamProxy, upstreamCa, upstreamTimeout } = settings;
    this.redirects = connectTo.map(parseRedirect);
    this.proxy = upstreamProxy ? parseProxy(upstreamProxy) : undefined;
    this.connectMs = Math.min(CONNECT_MS, upstreamTimeout * 1000 || CONNECT_MS);
    this.extraRoots = upstreamCa === undefined ? undefined : readText(upstreamCa);
    if (upstreamCa !== undefined && !this.extraRoots?.includes('-----BEGIN CERTIFICATE-----')) {
      throw new InputError('there is no certificate in this file. Give --upstream-ca a PEM file.', {
        file: upstreamCa,
      });
    }
  }

  /** Plain HTTP is handed to an upstream proxy as it is, since most refuse CONNECT to port 80. */
  proxyFor({ secure, hostname, port }: Endpoint): Dialler['proxy'] {
    return secure || this.redirects.some(({ applies }) => applies(hostname, port)) ? undefined : this.proxy;
  }

  /** A connection to `endpoint`, encrypted and verified if it is secure. */
  async open(endpoint: Endpoint, protocol: 'http/1.1' | 'h2' = 'http/1.1'): Promise<Socket> {
    const isProxy = endpoint.hostname === this.proxy?.hostname && endpoint.port === this.proxy.port;
    const socket = await (isProxy ? this.connect(endpoint.hostname, endpoint.port) : this.raw(endpoint));
    return endpoint.secure ? this.encrypt(socket, endpoint.hostname, protocol) : socket;
  }

  /** A bare connection, by way of `--connect-to` and `--upstream-proxy`. */
  async raw(endpoint: Omit<Endpoint, 'secure'>): Promise<Socket> {
    const redirect = this.redirects.find(({ applies }) => applies(endpoint.hostname, endpoint.port));
    const [hostname, port] = [redirect?.hostname ?? endpoint.hostname, redirect?.port ?? endpoint.port];
    if (!this.proxy) return this.connect(hostname, port);
    const socket = await this.open(this.proxy);
    const path = `${formatOrigin(true, hostname, 443).slice('https://'.length)}:${port}`;
    const headers = {
      host: path,
      ...(this.proxy.authorization && { 'proxy-authorization': this.proxy.authorization }),
    };
    const asking = request({
      method: 'CONNECT',
      path,
      headers,
      createConnection: () => socket,
      signal: AbortSignal.timeout(this.connectMs),
    });
    const [{ statusCode }, , head] = await once(asking.end(), 'connect');
    if (statusCode !== 200) {
      socket.destroy();
      throw new Error(`the upstream proxy answered ${statusCode}`);
    }
    if (head.length > 0) socket.unshift(head);
    return socket;
  }

  private async connect(host: string, port: number): Promise<Socket> {
    const socket = await ready(
      net.connect({ host, port, noDelay: true, allowHalfOpen: true, ...DIRECT }),
      'connect',
      this.connectMs,
    );
    const { remoteAddress = '', localAddress } = socket;
    if (!this.ownPorts.has(port) || !(isLoopback(remoteAddress) || remoteAddress === localAddress)) return socket;
    socket.destroy();
    throw new Error('that address is this proxy itself, so the request would loop');
  }

  /** The roots that upstream is verified against. The first call reads them, which is slow. */
  trust(): SecureContext {
    if (this.roots) return this.roots;
    this.roots = tls.createSecureContext();
    // The `ca` option would replace the usual roots, and parse them all again to keep them.
    if (this.extraRoots) this.roots.context.addCACert(this.extraRoots);
    return this.roots;
  }

  private encrypt(socket: Socket, host: string, protocol: string): Promise<Socket> {
    const options = { socket, host, servername: isIP(host) ? undefined : host, secureContext: this.trust() };
    return ready(
      tls.connect({ ...options, rejectUnauthorized: true, ALPNProtocols: [protocol], ...DIRECT }),
      'secureConnect',
      this.connectMs,
    );
  }
}
