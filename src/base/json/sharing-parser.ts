import { isUtf8 } from 'node:buffer';
import { cached } from '../lists.js';
import { JsonDepthError, parseJson } from './parse.js';
import { RepeatedObjects, RUN } from './repeats.js';
import type { Json, JsonObject } from './value.js';

/** That of a request's messages and tools: in a list, in an object. */
const ITEM_DEPTH = 2;
const MOST_CHARACTERS = 1_000_000;

/** Parses a series of documents, so that an item which they have in common is one object in all of them. */
export class SharingParser {
  private readonly items = new RepeatedObjects(ITEM_DEPTH, (text) => parseJson(text, ITEM_DEPTH));
  /** The strings outside the items, such as a system prompt. */
  private readonly texts = new Map<string, string>();
  private characters = 0;

  /** What `parseJson` gives, or undefined where it would give that or throw. */
  parse(bytes: Buffer): Json | undefined {
    if (!isUtf8(bytes)) return undefined;
    try {
      const { text, runs } = this.items.outline(bytes);
      const outline = parseJson(text);
      return outline === undefined ? undefined : this.filled(outline, runs, 0);
    } catch (error) {
      if (error instanceof JsonDepthError) return undefined;
      throw error;
    }
  }

  private filled(value: Json, runs: Json[][], depth: number): Json | undefined {
    if (typeof value === 'string') return this.text(value);
    if (depth === ITEM_DEPTH || !(value instanceof Map || Array.isArray(value))) return value;
    const parts: Json[][] = [];
    for (const child of value.values()) {
      const run = depth + 1 === ITEM_DEPTH && child instanceof Map ? runs[Number(child.get(RUN))] : undefined;
      const own = run ? null : this.filled(child, runs, depth + 1);
      // Several objects in a row are no member's value.
      if (own === undefined || (run && run.length > 1 && value instanceof Map)) return undefined;
      parts.push(run ?? [own]);
    }
    // A list that was built by pushing would keep its spare room.
    if (Array.isArray(value)) return parts.length === 1 ? parts[0]?.slice() : parts.flat();
    const members: JsonObject = new Map();
    for (const key of value.keys()) members.set(this.text(key), parts[members.size]?.[0] ?? null);
    return members;
  }

  private text(text: string): string {
    if (this.characters > MOST_CHARACTERS) {
      this.texts.clear();
      this.characters = 0;
    }
    return cached(this.texts, text, () => {
      this.characters += text.length;
      return text;
    });
  }
}
