import { messageOf } from '../base/error.js';
import { Journal, type JournalEntry, type JournalHead } from '../cassette/store/journal.js';
import { cleanSpools, Spool } from '../cassette/store/spool.js';
import type { Interaction } from '../cassette/types.js';
import type { Redactor } from '../traffic/redact/redactor.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';
import type { RunFolders } from './run-folders.js';
import type { RunLog } from './run-log.js';

/** These are sanitised again after every recording. Each recording also pays for as many of the older ones. */
const RECENT_ENTRIES = 16;

export interface Pending extends JournalEntry {
  settled: boolean;
  /** How many of a connection's messages the journal has. */
  journalled?: number;
}

interface UnwrittenParts {
  dir: string;
  head(): JournalHead;
  folders: RunFolders;
  redactor: Redactor;
  runLog: RunLog;
}

const messageCount = ({ response: { body } }: Interaction): number =>
  body.kind === 'messages' ? body.messages.length : 0;

/** A connection without its first `count` messages. */
function after(count: number, interaction: Sanitised<Interaction>): Sanitised<Interaction> {
  const { response } = interaction;
  if (count === 0 || response.body.kind !== 'messages') return interaction;
  const body = { ...response.body, messages: response.body.messages.slice(count) };
  return { ...interaction, response: { ...response, body } };
}

/** The recordings that the cassette does not have yet. Each is held in memory and in the journal. */
export class Unwritten {
  private readonly pending = new Map<number, Pending>();
  private readonly spools: Spool[] = [];
  private journal?: Journal;
  private reserved = 0;
  /** How many older entries may yet be sanitised again, so that a new key in every call costs no more than linear time. */
  private allowance = 0;
  /** The redactor's generation when every entry was last sanitised. */
  private allCleanAt = 0;

  constructor(private readonly parts: UnwrittenParts) {}

  /** The journal, while it holds anything. */
  get file(): string | undefined {
    return this.pending.size > 0 ? this.journal?.file : undefined;
  }

  /** Gives the next recording's number. Throws `InputError` if the journal cannot be opened. */
  reserve(): number {
    this.openJournal();
    return this.reserved++;
  }

  /** A place for the audio of a connection that is being recorded. */
  spool(): Spool {
    const spool = new Spool(this.parts.dir, this.parts.redactor);
    this.spools.push(spool);
    return spool;
  }

  settled(): Pending[] {
    return [...this.pending.values()].filter(({ settled }) => settled).sort((a, b) => a.order - b.order);
  }

  /** Returns whether the journal took it. `known` is how many of a connection's messages it has already. */
  keep(entry: Pending, known = 0): boolean {
    const { order, refresh } = entry;
    const { folders, runLog } = this.parts;
    this.pending.set(order, entry);
    entry.journalled = known;
    try {
      const interaction = folders.portable(after(known, entry.interaction));
      this.openJournal().append({ order, refresh, interaction, ...(known > 0 && { after: known }) });
      entry.journalled = messageCount(entry.interaction);
      return true;
    } catch (error) {
      runLog.notice(`${messageOf(error)} Until the cassette is written, new recordings are held in memory only.`);
      return false;
    }
  }

  /** Keeps a connection whose messages are new or different from the one at `changed` on. */
  grow(entry: Pending, changed: number): void {
    const { journalled = 0 } = this.pending.get(entry.order) ?? {};
    if (changed >= journalled) return void this.keep(entry, journalled);
    // The journal has a piece of what has now proved to be a secret.
    this.pending.set(entry.order, entry);
    this.restartJournal();
  }

  remove(order: number): void {
    this.pending.delete(order);
  }

  /** A value that has just proved to be a secret may be in an earlier entry, as when a prompt gives a password. */
  cleanEarlier(): void {
    let changed = false;
    for (const order of this.dueForCleaning()) {
      const entry = this.pending.get(order);
      const clean = entry && this.parts.redactor.exchange<Interaction>(entry.interaction);
      if (!entry || !clean || clean === entry.interaction) continue;
      cleanSpools(entry.interaction.response.body, clean.response.body);
      Object.assign(entry.interaction, clean);
      changed = true;
    }
    if (changed) this.restartJournal();
  }

  /** Leaves only what is still unwritten, so that a crash brings back nothing twice. */
  restartJournal(): void {
    const old = this.journal;
    this.journal = undefined;
    const kept = [...this.pending.values()].map((entry) => this.keep(entry));
    if (kept.every(Boolean)) old?.discard();
    else old?.close();
  }

  /** What is still here is left for the next start to recover. */
  close(): void {
    if (this.pending.size > 0) this.journal?.close();
    else {
      this.journal?.discard();
      for (const spool of this.spools.splice(0)) spool.remove();
    }
    this.journal = undefined;
  }

  private dueForCleaning(): number[] {
    const { generation } = this.parts.redactor;
    this.allowance += RECENT_ENTRIES;
    if (generation === this.allCleanAt || this.allowance < this.pending.size)
      return Array.from({ length: RECENT_ENTRIES }, (_, at) => this.reserved - RECENT_ENTRIES + at);
    this.allowance -= this.pending.size;
    this.allCleanAt = generation;
    return [...this.pending.keys()];
  }

  private openJournal(): Journal {
    this.journal ??= new Journal(this.parts.dir, this.parts.head());
    return this.journal;
  }
}
