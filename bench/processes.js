// Starting, timing and weighing the processes under test.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';

export const BIN = fileURLToPath(new URL('../bin/erdo-proxy.js', import.meta.url));
export const CACHE = fileURLToPath(new URL('../.cache/bench', import.meta.url));

export class BenchError extends Error {}

export function progress(text) {
  process.stderr.write(`bench: ${text}\n`);
}

/** Extra roots alone add tens of milliseconds to every start of Node, which would flatter each ratio of start-ups. */
const SKEWS = /^(NODE_|ERDO_PROXY_|AIMOCK_|PYTHON|SSL_CERT_|CI$)|_PROXY$|_CA_BUNDLE$/i;
const ENVIRONMENT = Object.fromEntries(Object.entries(process.env).filter(([name]) => !SKEWS.test(name)));

const running = new Set();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

export function launch([command, ...args], { cwd, env } = {}) {
  const startedAt = performance.now();
  const child = spawn(command, args, { cwd, env: { ...ENVIRONMENT, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  running.add(child);
  const launched = { child, startedAt, output: '' };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (launched.output += text));
  child.stdout.once('data', () => (launched.firstOutputMs = performance.now() - startedAt));
  launched.closed = once(child, 'close').finally(() => running.delete(child));
  launched.stop = (signal = 'SIGKILL') => {
    child.kill(signal);
    return launched.closed;
  };
  return launched;
}

/** Runs a command to its end, which must be a success. */
export async function finish(argv, options) {
  const launched = launch(argv, options);
  const [status] = await launched.closed;
  const ms = performance.now() - launched.startedAt;
  if (status !== 0) throw new BenchError(`${argv.join(' ')} ended with ${status}:\n${launched.output.slice(-3000)}`);
  return { ...launched, ms };
}

/** How long a suite takes, all `count` of whose tests must pass. */
export async function passing(argv, count, options) {
  const { ms, output } = await finish(argv, options);
  if (output.includes(`${count} passed`)) return ms;
  throw new BenchError(`not every test passed:\n${output.slice(-2000)}`);
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export function residentMb(pid) {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' })) / 1024;
}

/** The most that a launched process held in memory, once it has ended. Without /proc, the most that was seen. */
export async function peakMb({ child, closed }) {
  let peak = 0;
  const look = () => {
    try {
      const status = existsSync('/proc/self') && readFileSync(`/proc/${child.pid}/status`, 'utf8');
      peak = Math.max(peak, status ? Number(/VmHWM:\s*(\d+)/.exec(status)[1]) / 1024 : residentMb(child.pid));
    } catch {
      // It has just ended.
    }
  };
  const timer = setInterval(look, 10);
  await closed.finally(() => clearInterval(timer));
  return peak;
}

/** Processor time so far, over all threads. NaN where there is no /proc. */
export function cpuMs(pid) {
  const tasks = `/proc/${pid}/task`;
  if (!existsSync(tasks)) return Number.NaN;
  const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  if (!existsSync(`/proc/${pid}/schedstat`)) return (Number(ticks[0]) + Number(ticks[1])) * 10;
  const nanoseconds = (task) => Number.parseInt(readFileSync(`${tasks}/${task}/schedstat`, 'utf8'), 10);
  return readdirSync(tasks).reduce((sum, task) => sum + nanoseconds(task), 0) / 1e6;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** The median of each measure, taken in turns so that a slow spell of the machine falls on all alike. */
export async function inTurns(rounds, measures) {
  const samples = Object.fromEntries(Object.keys(measures).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, measure] of Object.entries(measures)) samples[name].push(await measure(round));
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}
