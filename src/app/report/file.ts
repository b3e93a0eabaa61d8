import { unlessThrown } from '../../base/error.js';
import { writeOutput } from '../../base/folders.js';
import type { Report } from '../../recorder/outcome.js';
import { gitOutput } from '../process/git.js';

const GIT_TIMEOUT_MS = 5000;

function gitState(): Report['git'] {
  const git = (...args: string[]): string => gitOutput(args, GIT_TIMEOUT_MS).trim();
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
