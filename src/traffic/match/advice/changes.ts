// Reads the differences between a recorded request and a sent one as values that vary from run to run.
import { canonical } from '../../../base/json/canonical.js';
import { type Difference, differences } from '../../../base/json/diff.js';
import { type JsonPath, valueAt } from '../../../base/json/path.js';
import { isNumber, type Json } from '../../../base/json/value.js';
import { scalarText } from '../../../base/json/write.js';
import { PLACEHOLDER } from '../../redact/sanitised.js';
import { VERSION_FIELD } from '../built-in-masks.js';
import type { MaskRule } from '../rules.js';
import type { View } from '../view.js';
import { builtInLook, fieldLook, type Look, type Sighting, wordLook } from './generated.js';
import { tokenise } from './tokens.js';

/** A value in a recorded request. `start` is where it stands in the text at `path`; a whole field has none. */
export interface Site {
  path: JsonPath;
  text: string;
  start?: number;
  value: string;
}

/** A generated value. */
export interface Varying {
  site: Site;
  now: string;
  look: Look;
}

/** The same content in another form, which `rule` makes equal. */
export interface Reformed {
  path?: JsonPath;
  rule: MaskRule;
  old: string;
  now: string;
}

/** Lists of a JSON Schema whose order means nothing. */
export const SETS = new Set<unknown>(['required', 'enum']);
const DIGITS = [6, 5, 4];
/** A shorter value is echoed only as a whole word. */
const SHORTEST_CORE = 8;

const withLineFeeds = (text: string): string => text.replace(/\r(?=\n)|\\r(?=\\n)/g, '');

/** `tool_calls id` for `tool_calls[0].id`, since `id` alone says little. */
export function fieldOf(path: JsonPath): string {
  const names = path.slice(1).filter((step) => typeof step === 'string');
  return names.slice(names.at(-1) === 'id' ? -2 : -1).join(' ');
}

function inText(path: JsonPath, text: string, sent: string, clock: number | undefined): Varying[] | undefined {
  const [old, now] = [tokenise(text), tokenise(sent)];
  if (old.frame !== now.frame || old.tokens.length !== now.tokens.length) return undefined;
  const found: Varying[] = [];
  for (const [index, { text: value, start, kind }] of old.tokens.entries()) {
    const other = now.tokens[index];
    if (!other || other.text === value || [value, other.text].includes(PLACEHOLDER)) continue;
    if (other.kind !== kind) return undefined;
    const [before, after] = [text.slice(Math.max(0, start - 80), start), text.slice(start + value.length).slice(0, 20)];
    const word: Sighting = { old: value, now: other.text, field: fieldOf(path), before, after };
    const { core, look } = kind ? { core: word, look: builtInLook(kind, word, clock) } : (wordLook(word, clock) ?? {});
    if (!core || !look) return undefined;
    const prefix = core.before.slice(before.length);
    const kept =
      core.old.length < SHORTEST_CORE && look.role !== 'measure' ? (/[a-z]+[_-]$/i.exec(prefix)?.[0] ?? '') : '';
    const site = { path, text, start: start + prefix.length - kept.length, value: kept + core.old };
    found.push({ site, now: kept + core.now, look: { ...look, shape: kept + look.shape } });
  }
  return found;
}

function reordered({ path }: Difference, recorded: View, sent: View): Reformed | undefined {
  const listPath = path.slice(0, -1);
  const [old, now] = [valueAt(recorded, ...listPath), valueAt(sent, ...listPath)];
  if (!SETS.has(listPath.at(-1)) || !Array.isArray(old) || !Array.isArray(now)) return undefined;
  const [one, other] = [old, now].map((list) => list.map(canonical).sort().join());
  if (one !== other) return undefined;
  return { path: listPath, rule: { unordered: true }, old: scalarText(old), now: scalarText(now) };
}

/** Two results of one floating-point sum, which agree in far more digits than anyone would write. */
function rounded({ path, before, after }: Difference): Reformed | undefined {
  if (!isNumber(before) || !isNumber(after)) return undefined;
  const [old, now] = [scalarText(before), scalarText(after)];
  const [a, b] = [Number(old), Number(now)];
  const isNoise = /\.\d{8}/.test(`${old} ${now}`) && Math.abs(a - b) < 1e-6 * Math.min(1, Math.abs(a));
  const round = isNoise ? DIGITS.find((digits) => a.toFixed(digits) === b.toFixed(digits)) : undefined;
  return round === undefined ? undefined : { path, rule: { round }, old, now };
}

function changesAt(difference: Difference, clock: number | undefined): (Varying | Reformed)[] | undefined {
  const { path, before, after } = difference;
  const field = fieldOf(path);
  const isScalar = (value: Json | undefined): boolean =>
    value === undefined || typeof value === 'string' || isNumber(value);
  if (path[0] === 'method' || path[0] === 'headers' || VERSION_FIELD.test(field)) return undefined;
  if (!isScalar(before) || !isScalar(after)) return undefined;
  const [old, now] = [before, after].map((value) => (value === undefined ? undefined : scalarText(value)));
  const parts =
    old === undefined || now === undefined ? undefined : inText(path, withLineFeeds(old), withLineFeeds(now), clock);
  const named = typeof path.at(-1) === 'string' ? fieldLook(field, [old, now]) : undefined;
  if (named) {
    const own = parts?.length === 1 && parts[0]?.site.value === old ? parts[0]?.look : undefined;
    const look = { ...named, shape: own?.shape ?? '', kind: own?.kind };
    return [{ site: { path, text: old ?? '', value: old ?? '' }, now: now ?? '', look }];
  }
  if (!parts || old === undefined || now === undefined) {
    const change = rounded(difference);
    return change && [change];
  }
  const endings = old.length - withLineFeeds(old).length !== now.length - withLineFeeds(now).length;
  return endings ? [...parts, { rule: { use: 'line-endings' }, old: 'CRLF or LF', now: 'the other' }] : parts;
}

/** Undefined as soon as one difference could be an edit. `isSettled` names those that do not prevent a hit. */
export function changesBetween(
  recorded: View,
  sent: View,
  isSettled: (difference: Difference) => boolean,
  clock: number | undefined,
): (Varying | Reformed)[] | undefined {
  const changes: (Varying | Reformed)[] = [];
  for (const difference of differences(recorded, sent)) {
    if (isSettled(difference)) continue;
    const order = reordered(difference, recorded, sent);
    const found = order ? [order] : changesAt(difference, clock);
    if (!found) return undefined;
    changes.push(...found);
  }
  return changes;
}
