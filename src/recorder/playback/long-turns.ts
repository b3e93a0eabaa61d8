// The turns of a long conversation say nearly the same, so a miss need look at only a few of them.
import { type Json, sameJson } from '../../base/json/value.js';
import { samePairs } from '../../cassette/same.js';
import { longHistoryOf } from '../../traffic/match/history.js';
import { holdsPlaceholder } from '../../traffic/match/placeholders.js';
import { CACHE_MARK } from '../../traffic/match/sets.js';
import type { Recording } from './recording.js';

/** A history that is longer or shorter by more messages than this is further away than a few edits are. */
const NEAR_LENGTH = 4;
/** Turns are taken for one conversation's if they share this message, which is past what a client keeps rewriting. */
const TELLING_ITEM = 32;

interface Succession {
  /** The conversation's next turn. */
  next?: Recording;
  /** What the request has and that turn's has not, in the same place. */
  own: Json[];
  /** Its newest message is among that: its conversation ends here, or goes another way. */
  isLast: boolean;
}

function sameButForMarks(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((one, at) => sameButForMarks(one, b[at]));
  if (!(a instanceof Map && b instanceof Map)) return sameJson(a, b);
  return [...a].every(([name, value]) => name === CACHE_MARK || sameButForMarks(value, b.get(name)));
}

function succession({ interaction: { request } }: Recording, next: Recording | undefined): Succession {
  const later = next?.interaction.request;
  const [history, laterItems] = [longHistoryOf(request), later && longHistoryOf(later)?.items];
  const [body, laterBody] = [request, later].map((one) => (one?.body.kind === 'json' ? one.body.value : null));
  if (!later || !history || !laterItems || !(body instanceof Map && laterBody instanceof Map))
    return { own: [body ?? null], isLast: true };
  const { items } = history;
  const own: Json[] = [];
  for (let at = 0; at < items.length; at++) {
    if (items[at] !== laterItems[at] && !sameButForMarks(items[at], laterItems[at])) own.push(items[at] ?? null);
  }
  const isLast = own.at(-1) === items.at(-1);
  for (const [name, value] of body) if (name !== history.name && !sameJson(value, laterBody.get(name))) own.push(value);
  if (request.url !== later.url || !samePairs(request.headers, later.headers))
    own.push(request.url, ...request.headers.flat());
  return { next, own, isLast };
}

/** How the recordings with a long history follow one another. It goes by their stored requests, and prepares none. */
export class LongTurns {
  private readonly successions = new Map<Recording, Succession>();
  private readonly covers = new Map<Recording, Recording>();
  readonly count: number;

  constructor(private readonly recordings: readonly Recording[]) {
    this.count = recordings.length;
    const following = new Map<Json | undefined, Recording>();
    for (const recording of recordings.filter(({ historyLength }) => historyLength > 0).reverse()) {
      const item = longHistoryOf(recording.interaction.request)?.items[TELLING_ITEM];
      const found = succession(recording, following.get(item));
      following.set(item, recording);
      this.successions.set(recording, found);
      if (found.next && found.own.length === 0) this.covers.set(recording, this.coverOf(found.next) ?? found.next);
    }
  }

  /** A later turn whose request has all that this one's has, in the same places. */
  coverOf(recording: Recording): Recording | undefined {
    return this.covers.get(recording);
  }

  /** The recordings that have played, but for those whose next turn has too and has all that they have. */
  lastPlayed(): Recording[] {
    const isRepeated = (one: Recording): boolean =>
      this.covers.has(one) && this.successions.get(one)?.next?.played === true;
    return this.recordings.filter((one) => one.played && !isRepeated(one));
  }

  /**
   * Those that a request with a history of this length could have been meant as: the short ones, those about as long,
   * the one that is due, and each conversation's last. Between them they have every placeholder of the cassette.
   */
  near(length: number): readonly Recording[] {
    if (this.successions.size === 0) return this.recordings;
    const lastPlayed = this.recordings.findLastIndex(({ played }) => played);
    const due = this.recordings.find(({ historyLength }, at) => historyLength > 0 && at > lastPlayed);
    const gap = ({ historyLength }: Recording): number => Math.abs(historyLength - length);
    const near = this.recordings.filter((recording) => {
      const { own, isLast } = this.successions.get(recording) ?? {};
      if (!own || isLast || recording === due) return true;
      return gap(recording) <= NEAR_LENGTH || own.some(holdsPlaceholder);
    });
    // With the likeliest first, most of the others are ruled out by their length alone.
    return near.sort((a, b) => gap(a) - gap(b));
  }
}
