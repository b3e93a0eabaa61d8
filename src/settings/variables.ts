import { parseEnv } from 'node:util';
import { readText } from '../input/read.js';
import type { Variables } from './load.js';
import type { Settings } from './table.js';

export function readEnvFile({ envFile }: Pick<Settings, 'envFile'>): Variables {
  return envFile ? (parseEnv(readText(envFile)) as Variables) : {};
}

/** Every variable that the agent may hold. A name can come twice: both its values are secrets. */
export function agentVariables(settings: Pick<Settings, 'envFile'>): [name: string, value: string][] {
  const all = [...Object.entries(process.env), ...Object.entries(readEnvFile(settings))];
  return all.filter((entry): entry is [string, string] => entry[1] !== undefined);
}
