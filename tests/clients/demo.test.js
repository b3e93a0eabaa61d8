import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { erdo, ROOT, start } from '../support/cli.js';

const ANSWER = 'Your desk lamp is at the Leeds depot and is due on Thursday.';

test('the demo records, replays and shows both times, also in CI', async () => {
  const committed = () => readFileSync(join(ROOT, 'cassettes/demo.yaml'), 'utf8');
  const before = committed();
  const demo = await start(process.execPath, ['examples/demo/demo.js'], { cwd: ROOT, env: { CI: 'true' } }).done;
  expect(demo.status, demo.stderr).toBe(0);
  expect(demo.stdout.split(ANSWER)).toHaveLength(3);
  expect(demo.stdout).toMatch(/Recorded in [\d.]+ s, replayed in [\d.]+ s/);
  expect(committed()).toBe(before);
});

test('the committed recording replays with no key', async () => {
  const args = ['run', '--offline', '--cassette', 'demo', '--', process.execPath, 'examples/demo/agent.js'];
  expect(await erdo(args, { cwd: ROOT })).toMatchObject({ status: 0, stdout: expect.stringContaining(ANSWER) });
});
