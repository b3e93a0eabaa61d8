import { ItemMap } from '../../base/json/long-lists.js';
import { sketch } from '../../base/json/sketch.js';
import { type Json, type JsonObject, sameJson } from '../../base/json/value.js';
import { isLong } from '../http/packed-body.js';
import type { Body, Reply, Request } from '../http/types.js';
import type { Clip } from '../messages/types.js';
import type { Secret } from './scanner.js';

const MOST_NAMES = 200;

/** A shorter text is scanned about as quickly as it is looked up. */
const SHORTEST_TEXT = 100;
const MOST_CHARACTERS = 4_000_000;

/** The latest texts in which nothing was found. Each request of a conversation repeats all the turns before it. */
export class CleanTexts {
  private readonly texts = new Set<string>();
  private characters = 0;

  has(text: string): boolean {
    if (text.length < SHORTEST_TEXT || !this.texts.delete(text)) return false;
    // The new copy replaces the old, which may hold the whole of an earlier body in memory.
    this.texts.add(text);
    return true;
  }

  add(text: string): void {
    if (text.length < SHORTEST_TEXT || text.length > MOST_CHARACTERS) return;
    this.texts.add(text);
    this.characters += text.length;
    if (this.characters <= MOST_CHARACTERS) return;
    for (const oldest of this.texts) {
      this.texts.delete(oldest);
      this.characters -= oldest.length;
      if (this.characters <= MOST_CHARACTERS / 2) break;
    }
  }
}

/** What became of a long list's item where it last stood, and the secrets that it has. */
export type ScannedItems = ItemMap<JsonObject, { place: string; clean: Json; secrets: readonly Secret[] }>;

interface Scanned {
  given: string;
  clean: string;
  secrets: readonly Secret[];
}

/** The results of scans. They hold only until a secret is learnt, when the redactor starts a new cache. */
export class ScanCache {
  /** What the redactor has returned, and so need not scan again. */
  readonly sanitised = new WeakSet<Request | Reply | readonly Clip[]>();
  readonly cleanTexts = new CleanTexts();
  readonly items: ScannedItems = new ItemMap();
  private copies?: { of: string; items: ScannedItems };
  /** The recorded requests whose JSON body holds no secret, by the body's sketch. */
  private readonly recorded = new Map<number, Request>();
  private readonly latest = new Map<string, Scanned>();

  /** Like `items`, for scans that also look for copies of `values`. */
  itemsWithout(values: readonly string[]): ScannedItems {
    const of = JSON.stringify(values);
    if (this.copies?.of !== of) this.copies = { of, items: new ItemMap() };
    return this.copies.items;
  }

  /** A URL or a header's value mostly repeats the one before, so the latest under each name is kept. */
  repeated(name: string, given: string): Scanned | undefined {
    const latest = this.latest.get(name);
    return latest?.given === given ? latest : undefined;
  }

  noteLatest(name: string, scanned: Scanned): void {
    if (this.latest.size > MOST_NAMES) this.latest.clear();
    this.latest.set(name, scanned);
  }

  /** A cassette that is read again replaces its earlier requests. */
  noteRecorded(requests: readonly Request[]): void {
    this.recorded.clear();
    for (const request of requests) {
      if (request.body.kind === 'json' && !isLong(request.body)) this.recorded.set(sketch(request.body.value), request);
    }
  }

  recordedWith(body: Body): Request | undefined {
    if (body.kind !== 'json' || this.recorded.size === 0 || isLong(body)) return undefined;
    const found = this.recorded.get(sketch(body.value));
    return found?.body.kind === 'json' && sameJson(found.body.value, body.value) ? found : undefined;
  }
}
