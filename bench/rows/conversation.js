// What one long conversation costs to record, and to look a request up in.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { decode } from '../client.js';
import { ask, conversationOf, converse } from '../conversation.js';
import { atMost } from '../goals.js';
import { startOrigin } from '../origin.js';
import { BenchError, cpuMs, inTurns, launch, peakMb } from '../processes.js';

const AGENT = fileURLToPath(new URL('../conversation-agent.js', import.meta.url));
const MOST_MB = 300;
/** Each way to record gets another API, so that both are measured in the time of one. */
const SHAPES = { run: 'anthropic', listen: 'openai' };

/** Recorded conversations by their command and length. The second row plays what the first has made. */
const recorded = new Map();

const turnsOf = (servers, command, count) => conversationOf(SHAPES[command], count, realpathSync(servers.folder));

async function underRun(servers, count, dir, origin) {
  const agent = [process.execPath, AGENT, SHAPES.run, count, servers.caFile];
  const flags = ['--dir', dir, '--cassette', 'default', ...servers.erdoUpstream(origin)];
  const launched = launch(servers.erdoCommand('run', ...flags, '--', ...agent), { cwd: servers.folder });
  const peak = await peakMb(launched);
  if (launched.child.exitCode !== 0) throw new BenchError(`the conversation failed:\n${launched.output.slice(-3000)}`);
  return peak;
}

async function underListen(servers, count, dir, origin) {
  const server = await servers.start('erdo-proxy', dir, origin);
  await converse(server.first, turnsOf(servers, 'listen', count));
  return peakMb({ child: server, closed: server.stop('SIGTERM') });
}

async function record(servers, command, count) {
  const name = `${command} ${count}`;
  if (recorded.has(name)) return recorded.get(name);
  const bySize = new Map(turnsOf(servers, command, count).map((turn) => [turn.size, turn]));
  const origin = await startOrigin((body) => bySize.get(Buffer.byteLength(body)), { pemFile: servers.pemFile });
  const dir = mkdtempSync(join(servers.folder, 'conversation-'));
  process.once('exit', () => rmSync(dir, { recursive: true, force: true }));
  const peak = await (command === 'run' ? underRun : underListen)(servers, count, dir, origin).finally(origin.stop);
  recorded.set(name, { dir, peak });
  return { dir, peak };
}

export const conversationMemory = {
  name: 'conversation',
  work: 'Recording a conversation',
  async measure({ servers, size }) {
    const [lines, goals] = [[], []];
    for (const command of ['run', 'listen']) {
      const work = `${this.work} under \`${command}\``;
      const peaks = [];
      for (const count of [60, 600, 2000]) {
        peaks.push((await record(servers, command, size(count))).peak);
        lines.push([`${work}, ${count.toLocaleString('en-US')} turns, peak MB`, { 'erdo-proxy': peaks.at(-1) }]);
      }
      const [few, more, most] = peaks;
      const whole = { against: '–', target: `at most ${MOST_MB} MB`, measured: `${Math.round(most)} MB` };
      goals.push(
        { work: `${work}, 600 turns`, ...atMost(1.5, more, few, '60 turns') },
        { work: `${work}, 2,000 turns`, ...whole, reached: most <= MOST_MB },
      );
    }
    return { lines, goals };
  },
};

const hit = (connection, turn) => converse(connection, [turn]);

/** The turn with a word added to its newest text. */
async function miss(connection, turn) {
  const body = turn.request().toString();
  const at = body.lastIndexOf('"content":"') + '"content":"'.length;
  const { chunks } = decode(await ask(connection, turn, `${body.slice(0, at)}Edited ${body.slice(at)}`));
  if (!/Nearest recording.*\{\+Edited/.test(chunks.join(''))) throw new BenchError(`an unexplained miss: ${chunks}`);
}

/** Processor time from the start of a listener to its answer to the conversation's last turn. */
async function lookUp(servers, count, send) {
  const { dir } = await record(servers, 'run', count);
  const turn = turnsOf(servers, 'run', count).at(-1);
  const server = await servers.start('erdo-proxy', dir);
  await send(server.first, turn);
  const ms = cpuMs(server.pid);
  await server.stop();
  return ms;
}

export const conversationLookup = {
  name: 'conversation-lookup',
  work: 'A stored conversation',
  async measure({ servers, size, rounds }) {
    const [lines, goals] = [[], []];
    for (const [work, send] of Object.entries({ 'First hit': hit, 'One miss': miss })) {
      const { few, many } = await inTurns(rounds(5), {
        few: () => lookUp(servers, size(200), send),
        many: () => lookUp(servers, size(2000), send),
      });
      lines.push(
        [`${work} with 200 turns stored, ms of CPU`, { 'erdo-proxy': few }],
        [`${work} with 2,000 turns stored, ms of CPU`, { 'erdo-proxy': many }],
      );
      goals.push({ work: `${work} with 2,000 turns stored`, ...atMost(3, many, few, '200 turns') });
    }
    return { lines, goals };
  },
};
