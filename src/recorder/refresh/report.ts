import { counted, firstFew } from '../../base/text.js';
import { keepInNewFile } from '../../cassette/store/aside.js';
import { updateCassette } from '../../cassette/store/cassettes.js';
import type { StoredInteraction } from '../../cassette/types.js';
import type { Redactor } from '../../traffic/redact/redactor.js';
import type { RunOptions } from '../options.js';
import type { RunLog } from '../run-log.js';
import type { Merged } from './merge.js';
import type { MergePlan } from './plan.js';
import { forks } from './sharing.js';

const MOST_IDS = 4;
const NAME_THE_TESTS = 'To keep tests apart, run them with --per-test.';

const listed = (ids: readonly string[]): string => firstFew(ids, MOST_IDS);

/** Keeps what a run takes out of its cassette, and tells the user what became of old and new recordings. */
export class RefreshReport {
  private copiesFile?: string;
  private readonly copied = new Set<string>();

  constructor(
    private readonly cassette: { file: string },
    private readonly options: RunOptions,
    private readonly dir: string,
    private readonly redactor: Redactor,
    private readonly runLog: RunLog,
  ) {}

  /** All of a run's copies go into one file, however often it writes. */
  async keepCopies(lost: readonly StoredInteraction[]): Promise<void> {
    const wanted = lost.filter(({ id }) => !this.copied.has(id));
    if (wanted.length === 0) return;
    const interactions = wanted.map((one) => this.redactor.exchange(one));
    if (this.copiesFile) {
      await updateCassette(this.copiesFile, (kept) => ({ interactions: [...kept.interactions, ...interactions] }));
    } else this.copiesFile = await keepInNewFile(this.dir, 'replaced', this.options.cassette, { interactions });
    for (const { id } of wanted) this.copied.add(id);
  }

  /** `written` are the ids of this run's recordings. */
  wrote({ lost, displaced, interactions }: Merged, ids: string[], plan: MergePlan, written: ReadonlySet<string>): void {
    const { runLog } = this;
    const { file } = this.cassette;
    if (lost.length > 0 && this.copiesFile) {
      const count = plan.final ? counted(this.copied.size, 'old recording') : 'old recordings';
      runLog.notice(`Replaced or dropped ${count} of ${file}. Copies are in ${this.copiesFile}.`);
    }
    if (displaced.length > 0) {
      runLog.notice(
        `${file} keeps the old ${listed(displaced)} for a conversation that begins like a refreshed one and was not asked again. The new one now plays first. If the old one is no longer used, drop it with --prune. If it is another test's, record that test again. ${NAME_THE_TESTS}`,
      );
    } else if (plan.final && plan.test === undefined && !this.options.exclusive) {
      const named = interactions.map((one, index) => ({ ...one, id: ids[index] }));
      const fork = forks(named, plan.keyOf).find((group) => group.some(({ id = '' }) => written.has(id)));
      if (!fork) return;
      runLog.notice(
        `${listed(fork.map(({ id = '' }) => id))} in ${file} answer one request differently, and different conversations go on from them. They replay in this order only, so a later one misses on its own. ${NAME_THE_TESTS}`,
      );
    }
  }

  stoppedShort(whereKept: string): void {
    this.runLog.notice(
      `A conversation stopped before its recording in ${this.cassette.file} ends, so the recording was left whole.${whereKept} If it is meant to be shorter, refresh with --prune.`,
    );
  }

  replayedShared(ids: readonly string[]): void {
    this.runLog.notice(
      `${listed(ids)} in ${this.cassette.file} replayed and ${ids.length > 1 ? 'were' : 'was'} not refreshed, because several conversations go on from there. To refresh everything, ask for them all in one run with --refresh --prune.`,
    );
  }
}
