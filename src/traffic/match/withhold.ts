// What stands opposite a placeholder may be the secret itself, which this run has not yet seen used as one.
import { parseEmbedded } from '../../base/json/parse.js';
import { mapChildren, mapStrings } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { detectStyle, scalarText, writeJson } from '../../base/json/write.js';
import { isDummy } from '../redact/looks.js';
import { PLACEHOLDER } from '../redact/sanitised.js';
import { alignedDifferences } from './align.js';
import { holdsPlaceholder } from './placeholders.js';
import { type SecretPlaces, type Surroundings, surroundingsIn } from './secret-places.js';
import type { View } from './view.js';

export const WITHHELD = '<withheld>';
const SHORT_ANCHOR = 8;
/** Withholding a shorter value wherever it stands would take bites out of ordinary words. */
const SHORTEST_SPREAD = 4;

type Range = [start: number, end: number];

const count = (text: string, part: string): number => text.split(part).length - 1;

/** As much of an anchor as `text` still has, counted from the placeholder's side, since an edit may be near it. */
function anchorIn(text: string, anchor: string, cut: (anchor: string) => string): string | undefined {
  if (text.includes(anchor)) return anchor;
  return anchor.length > SHORT_ANCHOR ? anchorIn(text, cut(anchor), cut) : undefined;
}

/** From the first place where the secret could begin to the last where it could end. */
function widestRange(text: string, [before, after]: Surroundings): Range {
  const left = anchorIn(text, before, (anchor) => anchor.slice(1));
  const right = anchorIn(text, after, (anchor) => anchor.slice(0, -1));
  const start = left === undefined ? 0 : text.indexOf(left) + left.length;
  const end = right === undefined ? text.length : text.lastIndexOf(right);
  return start <= end ? [start, end] : [0, text.length];
}

/** The words of `text` that `recorded` lacks and that are no plain words: the secret, if it has moved. */
function oddWords(text: string, recorded: string): Range[] {
  return [...text.matchAll(/\S{8,}/g)].flatMap(({ 0: word, index }): Range[] => {
    const isPlain = /^\W*\p{L}\p{Ll}*\W*$/u.test(word) || word.includes(PLACEHOLDER) || recorded.includes(word);
    return isPlain ? [] : [[index, index + word.length]];
  });
}

/** Where words that led up to a secret in some recording stand in `text`: from there to what followed it, or the line's end. */
function rangesAfter(text: string, [before, follows]: Surroundings): Range[] {
  const ranges: Range[] = [];
  for (let at = text.indexOf(before); at !== -1; at = before ? text.indexOf(before, at + 1) : -1) {
    const start = at + before.length;
    const line = text.slice(start).split('\n', 1)[0] ?? '';
    const end = follows ? line.lastIndexOf(follows) : line.length;
    if (before.length >= SHORT_ANCHOR) ranges.push([start, start + (end === -1 ? line.length : end)]);
    else if (end !== -1 && (before + follows).length >= SHORT_ANCHOR) ranges.push([start, start + end]);
  }
  return ranges;
}

/** Hides in `shown` what could be a secret that `redacted`, or another request with `places`, has a placeholder for. */
export class Withholding {
  private readonly rangesByText = new Map<string, Range[]>();
  private readonly wholes = new Set<Json>();
  private readonly secrets = new Set<string>();
  private openText?: string;

  constructor(
    private readonly redacted: View | undefined,
    shown: View,
    private readonly places: SecretPlaces,
  ) {
    for (const { before, after } of redacted ? alignedDifferences(redacted, shown) : []) {
      if (before === undefined || after === undefined || after === null || !holdsPlaceholder(before)) continue;
      if (typeof before !== 'string' || typeof after !== 'string') this.wholes.add(after);
      else {
        const filledOtherwise = ([left, right]: Surroundings): boolean => {
          const passage = left + PLACEHOLDER + right;
          return !(left && right) || count(after, passage) < count(before, passage);
        };
        const unsettled = surroundingsIn(before).filter(filledOtherwise);
        const isEdited = unsettled.some((around) => !around.every((anchor) => after.includes(anchor)));
        // With as many placeholders as the recording, this text has had its secrets recognised.
        const isRedacted = isEdited && count(after, PLACEHOLDER) >= count(before, PLACEHOLDER);
        const ranges = isRedacted ? [] : unsettled.map((around) => widestRange(after, around));
        if (isEdited) ranges.push(...oddWords(after, before));
        this.rangesByText.set(after, [...(this.rangesByText.get(after) ?? []), ...ranges]);
      }
    }
    this.inPlace(shown, '');
  }

