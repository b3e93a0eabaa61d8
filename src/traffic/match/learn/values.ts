// Judges one value by what the recording and each replay have in its place.
import { builtInLook, fieldLook, isNear, isReadable, outlineOf, type Sighting, wordLook } from '../advice/generated.js';
import { MASK_PATTERNS, VERSION_FIELD } from '../built-in-masks.js';

/** The recorded value, and then each replay's. */
export type Samples<T = string> = readonly [recorded: T, ...sent: T[]];

export interface Value {
  samples: Samples;
  field: string;
  /** The recorded text on either side. */
  before: string;
  after: string;
}

export interface Noise {
  kind: 'id' | 'clock' | 'duration' | 'number';
  /** A regular expression for such values. */
  shape: string;
}

export interface Judging {
  /** When the requests were sent, in milliseconds. */
  clock: number;
  /** Takes whatever looks random for noise, with no second replay to show it. Good for a hint, never for a rule. */
  byLooks?: boolean;
}

export const TIME_OF_DAY = '(?<![\\d:])[0-2]?\\d:[0-5]\\d(?::[0-6]\\d(?:[.,]\\d+)?)?(?:\\s?[AP]M)?(?![\\d:])';
const DECIMAL = '\\d+(?:\\.\\d+)?';
export const NUMBER = `${DECIMAL}(?:e-\\d+)?`;

