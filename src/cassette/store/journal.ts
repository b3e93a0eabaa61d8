import { randomBytes } from 'node:crypto';
import { closeSync, ftruncateSync, futimesSync, openSync, rmSync, writeSync, writevSync } from 'node:fs';
import { join } from 'node:path';
import { fileError } from '../../base/error.js';
import { ROLES, type Role } from '../../traffic/folders/folders.js';
import type { Body } from '../../traffic/http/types.js';
import { type Frame, writeFrame } from '../../traffic/messages/frames.js';
import { streamOf } from '../../traffic/messages/stream.js';
import type { TwoWayMessage } from '../../traffic/messages/types.js';
import type { Sanitised } from '../../traffic/redact/sanitised.js';
import type { Cassette, Interaction } from '../types.js';
import { readRecords, writeRecord } from './journal-records.js';
import { HEARTBEAT_MS, thisOwner } from './owner.js';
import { JOURNALS, makeWorkFolder, workFolder } from './work-folder.js';

const VERSION = 2;

export interface JournalHead {
  /** Absent in version 1. */
  version?: number;
  cassette: string;
  agent?: Cassette['agent'];
  /** The ids that the cassette had before this journal began. */
  known: string[];
}

export interface JournalEntry {
  /** The order in which the requests began. A later entry with the same number replaces an earlier one. */
  order: number;
  /** It was recorded to replace something. */
  refresh: boolean;
  interaction: Sanitised<Interaction>;
  /** For a connection: this many of its messages are in earlier entries, and this one has the rest. */
  after?: number;
}

/** Version 1 had two kinds of stream: text `events`, and parsed AWS `frames` with the `rest` that followed them. */
function fromVersion1(body: Body & { events?: string[]; frames?: Frame[]; rest?: Buffer }): Body {
  if (body.frames) return streamOf('frames', body.frames.map(writeFrame).concat(body.rest ?? []));
  return body.kind === 'stream' ? streamOf(body.framing, body.events ?? []) : body;
}

/** `entry` with the messages and folders that `earlier` has for it. */
function completed(entry: JournalEntry, earlier: JournalEntry | undefined): JournalEntry {
  const [body, before] = [entry.interaction.response.body, earlier?.interaction.response.body];
  if (!entry.after || body.kind !== 'messages' || before?.kind !== 'messages') return entry;
  // In place, since a long connection has very many entries.
  const messages = Object.assign(before.messages as TwoWayMessage[], { length: entry.after });
  for (const message of body.messages) messages.push(message);
  body.messages = messages;
  const [was, is] = [earlier?.interaction.folders, entry.interaction.folders];
  const pathsOf = (role: Role): string[] => [...new Set([...(was?.[role] ?? []), ...(is?.[role] ?? [])])];
  const roles = ROLES.filter((role) => pathsOf(role).length > 0);
  if (was) entry.interaction.folders = Object.fromEntries(roles.map((role) => [role, pathsOf(role)]));
  return entry;
}

export function readJournal(file: string): { head?: JournalHead; entries: JournalEntry[] } {
  const [head, ...all] = readRecords(file) as [JournalHead?, ...JournalEntry[]];
  const version = head?.version ?? 1;
  if (version > VERSION) {
    throw new Error(`it has version ${version}, and this erdo-proxy reads up to ${VERSION}. Upgrade erdo-proxy.`);
  }
  if (version === 1)
    for (const { interaction } of all) interaction.response.body = fromVersion1(interaction.response.body);
  const latest = new Map<number, JournalEntry>();
  for (const entry of all) latest.set(entry.order, completed(entry, latest.get(entry.order)));
  return { head, entries: [...latest.values()].sort((a, b) => a.order - b.order) };
}

/** Returns where the pieces end in the file. */
function writeAll(handle: number, pieces: Uint8Array[], start: number): number {
  const written = start + writevSync(handle, pieces, start);
  let position = start;
  // A short write says nothing of its cause, which writing the rest brings out.
  for (const piece of pieces) {
    for (let done = Math.max(0, written - position); done < piece.length; )
      done += writeSync(handle, piece, done, undefined, position + done);
    position += piece.length;
  }
  return position;
}

/** Keeps a run's recordings safe from the moment each is made until the cassette has them. */
export class Journal {
  readonly file: string;
  private readonly handle: number;
  private readonly heartbeat: NodeJS.Timeout;
  private size = 0;

  constructor(dir: string, head: JournalHead) {
    this.file = join(workFolder(dir, JOURNALS), `${thisOwner()}-${randomBytes(4).toString('hex')}.jsonl`);
    try {
      makeWorkFolder(dir, JOURNALS);
      this.handle = openSync(this.file, 'wx');
    } catch (error) {
      throw fileError(error, 'write', dir);
    }
    this.heartbeat = setInterval(() => this.touch(), HEARTBEAT_MS).unref();
    try {
      this.append({ version: VERSION, ...head });
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  /** Synchronous, so that the record has left this process before the client sees the end of its reply. */
  append(record: JournalHead | JournalEntry): void {
    try {
      this.size = writeAll(this.handle, writeRecord(record), this.size);
    } catch (error) {
      ftruncateSync(this.handle, this.size);
      throw fileError(error, 'write', this.file);
    }
  }

  /** Leaves the file for the next start to recover. */
  close(): void {
    clearInterval(this.heartbeat);
    closeSync(this.handle);
  }

  discard(): void {
    this.close();
    rmSync(this.file, { force: true });
  }

  private touch(): void {
    try {
      futimesSync(this.handle, new Date(), new Date());
    } catch {
      // At worst another host recovers these recordings early, which loses nothing.
    }
  }
}
