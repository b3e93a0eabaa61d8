// Saves the bytecode that the command starts from. Loading it costs by its size, so it holds only the functions that
// run when a few calls to a stand-in on loopback are recorded and replayed. Any other is compiled when first called.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const BUNDLE = fileURLToPath(new URL('../bin/bundle.js', import.meta.url));
const COMMAND = `process.on('exit', require(${JSON.stringify(BUNDLE)}).run());`;

const AGENT = `
const headers = { authorization: 'Bearer made-up-key-for-the-build', 'content-type': 'application/json' };
const tools = [{ type: 'function', function: { name: 'find', parameters: { type: 'object', required: ['id'] } } }];
const messages = [{ role: 'system', content: 'Be brief.\\nUse "find".' }];
for (const stream of [false, true]) {
  messages.push({ role: 'user', content: 'Where is order 1042?' });
  const body = JSON.stringify({ model: 'stand-in', messages, tools, stream });
  await (await fetch('http://api.openai.com/v1/chat/completions', { method: 'POST', headers, body })).text();
  messages.push({ role: 'assistant', content: 'On its way.' });
}
await fetch('https://ignored.invalid');
`;

async function answer(request, response) {
  const { stream } = JSON.parse(Buffer.concat(await request.toArray()));
  const json = (choice) => JSON.stringify({ id: 'chatcmpl-1', model: 'stand-in', choices: [{ index: 0, ...choice }] });
  const deltas = ['On', ' its', ' way.'].map((content) => json({ delta: { content } }));
  const events = [...deltas, json({ delta: {}, finish_reason: 'stop' }), '[DONE]'].map((data) => `data: ${data}\n\n`);
  response.setHeader('content-type', stream ? 'text/event-stream' : 'application/json');
  response.end(stream ? events.join('') : json({ message: { role: 'assistant', content: 'On its way.' } }));
}

export async function saveBytecode() {
  const cwd = mkdtempSync(join(tmpdir(), 'erdo-build-'));
  const standIn = createServer(answer);
  try {
    await once(standIn.listen(0, '127.0.0.1'), 'listening');
    writeFileSync(join(cwd, 'command.cjs'), COMMAND);
    writeFileSync(join(cwd, 'agent.mjs'), AGENT);
    const flags = ['--ca-dir', 'ca', '--dir', 'cassettes', '--ignore', 'ignored.invalid'];
    for (const mode of [`--connect-to=api.openai.com=127.0.0.1:${standIn.address().port}`, '--offline']) {
      const args = ['command.cjs', 'run', ...flags, mode, '--', process.execPath, 'agent.mjs'];
      await promisify(execFile)(process.execPath, args, { cwd, env: { HOME: cwd }, timeout: 120_000 });
    }
  } catch (error) {
    console.warn(`The command will start more slowly, since its bytecode is not complete: ${error.message}`);
  } finally {
    standIn.close();
    rmSync(cwd, { recursive: true, force: true });
  }
}
