import { InputError, messageOf } from '../../base/error.js';
import { parseEmbedded } from '../../base/json/parse.js';
import { type JsonPath, mapChildren } from '../../base/json/path.js';
import { compileQuery, type JsonQuery } from '../../base/json/query.js';
import type { Json } from '../../base/json/value.js';
import { headerNames } from '../http/headers.js';
import type { Header } from '../http/types.js';
import { hostMatcher, splitUrl } from '../http/url.js';
import { MASK_PATTERNS } from './built-in-masks.js';
import { type Effect, type MaskedValue, Masking, type Scope } from './masking.js';
import { type Mask, type MaskRule, maskProblem } from './rules.js';
import type { View } from './view.js';

const FILTER_AT_TOP = /^\$?\s*(?:\.\.)?\[[^\]]*\?/;

interface Rule extends Effect {
  path?: JsonQuery;
  /** Its path picks among the body's own members by what they hold. */
  filtersMembers: boolean;
  query?: string;
  header?: (name: string) => boolean;
  onHost?: (hostname: string, port: number) => boolean;
}

function compile(mask: Mask, id: number): Rule {
  const rule: MaskRule = typeof mask === 'string' ? { use: mask } : mask;
  const { use, pattern, path, query, header, host, round, unordered = false, echo = false, independent } = rule;
  const invalid = (problem: string): InputError =>
    new InputError(`the mask ${JSON.stringify(mask)} is not valid: ${problem}`);
  const problem = maskProblem(rule);
  if (problem) throw invalid(problem);
  const source = use && use !== 'line-endings' ? MASK_PATTERNS[use] : pattern;
  try {
    return {
      ...{ id, use, round, unordered, echo, independent, query },
      whole: !use && source === undefined && !unordered && round === undefined,
      pattern: source ? new RegExp(source, 'gd') : undefined,
      path: path === undefined ? undefined : compileQuery(path),
      filtersMembers: FILTER_AT_TOP.test(path ?? ''),
      header: header === undefined ? undefined : headerNames([header]),
      onHost: host === undefined ? undefined : hostMatcher([host]),
    };
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

function withStringsOpened(value: Json): Json {
  return mapChildren((typeof value === 'string' && parseEmbedded(value)) || value, withStringsOpened);
}

function addAt(root: Scope, path: JsonPath, rule: Rule): void {
  let scope = root;
  for (const step of path) {
    scope.children ??= new Map();
    const child = scope.children.get(step) ?? { effects: [] };
    scope.children.set(step, child);
    scope = child;
  }
  if (!scope.effects.includes(rule)) scope.effects.push(rule);
}

/** Where each rule applies. All places are found before anything is masked, so no rule moves another's. */
function scopeOf(view: View, rules: readonly Rule[]): Scope {
  const root: Scope = { effects: [] };
  const bodyKey = ['json', 'form', 'parts'].find((name) => view.has(name)) ?? 'query';
  const headers = view.get('headers');
  let body: Json | undefined;
  for (const rule of rules) {
    if (rule.path) {
      body ??= withStringsOpened(view.get(bodyKey) ?? null);
      for (const path of rule.path(body)) addAt(root, [bodyKey, ...path], rule);
    } else if (rule.header) {
      const names = headers instanceof Map ? [...headers.keys()] : [];
      for (const name of names.filter(rule.header)) addAt(root, ['headers', name], rule);
    } else addAt(root, rule.query === undefined ? [] : ['query', rule.query], rule);
  }
  return root;
}

/** The masks in force, compiled. */
export class Masks {
  private readonly rules: Rule[];

  constructor(masks: readonly Mask[]) {
    this.rules = masks.map(compile);
  }

  get isEmpty(): boolean {
    return this.rules.length === 0;
  }

  /** `headers` are all that the request has: one that does not count in matching may still be echoed. */
  apply(view: View, headers: readonly Header[] = []): { view: View; values: readonly MaskedValue[] } {
    const rules = this.rulesFor(String(view.get('url')));
    const masking = new Masking();
    const scope = scopeOf(view, rules);
    if (rules.some(({ unordered }) => unordered)) masking.numberOutsideUnordered(view, scope);
    const masked = masking.apply(view, scope) as View;
    for (const [name, value] of headers) {
      const effects = rules.filter((rule) => rule.echo && rule.header?.(name));
      if (effects.length > 0) masking.collectEchoes(value, { effects }, `header ${name}`);
    }
    return { view: masked, values: masking.values };
  }

  /** Whether a mask could take out all of this member of a JSON body, if it is a list, whatever its items are. */
  mayHideMember(name: string, url: string): boolean {
    const isHidden = ({ whole, path, filtersMembers }: Rule): boolean =>
      whole && (filtersMembers || path?.(new Map([[name, []]])).some(({ length }) => length < 2) === true);
    return this.rulesFor(url).some(isHidden);
  }

  hidesHeader(name: string, url: string): boolean {
    return this.rulesFor(url).some((rule) => rule.whole && rule.header?.(name));
  }

  /** One header's value under every mask that reaches it. Empty when it is masked whole. */
  header(name: string, value: string, url: string): string {
    const effects = this.rulesFor(url).filter((rule) => rule.header?.(name) ?? (!rule.path && !rule.query));
    return String(new Masking().apply(value, { effects }, name) ?? '');
  }

  private rulesFor(url: string): readonly Rule[] {
    if (!this.rules.some(({ onHost }) => onHost)) return this.rules;
    const { hostname, port } = splitUrl(url);
    return this.rules.filter(({ onHost }) => onHost?.(hostname, port) ?? true);
  }
}
