// How the work grows with the number of separate recordings, in processor time.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { check, connect, decode, load, wireOf } from '../client.js';
import { atMost } from '../goals.js';
import { answering, startOrigin } from '../origin.js';
import { BenchError, cpuMs, finish, inTurns, launch, median } from '../processes.js';
import { hasSameBytes } from '../servers.js';
import { completion, exchangeOf, exchangesOf, HOST } from '../workload.js';

/** Past every index that is recorded beforehand. */
const UNSEEN = 1e6;
const [FEW, MANY] = [300, 3000];
const KEY = ['sk', 'proj', 'Vd8Kq2Lw5T'.repeat(6)].join('-');

const scratch = ({ folder }) => mkdtempSync(join(folder, 'scale-'));

/** `edit` changes the request's messages in place. */
function edited(exchange, edit) {
  const body = JSON.parse(exchange.request);
  edit(body.messages);
  return { ...exchange, request: JSON.stringify(body) };
}

/** Conversations of two turns. */
function personsRequests(count) {
  return exchangesOf('short', Math.ceil(count / 2), UNSEEN).flatMap((first, index) => {
    const { question, answer } = exchangeOf('short', 2 * UNSEEN + index);
    const next = edited(first, (messages) =>
      messages.push({ role: 'assistant', content: first.answer }, { role: 'user', content: question }),
    );
    return [first, { ...next, reply: completion(2 * UNSEEN + index, answer) }];
  });
}

async function ask(server, exchange) {
  const askedAt = performance.now();
  const reply = await server.first.ask(wireOf(exchange));
  const ms = performance.now() - askedAt;
  check(server, exchange, reply);
  return ms;
}

/** A listener whose cassette holds `count`, and a person who asks again only when the last reply has been written. */
async function oneAtATime({ servers, recordings, size, rounds }, count) {
  const [timed, probed] = [rounds(20), rounds(5)];
  const [opening, ...exchanges] = personsRequests(1 + timed + probed);
  const origin = await startOrigin(answering([opening, ...exchanges]), { pemFile: servers.pemFile });
  const folder = scratch(servers);
  cpSync(await recordings.of('erdo-proxy', 'short', size(count)), folder, { recursive: true });
  const server = await servers.start('erdo-proxy', folder, origin);
  const fileSize = () => statSync(join(folder, 'default.yaml')).size;
  const replay = () => ask(server, exchangeOf('short', 0));
  const record = async (exchange, meanwhile = () => sleep(20)) => {
    const before = fileSize();
    await ask(server, exchange);
    while (fileSize() === before) await meanwhile();
    await meanwhile();
  };
  /** The replay at the end pays for any reading of the file that was put off. */
  const cpuOf = async (some) => {
    const before = cpuMs(server.pid);
    for (const exchange of some) await record(exchange);
    await sleep(150);
    await replay();
    return (cpuMs(server.pid) - before) / some.length;
  };
  await replay();
  const first = await cpuOf([opening]);
  // What the first write left to collect and to compile is not charged to the next.
  await sleep(size(1000));
  const each = await cpuOf(exchanges.slice(0, timed));
  const waits = [];
  for (const exchange of exchanges.slice(timed, timed + probed)) {
    const times = [];
    await record(exchange, async () => times.push(await replay()));
    waits.push(Math.max(...times));
  }
  await server.stop('SIGTERM');
  origin.stop();
  rmSync(folder, { recursive: true });
  return { first, each, wait: median(waits) };
}

export const recordingWritten = {
  name: 'record-written',
  work: 'Listener, one more recording and its write',
  async measure(bench) {
    const [few, many] = [await oneAtATime(bench, 200), await oneAtATime(bench, 2000)];
    const both = (label, figure) => [
      [`${label}, 200 stored, ms`, { 'erdo-proxy': few[figure] }],
      [`${label}, 2,000 stored, ms`, { 'erdo-proxy': many[figure] }],
    ];
    return {
      lines: [
        ...both(`${this.work}: CPU`, 'each'),
        ...both('The same for the first after a start', 'first'),
        ...both('Longest wait of a request during a write', 'wait'),
      ],
      goals: [atMost(1.5, many.each, few.each, '200 stored')],
    };
  },
};

/** The processor time of the processes that end during `work`. NaN where there is no /proc. */
async function cpuOfChildren(work) {
  const spent = () => {
    if (!existsSync('/proc/self/stat')) return Number.NaN;
    const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ').slice(13, 15);
    return (Number(user) + Number(system)) * 10;
  };
  const before = spent();
  await work();
  return spent() - before;
}

const WAITS = `process.on('SIGUSR2', () => process.exit());
console.log('ready', process.pid, new URL(process.env.HTTPS_PROXY).port);
const { ppid } = process;
setInterval(() => process.ppid === ppid || process.exit(), 500);`;

