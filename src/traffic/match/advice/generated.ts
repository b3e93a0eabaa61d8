// Tells a value that a program made up from one that a person chose. In doubt, a person chose it.

import { escapePattern } from '../../../base/text.js';
import { wordsOf } from '../../redact/looks.js';
import type { Kind } from './tokens.js';

/** What two values of one origin have in common. */
export interface Look {
  /** A regular expression for such values. */
  shape: string;
  /** The built-in mask that knows them. */
  kind?: Kind;
  /**
   * `label`: it only tells one run or call from another. `id`: it could also name a thing that is asked about.
   * `day`: a date. `measure`: a duration.
   */
  role: 'label' | 'id' | 'day' | 'measure';
  /** Whether another value of this shape, in the same place, can be taken for generated as well. */
  admits(text: string): boolean;
}

/** A recorded value and this run's, with the name of their field and the text around the recorded one. */
export interface Sighting {
  old: string;
  now: string;
  field: string;
  before: string;
  after: string;
}

const anyOf = (words: string): RegExp => new RegExp(`(?:^| )(?:${words.replace(/\n */g, '')})$`);

const CHOSEN = anyOf(`(?:order|invoice|account|customer|user|tenant|sku|product|item|ticket|booking|payment|charge
  |tracking|serial|coupon|code|amount|price|total|count|model|version|deployment|commit|sha\\d*|hash|checksum|digest
  |etag|password|key|token|secret|signature)s?(?: (?:id|uuid|number|no|ref|reference|is|was))*`);
const RUN_LABEL = anyOf(
  'nonce|pid|run|run id|traceparent|(?:trace|span|correlation) id|idempotency key|cache ?bust(?:er)?',
);
const REQUEST_LABEL = anyOf('(?:request|session|invocation) id');
const CALL_LABEL = anyOf('call|toolu|tooluse|(?:call|tool use) id|tool calls id');
const CLOCK = anyOf(`(?:now|today|today s date|current (?:date|time|datetime|date and time)|timestamp|ts|created|updated
  |generated|sent|started|finished)(?: (?:is|at|on|utc))*|^(?:date|time)`);
const DURATION = anyOf(`(?:elapsed|latency|took|wall time|(?:execution|response) time)(?: (?:time|ms|s|seconds))*
  |duration ms|(?:passed|failed|finished|completed|done|ran|tests) in`);
const SECONDS = /^ ?(?:m?s|secs?|(?:milli)?seconds?)\b/;
const EPOCH = /^(?:1[5-9]|2\d)\d{8}(?:\d{3}|\d{6}|\d{9}|\.\d+)?$/;
const NUMBER = /^\d+(?:\.\d+)?$/;
const HEX = /^[\da-f]+$/;
const DAY_MS = 86_400_000;

const always = (): boolean => true;
const spoken = (text: string): string => wordsOf(text).join(' ');

/** Whether the words just before the value say so, or the field's name where no words do. */
function isCalled(name: RegExp, { field, before }: Pick<Sighting, 'field' | 'before'>): boolean {
  const words = spoken(before.slice(-60).replace(/^.*\n/s, ''));
  return name.test(words) || (!/\s/.test(before) && name.test(spoken(field)));
}

const isLabelled = (sighting: Sighting): boolean =>
  [RUN_LABEL, REQUEST_LABEL, CALL_LABEL].some((name) => isCalled(name, sighting));

const switches = (text: string): number => text.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0;

/** Made of things that can be read aloud: `report`, `iPhone15Pro`, `claude-3-opus`, `2024`. */
export function isReadable(text: string): boolean {
  if (switches(text) > 2 || /[b-df-hj-np-tv-xz]{5}/i.test(text)) return false;
  const words = text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? [];
  const syllables = words.filter((word) => word.length > 2 && /[aeiouy]/i.test(word) && !/[^aeiouy]{4}/i.test(word));
  return syllables.join('').length >= 0.75 * words.join('').length;
}

/** An edit changes a few characters, and chance nearly all. */
const changedCharacters = (old: string, now: string): number => [...old].filter((one, at) => one !== now[at]).length;

