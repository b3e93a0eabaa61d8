import { parseEmbedded } from '../../base/json/parse.js';
import type { Json } from '../../base/json/value.js';
import { cached } from '../../base/lists.js';
import { Needles } from '../../base/needles.js';
import { PLACEHOLDER } from '../redact/sanitised.js';
import { holdsPlaceholder } from './placeholders.js';

const ANCHOR = 24;

/** The text on either side of a placeholder. An empty side is the start or the end of the text. */
export type Surroundings = [before: string, after: string];

export function surroundingsIn(text: string): Surroundings[] {
  const pieces = text.split(PLACEHOLDER);
  return pieces.slice(1).map((after, index) => [(pieces[index] ?? '').slice(-ANCHOR), after.slice(0, ANCHOR)]);
}

/** The places where a cassette has placeholders, by which a secret is also found in a message that has moved. */
export class SecretPlaces {
  readonly fields = new Set<string>();
  /** By what stands before a placeholder, what follows it on its line. */
  private readonly followers = new Map<string, Set<string>>();
  private readonly anchors = new Needles();

  get isEmpty(): boolean {
    return this.fields.size + this.followers.size === 0;
  }

  add(given: Json, field = ''): this {
    if (!holdsPlaceholder(given)) return this;
    const value = (typeof given === 'string' && parseEmbedded(given)) || given;
    if (value === PLACEHOLDER) this.fields.add(field);
    else if (typeof value === 'string') for (const around of surroundingsIn(value)) this.note(around);
    else if (value instanceof Map) for (const [key, child] of value) this.add(child, key);
    else if (Array.isArray(value)) for (const item of value) this.add(item, field);
    return this;
  }

  /** Those whose first side `text` has, cut at the line's end. Of the second sides that it lacks, one stands for all. */
  surroundingsFor(text: string): Surroundings[] {
    if (this.followers.size === 0) return [];
    const found = this.anchors.foundIn(text);
    return [...found].flatMap((before) => {
      const followers = this.followers.get(before);
      if (!followers) return [];
      const sides = [...found].filter((after) => followers.has(after));
      for (const after of followers) if (!found.has(after) && sides.push(after)) break;
      return sides.map((after): Surroundings => [before, after]);
    });
  }

  private note([before, after]: Surroundings): void {
    const follows = after.split('\n', 1)[0] ?? '';
    cached(this.followers, before, () => new Set()).add(follows);
    this.anchors.add(before);
    this.anchors.add(follows);
  }
}
