// Decides what the reports prove to be unused. In any doubt a recording stays.
import { existsSync, statSync } from 'node:fs';
import { isAbsolute, relative, resolve } from 'node:path';
import { InputError } from '../../base/error.js';
import { addToGroup, groupBy } from '../../base/lists.js';
import { readCassette, revisionOf } from '../../cassette/store/cassettes.js';
import { cassetteName, findCassettes, SHARED_CASSETTE } from '../../cassette/store/paths.js';
import type { StoredInteraction } from '../../cassette/types.js';
import { Git } from '../git.js';
import { type ReadReport, readReport } from '../reports.js';

type Run = ReadReport['runs'][number];
type Given = ReadReport & { file: string };

export interface PruneOptions {
  /** The user says that these reports cover every test. */
  wholeSuite?: boolean;
  allowStale?: boolean;
}

export interface Removal {
  file: string;
  /** What the file was when this was decided. */
  revision: string | undefined;
  whole: boolean;
  interactions: readonly StoredInteraction[];
}

export interface Kept {
  file: string;
  reason: string;
}

export interface Plan {
  removals: Removal[];
  kept: Kept[];
}

function requireEveryShard(reports: readonly Given[]): void {
  for (const count of new Set(reports.flatMap(({ shard }) => shard?.[1] ?? []))) {
    const present = new Set(reports.flatMap(({ shard }) => (shard?.[1] === count ? shard[0] : [])));
    const missing = Array.from({ length: count }, (_, index) => index + 1).filter((index) => !present.has(index));
    if (missing.length > 0) {
      throw new InputError(
        `there is no report for shard ${missing.join(', ')} of ${count}. Name every shard's report.`,
      );
    }
  }
}

function requireSound(reports: readonly Given[], { allowStale }: PruneOptions): void {
  const head = allowStale ? undefined : new Git().commit('HEAD');
  for (const { file, outcome, partial, git } of reports) {
    if (outcome !== 'passed') {
      throw new InputError('this run failed, so it may have stopped early. Prune after a passing run.', { file });
    }
    if (partial) throw new InputError('this run left out some tests. Prune after running them all.', { file });
    if (head && git && !head.startsWith(git.revision)) {
      const commits = `${git.revision.slice(0, 8)}, and HEAD is ${head.slice(0, 8)}`;
      throw new InputError(`this run was made at commit ${commits}. Run the tests again, or add --allow-stale.`, {
        file,
      });
    }
  }
  requireEveryShard(reports);
}

const withSlashes = (path: string): string => path.replaceAll('\\', '/');

/** Each run under every ending of its file's path, from a slash on. */
function byEnding(runs: readonly Run[]): Map<string, Run[]> {
  const groups = new Map<string, Run[]>();
  for (const run of runs) {
    const path = `/${withSlashes(run.file)}`;
    for (const { index } of path.matchAll(/\//g)) addToGroup(groups, path.slice(index), run);
  }
  return groups;
}

/** Finds the runs on a cassette. A report from CI has that machine's absolute paths, so there only the end is compared. */
function runsOnFile(runs: readonly Run[]): (file: string) => Run[] {
  const byPath = groupBy(runs, ({ file }) => resolve(withSlashes(file)));
  const isElsewhere = ({ file }: Run): boolean =>
    (isAbsolute(withSlashes(file)) || /^[a-z]:[\\/]/i.test(file)) && !existsSync(file);
  const elsewhere = byEnding(runs.filter(isElsewhere));
  return (file) => [
    ...(byPath.get(resolve(file)) ?? []),
    ...(elsewhere.get(`/${withSlashes(relative('.', file))}`) ?? []),
  ];
}

/** The reason, if any, not to trust a run's list of unused recordings. */
function doubtAbout({ ok, used, calls }: Run): string | undefined {
  if (!ok) return 'a run on it failed';
  if (calls.some(({ action, fault }) => fault || action === 'mocked')) return 'a run on it had mocks or faults';
  if (calls.some(({ action }) => action === 'unstored')) return 'a run on it met an upstream error';
  return used.length === 0 ? 'a run on it played nothing, as in live mode or a skipped test' : undefined;
}

const NOT_NAMED = 'no report names it. If the reports cover every test, add --whole-suite';
const STALE = 'it changed after the reports were written. Run the tests again, or add --allow-stale';

export function planPrune(files: readonly string[], dir: string, options: PruneOptions): Plan {
  const reports = files.map((file) => ({ ...readReport(file), file }));
  requireSound(reports, options);
  const runs = reports.flatMap((report) => report.runs);
  const runsOn = runsOnFile(runs);
  const cassettes = findCassettes([dir])
    // No report shows a shared recording to be unused: a client with a warm cache does not ask for it.
    .filter((file) => cassetteName(dir, file) !== SHARED_CASSETTE)
    .map((file) => ({ file, own: runsOn(file) }));
  if (!cassettes.some(({ own }) => own.some(({ used }) => used.length > 0))) {
    throw new InputError(`no run in these reports used a cassette in ${dir}. Check --dir, and run in replay mode.`);
  }
  const wholeSuite = options.wholeSuite || reports.every(({ partial }) => partial === false);
  const orphans = new Set(reports.flatMap((report) => report.orphans ?? []));
  const written = Math.max(...files.map((file) => statSync(file).mtimeMs));
  const placed = new Set(cassettes.flatMap(({ own }) => own));
  const unplaced = byEnding(runs.filter((run) => !placed.has(run)));
  const plan: Plan = { removals: [], kept: [] };
  for (const { file, own } of cassettes) {
    const revision = revisionOf(file);
    const { interactions: all, unusable } = readCassette(file);
    const [used, unused] = [new Set(own.flatMap((run) => run.used)), new Set(own.flatMap((run) => run.unused))];
    const whole = own.length === 0;
    // A recording that no run knew of was made since, and stays.
    const interactions = whole ? all : all.filter(({ id }) => unused.has(id) && !used.has(id));
    if (!whole && interactions.length === 0) continue;
    // The same file may have been reached by a link, or from another folder.
    const namesake = unplaced.get(`/${cassetteName(dir, file)}.yaml`)?.[0];
    const reason =
      own.map(doubtAbout).find(Boolean) ??
      (whole && unusable
        ? 'it has recordings that cannot be used, and so cannot be copied. Run "erdo-proxy verify"'
        : undefined) ??
      (namesake && `a run used a cassette of this name at ${namesake.file}`) ??
      (whole && !wholeSuite && !orphans.has(cassetteName(dir, file)) ? NOT_NAMED : undefined) ??
      (!options.allowStale && statSync(file).mtimeMs > written ? STALE : undefined);
    if (reason) plan.kept.push({ file, reason });
    else plan.removals.push({ file, revision, whole, interactions });
  }
  return plan;
}
