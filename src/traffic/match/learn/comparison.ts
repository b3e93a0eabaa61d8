// Lays a recorded request beside what each replay sent in its place, and sorts the differences into noise and edits.
import { fingerprintOfItem, shortCanonical } from '../../../base/json/canonical.js';
import { isLongList } from '../../../base/json/long-lists.js';
import { parseEmbedded } from '../../../base/json/parse.js';
import { type JsonPath, valueAt } from '../../../base/json/path.js';
import { isNumber, type Json } from '../../../base/json/value.js';
import { scalarText } from '../../../base/json/write.js';
import { wordsOf } from '../../redact/looks.js';
import { PLACEHOLDER } from '../../redact/sanitised.js';
import { fieldOf, SETS } from '../advice/changes.js';
import { MASK_PATTERNS } from '../built-in-masks.js';
import type { MaskRule } from '../rules.js';
import type { View } from '../view.js';
import { type Fact, withoutFact } from './facts.js';
import { isShuffled, shuffleAround } from './order.js';
import {
  coreOf,
  type Judging,
  mapSamples,
  type Noise,
  NUMBER,
  noiseIn,
  type Samples,
  TIME_OF_DAY,
  type Value,
  varies,
} from './values.js';

/** A generated value. `isNumber` when it is all of a JSON number. */
export type NoisyValue = Value & Noise & { path: JsonPath; isNumber: boolean };

/** Noise whose rule needs only its place added. */
export interface NoisyPassage {
  path: JsonPath;
  what: string;
  rule: MaskRule;
  samples: Samples;
}

const { timestamp, date, uuid } = MASK_PATTERNS;
const KNOWN = new RegExp(`(${timestamp}|${date}|${uuid}|${TIME_OF_DAY})`);
const WORD = new RegExp(`(${NUMBER}(?=[mnµ]?s\\b)|\\d+\\.\\d+(?:e-\\d+)?(?!\\.?\\d)|[\\p{L}\\p{N}_-]+)`, 'u');

const VALIDATORS = new Set<unknown>(['if-none-match', 'if-modified-since']);
const GIT_FIELD = /\b(?:git|commit|has changes|dirty)\b/i;

/** The ways to cut a line into values, at the odd indexes, and what stands between them. The second is for base64. */
const SPLITTERS: ((line: string) => string[])[] = [
  (line) => line.split(KNOWN).flatMap((piece, at) => (at % 2 === 1 ? piece : piece.split(WORD))),
  (line) => line.split(/([\w+/-]+={0,2}(?![\w+/-])|[\w+/-]+)/),
];

const isAll = <T extends Json>(
  samples: Samples<Json | undefined>,
  test: (value: Json | undefined) => value is T,
): samples is Samples<T> => samples.every(test);

const areEqual = (samples: Samples): boolean => samples.every((text) => text === samples[0]);
const lineUp = (samples: Samples<readonly string[]>): boolean =>
  samples.every(
    (pieces) =>
      pieces.length === samples[0].length && pieces.every((one, at) => at % 2 === 1 || one === samples[0][at]),
  );

export class Comparison {
  readonly values: NoisyValue[] = [];
  readonly passages: NoisyPassage[] = [];
  /** Every value that differs, noise or not. */
  readonly changed: Samples[] = [];
  hasEdits = false;
  private readonly isRead: boolean;

  constructor(
    views: Samples<View>,
    private readonly facts: readonly Fact[],
    private readonly judging: Judging,
  ) {
    this.isRead = views[0].get('method') === 'GET';
    this.compare(views, []);
  }

  get hasNoise(): boolean {
    return this.values.length + this.passages.length > 0;
  }

  private compare(samples: Samples<Json | undefined>, path: JsonPath): void {
    if (samples.every((value) => value === samples[0]) || samples.includes(PLACEHOLDER)) return;
    if (isAll(samples, (value) => value instanceof Map)) {
      for (const key of new Set(samples.flatMap((object) => [...object.keys()]))) {
        this.compare(
          mapSamples(samples, (object) => object.get(key)),
          [...path, key],
        );
      }
      return;
    }
    const spelt = mapSamples(samples, (value) => (value === undefined ? '' : shortCanonical(value)));
    if (areEqual(spelt)) return;
    // A long history is never shown whole.
    const isHistory = samples.every((value) => isLongList(value) && valueAt(value, 0, 'role') !== undefined);
    const written = isHistory ? spelt : mapSamples(samples, (value) => (value === undefined ? '' : scalarText(value)));
    if (this.isRepositoryState(written, path) || this.isRevalidation(written, path)) return;
    if (isAll(samples, (value) => typeof value === 'string')) this.compareTexts(samples, path);
    else if (isAll(samples, isNumber)) this.judge(path, mapSamples(samples, scalarText), '', '', true);
    else if (isAll(samples, (value) => Array.isArray(value))) this.compareLists(samples, written, path);
    else this.hasEdits = true;
  }

