import { grouped } from '../../../base/display.js';
import { sum } from '../../../base/lists.js';
import type { Row } from './contents.js';
import { byId, foldsAround } from './dom.js';
import type { List, Place } from './list.js';
import { type Match, matchesIn, rangeOf } from './search.js';

const MAX_MARKS = 1000;

/** The folds that this search, or one before it, opened. */
const opened = new Set<HTMLDetailsElement>();

const isFrom = (place: Element, { element }: Match): boolean =>
  !(place.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_PRECEDING);

/** One search: its marks, the folds that it opened, and which match is the current one. */
export class Finder {
  private readonly rows: Row[];
  private current: { row: Row; index: number } | undefined;

  constructor(
    private readonly list: List,
    private readonly pattern: RegExp,
    private readonly counts: ReadonlyMap<Row, number>,
  ) {
    this.rows = [...counts.keys()].filter((row) => counts.get(row));
  }

  /** Makes the first match at or after `place` the current one, as a browser's own search does. */
  async start(place: Place | undefined): Promise<Place | undefined> {
    const row = this.rows.find(({ order }) => order >= (place?.row.order ?? 0)) ?? this.rows[0];
    if (row) {
      await this.list.include(row);
      const index = row === place?.row ? this.matches(row).findIndex((match) => isFrom(place.element, match)) : 0;
      this.current = { row, index: Math.max(0, index) };
    }
    return this.step(0);
  }

  /** Goes to the next match or the one before, round the ends. */
  async step(by: -1 | 0 | 1): Promise<Place | undefined> {
    if (!this.current) return void byId('found').replaceChildren('0 matches');
    let { row, index } = this.current;
    index += by;
    if (index < 0 || index >= this.count(row)) {
      row = this.rows.at((this.rows.indexOf(row) + by) % this.rows.length) ?? row;
      index = by < 0 ? this.count(row) - 1 : 0;
    }
    this.current = { row, index };
    await this.list.include(row);
    const passed = sum(this.rows.slice(0, this.rows.indexOf(row)), this.count);
    byId('found').replaceChildren(`${grouped(passed + index + 1)} of ${grouped(sum(this.rows, this.count))}`);
    this.mark();
    const match = this.matches(row)[index];
    if (!match) return undefined;
    const range = rangeOf(match);
    CSS.highlights.set('current', Object.assign(new Highlight(range), { priority: 1 }));
    this.reveal(match);
    scrollToRange(range, match.element);
    return { row, element: match.element };
  }

  /** Marks the drawn matches nearest to the current one. */
  mark(): void {
    const { row: here, index = 0 } = this.current ?? {};
    const [before, after]: [Match[], Match[]] = [[], []];
    for (const row of this.list.drawn) {
      const split = row === here ? index : row.order < (here?.order ?? 0) ? Number.POSITIVE_INFINITY : 0;
      for (const [at, match] of this.matches(row).entries()) (at < split ? before : after).push(match);
    }
    const near = [...before.slice(-MAX_MARKS / 2), ...after.slice(0, MAX_MARKS)];
    for (const match of near) this.reveal(match);
    CSS.highlights.set('found', new Highlight(...near.map(rangeOf)));
  }

  /** Takes the marks away and closes the folds again, but for those around `place`. */
  end(place: Place | undefined): void {
    const kept = foldsAround(place?.element);
    for (const fold of [...opened].filter((one) => !kept.includes(one))) {
      fold.open = false;
      opened.delete(fold);
    }
    CSS.highlights.clear();
    byId('found').replaceChildren();
  }

  private readonly count = (row: Row): number => this.counts.get(row) ?? 0;

  private matches(row: Row): Match[] {
    return matchesIn(this.list.elementsOf(row), this.pattern);
  }

  private reveal({ element }: Match): void {
    for (const fold of foldsAround(element).filter(({ open }) => !open)) {
      fold.open = true;
      opened.add(fold);
    }
  }
}

/** The element may be many screens long, and inside a box that scrolls by itself. */
function scrollToRange(range: Range, element: Element): void {
  const top = () => range.getBoundingClientRect().top;
  const box = element.closest('.side');
  box?.scrollBy(0, top() - box.getBoundingClientRect().top - box.clientHeight / 3);
  if (top() < innerHeight / 6 || top() > innerHeight * 0.8) scrollBy(0, top() - innerHeight / 3);
}
