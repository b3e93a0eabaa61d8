import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { splitAtChild } from '../app/process/command-line.js';
import type { RunOptions } from '../recorder/options.js';
import { type Report, reportOf } from '../recorder/outcome.js';
import type { Registry } from '../recorder/registry.js';
import { startDeferredRuns } from './deferred-runs.js';
import { PER_TEST, type PerTestPlan } from './per-test-plan.js';

const PYTEST_PLUGIN = 'erdo_proxy_pytest';

/** Makes a suite's report safe to prune by, and leaves out the runs that had no traffic and have no cassette. */
export function suiteReport(report: Report, unfinished: ReadonlySet<string>): Report {
  const runs = report.runs
    .filter(({ calls, ok, file }) => calls.length > 0 || !ok || existsSync(file))
    .map((run) => (unfinished.has(run.run) ? { ...run, unused: [], counts: { ...run.counts, unused: 0 } } : run));
  return reportOf(runs, report.exitCode, report.errors);
}

/** The `run` command's side of `--per-test`. */
export class PerTest {
  private readonly folder = mkdtempSync(join(tmpdir(), 'erdo-per-test-'));
  private readonly notes: string;
  private readonly plan: PerTestPlan;

  constructor(argv: readonly string[], command: RunOptions['command'], testRoot = '.', excusesSkips = false) {
    const { folder } = this;
    process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
    this.notes = join(folder, 'notes');
    writeFileSync(this.notes, '');
    const upToChild = (flags: string[]): string => splitAtChild(command(flags), argv).own;
    const [record, refresh] = [upToChild([]), upToChild(['--refresh'])];
    this.plan = {
      root: resolve(testRoot),
      cwd: process.cwd(),
      notes: this.notes,
      argv,
      record,
      refresh,
      excusesSkips,
    };
  }

  get variables(): Record<string, string> {
    const others = (process.env.PYTEST_PLUGINS ?? '').split(',').filter((name) => name && name !== PYTEST_PLUGIN);
    return { [PER_TEST]: JSON.stringify(this.plan), PYTEST_PLUGINS: [PYTEST_PLUGIN, ...others].join(',') };
  }

  /** Lets the plug-ins defer runs of this proxy. Call it before taking `variables`. */
  serve(registry: Registry): void {
    startDeferredRuns(registry, this.folder);
    this.plan.deferred = this.folder;
  }

  /** The report as the plug-ins' notes correct it. Undefined if no plug-in was loaded. */
  amend(report: Report): Report | undefined {
    const notes = readFileSync(this.notes, 'utf8').split('\n');
    const count = (kind: string): number => notes.filter((note) => note === kind).length;
    if (count('begin') === 0) return undefined;
    const unfinished = new Set(notes.flatMap((note) => /^unfinished (.+)/.exec(note)?.[1] ?? []));
    return { ...suiteReport(report, unfinished), ...(count('whole') < count('begin') && { partial: true }) };
  }
}
