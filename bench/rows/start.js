// From starting the process to the end of its first right reply.
import { copyFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { check, wireOf } from '../client.js';
import { atMost } from '../goals.js';
import { PYTHON } from '../peers/install.js';
import { finish, inTurns } from '../processes.js';
import { URL_OF_CHAT } from '../recordings.js';
import { exchangeOf } from '../workload.js';
import { VCR_REPLAY } from './replay.js';

const EXCHANGE = exchangeOf('short', 0);

async function serverStart(servers, tool, recordings) {
  const server = await servers.start(tool, recordings);
  const reply = await server.first.ask(wireOf(EXCHANGE));
  const ms = performance.now() - server.startedAt;
  await server.stop();
  check(server, EXCHANGE, reply);
  return ms;
}

/** Timed to its line of output, so that the interpreter's exit does not count. */
async function vcrStart(cassette, exchanges) {
  return (await finish([PYTHON, VCR_REPLAY, cassette, exchanges, URL_OF_CHAT, '0'])).firstOutputMs;
}

async function starts({ servers, recordings, tools, size }, count) {
  const measures = {};
  for (const tool of tools) {
    const file = await recordings.of(tool, 'short', size(count));
    const one = await recordings.of('plain', 'short', 1);
    measures[tool] = () => (tool === 'vcrpy' ? vcrStart(file, one) : serverStart(servers, tool, file));
  }
  return measures;
}

function startRow(name, work, count, rounds, goalsFor) {
  const measure = async (bench) => {
    const figures = await inTurns(bench.rounds(rounds), await starts(bench, count));
    const within = (bound, tool) => atMost(bound, figures['erdo-proxy'], figures[tool], tool);
    return { lines: [[`${work}, ms`, figures]], goals: goalsFor(within) };
  };
  return { name, work, measure };
}

export const start = startRow('start', 'Start to first reply, 100 recorded', 100, 11, (within) => [
  within(1.7, 'limit'),
  within(0.5, 'mitmproxy'),
]);

export const startBig = startRow('start-2000', 'Start to first reply, 2,000 recorded', 2000, 5, (within) => [
  within(1, 'mitmproxy'),
  within(1, 'vcrpy'),
]);

export const startCrowded = {
  name: 'start-crowded',
  work: 'Start to first reply, 2,000 other cassettes',
  async measure({ servers, recordings, size, rounds }) {
    const alone = await recordings.of('erdo-proxy', 'short', size(100));
    const other = join(await recordings.of('erdo-proxy', 'short', 1), 'default.yaml');
    const crowded = join(servers.folder, 'crowded');
    cpSync(alone, crowded, { recursive: true });
    for (let number = 0; number < size(2000); number++) copyFileSync(other, join(crowded, `other-${number}.yaml`));
    const figures = await inTurns(rounds(21), {
      alone: () => serverStart(servers, 'erdo-proxy', alone),
      'erdo-proxy': () => serverStart(servers, 'erdo-proxy', crowded),
    });
    // "No slower", give or take what two sets of the same starts differ by.
    const goals = [atMost(1.05, figures['erdo-proxy'], figures.alone, 'none')];
    return { lines: [[`${this.work}, ms`, figures]], goals };
  },
};
