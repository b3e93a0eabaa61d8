// A read that was recorded after a write to its host may show that write's effect.

import { cached, groupBy } from '../../base/lists.js';
import { sameBody } from '../../cassette/same.js';
import type { Exchange, Request } from '../../traffic/http/types.js';
import { splitUrl } from '../../traffic/http/url.js';
import type { Doubt } from '../../traffic/match/doubt.js';
import { PROVIDERS } from '../../traffic/providers/list.js';
import { textAt } from '../../traffic/providers/pick.js';
import { readPrompt } from '../../traffic/providers/read.js';
import { grantsToken } from '../../traffic/redact/redactor.js';
import type { Recording } from '../playlist.js';
import type { Hit } from './hit.js';

/** A poll may be waiting for something other than the next write, so it is not held back for ever. */
const MOST_REPEATS = 5;
const MOST_READS = 10_000;
const SETTING = 'If the order of these calls has changed for good, re-record with --refresh.';

export const isRead = ({ method }: Pick<Request, 'method'>): boolean => method === 'GET' || method === 'HEAD';

const GRAPHQL_QUERY = /^(?:\s|#.*\n)*(?:query\b|\{)/;

/** A read, or a GraphQL query, which is one in all but its method. */
export function showsState(request: Request): boolean {
  const { body } = request;
  const query = body.kind === 'json' ? textAt(body.value, 'query') : undefined;
  return isRead(request) || (query !== undefined && GRAPHQL_QUERY.test(query) && !/\bmutation\b/.test(query));
}

const judged = new WeakMap<Exchange, boolean>();

/** A call to a model, a failure and the grant of a token change nothing that a read could show. */
export function isWrite(exchange: Exchange): boolean {
  const { request, response } = exchange;
  return cached(judged, exchange, () => {
    const isChat = PROVIDERS.some(({ paths }) => paths?.chat?.test(request.url));
    const changesNothing = isChat || showsState(request) || request.method === 'OPTIONS' || response.status >= 400;
    return !(changesNothing || readPrompt(request) || grantsToken(response));
  });
}

export const hostOf = ({ url }: Request): string => splitUrl(url).origin;
const named = ({ method, url }: Request): string => `${method} ${splitUrl(url).path}`;

const doubt = (write: Request, why: string): Doubt[] => [{ place: `the write ${named(write)}`, why, setting: SETTING }];
const ahead = ({ request }: Recording) =>
  doubt(request, 'this reply was recorded after it, and this run has not made it.');
const stale = (write: Request) => doubt(write, 'this run has made it, and this reply was recorded before it.');

/** Recordings of one read with no write between them, and the writes that led up to them. */
interface Stretch {
  reads: Recording[];
  writes: Recording[];
}

/** The order of a run's writes, against that of the recorded ones. */
export class Writes {
  private clock = 0;
  /** By host: the latest write that was recorded in this run, or that a cache has played. */
  private readonly latest = new Map<string, { request: Request; at: number }>();
  private readonly answeredAt = new Map<string, number>();
  private readonly byHost = new WeakMap<readonly Recording[], Map<string, Recording[]>>();

  played(recording: Recording): void {
    if (recording.played) recording.repeats++;
    recording.playedAt = ++this.clock;
  }

  /** Notes an exchange that has just happened, in case it is a write. */
  made(exchange: Exchange): void {
    const { request } = exchange;
    if (isWrite(exchange)) this.latest.set(hostOf(request), { request, at: ++this.clock });
    else if (isRead(request)) this.answeredAt.set(request.url, ++this.clock);
    if (this.answeredAt.size > MOST_READS) this.answeredAt.clear();
  }

  /** For a cache, which knows no order: whether this very reply was also given before the latest write. */
  doubtsOfRepeat(read: Recording): Doubt[] {
    const write = this.latest.size > 0 ? this.latest.get(hostOf(read.request)) : undefined;
    if (!write || write.at < (this.answeredAt.get(read.interaction.request.url) ?? Number.POSITIVE_INFINITY)) return [];
    const setting = 'A listener repeats replies. To keep their order, record under "erdo-proxy run" or name a run.';
    return [{ place: `the write ${named(write.request)}`, why: 'this reply was also given before it.', setting }];
  }

  /**
   * The recording of a read that follows the writes made so far. Undefined where the writes settle nothing, so that
   * the usual order holds. `isUsedUp` says that it has played already.
   */
  choose(sequence: readonly Recording[], all: readonly Recording[]): (Hit & { isUsedUp?: boolean }) | undefined {
    const [first] = sequence;
    if (!first) return undefined;
    const writes = this.writesTo(hostOf(first.request), all);
    const newWrite = this.latest.get(hostOf(first.request));
    if (writes.length === 0 && !newWrite) return undefined;
    const stretches = stretchesOf(sequence, writes);
    if (stretches.length > 1 && sequence.every((other) => sameReply(first, other))) return undefined;
    const due = stretches.reduce((best, other) => (this.recency(other) > this.recency(best) ? other : best));
    const next = due.reads.find(({ played }) => !played);
    const recording = next ?? due.reads.at(-1) ?? first;
    const untouched = stretches.find((other) => other !== due && other.reads.every(({ played }) => !played));
    if (!next && untouched) return this.whileWaiting(recording, untouched);
    const skipped = due.writes.find(({ played }) => !played);
    const later = writes.find((write) => write.position > recording.position && write.playedAt > this.recency(due));
    const since = later?.request ?? newWrite?.request;
    return { recording, doubts: skipped ? ahead(skipped) : since ? stale(since) : [], isUsedUp: !next };
  }

  /** The reads that are due are used up, and others have not begun. */
  private whileWaiting(last: Recording, { reads: [read = last], writes }: Stretch): Hit {
    const write = writes.find(({ played }) => !played);
    if (!write)
      return { recording: read, doubts: doubt(last.request, 'it is not clear which writes this read follows.') };
    if (last.repeats >= MOST_REPEATS) return { recording: read, doubts: ahead(write) };
    const why = 'the next recording of this read comes after it, so the one before it was repeated.';
    return { recording: last, doubts: doubt(write.request, why) };
  }

  /** When the last of its writes was made: 0 if it follows none, and -1 if none has been made. */
  private recency({ reads, writes }: Stretch): number {
    const made = writes.reduce((time, write) => Math.max(time, write.playedAt), writes.length > 0 ? -1 : 0);
    // One that was begun ahead of its writes goes on.
    return made < 0 && reads[0] ? reads[0].playedAt : made;
  }

  private writesTo(host: string, all: readonly Recording[]): Recording[] {
    const groups = cached(this.byHost, all, () =>
      groupBy(
        all.filter(({ interaction }) => isWrite(interaction)),
        ({ request }) => hostOf(request),
      ),
    );
    return groups.get(host) ?? [];
  }
}

function sameReply({ interaction: { response: a } }: Recording, { interaction: { response: b } }: Recording): boolean {
  return a.status === b.status && sameBody(a.body, b.body);
}

/** Before a read's first recording only the nearest write counts: earlier ones may be another test's. */
function stretchesOf(sequence: readonly Recording[], writes: readonly Recording[]): Stretch[] {
  const stretches: Stretch[] = [];
  let from = -1;
  for (const read of sequence) {
    const between = writes.filter(({ position }) => position > from && position < read.position);
    const current = stretches.at(-1);
    if (current && between.length === 0) current.reads.push(read);
    else stretches.push({ reads: [read], writes: current ? between : between.slice(-1) });
    from = read.position;
  }
  return stretches;
}
