// Makes the folder for docs/tutorial.md, and keeps a stand-in for OpenAI running until it is stopped.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { HOST, startStandIn } from '../stand-in.js';

const words = (text) => text.split(' ').length;

function answer({ messages }, res) {
  const prompt = messages.map((message) => message.content).join(' ');
  const content = `${/apolog/i.test(prompt) ? 'We are very sorry. ' : ''}We will send you a new lamp today.`;
  console.log(`The stand-in answered: ${content}`);
  res.writeHead(200, { 'content-type': 'application/json' }).end(
    JSON.stringify({
      object: 'chat.completion',
      model: 'local-stand-in',
      choices: [{ message: { role: 'assistant', content }, finish_reason: 'stop' }],
      usage: { prompt_tokens: words(prompt), completion_tokens: words(content) },
    }),
  );
}

// A second start keeps the reader's edits and cassettes.
mkdirSync('lesson', { recursive: true });
cpSync(new URL('agent.js', import.meta.url), 'lesson/agent.js', { force: false });
writeFileSync('lesson/.gitignore', '.stand-in\n');
execFileSync('git', ['init', '--quiet', 'lesson'], { stdio: 'pipe' });
// The lesson commits, which git refuses to do for a reader who has not given it a name.
for (const [key, value] of [
  ['user.name', 'Lesson'],
  ['user.email', 'lesson@example.test'],
]) {
  const config = ['-C', 'lesson', 'config', key];
  if (spawnSync('git', config).status !== 0) execFileSync('git', [...config, value]);
}

const { upstreamCa, connectTo } = await startStandIn('lesson/.stand-in', answer);
writeFileSync(
  'lesson/erdo-proxy.yaml',
  `# Sends what is meant for ${HOST} to the stand-in. Your own project needs no such file.
connect-to: [${connectTo}]
upstream-ca: ${relative('lesson', upstreamCa)}
`,
);
console.log('The stand-in for OpenAI is running, and the folder "lesson" is ready.');
