import { parseEnv } from 'node:util';
import { groupBy } from '../../base/lists.js';
import { readText } from '../../base/read.js';
import type { Variables } from '../../clients/variables.js';
import { echoedHeaders } from '../../traffic/match/rules.js';
import { HeaderPolicy } from '../../traffic/redact/header-policy.js';
import { Redactor } from '../../traffic/redact/redactor.js';
import type { Settings } from './table.js';

const QUOTED_VALUE_OR_EMPTY_LINE = /(=[ \t]*(?:"[^"]*"|'[^']*'|`[^`]*`))|^[ \t]*(?:#.*)?\n/gm;

export function readEnvFile({ envFile }: Pick<Settings, 'envFile'>): Variables {
  if (!envFile) return {};
  // Node 20 takes a line of spaces, or an indented comment, for the start of the next name.
  return parseEnv(readText(envFile).replace(QUOTED_VALUE_OR_EMPTY_LINE, '$1')) as Variables;
}

/** Every variable that the agent may hold. A name that is both set and in `--env-file` comes twice. */
function agentVariables(settings: Pick<Settings, 'envFile'>): [name: string, value: string][] {
  const all = [...Object.entries(process.env), ...Object.entries(readEnvFile(settings))];
  return all.filter((entry): entry is [string, string] => entry[1] !== undefined);
}

export const redactorFor = (settings: Settings): Redactor => new Redactor(settings.redact, agentVariables(settings));

export const headerPolicyFor = ({ keepHeaders, matchHeaders, mask }: Settings): HeaderPolicy =>
  new HeaderPolicy([...keepHeaders, ...matchHeaders, ...echoedHeaders(mask)]);

/** For `match-credentials`. A value that several variables hold, as one dummy often is, names none of them. */
export function credentialNamesFor(settings: Settings): Map<string, string> | undefined {
  if (!settings.matchCredentials) return undefined;
  const holders = groupBy(new Map(agentVariables(settings).reverse()), ([, value]) => value.trim());
  return new Map([...holders].flatMap(([value, [only, other]]) => (only && !other ? [[value, only[0]]] : [])));
}
