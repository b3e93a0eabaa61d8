import { InputError, messageOf } from '../base/error.js';
import { counted } from '../base/text.js';
import { keepAside } from '../cassette/store/aside.js';
import { createCassette, isFull, TooLargeError, updateCassette } from '../cassette/store/cassettes.js';
import type { JournalEntry, JournalHead } from '../cassette/store/journal.js';
import type { Spool } from '../cassette/store/spool.js';
import { type Cassette, type Interaction, isStored, type Storable } from '../cassette/types.js';
import { finishedTurnsOf } from '../traffic/connections/turns.js';
import type { Key } from '../traffic/match/matcher.js';
import type { Redactor } from '../traffic/redact/redactor.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';
import type { RunContext, RunOptions } from './options.js';
import { CachePlayback } from './playback/cache.js';
import type { Playback } from './playback/playback.js';
import type { Policy } from './policy.js';
import type { Additions } from './refresh/additions.js';
import type { Merged } from './refresh/merge.js';
import { borrowed, type MergePlan, planFor } from './refresh/plan.js';
import { withReadableReply } from './refresh/readable.js';
import { RelocatedRecordings } from './refresh/relocated.js';
import { RefreshReport } from './refresh/report.js';
import type { RunLog } from './run-log.js';
import { type Pending, Unwritten } from './unwritten.js';

const WHEN_FULL = 'Record into another with --cassette, or drop what is unused with --prune.';

/** The place that a request holds while it is upstream. */
export interface Slot {
  checkpoint(interaction: Sanitised<Interaction>): void;
  /** A checkpoint of a connection, whose messages are new or different from the one at `changed` on. */
  grow(interaction: Sanitised<Interaction>, changed: number): void;
  fill(interaction: Sanitised<Interaction>): void;
  /** `upstreamFailed` is false when it was the client that gave up. */
  abandon(upstreamFailed: boolean): void;
}

/** Carries a run's recordings from the journal into the cassette. */
export class Recorder {
  /** Ids that this run's recordings were given. */
  readonly written = new Set<string>();
  readonly dropped = new Set<string>();
  /** Called after each recording. */
  onRecorded?: () => void;
  private readonly pending: Unwritten;
  /** Fingerprints whose last try was an error that was not stored. */
  private readonly failed = new Set<string>();
  /** Fingerprints whose last try left no recording, for whatever reason. */
  private readonly unanswered = new Set<string>();
  private readonly report: RefreshReport;
  private additions?: Additions;
  private writing: Promise<void> = Promise.resolve();

  constructor(
    private readonly playback: Playback,
    private readonly options: RunOptions,
    private readonly context: RunContext,
    private readonly policy: Policy,
    private readonly redactor: Redactor,
    private readonly runLog: RunLog,
  ) {
    this.report = new RefreshReport(playback, options, context.dir, redactor, runLog);
    const head = (): JournalHead => ({
      cassette: options.cassette,
      agent: options.agent,
      known: [...(playback.load().cassette?.interactions.map(({ id }) => id) ?? []), ...this.written],
    });
    this.pending = new Unwritten({ dir: context.dir, head, folders: playback.folders, redactor, runLog });
  }

  get unwritten(): Interaction[] {
    return this.pending.settled().map(({ interaction }) => interaction);
  }

  /** Throws `InputError` if there is nowhere to write, before anything has been paid for. */
  reserve({ masked }: Key, refresh: boolean): Slot {
    if (!refresh && !this.options.prune && isFull(this.playback.file)) {
      throw new InputError(`the cassette is full. ${WHEN_FULL}`, { file: this.playback.file });
    }
    const order = this.pending.reserve();
    return {
      checkpoint: (interaction) => this.pending.keep({ order, refresh, interaction, settled: false }),
      grow: (interaction, changed) => this.pending.grow({ order, refresh, interaction, settled: false }, changed),
      fill: (interaction) => {
        this.pending.keep({ order, refresh, interaction, settled: true });
        this.failed.delete(masked);
        this.unanswered.delete(masked);
        this.pending.cleanEarlier();
        this.onRecorded?.();
      },
      abandon: (upstreamFailed) => {
        this.pending.remove(order);
        this.unanswered.add(masked);
        if (upstreamFailed && refresh) this.failed.add(masked);
      },
    };
  }

