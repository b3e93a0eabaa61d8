// From pairs of a recorded request and the one sent in its place, to the narrowest masks that make them hits.
import type { Difference } from '../../../base/json/diff.js';
import { groupBy } from '../../../base/lists.js';
import { Needles } from '../../../base/needles.js';
import { bodyBytes } from '../../http/body.js';
import type { Reply, Request } from '../../http/types.js';
import type { Sanitised } from '../../redact/sanitised.js';
import type { Matcher } from '../matcher.js';
import { unknownsOppositePlaceholders } from '../placeholders.js';
import type { Mask, MaskRule } from '../rules.js';
import { placeOf, type View } from '../view.js';
import { changesBetween, type Reformed, type Varying } from './changes.js';
import { Cover, type Family, isDistinctive } from './cover.js';
import { Evidence } from './evidence.js';
import { placeKeys, withoutPlace } from './site-rules.js';

/** A hit is a pair too: it shows which values do not vary. */
export interface Pair {
  recorded: Sanitised<Request>;
  sent: Sanitised<Request>;
}

export interface Recorded {
  request: Sanitised<Request>;
  response?: Reply;
  /** For a turn of a long conversation. Its own `request` may be costly to get. */
  historyLength?: number;
  /** A later turn that has all that this one has, in the same places, and is read instead. */
  cover?: { request: Sanitised<Request> };
}

export interface Trial {
  /** The rules already in force. */
  matcher: Matcher;
  /** The whole cassette, in order. */
  recordings: readonly Recorded[];
  /** What the run sends in place of keys. */
  dummies?: readonly string[];
  /** When the requests were sent, in milliseconds: a date near to it was probably read from the clock. */
  clock?: number;
}

export type Circumstances = Omit<Trial, 'recordings'>;

export interface Suggestion {
  mask: Mask;
  example: { place: string; recorded: string; sent: string };
}

export interface Advice {
  suggestions: Suggestion[];
  /** The pairs that still miss, because something in them could be an edit. */
  uncured: Pair[];
  /** How many recorded values look like masked ones, stand in other places, and have not been sent yet. */
  alike: number;
}

type Cure = Omit<Advice, 'uncured'>;

interface Reading {
  pair: Pair;
  view: View;
  changes: (Varying | Reformed)[];
}

const MOST_SUGGESTIONS = 8;

const isVarying = (change: Varying | Reformed): change is Varying => 'look' in change;
const masksOf = (suggestions: readonly Suggestion[]): Mask[] => suggestions.map(({ mask }) => mask);

function isSame(recorded: View, sent: View, { dummies = [] }: Circumstances): boolean {
  return unknownsOppositePlaceholders(recorded, sent, { dummies })?.length === 0;
}

/** Whether the pair is an exact hit under `matcher`. */
function isHit({ recorded, sent }: Pair, matcher: Matcher, trial: Circumstances): boolean {
  if (recorded === sent || matcher.key(recorded).masked === matcher.key(sent).masked) return true;
  return isSame(matcher.comparedView(recorded), matcher.comparedView(sent), trial);
}

function read(pair: Pair, trial: Circumstances): Reading | undefined {
  const [view, sent] = [trial.matcher.comparedView(pair.recorded), trial.matcher.comparedView(pair.sent)];
  const isSettled = ({ before, after }: Difference): boolean =>
    isSame(new Map([['', before ?? null]]), new Map([['', after ?? null]]), trial);
  const changes = changesBetween(view, sent, isSettled, trial.clock);
  return changes && { pair, view, changes };
}

/** Equal for misses that differ in the same places and ways. Undefined for one that no mask can cure. */
export function kindOfMiss(pair: Pair, how: Circumstances): string | undefined {
  const changes = read(pair, how)?.changes;
  return changes?.map((one) => (isVarying(one) ? `${one.site.path} ${one.look.role}` : `${one.path}`)).join('\n');
}

/** Whether the pair is a hit with `masks` too. */
export const cures = (masks: readonly Mask[], pair: Pair, how: Circumstances): boolean =>
  isHit(pair, how.matcher.with(masks), how);

/** Whether two recordings with different replies would become one request. */
function confuses(masks: readonly Mask[], { matcher, recordings }: Trial): boolean {
  const wider = matcher.with(masks);
  const first = new Map<string, Recorded>();
  const byLength = groupBy(recordings, ({ historyLength }) => historyLength);
  return recordings.some((recording) => {
    if (byLength.get(recording.historyLength)?.length === 1) return false;
    const { masked } = wider.key(recording.request);
    const other = first.get(masked) ?? recording;
    first.set(masked, other);
    if (matcher.key(other.request).masked === matcher.key(recording.request).masked) return false;
    const [one, two] = [other.response, recording.response];
    return !one || !two || one.status !== two.status || !bodyBytes(one.body).equals(bodyBytes(two.body));
  });
}

/** Shorter ways to write a family's rules, where they hide the very same values in every request. */
function shorterForms({ origin: { look }, rules }: Family, evidence: Evidence): MaskRule[][] {
  const distinct = (all: MaskRule[]): MaskRule[] => [
    ...new Map(all.map((rule) => [JSON.stringify(rule), rule])).values(),
  ];
  const hidden = (all: readonly MaskRule[]): string[] =>
    (['recorded', 'sent'] as const).flatMap((side) => {
      const lists = all.map((rule) => evidence.hiddenBy(rule)[side]);
      return (lists[0] ?? []).map((_, at) => [...new Set(lists.flatMap((list) => list[at] ?? []))].sort().join('\n'));
    });
  const { kind: use } = look;
  const forms: MaskRule[][] = use ? [[{ use }]] : [];
  const patterns = rules.flatMap((rule) => withoutPlace(rule) ?? []);
  if (patterns.length === rules.length && distinct(patterns).length < rules.length) forms.push(distinct(patterns));
  const wanted = hidden(rules).join('\0');
  const hidesNoMore = (form: MaskRule[]): boolean =>
    hidden(form).join('\0') === wanted && !form.some((rule) => hidesAgain(rule, evidence));
  return forms.filter(hidesNoMore);
}

