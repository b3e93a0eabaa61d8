import { execFileSync } from 'node:child_process';
import { unlessThrown } from '../../base/error.js';
import { writeOutput } from '../../base/folders.js';
import type { Report } from '../../recorder/outcome.js';

function gitState(): Report['git'] {
  const git = (...args: string[]): string =>
    execFileSync('git', ['--no-optional-locks', ...args], {
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'ignore'],
      timeout: 5000,
    }).trim();
  return unlessThrown(() => ({
    revision: git('rev-parse', 'HEAD'),
    dirty: git('status', '--porcelain', '--untracked-files=no') !== '',
  }));
}

/** The report as JSON, with the git revision if there is one. */
export function reportText({ runs, ...report }: Report): string {
  return `${JSON.stringify({ ...report, git: gitState(), runs }, null, 2)}\n`;
}

export const writeReport = (file: string, report: Report): void => writeOutput(file, reportText(report));