function randomShape(old: string, now: string, shortest: number): string | undefined {
  const both = old + now;
  const [least, most] = [Math.min(old.length, now.length), Math.max(old.length, now.length)];
  if (least < shortest || most > 64 || most - least > (least < 9 ? 0 : 2) || !/^[\w-]+$/.test(both)) return undefined;
  if (changedCharacters(old, now) < Math.min(8, least * 0.6)) return undefined;
  const length = least === most ? `{${least}}` : `{${least - 2},${most + 2}}`;
  if (HEX.test(both)) return /[a-f]/.test(both) && /\d/.test(both) ? `[0-9a-f]${length}` : undefined;
  // Short codes in capitals are what bookings and products have.
  if (!/[a-z]/.test(both) && least < 16) return undefined;
  const readable = [old, now].filter(isReadable);
  if (readable.length === 2 || readable.some((text) => !/\d/.test(text) || !/[a-z]/i.test(text))) return undefined;
  const letters = `${/[A-Z]/.test(both) ? 'A-Z' : ''}${/[a-z]/.test(both) ? 'a-z' : ''}`;
  // Two samples of 21 characters, the length of a nanoid, often lack the `_` and `-` that the next one has.
  return /[_-]/.test(both) || (least === 21 && letters.length > 3) ? `[\\w-]${length}` : `[${letters}0-9]${length}`;
}

export const isNear = (milliseconds: number, clock: number | undefined): boolean =>
  clock !== undefined && Math.abs(milliseconds - clock) < 1.5 * DAY_MS;

function numberLook(sighting: Sighting, clock: number | undefined): Look | undefined {
  const { old, now, field, before, after } = sighting;
  const shape = (old + now).includes('.') ? '\\d+(?:\\.\\d+)?' : '\\d+';
  if (isCalled(DURATION, sighting) && (before === '' || SECONDS.test(after))) {
    return { shape: '\\d+(?:\\.\\d+)?', role: 'measure', admits: always };
  }
  // "Run 5 miles" has a count, and "run-5" a label.
  const isLabel = isCalled(RUN_LABEL, sighting) || isCalled(CALL_LABEL, sighting);
  const isCount = /\b(?:run|call):? $/i.test(before) || (before === '' && /call$|.run$/i.test(field));
  if (isLabel && !isCount) return { shape, role: 'label', admits: always };
  if (!EPOCH.test(old) || !EPOCH.test(now)) return undefined;
  const isClock = isCalled(CLOCK, sighting) || /^[_t]$/.test(field) || isNear(Number(now.slice(0, 10)) * 1000, clock);
  return isClock ? { shape, kind: 'timestamp', role: 'label', admits: (text) => EPOCH.test(text) } : undefined;
}

/** `\d+-\d+-\d+` for `2031-02-03`. */
export function outlineOf(...texts: string[]): string {
  const outlines = texts.map((text) =>
    escapePattern(text).replace(/[AP]M|\d+(?:st|nd|rd|th)|\d+|[A-Z][a-z]+/g, (part) => {
      if (/^\d/.test(part)) return /\d$/.test(part) ? '\\d+' : '\\d+[a-z]{2}';
      return /^[AP]M$/.test(part) ? '[AP]M' : '[A-Z][a-z]+';
    }),
  );
  return [...new Set(outlines)].sort((a, b) => b.length - a.length).join('|');
}

/** People say times to the minute. */
const hasSeconds = (text: string): boolean => /\d:\d\d:(?!00(?:\.0+)?(?![.\d]))\d\d|T\d{4}(?!00)\d\d/.test(text);

const lastName = (path: string): string => path.replace(/^.*[\\/]/, '');
const isTemporaryName = (path: string): boolean =>
  /pytest-\d+|[\\/]tmp[\w.-]{5,}$/.test(path) || !isReadable(lastName(path).slice(-6)) || /\d{4}$/.test(path);

/** The look of a value that the built-in mask `kind` would hide, unless a person seems to have chosen it. */
export function builtInLook(kind: Kind, sighting: Sighting, clock: number | undefined): Look | undefined {
  const { old, now } = sighting;
  const isClock = isCalled(CLOCK, sighting) || isNear(Date.parse(now), clock);
  switch (kind) {
    case 'timestamp': {
      if (!isClock && !(hasSeconds(old) || hasSeconds(now))) return undefined;
      const admits = isCalled(CLOCK, sighting) ? always : hasSeconds;
      return { kind, shape: outlineOf(old, now), role: 'label', admits };
    }
    case 'date':
      return isClock ? { kind, shape: outlineOf(old, now), role: 'day', admits: () => false } : undefined;
    case 'uuid': {
      const isLabel = isLabelled(sighting);
      if (!isLabel && (isCalled(CHOSEN, sighting) || changedCharacters(old, now) < 5)) return undefined;
      const shape = /[A-F]/.test(old + now) ? '[0-9A-Fa-f-]{36}' : '[0-9a-f-]{36}';
      return { kind, shape, role: isLabel ? 'label' : 'id', admits: always };
    }
    case 'tmpdir': {
      if (![old, now].some(isTemporaryName) && lastName(old) !== lastName(now)) return undefined;
      const stem = (path: string): string => /^(?:tmp|[^\d_.-]*[_.-]|)/.exec(lastName(path))?.[0] ?? '';
      const admits = (path: string): boolean => isTemporaryName(path) || (stem(old) !== '' && stem(path) === stem(old));
      return stem(old) === stem(now) ? { kind, shape: '', role: 'label', admits } : undefined;
    }
    case 'port': {
      const admits = (port: string): boolean => Number(port) >= 16_384;
      return admits(old) || admits(now) ? { kind, shape: '\\d{5}', role: 'label', admits } : undefined;
    }
  }
}

