// Rules out most recordings before they are compared by `placeholders.ts`, and never one that would match. Each is filed
// under its rarest word that no placeholder could stand for or run into, so a request that matches it has that word.
import { fromBase64 } from '../../base/bytes.js';
import { canonical } from '../../base/json/canonical.js';
import { parseEmbedded } from '../../base/json/parse.js';
import type { Json } from '../../base/json/value.js';
import { addToGroup, cached } from '../../base/lists.js';
import { isDummy } from '../redact/looks.js';
import { PLACEHOLDER } from '../redact/sanitised.js';
import { DATA_URL, UNSET } from './placeholders.js';
import type { View } from './view.js';

/** A run of what a dummy is made of, or of characters beyond ASCII. Dots at its end are punctuation. */
const WORD = /[\w.-]*[\w-]|[^\0-\x7f]+/g;
/** Whatever stood in such a placeholder's place would be part of a longer word. */
const GLUED = new RegExp(`[\\w.\\x80-\\uffff-]${PLACEHOLDER}|${PLACEHOLDER}(?:\\.*[\\w-]|[^\\0-\\x7f])`);
const [AT_START, AT_END] = [/^(?:[\w.-]+|[^\0-\x7f]+)/, /[\w.\x80-\uffff-]/];
/** What is new in a request is at the end of its lists. */
const LAST_ITEMS = 4;

const wordsIn = (text: string): string[] => text.match(WORD) ?? [];
const childrenOf = (value: Json): Json[] | undefined =>
  value instanceof Map ? [...value.values()] : Array.isArray(value) ? value : undefined;

function withoutLastWord(text: string): string {
  let end = text.length;
  while (end > 0 && AT_END.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** The words that any text which matches this one has too. */
function firmWordsIn(text: string, isFormat1: boolean): string[] {
  if (isFormat1 && fromBase64(text.replace(DATA_URL, ''))?.includes(PLACEHOLDER)) return [];
  const words = text.split(PLACEHOLDER).flatMap((piece, index, { length }) => {
    const rest = index > 0 ? piece.replace(AT_START, '') : piece;
    return wordsIn(index < length - 1 ? withoutLastWord(rest) : rest);
  });
  const embedded = parseEmbedded(text);
  if (!embedded) return words;
  // It is compared as JSON with a text that is JSON too, and as it is written with any other.
  const inside = new Set(firmLeavesOf(embedded, isFormat1).flatMap((leaf) => firmWordsIn(leaf, isFormat1)));
  return words.filter((word) => inside.has(word));
}

function firmLeavesOf(value: Json, isFormat1: boolean): string[] {
  const children = Array.isArray(value) ? value.slice(-LAST_ITEMS) : childrenOf(value);
  if (children) return children.flatMap((child) => firmLeavesOf(child, isFormat1));
  // A placeholder may stand for nothing, and format 1 made 0 of a secret number.
  return value === null || (isFormat1 && value === 0) ? [] : [typeof value === 'string' ? value : canonical(value)];
}

/** False if its words do not tell what a recording could have opposite its placeholders. */
function collectWords(value: Json, words: Set<string>): boolean {
  const children = childrenOf(value);
  if (children) return children.every((child) => collectWords(child, words));
  const text = typeof value === 'string' ? value : canonical(value);
  for (const word of wordsIn(text)) words.add(word);
  const embedded = parseEmbedded(text);
  return !(text.includes(PLACEHOLDER) && GLUED.test(text)) && (!embedded || collectWords(embedded, words));
}

export class WordIndex<T> {
  private readonly counts = new Map<string, number>();
  private readonly byWord = new Map<string | undefined, number[]>();
  private size = 0;
  /** The texts that the recordings' words were taken from. The index holds for as long as no secret turns up in them. */
  readonly sources = new Set<string>();

  /** `recordings` may grow. */
  constructor(
    private readonly recordings: readonly T[],
    private readonly read: (recording: T) => { view: View; isFormat1: boolean },
  ) {}

  /** In their order. */
  candidatesFor(sent: View, dummies: readonly string[]): readonly T[] {
    const words = new Set([...UNSET, ...dummies].flatMap(wordsIn));
    if (!collectWords(sent, words)) return this.recordings;
    this.catchUp();
    const places = [undefined, ...words].flatMap((word) => this.byWord.get(word) ?? []);
    return places.sort((a, b) => a - b).map((place) => this.recordings[place] as T);
  }

  private catchUp(): void {
    const known = [new Map<string, string[]>(), new Map<string, string[]>()] as const;
    const added = this.recordings.slice(this.size).map((recording) => {
      const { view, isFormat1 } = this.read(recording);
      return firmLeavesOf(view, isFormat1).map((text) => {
        const words = cached(known[isFormat1 ? 1 : 0], text, () => firmWordsIn(text, isFormat1));
        for (const word of words) this.counts.set(word, (this.counts.get(word) ?? 0) + 1);
        return { text, words };
      });
    });
    for (const leaves of added) {
      let rarest: { word?: string; text: string; count: number } = { text: '', count: Number.POSITIVE_INFINITY };
      for (const { text, words } of leaves) {
        for (const word of words) {
          const count = this.counts.get(word) ?? 0;
          // A request's placeholder may stand opposite a dummy.
          if (count < rarest.count && !isDummy(word)) rarest = { word, text, count };
        }
      }
      addToGroup(this.byWord, rarest.word, this.size++);
      this.sources.add(rarest.text);
    }
  }
}
