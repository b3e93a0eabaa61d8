import { revisionOf } from '../../cassette/store/cassettes.js';
import type { Cassette, Interaction } from '../../cassette/types.js';
import type { Recording } from '../playlist.js';
import type { ParsedRequest } from '../request-reader.js';
import type { LogEntry } from '../run-log.js';
import type { Candidates } from './candidates.js';
import type { Hit } from './hit.js';
import { Playback } from './playback.js';
import { isRead } from './writes.js';

/** How long a GET on the connection that recorded it is still the same poll. */
const POLL_MS = 30_000;
/** After this many replays of one GET's only recording, the client is probably waiting for it to change. */
const LIKELY_POLL = 10;
const LOOK_AT_FILE_MS = 100;

interface OwnWrite {
  before: Cassette;
  after: Cassette;
  revision: string | undefined;
  /** Each new recording as the file has it, by the one that was made. */
  stored: ReadonlyMap<Interaction, Interaction>;
}

/** A repeat replays at once, a sequence cycles, and edits to the file are followed. */
export class CachePlayback extends Playback {
  private lookedAt = 0;
  private readonly inFlight = new Map<string, number>();
  private readonly polls = new WeakMap<object, Map<string, number>>();

  override prepare(): void {
    const now = performance.now();
    if (!this.loaded || this.refreshing || now - this.lookedAt < LOOK_AT_FILE_MS) return;
    this.lookedAt = now;
    if (revisionOf(this.file) !== this.loaded.revision) this.loaded = undefined;
  }

  /** Takes a cassette that has just been read for the file's content. */
  follow(cassette: Cassette, revision: string | undefined): void {
    const { loaded } = this;
    if (loaded?.cassette === cassette && !loaded.playlist?.isStale) return;
    const own = loaded?.revision === revision ? loaded?.cassette?.interactions : undefined;
    const copies = own?.map((one, index) => [one, cassette.interactions[index] ?? one] as const);
    this.become(cassette, revision, copies && new Map(copies));
  }

  /** The run has turned the file from `before` into `after`, so there is no need to read it again. */
  followOwnWrite({ before, after, revision, stored }: OwnWrite): void {
    // The file decides which of one request's recordings play, and in what order.
    const dependsOnFile =
      [...stored.keys()].some((one) => this.loaded?.playlist?.hasTwin(one)) &&
      (stored.size > 1 || after.interactions.some(({ test }) => test));
    this.become(after, revision, this.loaded?.cassette === before && !dependsOnFile ? stored : undefined);
  }

  /** With `replacements`, the playlist is kept. */
  private become(cassette: Cassette, revision?: string, replacements?: ReadonlyMap<Interaction, Interaction>): void {
    const playlist = replacements && !this.loaded?.playlist?.isStale ? this.loaded?.playlist : undefined;
    if (replacements) playlist?.replace(replacements, this.folders);
    this.loaded = { cassette, revision, outdated: false, playlist };
  }

  protected choose(request: ParsedRequest, { sequence, hit }: Candidates, mayRecord: boolean): Hit | undefined {
    const next = this.nextInCycle(request, sequence);
    if (!next || (mayRecord && this.extendsSequence(request))) return undefined;
    const found = hit(next);
    const isOnlyRead = sequence.length === 1 && isRead(request.incoming);
    return isOnlyRead ? { ...found, doubts: [...found.doubts, ...this.writes.doubtsOfRepeat(next)] } : found;
  }

  /** A listener's summary may be weeks away, so it also says each doubt at once. */
  override noteDoubts({ doubts }: Hit, entry: LogEntry): void {
    const { runLog, context, redactor, options } = this.parts;
    for (const doubt of doubts) {
      const message = runLog.inexact(entry, doubt);
      if (message) context.log(redactor.text(message), 'notice', options.id);
    }
  }

  override played(recording: Recording, request: ParsedRequest, entry: LogEntry): void {
    const { runLog, context } = this.parts;
    // Under load the list of calls would be little but repeats.
    if (recording.played && !entry.fault && !context.keepCalls) runLog.unlist(entry);
    super.played(recording, request, entry);
    this.writes.made(recording.interaction);
    if (entry.method !== 'GET' || this.timesPlayed(request) !== LIKELY_POLL) return;
    if (this.candidates(request).sequence.length > 1) return;
    runLog.notice(
      `GET ${entry.url} keeps getting its one recorded reply. If it is a poll, record it under "erdo-proxy run".`,
    );
  }

  override wentUpstream({
    key: { exact, masked },
    incoming: { method, connection },
  }: ParsedRequest): (made?: Interaction) => void {
    this.inFlight.set(exact, (this.inFlight.get(exact) ?? 0) + 1);
    return (made) => {
      const others = (this.inFlight.get(exact) ?? 1) - 1;
      if (others > 0) this.inFlight.set(exact, others);
      else this.inFlight.delete(exact);
      if (!made) return;
      this.loaded?.playlist?.add(made);
      this.writes.made(made);
      if (method !== 'GET') return;
      this.polls.set(connection, (this.polls.get(connection) ?? new Map()).set(masked, performance.now()));
    };
  }

  protected override playable(): readonly Interaction[] {
    return [...super.playable(), ...this.parts.unwritten()];
  }

  /** The repeats that a cache records: one that overlaps the first (best of N), a poll, and another user's read. */
  private extendsSequence(request: ParsedRequest): boolean {
    const { key, incoming } = request;
    if (isRead(incoming) && this.credentials.wasRecordedForOthers(request)) return true;
    const polledAt = this.polls.get(incoming.connection)?.get(key.masked);
    return this.inFlight.has(key.exact) || (polledAt !== undefined && performance.now() - polledAt < POLL_MS);
  }
}
