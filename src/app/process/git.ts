import { execFileSync } from 'node:child_process';

/** Throws if git fails. It takes no lock that it can do without, so the user's own git is never kept waiting. */
export const gitOutput = (args: readonly string[], timeout?: number): string =>
  execFileSync('git', ['--no-optional-locks', ...args], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    maxBuffer: 2 ** 28,
    timeout,
  });