/** The ways to take words such as `call_x7` and `call_k2` apart at a separator, with most left in common first. */
function* cores({ old, now, field, before, after }: Sighting): Generator<Sighting> {
  const [olds, nows] = [old, now].map((word) => word.split(/(?<=[_-])|(?=[_-])/)) as [string[], string[]];
  let [head, tail] = [0, 0];
  const shorter = Math.min(olds.length, nows.length);
  while (head < shorter - 1 && olds[head] === nows[head]) head++;
  while (tail < shorter - head - 1 && olds.at(-1 - tail) === nows.at(-1 - tail)) tail++;
  const [start, end] = [olds.slice(0, head).join(''), olds.slice(olds.length - tail).join('')];
  for (const prefix of [...(now.startsWith(`${start}tmp`) ? [`${start}tmp`] : []), start]) {
    if (!old.startsWith(prefix)) continue;
    const core = (word: string): string => word.slice(prefix.length, word.length - end.length);
    yield { old: core(old), now: core(now), field, before: before + prefix, after: end + after };
  }
}

/** The generated part of a word that changed, if it has one. */
export function wordLook(word: Sighting, clock: number | undefined): { core: Sighting; look: Look } | undefined {
  for (const core of cores(word)) {
    const { old, now, before } = core;
    // Python's tempfile: often all letters, so that only its form gives it away.
    if (before.endsWith('tmp') && [old, now].every((text) => /^[a-z\d_]{8}$/.test(text))) {
      if (/^[a-z_]+$/.test(old + now) && isReadable(old) && isReadable(now)) return undefined;
      return { core, look: { shape: '[a-z0-9_]{8}', role: 'label', admits: always } };
    }
    const isLabel = isLabelled(core);
    if (!isLabel && (isCalled(CHOSEN, core) || isCalled(CHOSEN, word))) return undefined;
    if (NUMBER.test(old) && NUMBER.test(now)) {
      const look = numberLook(core, clock);
      return look && { core, look };
    }
    const hasPrefix = before.length > word.before.length;
    const shape = randomShape(old, now, hasPrefix || isLabel ? 6 : 8);
    const admits = (text: string): boolean => hasPrefix || HEX.test(text) || /\d/.test(text) || !isReadable(text);
    if (shape) return { core, look: { shape, role: isLabel ? 'label' : 'id', admits } };
  }
  return undefined;
}

/** The look of a field whose name says that all of it is generated. A side is undefined where the field is absent. */
export function fieldLook(field: string, values: readonly (string | undefined)[]): Look | undefined {
  const name = spoken(field);
  const all = (test: (text: string) => boolean, role: Look['role']): Look | undefined =>
    values.every((text) => text === undefined || test(text)) ? { shape: '', role, admits: test } : undefined;
  const isOneValue = (text: string): boolean => /^[\w.:+/=-]{1,128}$/.test(text);
  const isMadeUp = (text: string): boolean => isOneValue(text) && (/\d/.test(text) || !isReadable(text));
  if (DURATION.test(name)) return all((text) => NUMBER.test(text), 'measure');
  if (/(?:^| )nonce$/.test(name)) return all(isOneValue, 'label');
  // `run` can also hold a command, and `dry_run` a setting.
  if (/(?:^| )run$/.test(name)) return undefined;
  if (RUN_LABEL.test(name)) return all(isMadeUp, 'label');
  if (REQUEST_LABEL.test(name)) return all((text) => isMadeUp(text) && !/^\D*\d{1,9}$/.test(text), 'label');
  return CLOCK.test(name) || /^[_t]$/.test(field) ? all((text) => EPOCH.test(text), 'label') : undefined;
}
