import { fieldName } from '../../base/json/path.js';
import { fromPlain } from '../../base/json/value.js';
import { closest } from '../../base/suggest.js';
import { counted } from '../../base/text.js';
import { EMPTY_BODY, type Header, type Reply, type Request } from '../../traffic/http/types.js';
import { apiMockFor, mockedError } from '../../traffic/providers/mocks.js';
import type { Delivery } from './delivery.js';
import { applyFault, damagesReply, type Fault, replacesReply } from './faults.js';
import { mockKeyFor, routesOf } from './keys.js';
import { OutputError, readModelOutput } from './model-output.js';
import { modelReply } from './model-reply.js';
import { bareUrl, routeMatches } from './route.js';
import { EXAMPLE_MOCK, MODEL_KEY, type Mock, type Mocks } from './types.js';

export type { Mocks } from './types.js';

/** Why a request has no mock, and what to add. */
export interface Unmocked {
  unmocked: string;
}

/** No SDK retries a 400, and the header tells those that read it. */
const MOCKED_ERROR_STATUS = 400;
const NO_RETRY: Header = ['x-should-retry', 'false'];

function plainReply(body: Reply['body']): Reply {
  const type = body.kind === 'json' ? 'application/json' : 'text/plain; charset=utf-8';
  return { status: 200, headers: body.kind === 'empty' ? [] : [['content-type', type]], body };
}

/** The reply before the mock's own status and headers are laid over it. Throws `OutputError`. */
function shapedReply({ result, http }: Mock, request: Request): Reply {
  if (http.body) return plainReply(http.body);
  if (result.status !== 'success') {
    const message = result.error ?? result.message ?? `Mocked ${http.status ?? result.status}`;
    const reply = mockedError(request, http.status ?? MOCKED_ERROR_STATUS, message);
    return http.status ? reply : { ...reply, headers: [...reply.headers, NO_RETRY] };
  }
  const { output } = result;
  const api = (http.status ?? 200) === 200 && apiMockFor(request);
  if (api) {
    const answer = readModelOutput(output);
    if (answer) return modelReply(api, request, answer);
    throw new OutputError([], `a model's answer needs content or tool_calls, as in ${EXAMPLE_MOCK}.`);
  }
  if (output === undefined) return plainReply(EMPTY_BODY);
  return plainReply(
    typeof output === 'string' ? { kind: 'text', text: output } : { kind: 'json', value: fromPlain(output) },
  );
}

function deliver(mock: Mock, request: Request): Delivery {
  const { http, fault } = mock;
  if (fault && replacesReply(fault)) return applyFault(fault, request);
  const shaped = shapedReply(mock, request);
  const kept = shaped.headers.filter(([name]) => !http.headers.some(([given]) => given === name));
  const reply = { ...shaped, status: http.status ?? shaped.status, headers: [...kept, ...http.headers] };
  return fault ? applyFault(fault, request, reply) : { reply };
}

/** Answers one run's requests from mocks, and keeps its place in each list. */
export class MockBook {
  private readonly played = new Map<string, number>();

  constructor(private readonly mocks: Mocks) {}

  answer(request: Request): Delivery | Unmocked {
    return this.play(request, true);
  }

  /** Answers with a fault from outside the mocks. A damaged reply leaves its mock in the list for the retry. */
  answerWith(fault: Fault | undefined, request: Request): Delivery | Unmocked {
    const next = fault && this.play(request, false);
    if (!fault || !next || 'unmocked' in next || next.fault) return this.answer(request);
    const delivery = applyFault(fault, request, next.reply);
    if (!(delivery.fault && damagesReply(fault))) this.answer(request);
    return delivery;
  }

  private play(request: Request, advance: boolean): Delivery | Unmocked {
    const key = mockKeyFor(this.mocks, request);
    const entry = key === undefined ? undefined : this.mocks.get(key);
    if (key === undefined || !entry) return { unmocked: this.explainMissing(request) };
    const position = entry.repeats ? 0 : (this.played.get(key) ?? 0);
    if (advance) this.played.set(key, position + 1);
    const mock = entry.mocks[position];
    if (!mock) {
      return {
        unmocked:
          `The list for "${key}" is used up: it has ${counted(entry.mocks.length, 'mock')} and this is request ` +
          `${position + 1}. Add to the list, or give one mock in place of a list to answer every time.`,
      };
    }
    try {
      return deliver(mock, request);
    } catch (error) {
      if (!(error instanceof OutputError)) throw error;
      const where = fieldName(['output', ...error.path]);
      return { unmocked: `The mock for "${key}" cannot answer a model call. At ${where}: ${error.message}` };
    }
  }

  private explainMissing(request: Request): string {
    const route = `${request.method} ${bareUrl(request.url)}`;
    const [key, value] = apiMockFor(request) ? [MODEL_KEY, EXAMPLE_MOCK] : [route, '{status: 200, json: {}}'];
    const otherMethod = routesOf(this.mocks).find((other) => routeMatches({ ...other.route, method: '*' }, request));
    const near = closest(key, this.mocks.keys()) ?? otherMethod?.key;
    const hint = near === undefined ? '' : ` The nearest key is "${near}".`;
    return `No mock answers ${route}.${hint} Add this to the mocks:\n  ${JSON.stringify(key)}: ${value}`;
  }
}
