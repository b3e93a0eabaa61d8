// Assertions on what the current test's run has sent. They throw: a forgotten `await` would make any boolean true.
import { AssertionError } from 'node:assert';
import { counted } from '../base/text.js';
import { askProxy } from '../clients/control.js';
import type { Call, Report } from '../recorder/outcome.js';
import type { SentRequest } from '../recorder/sent-requests.js';
import { isFields } from './assertions.js';
import { CURRENT_RUN } from './open-run.js';
import { realProcess } from './sandbox.js';

async function ofCurrentRun<T>(route: string): Promise<T> {
  const url = realProcess.env.ERDO_PROXY_URL;
  const id = url && (realProcess.env[CURRENT_RUN] || new URL(url).password);
  if (!url || !id) {
    throw new Error('There is no run to look at. Use "erdo-proxy agent-test", "erdo-proxy run" or withCassette().');
  }
  return askProxy<T>(url, 'GET', `${route}/${id}`);
}

/** The requests of the current test or `withCassette` block so far, redacted. */
export async function calls(): Promise<Call[]> {
  return (await ofCurrentRun<Report>('runs')).runs.flatMap((run) => run.calls);
}

/** The same with their headers and bodies. */
export async function requests(): Promise<SentRequest[]> {
  return (await ofCurrentRun<{ requests: SentRequest[] }>('requests')).requests;
}

/** An object may hold more keys than those expected, at any depth. All else must be equal. */
function holds(actual: unknown, expected: unknown): boolean {
  if (Array.isArray(expected)) {
    const same = Array.isArray(actual) && actual.length === expected.length;
    return same && expected.every((item, index) => holds(actual[index], item));
  }
  if (!isFields(expected)) return actual === expected;
  return isFields(actual) && Object.entries(expected).every(([key, value]) => holds(actual[key], value));
}

/** Rejects unless a model asked for this tool or it ran over MCP, with at least these arguments. */
export async function assertToolCalled(name: string, args?: Record<string, unknown>): Promise<void> {
  const all = await calls();
  const made = all.flatMap(({ toolCalls = [] }) => toolCalls);
  const known = [...made, ...all.flatMap(({ tool }) => tool ?? [])];
  if (known.some((call) => call.name === name && (args === undefined || holds(call.arguments, args)))) return;
  const seen = made.map((call) => `\n  ${call.name}(${JSON.stringify(call.arguments)})`).join('');
  const wanted = `${name}(${args ? JSON.stringify(args) : ''})`;
  throw new AssertionError({ message: `Expected a call of ${wanted}. The tool calls were:${seen || ' none'}` });
}

/** Rejects if the run has called models more than `limit` times. */
export async function assertMaxModelCalls(limit: number): Promise<void> {
  const count = (await calls()).filter(({ provider }) => provider).length;
  if (count <= limit) return;
  throw new AssertionError({ message: `Expected at most ${counted(limit, 'model call')}, but saw ${count}.` });
}
