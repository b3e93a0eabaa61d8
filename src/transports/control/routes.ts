import type { IncomingMessage, ServerResponse } from 'node:http';
import { InputError } from '../../base/error.js';
import { errorReply } from '../../recorder/error-reply.js';
import { failingOnUnused, type Outcome, reportOf } from '../../recorder/outcome.js';
import type { Reply } from '../../traffic/http/types.js';
import { parseQuery, splitUrl } from '../../traffic/http/url.js';
import type { ProxyContext } from '../context.js';
import { sendReply } from '../http/deliver.js';
import { readBody, sendAndClose } from '../http/receive.js';
import { parseAuthority } from '../http/route.js';
import { proxyUrlFor } from './proxy-url.js';

const MAX_CONTROL_BYTES = 16 * 2 ** 20;

interface ControlRequest {
  proxy: ProxyContext;
  request: IncomingMessage;
  /** The proxy's address as this client reaches it. */
  origin: string;
  id: string;
  query: Map<string, string>;
}

const text = (type: string, content: string, status = 200): Reply => ({
  status,
  headers: [
    ['content-type', type],
    ['cache-control', 'no-store'],
    ['x-content-type-options', 'nosniff'],
  ],
  body: { kind: 'text', text: content },
});

const json = (value: unknown, status = 200): Reply =>
  text('application/json', `${JSON.stringify(value, null, 2)}\n`, status);

const problem = ({ proxy }: ControlRequest, status: number, message: string): Reply =>
  errorReply(status, 'erdo_bad_request', proxy.registry.context.redactor.text(message));

/** Not 200 after a miss, so that `curl --fail` fails the job. */
function verdict(asked: ControlRequest, outcomes: Outcome[], failing: number): Reply {
  if (asked.id && outcomes.length === 0)
    return problem(asked, 404, `There is no run "${asked.id}". Start one with POST /_erdo/runs.`);
  const { errors, context } = asked.proxy.registry;
  const lenient = reportOf(outcomes, 0, asked.id ? [] : [...errors]);
  const report = context.strict ? failingOnUnused(lenient) : lenient;
  return json(report, report.outcome === 'passed' ? 200 : failing);
}

async function startRun({ proxy, request, origin }: ControlRequest): Promise<Reply> {
  const bytes = await readBody(request, MAX_CONTROL_BYTES);
  if (!bytes) throw new InputError(`the request body is larger than the limit of ${MAX_CONTROL_BYTES / 2 ** 20} MiB.`);
  const { parseRunRequest } = await import('./run-request.js');
  const choices = parseRunRequest(bytes);
  // A run inside a test must come after the test's own.
  await proxy.registry.startDeferred?.(choices.credentials ?? '');
  const { options, file } = await proxy.registry.start(choices);
  const { id, cassette } = options;
  return json({ run: id, cassette, file, proxyUrl: proxyUrlFor(origin, cassette, id, true) }, 201);
}

async function outcome(asked: ControlRequest): Promise<Reply> {
  await asked.proxy.registry.flush();
  return verdict(asked, asked.proxy.registry.outcomes(asked.id || undefined), 409);
}

const ROUTES: Record<string, (asked: ControlRequest) => Reply | Promise<Reply>> = {
  'GET health': ({ proxy }) => json({ status: 'ok', offline: proxy.offline }),
  'GET ca.pem': ({ proxy }) => text('application/x-pem-file', proxy.authority.certPem),
  'GET setup.sh': ({ proxy, origin, query }) => {
    const proxyUrl = proxyUrlFor(origin, query.get('cassette'), query.get('run'));
    return text(
      'text/plain; charset=utf-8',
      proxy.help.setupScript({ proxyUrl, caPem: proxy.authority.certPem, offline: proxy.offline }),
    );
  },
  'GET runs': ({ proxy }) =>
    json({ runs: proxy.registry.openRuns.map(({ id, cassette, mode }) => ({ run: id, cassette, mode })) }),
  'POST runs': startRun,
  'GET runs/ID': (asked) => verdict(asked, asked.proxy.registry.outcomes(asked.id), 200),
  'DELETE runs/ID': async (asked) =>
    verdict(asked, await asked.proxy.registry.end(asked.id, asked.query.get('passed') !== 'false'), 200),
  'GET requests/ID': (asked) => {
    const requests = asked.proxy.registry.requests(asked.id);
    const none = `"${asked.id}" is no open run of a test. Use --per-test, agent-test, withCassette or POST /_erdo/runs.`;
    return requests ? json({ requests }) : problem(asked, 404, none);
  },
  'GET outcome': (asked) => outcome({ ...asked, id: asked.query.get('run') ?? '' }),
};

/** Answers a request to the proxy's own address. */
export async function control(
  proxy: ProxyContext,
  request: IncomingMessage,
  response: ServerResponse,
  target: string,
): Promise<void> {
  const { path, query = '' } = splitUrl(`http://proxy${target}`);
  const [, name = '', id = ''] = /^\/_erdo\/([\w.]+)(?:\/([\w.-]+))?\/?$/.exec(path) ?? [];
  const { host = '' } = request.headers;
  const origin = `http://${parseAuthority(host) ? host : `127.0.0.1:${request.socket.localPort}`}`;
  const asked = { proxy, request, origin, id, query: new Map(parseQuery(query)) };
  const handler = ROUTES[`${request.method === 'HEAD' ? 'GET' : request.method} ${name}${id && '/ID'}`];
  const routes = Object.keys(ROUTES).map((route) => route.replace(' ', ' /_erdo/'));
  const unknown = `This is erdo-proxy: name it in HTTPS_PROXY, or use --reverse. Its own routes are ${routes.join(', ')}.`;
  try {
    await proxy.registry.startDeferred?.(id);
    sendReply(response, handler ? await handler(asked) : problem(asked, 404, unknown));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    sendAndClose(response, problem(asked, 400, error.message));
  }
}