  /** Clients tell the server of the checkout beside the prompt, under its folder's name and as soon as git answers. */
  private isRepositoryState(written: Samples, path: JsonPath): boolean {
    if (!path.slice(0, -1).some((step) => /metadata$/i.test(String(step)))) return false;
    const comesAndGoes = written.includes('') && written.some((text) => /"[^"]*commit[^"]*":/i.test(text));
    if (!comesAndGoes && !GIT_FIELD.test(wordsOf(String(path.at(-1))).join(' '))) return false;
    const folder = path.findIndex((step) => /[\\/]/.test(String(step)));
    const place = folder === -1 ? path : path.slice(0, folder);
    this.passages.push({
      path: place,
      what: 'The state of the checkout',
      rule: { independent: true },
      samples: written,
    });
    return true;
  }

  /** A client that has the reply in its cache asks whether it has changed. The whole reply answers that too. */
  private isRevalidation(written: Samples, path: JsonPath): boolean {
    if (!this.isRead || path[0] !== 'headers' || !VALIDATORS.has(path[1]) || written[0] !== '') return false;
    this.passages.push({ path, what: "The state of the client's cache", rule: {}, samples: written });
    return true;
  }

  private compareLists(samples: Samples<Json[]>, written: Samples, path: JsonPath): void {
    const [old] = samples;
    const prints = mapSamples(samples, (items) => items.map(fingerprintOfItem));
    if (isShuffled(prints)) {
      const isConversation = old.some((item) => item instanceof Map && item.has('role'));
      if (isConversation || !(varies(written) || this.judging.byLooks || SETS.has(path.at(-1)))) this.hasEdits = true;
      else this.passages.push({ path, what: 'The order of a list', rule: { unordered: true }, samples: written });
    } else if (samples.some(({ length }) => length !== old.length)) this.hasEdits = true;
    else {
      for (const index of old.keys()) {
        if (areEqual(mapSamples(prints, (all) => all[index] ?? ''))) continue;
        this.compare(
          mapSamples(samples, (items) => items[index]),
          [...path, index],
        );
      }
    }
  }

  private compareTexts(texts: Samples, path: JsonPath): void {
    const opened = mapSamples(texts, parseEmbedded);
    if (opened.every(Boolean)) {
      this.compare(opened, path);
      return;
    }
    const found: NoisyPassage[] = [];
    let rest = texts;
    for (const fact of this.facts) {
      const split = mapSamples(rest, (text) => withoutFact(text, fact));
      const samples = mapSamples(split, ({ hidden }) => hidden);
      const isNext = found[0]?.what === this.facts[0]?.what && fact.afterCommit?.test(texts[0]);
      if (!isNext && (areEqual(samples) || (fact.mustVary && !varies(samples)))) continue;
      found.push({ path, what: fact.what, rule: { pattern: fact.pattern, independent: true }, samples });
      rest = mapSamples(split, (one) => one.rest);
    }
    const lines = mapSamples(rest, (text) => ['', ...text.split(/(\n)/), '']);
    if (!lineUp(lines)) this.hasEdits = true;
    else {
      this.passages.push(...found);
      this.eachChange(lines, path, (samples, before) => this.compareLines(samples, path, before));
    }
  }

  private compareLines(lines: Samples, path: JsonPath, earlier: string): void {
    const pieces = SPLITTERS.map((split) => mapSamples(lines, split)).find(lineUp);
    if (!pieces) this.hasEdits ||= !lines.some((line) => line.includes(PLACEHOLDER));
    else this.eachChange(pieces, path, (samples, before, after) => this.judge(path, samples, earlier + before, after));
  }

  /** Calls `visit` for each piece that differs, unless it has only changed places with its neighbours. */
  private eachChange(
    pieces: Samples<readonly string[]>,
    path: JsonPath,
    visit: (samples: Samples, before: string, after: string) => void,
  ): void {
    const [old] = pieces;
    for (let at = 1; at < old.length; at += 2) {
      const samples = mapSamples(pieces, (one) => one[at] ?? '');
      if (areEqual(samples)) continue;
      const shuffle = shuffleAround(pieces, at, !this.judging.byLooks);
      if (shuffle) {
        const lists = mapSamples(pieces, (one) => one.slice(shuffle.from, shuffle.to + 1).join(''));
        const rule = { pattern: shuffle.pattern, independent: true };
        this.passages.push({ path, what: 'The order of a list', rule, samples: lists });
        at = shuffle.to;
      } else visit(samples, old.slice(0, at).join(''), old.slice(at + 1).join(''));
    }
  }

  private judge(path: JsonPath, samples: Samples, before: string, after: string, isNumber = false): void {
    // What stands opposite a placeholder may be the secret.
    if (samples.some((text) => text.includes(PLACEHOLDER))) return;
    const value = coreOf({ samples, field: fieldOf(path), before, after });
    const noise = noiseIn(value, this.judging);
    this.changed.push(value.samples);
    if (noise) this.values.push({ ...value, ...noise, path, isNumber });
    else this.hasEdits = true;
  }
}
