import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readText } from '../base/read.js';
import { certificatesAt, certificatesIn, isReadable, javaTrustStore, systemRoots } from './certificates.js';
import { derivedFile } from './derived.js';
import type { RecordedRequest } from './dummies/dummy.js';
import { dummyVariables } from './dummies/list.js';
import {
  BUNDLE_VARIABLES,
  CHILD_VARIABLES,
  type Environment,
  javaOptions,
  PRELOAD,
  proxyVariables,
  type Variables,
} from './variables.js';

export interface ClientOptions {
  /** `http://CASSETTE:RUN@127.0.0.1:PORT`, or the same without credentials. */
  proxyUrl: string;
  caFile: string;
  /** Where bundles and trust stores are cached. */
  stateDir: string;
  offline: boolean;
  /** The recordings that dummy credentials are made to fit. It is called only when offline. */
  recorded?(): RecordedRequest[];
  /** The environment that the result is laid over. */
  base: Variables;
}

export const ASSETS = fileURLToPath(new URL('./assets', import.meta.url));

/** `require` this to route a running process, then set the variables in `process.env`. */
export const PRELOAD_FILE = join(ASSETS, PRELOAD);
export const PYTHON_DIR = join(ASSETS, 'python');

const JAVA_PROPERTIES_WE_SET =
  /(^|\s)-D(https?\.(proxyHost|proxyPort|nonProxyHosts)|javax\.net\.ssl\.trustStore(Type|Password)?)=("[^"]*"|'[^']*'|\S)*/g;

const unique = <T>(items: T[]): T[] => [...new Set(items)];
const joined = (separator: string, ...parts: (string | undefined)[]) => parts.filter(Boolean).join(separator);

function certificatesNamedBy(names: string[], base: Variables): string[] {
  return unique(names.map((name) => base[name])).flatMap((file) => (file ? certificatesAt(file) : []));
}

function trustFiles({ caFile, stateDir, base }: ClientOptions) {
  const system = new Set(systemRoots());
  // Reading a certificate is slow, and with a damaged system bundle no client would work without the proxy either.
  const isSound = (certificate: string) => system.has(certificate) || isReadable(certificate);
  const derive = (name: string, certificates: string[], encode: (sound: string[]) => string | Buffer) =>
    derivedFile(stateDir, name, certificates.join(), () => encode(certificates.filter(isSound)));
  const asPem = (certificates: string[]) => `${certificates.join('\n')}\n`;
  const ours = certificatesIn(readText(caFile));
  const all = unique([...ours, ...system, ...certificatesNamedBy(BUNDLE_VARIABLES, base)]);
  // Node adds this file to its roots and parses it at every start, so it stays small.
  const extra = unique([...ours, ...certificatesNamedBy(['NODE_EXTRA_CA_CERTS'], base)]);
  return {
    bundle: derive('bundle.pem', all, asPem),
    node: derive('node.pem', extra, asPem),
    java: derive('java.jks', all, javaTrustStore),
  };
}

/** Our part of each variable that may also hold the user's own settings. */
function ownParts(proxyUrl: string, trustStore: string) {
  const quote = trustStore.includes('"') ? "'" : '"';
  const preload = `--preload=${PRELOAD_FILE}`;
  return {
    NODE_OPTIONS: `--require "${PRELOAD_FILE.replace(/["\\]/g, '\\$&')}"`,
    // Bun takes quotes only around a whole option.
    BUN_OPTIONS: /\s/.test(preload) ? `"${preload}"` : preload,
    PYTHONPATH: PYTHON_DIR,
    JAVA_TOOL_OPTIONS: `${javaOptions(proxyUrl)} -Djavax.net.ssl.trustStore=${quote}${trustStore}${quote}`,
    // An empty entry stands for PHP's usual folder.
    PHP_INI_SCAN_DIR: delimiter + join(ASSETS, 'php'),
  };
}

