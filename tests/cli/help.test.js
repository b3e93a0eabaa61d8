import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { keyOf, SETTING_NAMES } from '../../src/app/settings/table.ts';
import { erdo, ROOT } from '../support/cli.js';

const COMMANDS = readdirSync(join(ROOT, 'src/cli/commands')).map((file) => basename(file, '.ts'));

/** The first word of each entry in a help text, by heading. */
async function helpOf(...command) {
  const { stdout } = await erdo([...command, '--help']);
  const sections = [...stdout.matchAll(/^(\S.*):\n((?: .*\n)+)/gm)];
  return Object.fromEntries(sections.map(([, heading, body]) => [heading, body.match(/(?<=^ {2})[\w-]+/gm)]));
}

test('the commands are grouped by task, with run first, and each is listed once', async () => {
  const { Options, Examples, ...groups } = await helpOf();
  expect(Object.entries(groups)[0]).toEqual(['Record and replay', ['run', 'agent-test', 'mcp', 'listen', 'env']]);
  expect(groups['For agents built on the Erdo platform']).toEqual(['check', 'render']);
  expect(groups).not.toHaveProperty('Commands');
  expect(Object.values(groups).flat().sort()).toEqual([...COMMANDS, 'help'].sort());
});

test("each command's summary fits on one line of a narrow terminal", async () => {
  const { stdout } = await erdo(['--help']);
  expect(stdout.split('\n').filter((line) => line.length > 80 || line.startsWith('   '))).toEqual([]);
});

test("every command's help has an example", async () => {
  for (const args of [[], ...COMMANDS.map((name) => [name])]) {
    expect((await erdo([...args, '--help'])).stdout, args[0]).toMatch(/Examples?:\n.*erdo-proxy/);
  }
});

test('a long list of flags is grouped, with every setting in one group', async () => {
  const { Options, Examples, ...groups } = await helpOf('listen');
  expect(Options).toEqual(['--format', '--config', '-h']);
  const flags = Object.values(groups).flat();
  expect(flags.filter((flag) => !flag.startsWith('--no-')).sort()).toEqual(
    SETTING_NAMES.map((name) => `--${keyOf(name)}`).sort(),
  );
  expect(groups['Recording and replaying']).toEqual(expect.arrayContaining(['--offline', '--no-offline']));
});

test('a short list of flags is not grouped', async () => {
  expect(Object.keys(await helpOf('diff'))).toEqual(['Arguments', 'Options', 'Examples']);
});

test('env describes the flags that it shares with the listener by what they do for it', async () => {
  const { stdout } = await erdo(['env', '--help']);
  expect(stdout).toMatch(/--port <port> +the proxy's port \(default: 8080\)/);
  expect(stdout).toMatch(/--offline +add dummy API keys/);
});
