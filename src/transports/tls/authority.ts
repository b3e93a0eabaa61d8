import { createHash, createPrivateKey, X509Certificate } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { createSecureContext, type SecureContext } from 'node:tls';
import { domainToASCII } from 'node:url';
import { writeAtomically } from '../../base/atomic.js';
import { withoutBrackets } from '../../base/text.js';
import { CERT_FILE, defaultCaDir } from './folder.js';
import type { KeyPair } from './mint.js';
import { openRoot, type Root, startsLate } from './root.js';

const MAX_IN_MEMORY = 256;
const MAX_ON_DISK = 1024;
const RENEW_EARLY_MS = 86_400_000;

interface Leaf extends KeyPair {
  renewAt: number;
  context?: SecureContext;
}

/** The spelling that clients compare: lower case, punycode, no brackets, zone or final dot. */
function certificateName(hostname: string): string {
  const address = withoutBrackets(hostname).split('%')[0] ?? '';
  // Compiling the pattern behind isIPv6 takes milliseconds.
  if (address.includes(':') && isIPv6(address)) return new URL(`http://[${address}]`).hostname.slice(1, -1);
  const name = hostname.replace(/\.$/, '');
  return /^[!-~]+$/.test(name) ? name.toLowerCase() : domainToASCII(name) || 'invalid';
}

const renewalTime = (cert: X509Certificate) => Date.parse(cert.validTo) - RENEW_EARLY_MS;

function readLeaf(file: string): Leaf | undefined {
  try {
    const pem = readFileSync(file, 'latin1');
    const cert = new X509Certificate(pem);
    const current = !startsLate(cert) && Date.now() < renewalTime(cert);
    if (!current || !cert.checkPrivateKey(createPrivateKey(pem))) return undefined;
    const split = pem.indexOf('-----BEGIN CERTIFICATE');
    return { key: pem.slice(0, split), cert: pem.slice(split), renewAt: renewalTime(cert) };
  } catch {
    return undefined;
  }
}

function saveLeaf(file: string, { key, cert }: KeyPair): void {
  const dir = dirname(file);
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    for (const surplus of readdirSync(dir).slice(MAX_ON_DISK - 1)) rmSync(join(dir, surplus), { force: true });
    writeAtomically(file, key + cert, { mode: 0o600 });
  } catch {
    // Only a cache: with a read-only folder each process mints its own.
  }
}

/** The local certificate authority, which vouches for any host that a client asks the proxy for. */
export class Authority {
  readonly certFile: string;
  readonly certPem: string;
  /** Least recently used first. */
  private readonly leaves = new Map<string, Promise<Leaf>>();

  private constructor(
    readonly dir: string,
    private readonly root: Root,
  ) {
    this.certFile = join(dir, CERT_FILE);
    this.certPem = root.cert.toString();
  }

  static async open(dir: string = defaultCaDir()): Promise<Authority> {
    return new Authority(resolve(dir), await openRoot(resolve(dir)));
  }

  async leaf(hostname: string): Promise<KeyPair> {
    const { key, cert } = await this.current(certificateName(hostname));
    return { key, cert };
  }

  async contextFor(hostname: string): Promise<SecureContext> {
    const leaf = await this.current(certificateName(hostname));
    // No client's certificate is checked. Without the empty list, Node would parse all its roots for nothing.
    leaf.context ??= createSecureContext({ key: leaf.key, cert: leaf.cert, ca: [] });
    return leaf.context;
  }

  private async current(name: string): Promise<Leaf> {
    const leaf = await this.remember(name, this.leaves.get(name) ?? this.load(name));
    return Date.now() < leaf.renewAt ? leaf : this.remember(name, this.load(name));
  }

  private remember(name: string, leaf: Promise<Leaf>): Promise<Leaf> {
    this.leaves.delete(name);
    this.leaves.set(name, leaf);
    const [oldest] = this.leaves.keys();
    if (oldest && this.leaves.size > MAX_IN_MEMORY) this.leaves.delete(oldest);
    leaf.catch(() => this.leaves.delete(name));
    return leaf;
  }

  private async load(name: string): Promise<Leaf> {
    // The CA is part of the file's name, so a new CA never serves an old one's certificates.
    const hash = createHash('sha256').update(this.certPem).update(name).digest('hex');
    const file = join(this.dir, 'leaves', `${hash.slice(0, 32)}.pem`);
    const cached = readLeaf(file);
    if (cached) return cached;
    const pair = await (await import('./mint.js')).mintLeaf([name], this.root.key, this.certPem);
    saveLeaf(file, pair);
    return { ...pair, renewAt: renewalTime(new X509Certificate(pair.cert)) };
  }
}
