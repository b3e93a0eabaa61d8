import { addToGroup, cached, groupBy } from '../base/lists.js';
import type { Interaction } from '../cassette/types.js';
import { Mentions } from '../traffic/folders/mentions.js';
import type { Relocation } from '../traffic/folders/relocation.js';
import type { Request } from '../traffic/http/types.js';
import type { Key, Matcher } from '../traffic/match/matcher.js';
import { holdsPlaceholder, type Unknown, unknownsOppositePlaceholders } from '../traffic/match/placeholders.js';
import type { View } from '../traffic/match/view.js';
import { WordIndex } from '../traffic/match/word-index.js';
import type { Redactor } from '../traffic/redact/redactor.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';
import { LongTurns } from './playback/long-turns.js';
import { type Prepared, Recording } from './playback/recording.js';
import type { ParsedRequest } from './request-reader.js';
import type { RunFolders } from './run-folders.js';

export type { Recording };

/** A listener may see new masked values for weeks, so it forgets which recordings they were given. */
const MOST_CLAIMS = 10_000;
const FEW_RECORDINGS = 16;

/** The recordings of one request, in the order in which they play. */
export interface Match {
  sequence: readonly Recording[];
  /** What the request has where they have a placeholder. */
  unknowns?: readonly Unknown[];
}

/** The recordings that a run may play, by fingerprint. */
export class Playlist {
  readonly recordings: Recording[] = [];
  private readonly exact = new Map<string, Recording[]>();
  private readonly masked = new Map<string, Recording[]>();
  /** For requests that match only under masks: the recorded request that each has taken the place of. */
  private readonly claims = new Map<string, string>();
  private readonly timesClaimed = new Map<string, number>();
  private readonly views: (recording: string, workOut: () => View) => View;
  private readonly wordIndexes = new Map<readonly Recording[], { index: WordIndex<Recording>; revision: number }>();
  private readonly madeAt: number;
  /** By `historyLength`. A group enters the index when a request of its length comes. */
  private readonly byLength = new Map<number, Recording[]>();
  private readonly indexed = new Set<number>();
  private readonly withPlaceholders = new Map<number, Recording[]>();
  private turns?: LongTurns;

  constructor(
    interactions: readonly Interaction[],
    private readonly matcher: Matcher,
    private readonly redactor: Redactor,
    folders: RunFolders,
  ) {
    this.views = redactor.memo();
    this.madeAt = redactor.revision;
    if (interactions.length === 0) return;
    const prepareLater = (interaction: Interaction): Prepared => {
      const relocation = folders.relocationOf(interaction);
      return this.prepared(
        redactor.recordedLater(relocation?.request ?? interaction.request, interactions),
        relocation,
      );
    };
    const lengths = interactions.map(({ request }) => matcher.historyLength(request));
    const short = interactions.filter((_, index) => lengths[index] === 0);
    const relocations = short.map((interaction) => folders.relocationOf(interaction));
    const requests = redactor.recorded(
      short.map(({ request }, index) => relocations[index]?.request ?? request),
      interactions,
    );
    const prepared = requests.map((request, index) => this.prepared(request, relocations[index])).values();
    for (const [index, interaction] of interactions.entries()) {
      const length = lengths[index] ?? 0;
      this.enter(interaction, length, (length === 0 && prepared.next().value) || prepareLater);
    }
  }

  /** A secret has been learnt since it was made, which one of its requests may hold. */
  get isStale(): boolean {
    return this.madeAt !== this.redactor.revision;
  }

  add(interaction: Interaction, request = this.redactor.request(interaction.request), relocation?: Relocation): void {
    const prepared = this.prepared(request, relocation);
    this.peersOf(prepared.key);
    this.index(this.enter(interaction, prepared.key.historyLength, prepared));
  }

  get longTurns(): LongTurns {
    if (this.turns?.count !== this.recordings.length) this.turns = new LongTurns(this.recordings);
    return this.turns;
  }

  /** The recordings to compare with a request that has matched none. */
  comparableWith(asked: ParsedRequest): readonly Recording[] {
    const near = this.longTurns.near(asked.key.historyLength);
    if (near !== this.recordings || asked.key.historyLength > 0) this.fitFoldersTo(asked, near);
    return near;
  }

  private prepared(request: Sanitised<Request>, relocation: Relocation | undefined): Prepared {
    return { request, key: this.matcher.key(request), relocation };
  }

  private enter(
    interaction: Interaction,
    length: number,
    state: Prepared | ((one: Interaction) => Prepared),
  ): Recording {
    const recording = new Recording(interaction, this.recordings.length, length, state);
    this.recordings.push(recording);
    addToGroup(this.byLength, length, recording);
    return recording;
  }

  /** The only recordings that a request could match. They are in the index from now on. */
  private peersOf({ historyLength }: Key): readonly Recording[] {
    const peers = this.byLength.get(historyLength) ?? [];
    if (this.indexed.has(historyLength)) return peers;
    this.indexed.add(historyLength);
    for (const recording of peers) this.index(recording);
    return peers;
  }

  /** Takes the cassette's own copies of recordings that it has. */
  replace(copies: ReadonlyMap<Interaction, Interaction>, folders: RunFolders): void {
    for (let at = this.recordings.length - 1, left = copies.size; at >= 0 && left > 0; at--) {
      const recording = this.recordings[at] as Recording;
      const copy = copies.get(recording.interaction);
      if (!copy) continue;
      recording.interaction = copy;
      recording.prepared.relocation ??= folders.relocationOf(copy);
      left--;
    }
  }

  /** Whether another recording has the same fingerprint as this one, which it has. */
  hasTwin(interaction: Interaction): boolean {
    const key = this.recordings.findLast((other) => other.interaction === interaction)?.key;
    return !key || (this.masked.get(key.masked) ?? this.exact.get(key.exact))?.length !== 1;
  }

