// Finds rules that hide generated values wherever a cassette has them, and nothing besides.

import { cached } from '../../../base/lists.js';
import type { MaskRule } from '../rules.js';
import type { View } from '../view.js';
import type { Site, Varying } from './changes.js';
import type { Evidence } from './evidence.js';
import type { Look } from './generated.js';
import { rulesAt, withoutPlace } from './site-rules.js';

/** Rules that hide values of one look, and the change that they were first needed for. */
export interface Family {
  origin: Varying;
  rules: MaskRule[];
  /** The recorded values that they hide. */
  values: Set<string>;
}

/** More than anyone would read, and a sign that the value is no label but content. */
const MOST_RULES = 24;
/** A shorter value turns up elsewhere by chance. */
const SHORTEST_FOLLOWED = 6;

export const isDistinctive = (value: string, { role }: Look): boolean =>
  role !== 'measure' && value.length >= SHORTEST_FOLLOWED;

export class Cover {
  readonly families = new Map<string, Family>();
  private readonly varying: ReadonlySet<string>;
  private readonly taken = new Set<string>();
  private readonly followed = new Set<string>();

  constructor(
    private readonly evidence: Evidence,
    changes: readonly Varying[],
  ) {
    this.varying = new Set(changes.flatMap(({ site, now }) => [site.value, now]));
  }

  /** False when this value, or one like it in a later turn, cannot be hidden without hiding something that counts. */
  add(change: Varying, view: View): boolean {
    const { site, now, look } = change;
    if (isDistinctive(now, look) && look.role !== 'day' && this.evidence.isRecorded(now)) return false;
    const name = `${look.kind} ${look.role} ${look.kind ? '' : look.shape}`;
    const family = cached(this.families, name, (): Family => ({ origin: change, rules: [], values: new Set() }));
    const waiting = new Set([site.value]);
    if (!this.hide(site, view, look, family, waiting)) return false;
    // A set's iterator also visits what `hide` adds on the way.
    let lookedFor = 0;
    for (const value of waiting) {
      if (waiting.size > lookedFor) this.evidence.lookFor([...waiting]);
      lookedFor = waiting.size;
      family.values.add(value);
      if (this.followed.has(value) || !isDistinctive(value, look) || !(look.shape || look.kind)) continue;
      this.followed.add(value);
      if (look.role === 'id' && this.evidence.cameFromServer(value)) return false;
      // The day of the recording can also be a date that someone wrote.
      if (look.role === 'day' && this.evidence.wasSent(value)) continue;
      for (const other of this.evidence.sitesOf(value)) {
        const isNamed = site.start === undefined && other.site.path.at(-1) === site.path.at(-1);
        const at = isNamed ? { ...other.site, start: undefined } : other.site;
        if (!this.hide(at, other.view, look, family, waiting)) return false;
      }
    }
    return true;
  }

  private hide(site: Site, view: View, look: Look, family: Family, waiting: Set<string>): boolean {
    const varies = (word: string): boolean =>
      word.length > 3 && [...this.varying].some((value) => value.includes(word));
    const candidates = rulesAt(site, look, view, varies);
    if (candidates.some((rule) => this.taken.has(JSON.stringify(rule)))) return true;
    const rule = candidates.find((candidate) => this.hidesOnlyGenerated(candidate, look));
    if (!rule || this.taken.size >= MOST_RULES) return false;
    this.taken.add(JSON.stringify(rule));
    family.rules.push(rule);
    // What follows the same words in another field, as in another API's system prompt, has the same origin.
    const anywhere = withoutPlace(rule);
    const reach = anywhere && this.hidesOnlyGenerated(anywhere, look) ? [rule, anywhere] : [rule];
    for (const value of reach.flatMap((one) => this.evidence.hiddenBy(one).recorded.flat())) waiting.add(value);
    return true;
  }

  private hidesOnlyGenerated(rule: MaskRule, look: Look): boolean {
    const { recorded, sent } = this.evidence.hiddenBy(rule);
    const all = new Set(recorded.flat());
    if (![...all, ...sent.flat()].every((value) => this.varying.has(value) || look.admits(value))) return false;
    // Two durations that were equal by chance would have to be equal in every run.
    if (look.role === 'measure') return recorded.every((values) => new Set(values).size === values.length);
    // What this run sent just as it was recorded does not vary.
    return !sent.flat().some((value) => all.has(value) && (isDistinctive(value, look) || !this.varying.has(value)));
  }
}
