// Takes out of a view what its client added. Unlike a user's mask, a preset leaves no trace of which values were equal:
// the branch is the main one on one machine and not on the next.
import { fitsGlob } from '../../base/glob.js';
import { mapStrings } from '../../base/json/path.js';
import { SimpleQuery } from '../../base/json/simple-query.js';
import type { Json } from '../../base/json/value.js';
import { cached } from '../../base/lists.js';
import { escapePattern } from '../../base/text.js';
import type { Request } from '../http/types.js';
import type { Preset, PresetMask, PresetRequest } from '../presets/preset.js';
import { type MaskedValue, marker, showMarkers } from './masking.js';
import { type View, viewOf } from './view.js';

type Span = readonly [start: number, end: number];

export interface PresetResult {
  view: View;
  /** The presets that know this request. */
  names: readonly string[];
  hiddenHeaders: readonly string[];
  values: readonly MaskedValue[];
}

const queries = new Map<string, SimpleQuery>();
const queryOf = (path: string): SimpleQuery => cached(queries, path, () => new SimpleQuery(path));
const globals = new Map<RegExp, RegExp>();
const globalOf = (pattern: RegExp): RegExp => cached(globals, pattern, () => new RegExp(pattern, `${pattern.flags}gd`));

const bodyKeyOf = (view: View): string => (view.has('json') ? 'json' : view.has('form') ? 'form' : 'query');

/** The groups of each match, or all of it where the pattern has none. */
function spansOf(pattern: RegExp, text: string): Span[] {
  return [...text.matchAll(globalOf(pattern))].flatMap(({ indices = [] }) =>
    indices.slice(indices.length > 1 ? 1 : 0).filter((span) => span !== undefined),
  );
}

function hiddenSpans(text: string, pattern: RegExp, within?: RegExp): Span[] {
  if (!within) return spansOf(pattern, text);
  return spansOf(within, text).flatMap(([from, to]) =>
    spansOf(pattern, text.slice(from, to)).map(([start, end]): Span => [from + start, from + end]),
  );
}

/** The text with `pieces` in place of the spans, in turn, or with nothing there. */
function replaced(text: string, spans: readonly Span[], pieces: readonly string[] = []): string {
  const kept = spans.map(([start], index) => text.slice(spans[index - 1]?.[1] ?? 0, start) + (pieces[index] ?? ''));
  return kept.join('') + text.slice(spans.at(-1)?.[1] ?? 0);
}

type Test = (url: string, body: Json | undefined) => boolean;

/** Every request meets every test, so all that can be worked out beforehand is. */
function testFor({ url: glob = '*', has }: PresetRequest): Test {
  const piece = glob.split('*').reduce((longest, other) => (other.length > longest.length ? other : longest));
  const fits = (url: string): boolean => !piece || (url.includes(piece) && fitsGlob(glob, url));
  if (!has) return fits;
  const hasText = queryOf(has.path).some((text) => typeof text === 'string' && text.startsWith(has.starts ?? ''));
  return (url, body) => fits(url) && hasText(body);
}

/** An id is left where it is, and entered in `ids` with whether to echo it. */
function hide(
  view: View,
  { path, query, header, inUrl, within, pattern, unordered, isId, echo }: PresetMask,
  ids: Map<string, boolean>,
): View {
  const key = inUrl ? 'url' : path ? bodyKeyOf(view) : header ? 'headers' : 'query';
  const hidden = queryOf(inUrl ? '$' : (path ?? `$['${header ?? query}']`)).update(view.get(key) ?? null, (value) => {
    if (unordered && Array.isArray(value)) return value.toSorted();
    if (!pattern) return unordered ? value : undefined;
    if (typeof value !== 'string') return value;
    const spans = hiddenSpans(value, pattern, within);
    if (unordered) return replaced(value, spans, spans.map((span) => value.slice(...span)).sort());
    if (!isId) return replaced(value, spans);
    for (const span of spans) ids.set(value.slice(...span), echo === true);
    return value;
  });
  return new Map(view).set(key, hidden ?? null);
}

function withIdsNumbered(view: View, ids: readonly string[]): View {
  if (ids.length === 0) return view;
  const markers = new Map(ids.map((id, index) => [id, marker(`id ${index + 1}`)]));
  const anyId = new RegExp(`(?:${ids.map(escapePattern).join('|')})(?!\\d)`, 'g');
  return mapStrings(view, (text) => text.replace(anyId, (id) => markers.get(id) ?? id)) as View;
}

export class PresetMasks {
  private readonly kinds: { name: string; kind: PresetRequest; test: Test }[];

  constructor(presets: readonly Preset[]) {
    this.kinds = presets.flatMap(({ name, requests = [] }) =>
      requests.map((kind) => ({ name, kind, test: testFor(kind) })),
    );
  }

  /** Undefined for a request that no preset knows. */
  apply(sent: View): PresetResult | undefined {
    const body = sent.get(bodyKeyOf(sent));
    const url = String(sent.get('url'));
    const known = this.kinds.filter(({ test }) => test(url, body));
    if (known.length === 0) return undefined;
    const masks = known.flatMap(({ kind }) => kind.masks);
    const ids = new Map<string, boolean>();
    const view = masks.reduce((so, mask) => hide(so, mask, ids), sent);
    return {
      view: withIdsNumbered(view, [...ids.keys()]),
      names: [...new Set(known.map(({ name }) => name))],
      hiddenHeaders: masks.flatMap(({ header }) => header ?? []),
      values: [...ids].flatMap(([text, echo], index) => (echo ? { place: `id ${index}`, text } : [])),
    };
  }

  /** The request without what presets hide in its headers and its JSON, for those who read it as a conversation. */
  readonly strip = (request: Request): Request => {
    const result = request.body.kind === 'json' && this.apply(viewOf(request, () => false));
    if (!result) return request;
    const headers = request.headers.filter(([name]) => !result.hiddenHeaders.includes(name));
    return { ...request, headers, body: { kind: 'json', value: showMarkers(result.view.get('json') ?? null) } };
  };
}