  private index(recording: Recording): void {
    const { key, request } = recording;
    addToGroup(this.exact, key.exact, recording);
    if (this.matcher.rules.mask.length > 0 || key.presets) addToGroup(this.masked, key.masked, recording);
    const withPlaceholders = this.withPlaceholders.get(key.historyLength);
    if (withPlaceholders && this.hasPlaceholder(request)) withPlaceholders.push(recording);
  }

  /** Exact matches, else masked ones, else those with a placeholder for what differs. */
  match(asked: ParsedRequest): Match {
    const peers = this.peersOf(asked.key);
    const byKey = (): Recording[] | undefined => this.exact.get(asked.key.exact) ?? this.byMasks(asked.key);
    const found = byKey();
    const isSettled = found?.some(({ relocation, key }) => !relocation || key.headers.text === asked.key.headers.text);
    const sequence = !isSettled && this.fitFoldersTo(asked, peers) ? byKey() : found;
    return sequence ? { sequence } : this.byPlaceholders(asked, peers);
  }

  /** Every recording that matches under the masks, for a request whose own are used up. */
  allMasked({ key }: ParsedRequest): readonly Recording[] {
    return this.masked.get(key.masked) ?? [];
  }

  /** From now on this request gets the sequence of this recording, and the next new one gets another. */
  claim({ key }: ParsedRequest, { key: { exact } }: Recording): void {
    if (!this.masked.has(key.masked) || this.claims.has(key.exact)) return;
    if (this.claims.size >= MOST_CLAIMS) this.claims.clear();
    this.claims.set(key.exact, exact);
    this.timesClaimed.set(exact, (this.timesClaimed.get(exact) ?? 0) + 1);
  }

  /** Two jobs that are polled in turn are one request under a mask, yet each must get its own replies. */
  private byMasks(key: Key): Recording[] | undefined {
    const all = this.masked.get(key.masked);
    if (!all || all.length === 1) return all;
    const claimed = this.exact.get(this.claims.get(key.exact) ?? '');
    if (claimed) return claimed;
    const claimsOf = ([first]: Recording[]): number => this.timesClaimed.get(first?.key.exact ?? '') ?? 0;
    const sequences = [...groupBy(all, (recording) => recording.key.exact).values()];
    return sequences.reduce((best, other) => (claimsOf(other) < claimsOf(best) ? other : best));
  }

  /** Reads the recordings' folders as this request has them, since a path may be literal. Returns whether any changed. */
  private fitFoldersTo(asked: ParsedRequest, recordings: readonly Recording[]): boolean {
    const mentions = new Mentions(asked.request);
    let changed = false;
    for (const { prepared, relocation } of recordings) {
      if (!relocation?.fitTo(mentions)) continue;
      Object.assign(prepared, this.prepared(this.redactor.request(relocation.request), relocation));
      changed = true;
    }
    if (!changed) return false;
    this.exact.clear();
    this.masked.clear();
    this.wordIndexes.clear();
    this.withPlaceholders.clear();
    for (const recording of this.recordings) if (this.indexed.has(recording.historyLength)) this.index(recording);
    return true;
  }

  private hasPlaceholder(request: Sanitised<Request>): boolean {
    return holdsPlaceholder(this.matcher.view(request, true));
  }

  private byPlaceholders({ request, key: { historyLength } }: ParsedRequest, peers: readonly Recording[]): Match {
    let best: Match = { sequence: [] };
    if (peers.length === 0) return best;
    const withPlaceholders = cached(this.withPlaceholders, historyLength, () =>
      peers.filter(({ interaction, request }) => interaction.format === 1 || this.hasPlaceholder(request)),
    );
    const candidates = this.hasPlaceholder(request) ? peers : withPlaceholders;
    if (candidates.length === 0) return best;
    const [view, dummies] = [this.matcher.maskedView(request, true), this.redactor.dummies()];
    const likely = this.byWords(candidates, view, dummies);
    for (const recording of likely) {
      const { request: recorded, interaction, key } = recording;
      if (recorded.method !== request.method) continue;
      const own = this.viewOf(recording);
      const unknowns = unknownsOppositePlaceholders(own, view, { dummies, isFormat1: interaction.format === 1 });
      if (!unknowns || unknowns.length >= (best.unknowns?.length ?? Number.POSITIVE_INFINITY)) continue;
      best = { sequence: likely.filter((other) => other.key.masked === key.masked), unknowns };
      if (unknowns.length === 0) break;
    }
    return best;
  }

  /** Sanitised again, since the run may have learnt a secret after the index was made. */
  private viewOf({ request, key, position }: Recording): View {
    return this.views(`${position} ${key.exact}`, () => this.matcher.maskedView(this.redactor.request(request), true));
  }

  /** Leaves out of many `recordings` most of those that cannot match. */
  private byWords(recordings: readonly Recording[], sent: View, dummies: readonly string[]): readonly Recording[] {
    if (recordings.length <= FEW_RECORDINGS) return recordings;
    const { revision } = this.redactor;
    const known = this.wordIndexes.get(recordings);
    const holdsSecret = ({ sources }: WordIndex<Recording>): boolean =>
      this.redactor.scanner().find([...sources].join('\n'), 'values').length > 0;
    const index =
      known && (known.revision === revision || !holdsSecret(known.index))
        ? known.index
        : new WordIndex(recordings, (one) => ({ view: this.viewOf(one), isFormat1: one.interaction.format === 1 }));
    this.wordIndexes.set(recordings, { index, revision });
    return index.candidatesFor(sent, dummies);
  }
}
