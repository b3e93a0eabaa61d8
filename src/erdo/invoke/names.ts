import { isPlainObject, type Plain } from '../../base/json/value.js';
import { type Agent, allSteps } from '../manifest/model.js';
import { slug } from '../manifest/project.js';

/** The agent that `name` means: by its key, or else by its name, which is all that an agent without a key has. */
export function findAgent(agents: readonly Agent[], name: string): Agent | undefined {
  const wanted = slug(name);
  // Erdo puts the organisation in front of a key when it syncs the agent.
  const unprefixed = (agent: Agent): boolean => slug(agent.key ?? agent.name) === wanted.slice(wanted.indexOf('.') + 1);
  return (
    agents.find((agent) => agent.key === name) ??
    agents.find((agent) => slug(agent.name) === wanted) ??
    agents.find(unprefixed)
  );
}

function calleeOf(action: Plain | undefined, parameters: Plain | undefined): string[] {
  if ((action !== 'bot.invoke' && action !== 'bot.ask') || !isPlainObject(parameters)) return [];
  const name = parameters.bot_key || parameters.bot_name;
  return typeof name === 'string' && !name.includes('{{') ? [name] : [];
}

/** The agents that this one invokes, from a step or as a model's tool. */
export function calleeNames(agent: Agent): string[] {
  return allSteps(agent.steps).flatMap(({ action, parameters }) => {
    const tools = Array.isArray(parameters.tools) ? parameters.tools.filter(isPlainObject) : [];
    return [...calleeOf(action, parameters), ...tools.flatMap((tool) => calleeOf(tool.action_type, tool.parameters))];
  });
}