  spool(): Spool {
    return this.pending.spool();
  }

  /** Writes what is certain already, for a run whose end may be a long way off. */
  flush(): Promise<void> {
    return this.inTurn(async () => {
      const batch = this.pending.settled().filter(this.policy.isCertain);
      if (batch.length > 0 && !(await this.add(batch))) await this.write(batch, false, false);
    });
  }

  /** Whether every request that went upstream has left a recording. */
  get gotEveryAnswer(): boolean {
    return this.unanswered.size === 0;
  }

  /** The one write at the end of a run. `answeredElsewhere` is false if a shared request got no answer. */
  commit(passed: boolean, answeredElsewhere = true): Promise<void> {
    return this.inTurn(async () => {
      const { options, playback } = this;
      const sound = this.policy.accepts(passed && this.runLog.ok);
      for (const entry of this.pending.settled()) {
        if (sound || entry.interaction.response.ended !== 'open') continue;
        const finished = finishedTurnsOf(entry.interaction);
        if (finished) entry.interaction = finished;
        else this.pending.remove(entry.order);
      }
      const applies = this.policy.accepts(sound && this.failed.size === 0);
      if (!applies) await this.setRefreshAside(passed);
      const batch = this.pending.settled();
      // Only a run that got every answer knows what is unused. A run that asked for nothing has bypassed the proxy.
      const asked = playback.used.size + playback.leftToShared.size + this.written.size + batch.length > 0;
      const answered = this.gotEveryAnswer && answeredElsewhere && !this.runLog.hasMocked;
      const complete = asked && passed && this.runLog.ok && answered;
      const unstamped =
        applies && !options.offline && options.agent && playback.loaded?.cassette && !playback.loaded.cassette.agent;
      const borrows = complete && borrowed(playback, options).some(({ test }) => test !== undefined);
      const drops = playback.loaded?.cassette?.interactions.some(
        (one) => options.prune || playback.hasMovedToShared(one),
      );
      if (batch.length > 0 || (complete && drops) || unstamped || borrows) await this.write(batch, true, complete);
      if (options.refresh && playback.used.size > 0) this.report.replayedShared([...playback.used]);
    }).finally(() => this.pending.close());
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    this.writing = this.writing.then(work).catch((error: unknown) => {
      const { file } = this.pending;
      const kept = file ? ` The next start recovers what is in ${file}.` : '';
      this.runLog.error(`${messageOf(error)}${kept}`);
    });
    return this.writing;
  }

  /** Again, with every secret that the run has learnt since each was made. */
  private cleaned(batch: readonly Pending[]): JournalEntry[] {
    return batch.map((entry) => ({ ...entry, interaction: this.redactor.exchange<Interaction>(entry.interaction) }));
  }

  private async setRefreshAside(passed: boolean): Promise<void> {
    const batch = this.pending.settled().filter(({ refresh }) => refresh);
    if (batch.length + this.failed.size === 0) return;
    const why =
      this.failed.size > 0
        ? `${counted(this.failed.size, 'request')} got no good reply`
        : `the ${passed ? 'run' : 'command'} failed`;
    this.runLog.error(
      `The refresh replaced nothing in ${this.playback.file}, because ${why}.${await this.setAside(batch)}`,
    );
  }

  /** Gives the sentence that says where they are. */
  private async setAside(batch: readonly Pending[]): Promise<string> {
    if (batch.length === 0) return '';
    const interactions = this.cleaned(batch).map(({ interaction }) => this.playback.folders.portable(interaction));
    const { agent, cassette } = this.options;
    const aside = await keepAside(this.context.dir, cassette, { agent, interactions });
    for (const { order } of batch) this.pending.remove(order);
    return ` ${counted(batch.length, 'new recording is', 'new recordings are')} kept aside in ${aside}.`;
  }

