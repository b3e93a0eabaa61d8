import { cached } from './lists.js';

const START = 3;

const startAt = (text: string, at: number): number =>
  (text.charCodeAt(at) ^ (text.charCodeAt(at + 1) << 7) ^ (text.charCodeAt(at + 2) << 14)) & 0x3fffffff;

/** Texts to look for all at once. A search costs about the same however many there are. */
export class Needles {
  private readonly all = new Set<string>();
  private readonly lengthsByStart = new Map<number, Set<number>>();
  private readonly short = new Set<string>();

  constructor(needles: Iterable<string> = []) {
    for (const needle of needles) this.add(needle);
  }

  add(needle: string): void {
    this.all.add(needle);
    if (needle.length < START) this.short.add(needle);
    else cached(this.lengthsByStart, startAt(needle, 0), () => new Set()).add(needle.length);
  }

  foundIn(text: string): Set<string> {
    const found = new Set([...this.short].filter((needle) => text.includes(needle)));
    for (let at = 0; at + START <= text.length; at++) {
      const lengths = this.lengthsByStart.get(startAt(text, at));
      if (!lengths) continue;
      for (const length of lengths) {
        const piece = text.slice(at, at + length);
        if (this.all.has(piece)) found.add(piece);
      }
    }
    return found;
  }
}
