// Records agent.js against a local stand-in, then replays it offline with no key.
// Everything is written to a temporary folder. With --update, the recording also replaces cassettes/demo.yaml.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { HOST, startStandIn } from '../stand-in.js';
import { answer, FIRST_TOKEN_MS, TOKEN_MS } from './replies.js';

const LABEL = '# Recorded from the scripted stand-in in examples/demo, not from OpenAI.\n';
const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const work = mkdtempSync(join(tmpdir(), 'erdo-demo-'));

/** Runs the agent under the proxy, without the user's own keys or settings, and gives the seconds it took. */
async function runAgent(flags, variables = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(OPENAI|ERDO)_|_PROXY$/i.test(name));
  const env = { ...Object.fromEntries(inherited), ...variables };
  const proxy = [inRepository('bin/erdo-proxy.js'), 'run', '--cassette', 'demo', '--ca-dir', 'ca', ...flags];
  const agent = [process.execPath, inRepository('examples/demo/agent.js')];
  const started = performance.now();
  const child = spawn(process.execPath, [...proxy, '--', ...agent], { cwd: work, env, stdio: 'inherit' });
  const [status] = await once(child, 'exit');
  if (status !== 0) throw new Error(`erdo-proxy run ended with status ${status}.`);
  return ((performance.now() - started) / 1000).toFixed(2);
}

async function record() {
  // One throwaway CA serves the stand-in and the proxy, so that making it is no part of either time.
  const { server, upstreamCa, connectTo } = await startStandIn(join(work, 'ca'), answer);
  const upstream = ['--upstream-ca', upstreamCa, '--connect-to', connectTo];
  try {
    return await runAgent(['--no-offline', ...upstream], { OPENAI_API_KEY: 'made-up-key-for-the-demo' });
  } finally {
    server.close();
  }
}

try {
  console.log(`1. Record, with a local stand-in in place of ${HOST}`);
  const recording = await record();
  console.log('\n2. Replay offline, with the stand-in stopped and no API key');
  const replaying = await runAgent(['--offline']);
  console.log(`\nRecorded in ${recording} s, replayed in ${replaying} s, start-up included.`);
  console.log(`The stand-in's delays are made up: ${FIRST_TOKEN_MS} ms to the first token, then ${TOKEN_MS} ms each.`);

  if (process.argv.includes('--update')) {
    writeFileSync(inRepository('cassettes/demo.yaml'), LABEL + readFileSync(join(work, 'cassettes/demo.yaml'), 'utf8'));
  }
  console.log('\nThe same recording is in cassettes/demo.yaml. Replay it, or change the question to see a miss:');
  console.log(
    '  node bin/erdo-proxy.js run --offline --cassette demo -- node examples/demo/agent.js "Where is my order A-1042?"',
  );
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(work, { recursive: true, force: true });
}
