import type { Header } from '../traffic/http/types.js';
import type { RunContext } from './options.js';
import { RequestReader } from './request-reader.js';

const HEADERS: Header[] = [
  ['authorization', 'Bearer sk-0123456789madeUpForTheWarmUp'],
  ['content-type', 'application/json'],
  ['user-agent', 'erdo-proxy/1 (warm-up)'],
  ['x-request-key', 'one'],
];

const BODY = {
  model: 'none',
  max_tokens: 1,
  messages: ['Take the token: it is\\n"the key" to 100%.', 'The password’s “secret”.'].map((content) => ({ content })),
};

/** Reads a made-up request and forgets it, so that the patterns for secrets are compiled before a client waits for them. */
export function warmUp(context: RunContext): void {
  const destination = { hostname: 'api.openai.com', port: 443, path: '/v1/chat/completions' };
  const url = `https://${destination.hostname}${destination.path}`;
  const bytes = Buffer.from(JSON.stringify(BODY));
  const incoming = {
    transport: 'http',
    method: 'POST',
    url,
    destination,
    headers: HEADERS,
    bytes,
    connection: {},
  } as const;
  // V8 compiles a pattern to machine code on its second use.
  for (let use = 0; use < 2; use++) new RequestReader(context, context.redactor.fork()).read(incoming);
}
