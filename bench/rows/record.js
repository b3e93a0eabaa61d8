// What recording adds to a live call.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { check, connect, load, wireOf } from '../client.js';
import { atMost } from '../goals.js';
import { answering, startOrigin } from '../origin.js';
import { inTurns, median, progress } from '../processes.js';
import { hasSameBytes } from '../servers.js';
import { exchangesOf } from '../workload.js';

/** Past every index that is recorded beforehand. */
const UNSEEN = 1e6;
const PAUSE_MS = 100;

async function timed(server, exchange) {
  const wire = wireOf(exchange);
  const askedAt = performance.now();
  const reply = await server.first.ask(wire);
  const wholeMs = performance.now() - askedAt;
  check(server, exchange, reply);
  return { firstMs: reply.firstAt - askedAt, wholeMs };
}

function laterByAtMost(ms, figures) {
  const later = figures['erdo-proxy'] - figures.limit;
  const measured = `${later.toFixed(1)} ms later`;
  return { against: 'direct', target: `at most ${ms} ms later`, measured, reached: later <= ms };
}

export const firstEvent = {
  name: 'record-stream',
  work: 'Recording, first stream event',
  async measure({ servers, tools, rounds }) {
    const exchanges = exchangesOf('stream', rounds(21), UNSEEN);
    const secure = await startOrigin(answering(exchanges), { pemFile: servers.pemFile, pauseMs: PAUSE_MS });
    const plain = await startOrigin(answering(exchanges), { pauseMs: PAUSE_MS });
    const folder = mkdtempSync(join(servers.folder, 'recording-'));
    const open = async (tool) => {
      if (tool === 'limit')
        return { name: 'the origin', isRight: hasSameBytes, first: await connect({ ...secure, trust: servers.trust }) };
      const own = mkdtempSync(join(folder, tool));
      return servers.start(tool, tool === 'mitmproxy' ? join(own, 'flows') : own, tool === 'aimock' ? plain : secure);
    };
    /** For each tool, the median delay over `asked` in a process of its own. */
    const delays = (asked) => {
      const measure = (tool) => async () => {
        const [server, all] = [await open(tool), []];
        for (const exchange of asked) all.push((await timed(server, exchange)).firstMs);
        await server.stop?.();
        return median(all);
      };
      return Object.fromEntries(tools.filter((tool) => tool !== 'vcrpy').map((tool) => [tool, measure(tool)]));
    };
    const warm = await inTurns(1, delays(exchanges));
    const cold = await inTurns(rounds(7), delays(exchanges.slice(0, 1)));
    for (const origin of [secure, plain]) origin.stop();
    rmSync(folder, { recursive: true });
    const firstOfAll = 'Recording, a process’s first request';
    return {
      lines: [
        [`${this.work}, ms (limit: direct)`, warm],
        [`${firstOfAll}, ms (limit: direct)`, cold],
      ],
      goals: [laterByAtMost(5, warm), { ...laterByAtMost(30, cold), work: firstOfAll }],
    };
  },
};

/** The time that one more recording takes, in a process whose cassette holds `count` and whose code is warm. */
async function costOfOneMore({ servers, recordings, size }, count) {
  const [warmUp, timedOnes] = [exchangesOf('short', size(500), UNSEEN), exchangesOf('short', size(100), 2 * UNSEEN)];
  const origin = await startOrigin(answering([...warmUp, ...timedOnes]), { pemFile: servers.pemFile });
  const folder = mkdtempSync(join(servers.folder, 'recording-'));
  cpSync(await recordings.of('erdo-proxy', 'short', size(count)), folder, { recursive: true });
  const server = await servers.start('erdo-proxy', folder, origin);
  await load({ ...server, cassette: 'warm-up' }, warmUp);
  const costs = [];
  for (const exchange of timedOnes) costs.push((await timed(server, exchange)).wholeMs);
  const stoppedAt = performance.now();
  await server.stop('SIGTERM');
  progress(
    `  from ${count}: ${median(costs).toFixed(2)} ms each, ${Math.round(performance.now() - stoppedAt)} ms to write`,
  );
  origin.stop();
  rmSync(folder, { recursive: true });
  return median(costs);
}

export const recordingCost = {
  name: 'record-cost',
  work: 'Recording, one more request',
  async measure(bench) {
    const { few, many } = await inTurns(bench.rounds(5), {
      few: () => costOfOneMore(bench, 100),
      many: () => costOfOneMore(bench, 2000),
    });
    return {
      lines: [
        [`${this.work} after 100, ms`, { 'erdo-proxy': few }],
        [`${this.work} after 2,000, ms`, { 'erdo-proxy': many }],
      ],
      goals: [atMost(1.15, many, few, '100 recorded')],
    };
  },
};
