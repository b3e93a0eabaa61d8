import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, ROOT, start } from '../support/cli.js';

function installed() {
  const dir = folder();
  for (const name of ['bin', 'dist', 'package.json']) cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  const help = () => start(process.execPath, [join(dir, 'bin/erdo-proxy.js'), 'run', '--help']).done;
  return { dist: join(dir, 'dist'), help };
}

test('an edited bundle runs as edited, even at the same length, and not from the old bytecode', async () => {
  const { dist, help } = installed();
  const bundle = join(dist, 'cli.cjs');
  writeFileSync(bundle, readFileSync(bundle, 'utf8').replace('behind a private proxy', 'behind a PRIVATE proxy'));
  expect((await help()).stdout).toContain('behind a PRIVATE proxy');
});

test('a cache that was cut short is passed over, and running writes no other', async () => {
  const { dist, help } = installed();
  const files = readdirSync(dist);
  truncateSync(
    join(
      dist,
      files.find((name) => name.endsWith('.cache')),
    ),
    100_000,
  );
  expect(await help()).toMatchObject({ status: 0, stdout: expect.stringContaining('private proxy'), stderr: '' });
  expect(readdirSync(dist)).toEqual(files);
});

test('the bundle carries the licence of the package that it includes', () => {
  const licence = readFileSync(join(ROOT, 'node_modules/commander/LICENSE'), 'utf8');
  expect(readFileSync(join(ROOT, 'dist/cli.cjs'), 'utf8')).toContain(licence);
});

test('the build has saved bytecode that this Node accepts', () => {
  const dist = join(ROOT, 'dist');
  const cachedData = readFileSync(
    join(
      dist,
      readdirSync(dist).find((name) => name.endsWith('.cache')),
    ),
  );
  const program = `const { readFileSync: read } = require('node:fs');
    console.log(new vm.Script(read('cli.cjs', 'latin1'), { cachedData: read(0) }).cachedDataRejected)`;
  expect(execFileSync(process.execPath, ['-e', program], { cwd: dist, input: cachedData, encoding: 'utf8' })).toBe(
    'false\n',
  );
});
