// What recording adds to a live call.
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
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

export const firstEvent = {
  name: 'record-stream',
  work: 'Recording, first stream event',
  async measure({ servers, tools, rounds }) {
    const exchanges = exchangesOf('stream', rounds(21), UNSEEN);
    const secure = await startOrigin(answering(exchanges), { pemFile: servers.pemFile, pauseMs: PAUSE_MS });
    const plain = await startOrigin(answering(exchanges), { pauseMs: PAUSE_MS });
    const folder = mkdtempSync(join(servers.folder, 'recording-'));
    const direct = {
      name: 'the origin',
      isRight: hasSameBytes,
      first: await connect({ ...secure, trust: servers.trust }),
    };
    const [figures, firstOfAll] = [{}, {}];
    for (const tool of ['limit', ...tools.filter((name) => name !== 'limit' && name !== 'vcrpy')]) {
      if (tool === 'aimock') mkdirSync(join(folder, tool));
      const server =
        tool === 'limit' ? direct : await servers.start(tool, join(folder, tool), tool === 'aimock' ? plain : secure);
      const delays = [];
      for (const exchange of exchanges) delays.push((await timed(server, exchange)).firstMs);
      [figures[tool], firstOfAll[tool]] = [median(delays), delays[0]];
      await server.stop?.();
    }
    for (const origin of [secure, plain]) origin.stop();
    rmSync(folder, { recursive: true });
    const later = figures['erdo-proxy'] - figures.limit;
    const goal = { against: 'direct', target: 'at most 5 ms later', measured: `${later.toFixed(1)} ms later` };
    const lines = [
      [`${this.work}, ms (limit: direct)`, figures],
      ['The same for the first request of a process, ms', firstOfAll],
    ];
    return { lines, goals: [{ ...goal, reached: later <= 5 }] };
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
