import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'bin/erdo-proxy.js');

/** A folder holding `files`, removed when the test ends. */
export function folder(files = {}) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'erdo-test-')));
  onTestFinished(() => rmSync(path, { recursive: true, force: true, maxRetries: 3 }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content);
  }
  return path;
}

/** Every byte under `path`, as text, for asserting that something is nowhere on disk. */
export function everythingIn(path) {
  return readdirSync(path, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('\n');
}

/** Starts a program. `done` gives `{status, signal, stdout, stderr}`; `waitFor` gives the first match in its output. */
export function start(command, args, { cwd, env = {}, input } = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.on('error', () => {}).end(input);
  const done = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (status, signal) => resolve({ status, signal, ...output }));
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const waitFor = (pattern) =>
    new Promise((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
        if (match) resolve(match);
      };
      child.stdout.on('data', look);
      child.stderr.on('data', look);
      look();
      done.then(
        () => reject(new Error(`Ended without printing ${pattern}:\n${output.stdout}${output.stderr}`)),
        reject,
      );
    });
  return { child, output, done, waitFor };
}

/** Runs the built command to its end. */
export function erdo(args, options) {
  return start(process.execPath, [BIN, ...args], options).done;
}