const MACHINE_ID = /(?:device|install(?:ation)?|machine)[ _-]?id\W*$/i;
/** A shorter one was given by a person, to a thing that is asked about. */
const SHORTEST_MACHINE_ID = 16;
/** As a program labels it, and not as a sentence would. */
const PROCESS_ID = /^(?:process_?|pg?)id$|\b(?:process[ _-]?|pg?)id["']?[:=] ?$/i;
const CURRENCY = '[$€£¥₹]|\\b(?:usd|eur|gbp|jpy|chf|cad|aud|inr|cny)\\b';
const MONEY = new RegExp(
  `(?:(?:amount|price|total|balance|cost|(?<![a-z])cent)s?(?: is| of)?\\W*|(?:${CURRENCY}) ?)$`,
  'i',
);
const MONEY_UNIT = new RegExp(`^(?:[.,]\\d+)* ?(?:${CURRENCY}|(?:dollar|euro|pound|cent|rupee)s?\\b|yen\\b)`, 'i');
const TIME_UNIT = /^ ?(?:[mnµ]?s|secs?|(?:milli)?seconds?)\b/;
const DURATION_FIELD = /(?:duration|elapsed|latency|seconds|(?:^|_)ms|[a-z]Ms)$/;
const EPOCH = /^[12]\d{9}(?:\d{3}|\d{6}|\d{9})?(?:\.\d+)?$/;

export const varies = ([, ...sent]: Samples): boolean => new Set(sent).size > 1;
export const firstChanged = ([old, ...sent]: Samples): string => sent.find((text) => text !== old) ?? old;
export const mapSamples = <T, U>(samples: Samples<T>, change: (item: T) => U): Samples<U> => [
  change(samples[0]),
  ...samples.slice(1).map(change),
];

/** With one replay there is only a value's look to go by. */
const isFirstSight = (samples: Samples): boolean => samples.length === 2;
const allAre = (pattern: string, samples: readonly string[]): boolean =>
  samples.every((text) => new RegExp(`^(?:${pattern})$`).test(text));
const sightingOf = ({ samples, ...around }: Value): Sighting => ({
  ...around,
  old: samples[0],
  now: firstChanged(samples),
});
const isCalled = (name: RegExp, { field, before }: Value): boolean => name.test(before.slice(-40) || field);

/** Without the parts that all samples begin and end with, as `call_` in `call_x7` and `call_k2`. */
export function coreOf(value: Value): Value {
  const { samples, before, after } = value;
  if (!samples.every((text) => /^[\w-]+$/.test(text))) return value;
  if (allAre(`${MASK_PATTERNS.uuid}|${MASK_PATTERNS.date}`, samples)) return value;
  const parts = samples[0].split(/(?<=[_-])|(?=[_-])/);
  const cuts = parts.map((_, at) => [parts.slice(0, at).join(''), parts.slice(at).join('')] as const);
  const isHead = (head: string): boolean => /[_-]$/.test(head) && samples.every((text) => text.startsWith(head));
  const head = cuts.findLast(([start]) => isHead(start))?.[0] ?? '';
  const isTail = (tail: string): boolean =>
    /^[_-]/.test(tail) && samples.every((text) => text.slice(head.length + 1).endsWith(tail));
  const tail = cuts.find(([, end]) => isTail(end))?.[1] ?? '';
  const cores = mapSamples(samples, (text) => text.slice(head.length, text.length - tail.length));
  return { ...value, samples: cores, before: before + head, after: tail + after };
}

function clockNoise(kind: 'timestamp' | 'date', value: Value, { clock }: Judging): Noise | undefined {
  const [, ...sent] = value.samples;
  const moments = sent.map((text) => Date.parse(text.replace(' at ', ' ').replace(/(?<=\d)(?:st|nd|rd|th)/, '')));
  const isNow = moments.every((moment) => isNear(moment, clock));
  // A moment that someone chose moves with the time zone too, but only by whole hours.
  const ticks = new Set(sent.map((text) => /:[\d:.,]+/.exec(text)?.[0])).size > 1;
  const isToday = sent.every((text) => text === new Date(clock).toISOString().slice(0, 10));
  const isClock = varies(value.samples)
    ? isNow || ticks || moments.some(Number.isNaN)
    : isToday || (isNow && builtInLook(kind, sightingOf(value), undefined) !== undefined);
  return isClock ? { kind: 'clock', shape: outlineOf(...value.samples) } : undefined;
}

function numberNoise(value: Value, { clock }: Judging): Noise | undefined {
  const { samples, field, before, after } = value;
  const look = wordLook(sightingOf(value), clock)?.look ?? (before ? undefined : fieldLook(field, samples));
  const isTimed = TIME_UNIT.test(after) || (before === '' && DURATION_FIELD.test(field));
  const isEpoch = samples.every((text) => EPOCH.test(text));
  if (!isEpoch && (look?.role === 'measure' || (isTimed && varies(samples)))) {
    return { kind: 'duration', shape: samples.some((text) => /^0\.000|e/.test(text)) ? NUMBER : DECIMAL };
  }
  const isLabel = look !== undefined && isFirstSight(samples);
  const isMoney = isCalled(MONEY, value) || MONEY_UNIT.test(after);
  const isNoise = varies(samples) ? !isMoney : isLabel || isCalled(PROCESS_ID, value);
  if (!isNoise) return undefined;
  return { kind: isEpoch ? 'clock' : 'number', shape: ['\\d+', DECIMAL].find((one) => allAre(one, samples)) ?? NUMBER };
}

function idShape(samples: Samples): string {
  const lengths = samples.map(({ length }) => length);
  const [least, most] = [Math.min(...lengths), Math.max(...lengths)];
  const length = least === most ? `{${least}}` : `{${Math.max(1, least - 2)},${most + 2}}`;
  if (allAre('[0-9a-f]+', samples)) return `[0-9a-f]${length}`;
  return `${allAre('[\\w-]+', samples) ? '[\\w-]' : '[\\w+/=-]'}${length}`;
}

function idNoise(value: Value, { clock, byLooks }: Judging): Noise | undefined {
  const { samples, field, before, after } = value;
  const isUuid = allAre(MASK_PATTERNS.uuid, samples);
  const noise: Noise = { kind: 'id', shape: isUuid ? '[0-9A-Fa-f-]{36}' : idShape(samples) };
  const isMadeUp = (text: string): boolean => text.length > 3 && (/\d/.test(text) || !isReadable(text));
  if (!allAre('[\\w+/=-]+', samples) || !samples.some(isMadeUp)) return undefined;
  if (varies(samples) || (isCalled(MACHINE_ID, value) && samples[0].length >= SHORTEST_MACHINE_ID)) return noise;
  const look = isUuid ? builtInLook('uuid', sightingOf(value), clock) : wordLook(sightingOf(value), clock)?.look;
  if (byLooks) return look || (before.endsWith('=') && allAre('[0-9a-f]{5,}', samples)) ? noise : undefined;
  // An id that every replay shares may name the thing that is asked about.
  const { role } = look ?? (before + after ? undefined : fieldLook(field, samples)) ?? {};
  return role === 'label' && isFirstSight(samples) ? noise : undefined;
}

/** Undefined for what could be an edit, and for words, which are content even when they vary. */
export function noiseIn(value: Value, judging: Judging): Noise | undefined {
  const { samples, field } = value;
  if (VERSION_FIELD.test(field)) return undefined;
  const kind = (['timestamp', 'date'] as const).find((name) => allAre(MASK_PATTERNS[name], samples));
  if (kind) return clockNoise(kind, value, judging);
  if (allAre(TIME_OF_DAY, samples)) {
    return varies(samples) ? { kind: 'clock', shape: outlineOf(...samples) } : undefined;
  }
  return allAre(NUMBER, samples) ? numberNoise(value, judging) : idNoise(value, judging);
}