  private get open(): string {
    this.openText ??= this.redacted ? writeJson(this.redacted) : '';
    return this.openText;
  }

  /** A request, or any part of it. */
  value(value: Json): Json {
    return mapStrings(this.inPlace(value, ''), (text) => this.anywhere(text));
  }

  /** Takes what has been withheld in one place out of any other text, also where a URL has escaped it. */
  anywhere(text: string): string {
    if (this.secrets.size === 0) return text;
    const spellings = [...this.secrets].flatMap((secret) => {
      const escaped = encodeURIComponent(secret.toWellFormed());
      const inForm = new URLSearchParams({ '': secret }).toString().slice(1);
      return [secret, JSON.stringify(secret).slice(1, -1), escaped, inForm];
    });
    return spellings
      .sort((a, b) => b.length - a.length)
      .reduce((rest, secret) => rest.replaceAll(secret, WITHHELD), text);
  }

  private inPlace(value: Json, field: string): Json {
    if (this.places.isEmpty && this.wholes.size + this.rangesByText.size === 0) return value;
    const isList = Array.isArray(value);
    const isUnderSecretName = this.places.fields.has(field) && value !== null && !isList && !this.isOpen(value);
    if (this.wholes.has(value) || isUnderSecretName) {
      if (typeof value !== 'string') mapStrings(value, (text) => this.withhold(text));
      return this.withhold(scalarText(value));
    }
    if (typeof value !== 'string')
      return mapChildren(value, (child, key) => this.inPlace(child, isList ? field : String(key)));
    const opened = this.rangesByText.has(value) ? undefined : parseEmbedded(value);
    if (!opened) return this.inText(value);
    const inner = this.inPlace(opened, field);
    return inner === opened ? value : writeJson(inner, detectStyle(opened, value));
  }

  /** The other request has it in plain view. */
  private isOpen(value: Json): boolean {
    return this.open.includes(typeof value === 'string' ? JSON.stringify(value) : writeJson(value));
  }

  private inText(text: string): string {
    const found = this.places.surroundingsFor(text).flatMap((around) => rangesAfter(text, around));
    const elsewhere = found.length > 0 && this.isOpen(text) ? [] : found;
    const isPlain = ([start, end]: Range): boolean => !text.startsWith(PLACEHOLDER, start) && start < end;
    const ranges = [...(this.rangesByText.get(text) ?? []), ...elsewhere.filter(isPlain)].sort((a, b) => a[0] - b[0]);
    let [result, from] = ['', 0];
    for (let index = 0; index < ranges.length; ) {
      let [start, end] = ranges[index++] as Range;
      for (let next = ranges[index]; next && next[0] <= end; next = ranges[++index]) end = Math.max(end, next[1]);
      result += text.slice(from, start) + this.withhold(text.slice(start, end));
      from = end;
    }
    return result + text.slice(from);
  }

  private withhold(text: string): string {
    if (text === '' || text === WITHHELD) return text;
    if (/^[\w.-]+$/.test(text) && isDummy(text)) return PLACEHOLDER;
    // The passage can hold more than the secret, so each of its new words is looked for elsewhere too.
    const words = text.split(/\s+/).map((word) => word.replace(/^["'(]+|["'),.;]+$/g, ''));
    for (const secret of [text, ...words.filter((word) => word.length >= 2 * SHORTEST_SPREAD)]) {
      if (secret.length >= SHORTEST_SPREAD && !this.open.includes(secret) && !PLACEHOLDER.includes(secret))
        this.secrets.add(secret);
    }
    return WITHHELD;
  }
}