/** A whole `erdo-proxy run`, whose command only waits while `send` makes the requests. */
export async function wholeRun(servers, flags, send, status = 0) {
  const run = launch(servers.erdoCommand('run', ...flags, '--', process.execPath, '-e', WAITS), {
    cwd: servers.folder,
  });
  const ready = () => /^ready (\d+) (\d+)$/m.exec(run.output);
  while (!ready() && run.child.exitCode === null) await sleep(5);
  const [, pid, port] = ready() ?? [];
  if (!pid) throw new BenchError(`erdo-proxy did not start:\n${run.output}`);
  try {
    await send({ name: 'erdo-proxy', port, tunnel: `${HOST}:443`, trust: servers.trust, isRight: hasSameBytes });
  } finally {
    process.kill(Number(pid), 'SIGUSR2');
  }
  const [ended] = await run.closed;
  if (ended !== status) throw new BenchError(`erdo-proxy ended with ${ended}:\n${run.output.slice(-3000)}`);
}

async function recordAll(servers, dir, exchanges) {
  const origin = await startOrigin(answering(exchanges), { pemFile: servers.pemFile });
  await wholeRun(servers, ['--dir', dir, ...servers.erdoUpstream(origin)], (server) => load(server, exchanges));
  origin.stop();
}

/** Each question quotes a key, so each recording has a placeholder. */
const withKeys = (count, from) =>
  exchangesOf('short', count, from).map((exchange) =>
    edited(exchange, (messages) => (messages.at(-1).content += ` My key is ${KEY} if you need it.`)),
  );

async function recordingsWithKeys(servers, count) {
  const dir = join(servers.folder, `keys-${count}-erdo-proxy`);
  if (existsSync(dir)) return dir;
  const unfinished = scratch(servers);
  await recordAll(servers, unfinished, withKeys(count));
  renameSync(unfinished, dir);
  return dir;
}

async function newRequests({ servers }, count) {
  const dir = scratch(servers);
  cpSync(await recordingsWithKeys(servers, count), dir, { recursive: true });
  const cpu = await cpuOfChildren(() => recordAll(servers, dir, withKeys(count, UNSEEN)));
  rmSync(dir, { recursive: true });
  return cpu;
}

/** The instructions have been edited, so every request misses, and must be told from its own recording. */
async function misses({ servers }, count) {
  const [dir, work] = [await recordingsWithKeys(servers, count), scratch(servers)];
  const exchanges = withKeys(count).map((one) => edited(one, ([system]) => (system.content += ' Be brief.')));
  const send = async (server) => {
    const connection = await connect(server);
    for (const exchange of exchanges) {
      const { chunks } = decode(await connection.ask(wireOf(exchange)));
      const places = chunks.join('').match(/\$\.messages\[\d+\]/g);
      if (String(places) !== '$.messages[0]') throw new BenchError(`a miss was not explained: ${chunks.join('')}`);
    }
    connection.socket.destroy();
  };
  const flags = ['--offline', '--dir', dir, '--report', join(work, 'report.json')];
  const cpu = await cpuOfChildren(() => wholeRun(servers, flags, send, 1));
  rmSync(work, { recursive: true });
  return cpu;
}

/** A cassette for each test, and one test in ten has stopped asking for one of its two recordings. */
async function pruning({ servers, recordings }, count) {
  const text = readFileSync(join(await recordings.of('erdo-proxy', 'short', 2), 'default.yaml'), 'utf8');
  const ids = [...text.matchAll(/^ {2}- id: (.*)/gm)].map(([, id]) => id);
  const cwd = scratch(servers);
  mkdirSync(join(cwd, 'cassettes'));
  const runs = Array.from({ length: count }, (_, index) => {
    const [cassette, asked] = [`test-${index}`, index % 10 === 0 ? 1 : 2];
    const file = `cassettes/${cassette}.yaml`;
    writeFileSync(join(cwd, file), text);
    return { cassette, file, ok: true, used: ids.slice(0, asked), unused: ids.slice(asked), misses: [], calls: [] };
  });
  writeFileSync(join(cwd, 'report.json'), JSON.stringify({ version: 1, outcome: 'passed', runs }));
  const cpu = await cpuOfChildren(async () => {
    const { output } = await finish([...servers.erdoCommand('prune').slice(0, 3), 'report.json'], { cwd });
    if (output.match(/^Removed 1 /gm)?.length !== Math.ceil(count / 10))
      throw new BenchError(`prune did not remove what was unused:\n${output.slice(-3000)}`);
  });
  rmSync(cwd, { recursive: true });
  return cpu;
}

/** The same job with one recording is its start-up, which is taken off both figures. */
const growth = (name, work, job) => ({
  name,
  work,
  async measure(bench) {
    const { start } = await inTurns(bench.rounds(3), { start: () => job(bench, 1) });
    const [few, many] = [(await job(bench, bench.size(FEW))) - start, (await job(bench, bench.size(MANY))) - start];
    return {
      lines: [
        [`${work}: CPU for N = 300, ms`, { 'erdo-proxy': few }],
        [`${work}: CPU for N = 3,000, ms`, { 'erdo-proxy': many }],
      ],
      goals: [atMost(12, many, few, 'a tenth of N')],
    };
  },
});

export const manyNew = growth('many-new', 'N new requests, N recordings with placeholders', newRequests);
export const manyMisses = growth('many-misses', 'N misses, N recordings', misses);
export const manyPruned = growth('many-pruned', '`prune` over N cassettes', pruning);
