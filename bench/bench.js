// Measures erdo-proxy beside its peers and the limit. docs/performance.md explains the rows.
import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { installPeers } from './peers/install.js';
import { BenchError, CACHE, progress } from './processes.js';
import { Recordings } from './recordings.js';
import { checker } from './rows/check.js';
import { conversationLookup, conversationMemory } from './rows/conversation.js';
import { download } from './rows/download.js';
import { firstEvent, recordingCost } from './rows/record.js';
import { first, large, many, memory, repeats, streams } from './rows/replay.js';
import { manyMisses, manyNew, manyPruned, recordingWritten } from './rows/scale.js';
import { anthropicSuite, bedrockSuite } from './rows/sdk-suites.js';
import { audioHour, socketMessages } from './rows/sockets.js';
import { start, startBig, startCrowded } from './rows/start.js';
import { suite } from './rows/suite.js';
import { Servers } from './servers.js';
import { tablesOf } from './table.js';

const ROWS = [
  anthropicSuite,
  bedrockSuite,
  suite,
  first,
  large,
  repeats,
  many,
  streams,
  start,
  startBig,
  startCrowded,
  firstEvent,
  recordingCost,
  recordingWritten,
  manyNew,
  manyMisses,
  manyPruned,
  memory,
  conversationMemory,
  conversationLookup,
  socketMessages,
  audioHour,
  download,
  checker,
];
const PEERS = ['mitmproxy', 'aimock', 'vcrpy'];
const PAGE = new URL('../docs/performance.md', import.meta.url);
const SECTION = /(?<=<!-- figures -->\n).*(?=<!-- \/figures -->)/s;

const USAGE = `Usage: npm run bench -- [ROW...] [options]

  ROW           ${ROWS.map(({ name }) => name).join(', ')} (default: all)
  --peers LIST  some of ${PEERS.join(',')}, or none (default: all)
  --write       put the tables into docs/performance.md
  --work DIR    where the recordings are kept (default: under .cache/bench)
  --smoke       one small round, to test the benchmark itself: the figures mean nothing
`;

function readArguments() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
  try {
    return parseArgs({
      allowPositionals: true,
      options: { peers: text, work: text, write: flag, smoke: flag, help: flag },
    });
  } catch (error) {
    throw new BenchError(`${error.message}\n\n${USAGE}`);
  }
}

function chosen(asked, known, what) {
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new BenchError(`there is no ${what} "${unknown}".\n\n${USAGE}`);
  return known.filter((name) => asked.includes(name));
}

async function main() {
  const { values: options, positionals } = readArguments();
  if (options.help) return void process.stdout.write(USAGE);
  const all = ROWS.map(({ name }) => name);
  const names = chosen(positionals.length > 0 ? positionals : all, all, 'row');
  const peers = options.peers === 'none' ? [] : chosen(options.peers?.split(',') ?? PEERS, PEERS, 'peer');
  if (options.write && (options.smoke || names.length < all.length || peers.length < PEERS.length))
    throw new BenchError('--write needs a whole run: every row and every peer.');

  installPeers(peers);
  // Kept recordings are good for as long as the workload is the same.
  const workload = hash('sha256', readFileSync(new URL('workload.js', import.meta.url))).slice(0, 8);
  const servers = new Servers(resolve(options.work ?? CACHE, `work-${workload}`));
  await servers.prepare(peers);
  const bench = {
    servers,
    recordings: new Recordings(servers),
    tools: ['erdo-proxy', 'limit', ...peers],
    size: (count) => (options.smoke ? Math.min(count, 12) : count),
    rounds: (count) => (options.smoke ? 1 : count),
  };

  const results = [];
  for (const row of ROWS.filter(({ name }) => names.includes(name))) {
    const possible = !row.needs || peers.includes(row.needs);
    progress(possible ? row.name : `${row.name} is skipped: it needs ${row.needs}`);
    if (possible) results.push({ work: row.work, ...(await row.measure(bench)) });
  }
  const tables = tablesOf(results, bench.tools);
  process.stdout.write(tables);
  if (options.write)
    writeFileSync(
      PAGE,
      readFileSync(PAGE, 'utf8').replace(SECTION, () => `\n${tables}\n`),
    );
}

main().catch((error) => {
  if (!(error instanceof BenchError)) throw error;
  progress(error.message);
  process.exit(2);
});
