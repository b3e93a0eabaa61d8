import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOSTS, handler } from '../fixtures/review/stand-in.js';
import { erdo, folder, ROOT } from '../support/cli.js';
import { startOrigin } from '../support/origin.js';
import { commitAll } from './recordings.js';

const AGENT = join(ROOT, 'tests/fixtures/review/agent.js');

test('record, refresh, review, and prune what a deleted test left behind', async () => {
  const origin = await startOrigin(handler, { hosts: HOSTS });
  const cwd = folder();
  const command = async (...args) => {
    const result = await erdo(args, { cwd });
    expect(result.status, result.stderr).toBe(0);
    return result.stdout;
  };
  const env = { AGENT_SYSTEM: 'Apologise for our mistakes.', AGENT_MODEL: 'stand-in-xl' };
  const agent = (flags, questions, more) =>
    erdo(['run', ...origin.flags, ...flags, '--', process.execPath, AGENT, ...questions], { cwd, ...more });

  await agent(['--report', 'base.json'], ['refund', 'delivery']);
  await agent(['--cassette', 'deleted'], ['delivery']);
  commitAll(cwd);
  await agent(['--refresh', '--report', 'next.json'], ['refund', 'delivery'], { env });
  expect(await command('diff')).toMatch(
    /5 calls in default.*\[-stand-in-large-\]\{\+stand-in-xl\+\}.*\{\+Sorry about that! \+\}/s,
  );
  expect(await command('diff', 'base.json', 'next.json')).toContain(
    'stand-in-large, stand-in-small → stand-in-small, stand-in-xl',
  );

  await agent(['--mode', 'live', '--report', 'live.json'], ['refund'], { env });
  expect((await erdo(['prune', 'live.json', '--whole-suite'], { cwd })).status).toBe(2);

  await origin.stop();
  await agent(['--offline', '--report', 'last.json'], ['refund'], { env });
  expect(await command('prune', 'last.json', '--whole-suite')).toContain(
    'Removed 3 recordings from cassettes/default.yaml',
  );
  expect(existsSync(join(cwd, 'cassettes/deleted.yaml'))).toBe(false);
  expect((await agent(['--offline'], ['refund'], { env })).stdout).toContain('Sorry about that!');
  expect((await agent(['--offline'], ['delivery'], { env })).status).not.toBe(0);
  expect((await agent(['--offline', '--dir', 'cassettes/.erdo/pruned'], ['delivery'], { env })).stdout).toContain(
    'Thursday',
  );
}, 60_000);
