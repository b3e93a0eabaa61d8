// What clients read. Both ways to set one up, from Node and from a shell script, work from these tables.
import { withoutBrackets } from '../base/text.js';

export type Environment = Record<string, string>;
export type Variables = Readonly<Partial<Environment>>;

export const PRELOAD = 'erdo-preload.cjs';

/** Each replaces its client's roots, so it gets a bundle that holds the system's too. */
export const BUNDLE_VARIABLES = [
  'SSL_CERT_FILE',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'AWS_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'PIP_CERT',
  'HTTPLIB2_CA_CERTS',
  'GRPC_DEFAULT_SSL_ROOTS_FILE_PATH',
  'NIX_SSL_CERT_FILE',
  'DENO_CERT',
  // Tells the Python hook which file is ours, whatever a test does with the others.
  'ERDO_CA_BUNDLE',
];

/** Debian, Red Hat, SUSE, then Alpine and macOS. */
export const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** Both cases, because clients disagree on which they read. An inherited NO_PROXY would bypass the proxy. */
export function proxyVariables(proxyUrl: string): Environment {
  return {
    ERDO_PROXY_URL: proxyUrl,
    HTTPS_PROXY: proxyUrl,
    https_proxy: proxyUrl,
    HTTP_PROXY: proxyUrl,
    http_proxy: proxyUrl,
    NO_PROXY: '',
    no_proxy: '',
    // Otherwise git waits for a 407 before it sends the cassette's name.
    GIT_HTTP_PROXY_AUTHMETHOD: 'basic',
    // Otherwise `npm test` asks the registry for a newer npm once a week, and that run misses.
    npm_config_update_notifier: 'false',
  };
}

/** What the hooks copy to a child that is started with an environment of its own. None holds a secret of the user's. */
export const CHILD_VARIABLES = [
  ...Object.keys(proxyVariables('')).filter((name) => !/^no_proxy$/i.test(name)),
  ...BUNDLE_VARIABLES,
  'NODE_EXTRA_CA_CERTS',
];

/** Java reads no proxy variable, and leaves loopback out unless told otherwise. */
export function javaOptions(proxyUrl: string): string {
  const { hostname, port } = new URL(proxyUrl);
  const host = withoutBrackets(hostname);
  const proxy = ['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=${host} -D${scheme}.proxyPort=${port || 80}`);
  const store = '-Djavax.net.ssl.trustStoreType=JKS -Djavax.net.ssl.trustStorePassword=changeit';
  return `${proxy.join(' ')} -Dhttp.nonProxyHosts= ${store}`;
}
