import { yamlQuoted } from '../base/text.js';
import {
  type Advice,
  type Circumstances,
  cures,
  kindOfMiss,
  type Pair,
  suggestMasks,
} from '../traffic/match/advice/suggest.js';
import type { Key, Matcher } from '../traffic/match/matcher.js';
import type { Mask } from '../traffic/match/rules.js';
import type { Redactor } from '../traffic/redact/redactor.js';
import { LongTurns } from './playback/long-turns.js';
import type { Recording } from './playlist.js';

/** A listener can miss any number of times, and each miss is tried together with those remembered. */
const MOST_REMEMBERED = 12;
/**
 * A trial reads the whole cassette. After this many misses of one kind the last one's result stands, as long as it
 * cures the miss, until their number has doubled.
 */
const ALWAYS_TRIED = 8;
const MOST_KINDS = 1000;

const inYaml = (value: unknown): string => (typeof value === 'string' ? yamlQuoted(value) : String(value));

function asYaml(mask: Mask): string[] {
  if (typeof mask === 'string') return [`- ${mask}`];
  return Object.entries(mask).map(([key, value], index) => `${index === 0 ? '-' : ' '} ${key}: ${inYaml(value)}`);
}

const masksOf = ({ suggestions }: Advice): Mask[] => suggestions.map(({ mask }) => mask);

function linesOf(advice: Advice): string[] {
  const [masks, { alike }] = [masksOf(advice), advice];
  const lead = 'If that value should not affect the reply, add';
  const lines = masks.every((mask) => typeof mask === 'string')
    ? [`${lead} this flag, which makes it a hit: --mask ${masks.join(',')}`]
    : [
        `${lead} this to erdo-proxy.yaml, which makes it a hit:`,
        '  mask:',
        ...masks.flatMap(asYaml).map((line) => `    ${line}`),
      ];
  if (alike === 0) return lines;
  return [
    ...lines,
    `Other values of this kind (${alike} in the cassette) still count: nothing shows yet that they vary.`,
  ];
}

/** Advises masks for a run's misses. Each piece of advice also covers the misses before it. */
export class MaskAdviser {
  private misses: Pair[] = [];
  private readonly tried = new Map<string, { count: number; advice?: Advice }>();

  constructor(
    private readonly matcher: Matcher,
    private readonly redactor: Redactor,
  ) {}

  /** An earlier miss, of another request than this one, was meant for this recording. */
  isSpokenFor({ request }: Recording, key: Key): boolean {
    return this.misses.some(({ recorded, sent }) => recorded === request && this.matcher.key(sent).exact !== key.exact);
  }

  /** Nothing, unless masks have been tried and make `miss` a hit. */
  advise(miss: Pair, recordings: readonly Recording[], longTurns = new LongTurns(recordings)): string[] {
    const { matcher, redactor } = this;
    const isRetry = ({ sent }: Pair): boolean => matcher.key(sent).exact === matcher.key(miss.sent).exact;
    this.misses = [...this.misses.filter((pair) => !isRetry(pair)), miss].slice(-MOST_REMEMBERED);
    const how = { matcher, dummies: redactor.dummies(), clock: Date.now() };
    const kind = kindOfMiss(miss, how);
    if (kind === undefined) return [];
    const { count, advice: last } = this.tried.get(kind) ?? { count: 0 };
    const isDue = count < ALWAYS_TRIED || Number.isInteger(Math.log2(count));
    const holds = !isDue && (!last || cures(masksOf(last), miss, how));
    const advice = holds ? last : this.tryMasks(miss, recordings, longTurns, how);
    if (this.tried.size >= MOST_KINDS) this.tried.clear();
    this.tried.set(kind, { count: count + 1, advice });
    if (!advice) return [];
    const lines = linesOf(advice);
    // A rule that the log would redact is no longer the rule that was tried.
    return lines.every((line) => redactor.text(line) === line) ? lines : [];
  }

  private tryMasks(
    miss: Pair,
    recordings: readonly Recording[],
    longTurns: LongTurns,
    how: Circumstances,
  ): Advice | undefined {
    const hits = longTurns.lastPlayed().map(({ request }) => ({ recorded: request, sent: request }));
    const advice = suggestMasks([miss, ...this.misses.slice(0, -1), ...hits], {
      ...how,
      recordings: recordings.map((one) => ({
        get request() {
          return one.request;
        },
        response: one.interaction.response,
        historyLength: one.historyLength,
        cover: longTurns.coverOf(one),
      })),
    });
    return advice.suggestions.length === 0 || advice.uncured.includes(miss) ? undefined : advice;
  }
}
