// Turns share their messages, but each would still have its own list of them, and those grow with the square of the turns.
import { isLongList } from './long-lists.js';
import type { Json, JsonObject } from './value.js';

const PIECE_LENGTH = 64;
/** Its pieces must fit the arguments of one call. */
const LONGEST_PACKED = 500_000;
/** Enough for a turn and those that it is being compared with. */
const MOST_UNPACKED = 6;

/** A history has several forms at once, such as with real folders and with placeholders, whose pieces may begin alike. */
const MOST_FORMS = 6;

/** By their first item, the latest first. */
const pieces = new WeakMap<JsonObject, Json[][]>();
const unpacked: Packed[] = [];

function standsAt(piece: Json[], list: Json[], start: number): boolean {
  for (let at = 0; at < PIECE_LENGTH; at++) if (piece[at] !== list[start + at]) return false;
  return true;
}

function pieceAt(list: Json[], start: number): Json[] {
  const first = list[start];
  if (!(first instanceof Map) || start + PIECE_LENGTH > list.length) return list.slice(start, start + PIECE_LENGTH);
  const known = pieces.get(first) ?? [];
  for (const piece of known) if (standsAt(piece, list, start)) return piece;
  const piece = list.slice(start, start + PIECE_LENGTH);
  pieces.set(first, [piece, ...known].slice(0, MOST_FORMS));
  return piece;
}

/** An object whose long lists are held in pieces, which it shares with the others that have them. */
export class Packed {
  private readonly rest: JsonObject;
  private readonly lists: [name: string, pieces: Json[][]][] = [];
  private whole?: JsonObject;

  constructor(value: JsonObject) {
    this.rest = new Map(value);
    for (const [name, list] of value) {
      if (!isLongList(list) || list.length > LONGEST_PACKED) continue;
      const own: Json[][] = [];
      for (let start = 0; start < list.length; start += PIECE_LENGTH) own.push(pieceAt(list, start));
      this.lists.push([name, own]);
      this.rest.set(name, null);
    }
    this.keep(value);
  }

  /** The same content each time, but the same object only until the next `await`, or a few others are unpacked. */
  get value(): JsonObject {
    if (this.whole) return this.whole;
    const whole = new Map(this.rest);
    for (const [name, own] of this.lists) whole.set(name, ([] as Json[]).concat(...own));
    return this.keep(whole);
  }

  private static dropAll(): void {
    for (const one of unpacked.splice(0)) one.whole = undefined;
  }

  private keep(whole: JsonObject): JsonObject {
    this.whole = whole;
    // A list that outlived its request would move to the old heap, which is seldom collected.
    if (unpacked.length === 0) queueMicrotask(Packed.dropAll);
    const oldest = unpacked.push(this) > MOST_UNPACKED ? unpacked.shift() : undefined;
    if (oldest) oldest.whole = undefined;
    return whole;
  }
}