/** Our preloads come first, so that the user's own are routed too. Our settings come last, so that they win. */
function sharedVariables(ours: ReturnType<typeof ownParts>, base: Variables): Environment {
  const optionsIn = (name: 'NODE_OPTIONS' | 'BUN_OPTIONS') =>
    base[name]?.includes(ours[name]) ? base[name] : joined(' ', ours[name], base[name]);
  const pythonDirs = base.PYTHONPATH ? base.PYTHONPATH.split(delimiter).filter((dir) => dir !== PYTHON_DIR) : [];
  const java = base.JAVA_TOOL_OPTIONS?.replace(JAVA_PROPERTIES_WE_SET, '').trim();
  return {
    NODE_OPTIONS: optionsIn('NODE_OPTIONS'),
    BUN_OPTIONS: optionsIn('BUN_OPTIONS'),
    PYTHONPATH: [PYTHON_DIR, ...pythonDirs].join(delimiter),
    JAVA_TOOL_OPTIONS: joined(' ', java, ours.JAVA_TOOL_OPTIONS),
    PHP_INI_SCAN_DIR: joined('', base.PHP_INI_SCAN_DIR?.replace(ours.PHP_INI_SCAN_DIR, ''), ours.PHP_INI_SCAN_DIR),
  };
}

/** Tells the hooks what a child with an environment of its own must get. */
function childVariables(ours: Environment, wget: Environment): Environment {
  return {
    ERDO_CHILD_VARIABLES: [...CHILD_VARIABLES, ...Object.keys(wget)].join(' '),
    ...Object.fromEntries(Object.entries(ours).map(([name, part]) => [`ERDO_CHILD_${name}`, part])),
  };
}

/** wget takes a CA only from its start-up file. The user's own may hold passwords, so it is never copied. */
function wgetVariables({ stateDir, base }: ClientOptions, bundle: string): Environment {
  const own = base.WGETRC ? !base.WGETRC.endsWith('-erdo.wgetrc') : base.HOME && existsSync(join(base.HOME, '.wgetrc'));
  const content = `ca_certificate = ${bundle}\n`;
  return own ? {} : { WGETRC: derivedFile(stateDir, 'erdo.wgetrc', content, () => content) };
}

/** Some clients prefer npm's proxy settings to the usual variables, and gRPC's prefer their own, even when empty. */
function preferredVariables({ proxyUrl, base }: ClientOptions): Environment {
  const names = Object.keys(base).filter(
    (name) => /^(no_)?grpc_proxy$/.test(name) || (/^npm_config_(https?_|no_?)?proxy$/i.test(name) && base[name]),
  );
  return Object.fromEntries(names.map((name) => [name, /^no_|_no_?proxy$/i.test(name) ? '' : proxyUrl]));
}

/** On macOS and Windows Go reads SSL_CERT_FILE from 1.27 on, and for a module that names an older Go only if told to. */
function goVariables({ GODEBUG: own }: Variables): Environment {
  const setting = 'x509sslcertoverrideplatform';
  const isNeeded = ['darwin', 'win32'].includes(process.platform) && !own?.includes(setting);
  return isNeeded ? { GODEBUG: joined(',', own, `${setting}=1`) } : {};
}

/** The variables that send a process's HTTP traffic through the proxy, keeping what `base` already asks for. */
export function clientEnvironment(options: ClientOptions): Environment {
  const { proxyUrl, offline, base } = options;
  const { bundle, node, java } = trustFiles(options);
  const [ours, wget] = [ownParts(proxyUrl, java), wgetVariables(options, bundle)];
  return {
    ...proxyVariables(proxyUrl),
    ...preferredVariables(options),
    ...goVariables(base),
    ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, bundle])),
    ...wget,
    NODE_EXTRA_CA_CERTS: node,
    ...sharedVariables(ours, base),
    ...childVariables(ours, wget),
    ...(offline ? dummyVariables(options.recorded?.() ?? [], base, options.stateDir) : {}),
  };
}
