// Requests per second, and memory, over 16 connections.
import { fileURLToPath } from 'node:url';
import { load } from '../client.js';
import { atLeast, atMost } from '../goals.js';
import { PYTHON } from '../peers/install.js';
import { cpuMs, finish, inTurns, progress, residentMb } from '../processes.js';
import { URL_OF_CHAT } from '../recordings.js';
import { exchangesOf } from '../workload.js';

export const VCR_REPLAY = fileURLToPath(new URL('../peers/vcr_replay.py', import.meta.url));
const [ROUNDS, SECONDS] = [5, 1];
/** Every reply is held until it has been checked. */
const MOST_IN_A_ROUND = { short: 30_000, stream: 4000 };

/** Loads the server and returns its rate. What that cost the server and the generator goes to stderr. */
async function rateOf(server, exchanges, limits) {
  const before = cpuMs(server.pid);
  const { rate, sent, busy } = await load(server, exchanges, limits);
  const cost = Math.round(((cpuMs(server.pid) - before) * 1000) / sent);
  progress(
    `  ${server.name}: ${Math.round(rate)}/s, ${cost} µs of CPU each, generator ${Math.round(busy * 100)}% busy`,
  );
  return rate;
}

/** `plans` maps a label to `{tool, kind, count, warmUp(server), round(server, number)}`. */
async function compare({ servers, recordings, rounds }, plans) {
  const [measures, started] = [{}, []];
  for (const [label, { tool, kind, count, warmUp, round }] of Object.entries(plans)) {
    const server = await servers.start(tool, await recordings.of(tool, kind, count));
    started.push(server);
    await warmUp(server);
    measures[label] = (number) => round(server, number);
  }
  const figures = await inTurns(rounds(ROUNDS), measures);
  await Promise.all(started.map((server) => server.stop()));
  return figures;
}

const forEachServer = ({ tools }, plan) =>
  Object.fromEntries(tools.filter((tool) => tool !== 'vcrpy').map((tool) => [tool, { ...plan, tool }]));

/** Every recording is asked for in turn, and has been before. */
function repeating({ size }, kind, recorded) {
  const exchanges = exchangesOf(kind, size(recorded));
  const limits = { count: size(MOST_IN_A_ROUND[kind]), seconds: SECONDS };
  const warmUp = async (server) => {
    await load(server, exchanges);
    await load(server, exchanges, limits);
  };
  return { kind, count: exchanges.length, warmUp, round: (server) => rateOf(server, exchanges, limits) };
}

/** The warm-up and each round have their own share of the recordings, so no process sees a request twice. */
function firstTime({ size }, kind, recorded) {
  const exchanges = exchangesOf(kind, size(recorded));
  const length = Math.floor(exchanges.length / (ROUNDS + 1));
  const share = (number) => exchanges.slice(number * length, (number + 1) * length);
  const warmUp = async (server) => {
    await load(server, share(0).slice(0, 1));
    await load(server, share(0).slice(1), { seconds: SECONDS });
  };
  const round = (server, number) => rateOf(server, share(number + 1), { seconds: SECONDS });
  return { kind, count: exchanges.length, warmUp, round };
}

/** vcrpy searches its whole cassette for each request, so it never gets more than 100 recordings here. */
async function vcrRate({ tools, recordings }, kind) {
  if (!tools.includes('vcrpy')) return undefined;
  const files = [await recordings.of('vcrpy', kind, 100), await recordings.of('plain', kind, 100)];
  return Number((await finish([PYTHON, VCR_REPLAY, ...files, URL_OF_CHAT, String(2 * SECONDS)])).output);
}

function rateRow(name, work, planFor, goalsFor) {
  const measure = async (bench) => {
    const plan = planFor(bench);
    const figures = await compare(bench, forEachServer(bench, plan));
    figures.vcrpy = await vcrRate(bench, plan.kind);
    const beats = (bound, tool) => atLeast(bound, figures['erdo-proxy'], figures[tool], tool);
    return { lines: [[`${work}, requests/s`, figures]], goals: goalsFor(beats) };
  };
  return { name, work, measure };
}

export const repeats = rateRow(
  'repeats',
  '2 KB requests, repeats',
  (bench) => repeating(bench, 'short', 100),
  (beats) => [beats(0.75, 'limit'), beats(12, 'mitmproxy'), beats(1, 'aimock')],
);

export const first = rateRow(
  'first',
  '2 KB requests, first time',
  (bench) => firstTime(bench, 'short', 20_000),
  (beats) => [beats(0.55, 'limit'), beats(8, 'mitmproxy')],
);

export const large = rateRow(
  'large',
  '100 KB requests, first time',
  (bench) => firstTime(bench, 'long', 600),
  (beats) => [beats(2.5, 'mitmproxy')],
);

export const streams = rateRow(
  'streams',
  '200-event streams',
  (bench) => repeating(bench, 'stream', 100),
  (beats) => [beats(5, 'mitmproxy')],
);

export const many = {
  name: 'many',
  work: '20,000 recorded, repeats',
  async measure(bench) {
    const [small, big] = [repeating(bench, 'short', 100), repeating(bench, 'short', 20_000)];
    const tool = 'erdo-proxy';
    const figures = await compare(bench, {
      few: { ...small, tool },
      [tool]: { ...big, tool },
      limit: { ...big, tool: 'limit' },
    });
    return {
      lines: [[`${this.work}, requests/s`, figures]],
      goals: [atLeast(0.85, figures[tool], figures.few, '100 recorded')],
    };
  },
};

export const memory = {
  name: 'memory',
  work: 'Memory under load, 2,000 recorded',
  async measure(bench) {
    const plan = repeating(bench, 'short', 2000);
    const figures = {};
    // One server at a time, with no pause: Node gives memory back while it waits for its turn.
    for (const [tool, own] of Object.entries(forEachServer(bench, plan))) {
      const round = async (server) => {
        await plan.round(server);
        figures[tool] = Math.max(figures[tool] ?? 0, residentMb(server.pid));
      };
      await compare(bench, { [tool]: { ...own, round } });
    }
    return {
      lines: [[`${this.work}, MB`, figures]],
      goals: [atMost(1.4, figures['erdo-proxy'], figures.limit, 'limit')],
    };
  },
};
