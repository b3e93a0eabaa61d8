// Follows docs/tutorial.md as a reader would. Its `sh` blocks, which install and are for the reader's own agent, are not run.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, folder, ROOT, start } from '../support/cli.js';
import { blocksOf } from './support.js';

/** A clone after `npm run setup`, for a reader whose git has no name and may not guess one. */
function clone() {
  const cwd = folder({ gitconfig: '[user]\nuseConfigOnly = true\n' });
  for (const name of ['examples', 'node_modules', 'package.json']) symlinkSync(join(ROOT, name), join(cwd, name));
  mkdirSync(join(cwd, 'bin'));
  symlinkSync(BIN, join(cwd, 'bin/erdo-proxy'));
  const PATH = join(cwd, 'bin') + delimiter + process.env.PATH;
  return { cwd, env: { PATH, GIT_CONFIG_GLOBAL: join(cwd, 'gitconfig') } };
}

const commandsIn = (text) =>
  [...text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, shown]) => ({ command, shown }));

async function type({ command, shown }, terminal) {
  if (command.startsWith('cd ')) {
    terminal.cwd = join(terminal.cwd, command.slice('cd '.length));
    return;
  }
  const { status, stdout } = await start('sh', ['-c', `exec 2>&1; ${command}`], terminal).done;
  // A line of "…" stands for lines that the page leaves out.
  const [head, tail] = shown.split('…\n');
  const printed = tail ? `${stdout.slice(0, head.length)}…\n${stdout.slice(-tail.length)}` : stdout;
  expect(printed, command).toBe(shown);
  expect(status, command).toBe(shown.includes('1 missed') ? 1 : 0);
}

function edit(path, diff) {
  const [, before, after] = /^-(.*)\n\+(.*)\n$/.exec(diff);
  const text = readFileSync(path, 'utf8');
  expect(text).toContain(before);
  writeFileSync(path, text.replace(before, after));
}

test.skipIf(process.platform === 'win32')('the tutorial prints and writes what it shows', async () => {
  const terminal = clone();
  const [first, ...steps] = blocksOf('docs/tutorial.md').filter(({ language }) => language !== 'sh');
  const [{ command, shown }] = commandsIn(first.text);
  const standIn = start('sh', ['-c', `exec ${command}`], terminal);
  await standIn.waitFor(/\n/);
  expect(standIn.output).toEqual({ stdout: shown, stderr: '' });

  for (const { language, file, text } of steps) {
    if (language === 'console') for (const line of commandsIn(text)) await type(line, terminal);
    else if (language === 'diff') edit(join(terminal.cwd, file), text);
    else expect(readFileSync(join(terminal.cwd, file), 'utf8')).toBe(text);
  }

  // Only the recording and the refresh reached it.
  expect(standIn.output.stdout.match(/The stand-in answered/g)).toHaveLength(2);
  await type({ command: 'git status --short', shown: '' }, terminal);
});