  private planFor(batch: readonly Pending[], final: boolean, complete: boolean): MergePlan {
    const { playback, options, redactor, written } = this;
    const parts = { playback, options, redactor, matcher: this.context.matcher };
    return planFor(parts, { fresh: this.cleaned(batch), written, final, complete });
  }

  /** Does what `write` would, without going over the old recordings. False if it takes `write` after all. */
  private async add(batch: readonly Pending[]): Promise<boolean> {
    const { playback, options, redactor, runLog } = this;
    if (!(playback instanceof CachePlayback) || batch.some(({ refresh }) => refresh)) return false;
    const { Additions } = await import('./refresh/additions.js');
    this.additions ??= new Additions({ playback, options, redactor, runLog });
    const made = batch.map(({ interaction }) => interaction);
    return this.additions.write(made, this.planFor(batch, false, false), (ids) => {
      for (const [index, entry] of batch.entries()) this.noteStored(entry, ids[index]);
      this.pending.restartJournal();
    });
  }

  private noteStored({ order, interaction }: Pending, id: string | undefined): void {
    interaction.id = id;
    if (id !== undefined) this.written.add(id);
    this.pending.remove(order);
  }

  private async write(batch: readonly Pending[], final: boolean, complete: boolean): Promise<void> {
    const { playback, options, report } = this;
    const plan = this.planFor(batch, final, complete);
    const old = new RelocatedRecordings(playback.folders, plan);
    let merged: Merged | undefined;
    const change = (current: Cassette): Cassette<Storable> => {
      const readable = current.interactions.map((one) => old.relocate(withReadableReply(one)));
      merged = this.policy.merge(readable, old.plan);
      // One that stays goes back as it was, so that the write fails over its missing side file and hides nothing.
      const originals = new Map<Interaction, Interaction | undefined>(
        readable.map((one, at) => [one, current.interactions[at]]),
      );
      merged.interactions = merged.interactions.map((one) => originals.get(one) ?? one);
      merged.lost = merged.lost.map((one) => old.original(one));
      const interactions = merged.interactions.map((one) =>
        isStored(one) ? one : playback.folders.portable(this.redactor.exchange(one)),
      );
      return { agent: options.agent ?? current.agent, interactions };
    };
    const update = (file: string): Promise<string[] | undefined> => {
      playback.file = file;
      return updateCassette(file, change, { beforeWrite: () => report.keepCopies(merged?.lost ?? []) });
    };
    const { dir } = this.context;
    let ids: string[] | undefined;
    try {
      ids = playback.load().cassette
        ? await update(playback.file)
        : await createCassette(dir, options.cassette, update);
    } catch (error) {
      if (!(error instanceof TooLargeError)) throw error;
      this.runLog.error(`${error.message} It is left as it was.${await this.setAside(batch)} ${WHEN_FULL}`);
    }
    if (merged && ids) await this.noteWritten(batch, plan, merged, ids);
    if (!final) this.pending.restartJournal();
  }

  private async noteWritten(batch: readonly Pending[], plan: MergePlan, merged: Merged, ids: string[]): Promise<void> {
    for (const id of merged.dropped) this.dropped.add(id);
    const copies = plan.fresh.length - batch.length;
    for (const place of merged.places.slice(0, copies)) if (place) this.written.add(ids[place.index] ?? '');
    const held = batch.filter((entry, index) => {
      const place = merged.places[copies + index];
      if (!place) return true;
      // A later request may yet carry an id from a reply that so far differs only in noise.
      if (place.unchanged && !plan.final) entry.interaction.id = ids[place.index];
      else this.noteStored(entry, ids[place.index]);
      return false;
    });
    this.report.wrote(merged, ids, plan, this.written);
    if (plan.final && held.length > 0) this.report.stoppedShort(await this.setAside(held));
  }
}