/** A value can be sent anew in one place and unchanged in another, where it must go on counting. */
function hidesAgain(rule: MaskRule, evidence: Evidence): boolean {
  const { recorded, sent } = evidence.hiddenBy(rule);
  const all = new Set(recorded.flat());
  return sent.flat().some((value) => all.has(value));
}

function suggestionsFor({ origin, values }: Family, rules: readonly MaskRule[], evidence: Evidence): Suggestion[] {
  const { site, now, look } = origin;
  const example = { place: placeOf({ path: site.path }), recorded: site.value, sent: now };
  // A client that reads the old value in a reply would send it back beside the new one.
  const echo = [...values].some((value) => isDistinctive(value, look) && evidence.isRepeatedInReply(value));
  return rules.map((rule) => ({ mask: echo ? { ...rule, echo } : asWritten(rule), example }));
}

const asWritten = (rule: MaskRule): Mask => (rule.use && Object.keys(rule).length === 1 ? rule.use : rule);

function reformSuggestions(readings: readonly Reading[]): Suggestion[] {
  const byMask = new Map<string, Suggestion>();
  for (const { view, changes } of readings) {
    for (const change of changes) {
      if (isVarying(change)) continue;
      const { path, rule, old, now } = change;
      const mask = asWritten({ ...(path && placeKeys(path, view)), ...rule });
      const example = { place: path ? placeOf({ path }) : 'body', recorded: old, sent: now };
      byMask.set(JSON.stringify(mask), { mask, example });
    }
  }
  return [...byMask.values()];
}

function countAlike(families: readonly Family[], evidence: Evidence): number {
  const masked = families.flatMap(({ values }) => [...values]).join('\0');
  const alike = families.flatMap(({ origin: { look } }) => {
    const values = look.kind ? new Set(evidence.hiddenBy({ use: look.kind }).recorded.flat()) : [];
    const isMasked = new Needles(values).foundIn(masked);
    return [...values].filter((value) => look.admits(value) && !isMasked.has(value));
  });
  evidence.lookFor(alike);
  return new Set(alike.filter((value) => !evidence.wasSent(value) && !evidence.cameFromServer(value))).size;
}

/** Masks that cure all of `readings` and have passed every trial, or undefined. */
function cure(readings: readonly Reading[], evidence: Evidence, trial: Trial): Cure | undefined {
  const cover = new Cover(
    evidence,
    readings.flatMap(({ changes }) => changes.filter(isVarying)),
  );
  for (const { view, changes } of readings) {
    if (!changes.filter(isVarying).every((change) => cover.add(change, view))) return undefined;
  }
  const families = [...cover.families.values()];
  const ids = families.flatMap(({ origin, rules }) => (['id', 'day'].includes(origin.look.role) ? rules : []));
  if (ids.length > 0 && confuses(ids, trial)) return undefined;
  const works = (groups: readonly Suggestion[][]): boolean => {
    const matcher = trial.matcher.with(masksOf(groups.flat()));
    return readings.every(({ pair }) => isHit(pair, matcher, trial));
  };
  let groups = [
    ...families.map((family) => suggestionsFor(family, family.rules, evidence)),
    reformSuggestions(readings),
  ];
  if (!works(groups)) return undefined;
  for (const [index, family] of families.entries()) {
    const shorter = shorterForms(family, evidence).map((form) =>
      groups.with(index, suggestionsFor(family, form, evidence)),
    );
    groups = shorter.find(works) ?? groups;
  }
  const distinct = new Map(groups.flat().map((suggestion) => [JSON.stringify(suggestion.mask), suggestion]));
  if (distinct.size > MOST_SUGGESTIONS * readings.length) return undefined;
  return { suggestions: [...distinct.values()], alike: countAlike(families, evidence) };
}

/**
 * Each mask hides only values that look generated, follows them through every recording, and hides nothing that a
 * pair shows to be unchanged. Where not all pairs can be cured together, the earlier ones come first.
 */
export function suggestMasks(pairs: readonly Pair[], trial: Trial): Advice {
  const { matcher, recordings } = trial;
  const missed = pairs.filter((pair) => !isHit(pair, matcher, trial));
  let readings = missed.flatMap((pair) => read(pair, trial) ?? []);
  if (readings.length === 0) return { suggestions: [], uncured: missed, alike: 0 };
  const evidence = new Evidence(
    recordings.map((one) => ({
      view: matcher.comparedView((one.cover ?? one).request),
      upTo: one.cover && one.historyLength,
      reply: one.response,
    })),
    pairs.map(({ sent }) => matcher.comparedView(sent)),
  );
  let found = cure(readings, evidence, trial);
  if (!found) {
    const oneByOne = readings.length > 1 ? readings : [];
    readings = [];
    for (const reading of oneByOne) {
      const more = cure([...readings, reading], evidence, trial);
      if (more) [found, readings] = [more, [...readings, reading]];
    }
  }
  const cured = new Set(readings.map(({ pair }) => pair));
  return { suggestions: [], alike: 0, ...found, uncured: missed.filter((pair) => !cured.has(pair)) };
}
