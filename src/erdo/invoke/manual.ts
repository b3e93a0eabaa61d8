import { InputError } from '../../base/error.js';
import { fromPlain, type JsonObject, toPlain } from '../../base/json/value.js';
import { didYouMean } from '../../base/suggest.js';
import type { Delivery } from '../../recorder/mocks/delivery.js';
import { routesOf } from '../../recorder/mocks/keys.js';
import { isCatchAll, routeMatches } from '../../recorder/mocks/route.js';
import { parseMocks } from '../../recorder/mocks/schema.js';
import type { Mocks } from '../../recorder/mocks/types.js';
import { jsonReply } from '../../traffic/http/replies.js';
import type { Reply, Request } from '../../traffic/http/types.js';
import { sseReply } from '../../traffic/providers/mocking.js';
import { listAt } from '../../traffic/providers/pick.js';
import type { Trace } from '../coverage/trace.js';
import { asFields, Halt, Unmocked } from '../simulate/result.js';
import { type Input, Simulation } from '../simulate/simulate.js';
import { StepMocks } from '../simulate/step-mocks.js';
import type { Definitions } from './definitions.js';

interface Invoke {
  key: string;
  request: Request;
  body: JsonObject;
}

function inputOf(body: JsonObject): Input {
  const message = body.has('message') ? [fromPlain({ role: 'user', content: body.get('message') })] : [];
  const resources = listAt(body, 'dataset_slugs').map((slug, index) =>
    fromPlain({ id: index + 1, dataset: { id: slug, key: slug, slug, name: slug, type: 'file' }, extra: {} }),
  );
  return {
    parameters: asFields(body.get('parameters'), 'parameters'),
    messages: [...listAt(body, 'messages'), ...message],
    resources,
  };
}

/** The SDK calls any 200 stream a success, so only another status makes `response.success` false. */
const failure = (message: string): Reply => jsonReply({ error: { type: 'erdo_agent_failed', message } }, 422);

function mocksWholeCall(mocks: Mocks | undefined, request: Request): boolean {
  return (mocks ? routesOf(mocks) : []).some(({ route }) => !isCatchAll(route) && routeMatches(route, request));
}

async function undefinedAgent(key: string, definitions: Definitions): Promise<string> {
  const known = (await definitions.all()).map((agent) => agent.key ?? agent.name);
  const have = known.length > 0 ? ` The definitions given hold: ${known.join(', ')}.${didYouMean(key, known)}` : '';
  return (
    `Manual mode runs an agent's definition locally, and none has the key "${key}".${have} ` +
    `${definitions.searchesProject ? 'Put its Python file in agents/, or name it' : 'Name its Python file or manifest'} ` +
    'with --agent FILE, or under "agents" in erdo-proxy.yaml.'
  );
}

/** Runs the agent on the call's mocks and then the run's. Undefined when the run mocks the call's URL instead. */
export async function answerManually(
  { key, request, body }: Invoke,
  runMocks: Mocks | undefined,
  definitions: Definitions,
  keep: (trace: Trace) => void,
): Promise<Delivery | { unmocked: string } | undefined> {
  const given = body.get('manual_mocks') ?? null;
  if (given === null && mocksWholeCall(runMocks, request)) return undefined;
  if (given !== null && !(given instanceof Map))
    throw new InputError('manual_mocks must map action types or step keys to results.');
  const own = parseMocks({ value: toPlain(given), placeOf: () => ({ file: 'manual_mocks' }) });
  const agent = await definitions.invoked(key);
  if (!agent) return { unmocked: await undefinedAgent(key, definitions) };

  const mocks = new StepMocks(own, runMocks && new StepMocks(runMocks));
  const simulation = new Simulation(mocks, (name, caller) => definitions.find(name, [caller]));
  let reply: Reply;
  try {
    const result = await simulation.run(agent, inputOf(body));
    reply =
      result.status === 'error' ? failure(result.message ?? 'The agent failed.') : sseReply(simulation.events.lines);
  } catch (error) {
    if (!(error instanceof Halt)) throw error;
    if (error instanceof Unmocked) return { unmocked: error.message };
    reply = failure(error.message);
  }
  simulation.traces.forEach(keep);
  return { reply };
}
