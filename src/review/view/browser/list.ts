import { grouped } from '../../../base/display.js';
import { watchAttachments } from './attachments.js';
import { part, type Row } from './contents.js';
import { all, breakable, byId, fromMarkup, make } from './dom.js';

/** Up to this many rows are drawn together. Of more, a stretch is drawn that grows as the reader scrolls. */
const ALL_AT_ONCE = 200;
const STRETCH = 30;

/** Where the reader is. */
export interface Place {
  row: Row;
  element: HTMLElement;
}

function headerOf({ cassette: { name, agent, facts } }: Row, isSearched: boolean): HTMLElement {
  const link = make('a', {}, ...breakable(name));
  link.dataset.to = '';
  link.toggleAttribute('data-text', isSearched);
  const tag = agent !== undefined && make('span', { className: 'tag' }, `agent ${agent}`);
  return make('header', {}, make('h2', {}, link), tag, make('span', { className: 'facts' }, facts));
}

/** The rows that pass the filters, in the middle of the page. */
export class List {
  shown: readonly Row[] = [];
  drawn: readonly Row[] = [];
  /** Kept, so that a fold stays as the reader left it. */
  private readonly elements = new Map<Row, HTMLElement>();
  private readonly headers = new Map<Row, HTMLElement>();
  readonly earlier = make('button', { className: 'rest' });
  readonly later = make('button', { className: 'rest' });

  constructor(private readonly onDrawn: () => void) {}

  /** Replaces the rows. `include` draws them. */
  show(rows: readonly Row[]): void {
    // Laying out a very long conversation again would slow each letter of a search.
    if (rows.length === this.shown.length && rows.every((row, at) => row === this.shown[at])) this.onDrawn();
    else [this.shown, this.drawn] = [rows, []];
    if (rows.length === 0) byId('entries').replaceChildren(make('p', { className: 'nothing' }, 'Nothing matches.'));
  }

  async include(row: Row): Promise<void> {
    if (this.drawn.includes(row)) return;
    const at = this.shown.indexOf(row);
    const isShort = this.shown.length <= ALL_AT_ONCE;
    await this.draw(isShort ? this.shown : this.shown.slice(Math.max(0, at - 3), at + STRETCH));
  }

  async extend(side: 'earlier' | 'later'): Promise<void> {
    const start = this.shown.indexOf(this.drawn[0] as Row);
    const [from, to] = side === 'later' ? [start, start + STRETCH] : [Math.max(0, start - STRETCH), start];
    const place = this.place();
    await this.keeping(place, () => this.draw(this.shown.slice(from, to + this.drawn.length)));
  }

  /** A row's element, after its cassette's header if it is the first. */
  elementsOf(row: Row): HTMLElement[] {
    return [this.headers.get(row), this.elements.get(row)].filter((element) => element !== undefined);
  }

  /** The first turn that is in view. */
  place(): Place | undefined {
    const isInView = (element?: Element) => (element?.getBoundingClientRect().bottom ?? 0) > innerHeight / 6;
    const row = this.drawn.find((one) => isInView(this.elements.get(one)));
    const [first, entry = first] = row ? this.elementsOf(row) : [];
    if (!row || !first || !entry) return undefined;
    const hasBegun = first.getBoundingClientRect().top < 0;
    return { row, element: hasBegun ? (all('[data-turn]', entry).find(isInView) ?? entry) : first };
  }

  /** Runs `change`, and scrolls `place` back to where it was on the screen. */
  async keeping(
    place: Place | undefined,
    change: () => Promise<void>,
    top = place?.element.getBoundingClientRect().top,
  ) {
    await change();
    const element = place?.element.isConnected ? place.element : place && this.elementsOf(place.row)[0];
    if (element?.isConnected && top !== undefined) scrollBy(0, element.getBoundingClientRect().top - top);
  }

  private async draw(rows: readonly Row[]): Promise<void> {
    const markups = await Promise.all(rows.map((row) => (this.elements.has(row) ? '' : part(row.markup))));
    const start = this.shown.indexOf(rows[0] as Row);
    const focused = document.activeElement;
    const sections: HTMLElement[] = [];
    this.headers.clear();
    rows.forEach((row, index) => {
      if (rows[index - 1]?.cassette !== row.cassette) {
        const isFirst = this.shown[start + index - 1]?.cassette !== row.cassette;
        const header = headerOf(row, isFirst);
        this.headers.set(row, header);
        sections.push(make('section', {}, header));
        sections.at(-1)?.setAttribute('data-cassette', row.cassette.name);
      }
      const element = this.elements.get(row) ?? watchAttachments(fromMarkup(markups[index] ?? ''));
      this.elements.set(row, element);
      sections.at(-1)?.append(element);
    });
    const left = this.shown.length - start - rows.length;
    Object.assign(this.earlier, { hidden: start === 0, textContent: `Show earlier (${grouped(start)})` });
    Object.assign(this.later, { hidden: left === 0, textContent: `Show later (${grouped(left)})` });
    byId('entries').replaceChildren(this.earlier, ...sections, this.later);
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
    this.drawn = rows;
    this.onDrawn();
  }
}
