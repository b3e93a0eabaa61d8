import { join } from 'node:path';
import { expect, test } from 'vitest';
import { erdo, folder } from '../support/cli.js';
import { startOrigin } from '../support/origin.js';
import { AGENTS, expectRecordReplayAndMiss } from './provider.js';

test.each(['fetch', 'https', 'http2', 'axios', 'openai', 'anthropic', 'ai-openai', 'ai-anthropic'])(
  '%s records tool calls and streams, replays them, and shows a miss without retrying',
  (client) => expectRecordReplayAndMiss([process.execPath, join(AGENTS, 'agent.js'), client], { calls: 4 }),
);

test('a fetch to a loopback server is recorded, even with an inherited NO_PROXY', async () => {
  const origin = await startOrigin((_req, res) => res.end('local'));
  const options = { cwd: folder(), env: { NO_PROXY: '127.0.0.1,localhost', no_proxy: '*' } };
  const command = ['--', process.execPath, '-e', `fetch('${origin.url}').then((r) => r.text()).then(console.log)`];
  expect(await erdo(['run', ...origin.flags, ...command], options)).toMatchObject({ status: 0, stdout: 'local\n' });
  await origin.stop();
  expect(await erdo(['run', '--offline', ...command], options)).toMatchObject({ status: 0, stdout: 'local\n' });
});

test('a client that gets round the proxy is warned about', async () => {
  const origin = await startOrigin((_req, res) => res.end(), { secure: false });
  const code = `process.env.no_proxy = '*'; fetch('${origin.url}')`;
  const { stderr } = await erdo(['run', '--', process.execPath, '-e', code], { cwd: folder() });
  expect(origin.requests).toHaveLength(1);
  expect(stderr).toMatch(/no request/i);
});
