import { grouped } from '../../../base/display.js';
import { addressOf, type Filters, readAddress, type Target } from './address.js';
import { cassettes, rows } from './contents.js';
import { all, byId, foldsAround, notify } from './dom.js';
import { cassettesIn, passes, readFilters, writeFilters } from './filters.js';
import { Finder } from './finder.js';
import { List, type Place } from './list.js';
import { countMatches, patternOf } from './search.js';
import { Sidebar } from './sidebar.js';

const targetOf = (place: Place | undefined): Target => ({
  cassette: place?.row.cassette.name,
  turn: place?.element.closest<HTMLElement>('[data-turn]')?.dataset.turn,
});

/** Keeps the list, the sidebar, the search and the address in step. */
export class Reader {
  readonly list = new List(() => this.writeLinks());
  private readonly sidebar = new Sidebar((cassette) => addressOf({ cassette }, this.filters));
  private filters: Filters = {};
  private finder: Finder | undefined;
  /** The current match or the linked turn. It is the reader's place for as long as it is in view. */
  private chosen: Place | undefined;
  /** The place to come back to from a search that finds nothing. */
  private beforeSearch: { place?: Place; top?: number } = {};

  /** Shows what the address says. */
  async followAddress(): Promise<void> {
    const address = readAddress();
    const inCassette = rows.filter(({ cassette }) => cassette.name === address.cassette);
    const turnRow = inCassette.find(({ turns }) => turns.includes(address.turn ?? ''));
    const lost =
      address.cassette && inCassette.length === 0 ? address.cassette : address.turn && !turnRow && address.turn;
    notify(lost ? `The address names ${lost}, which this page does not have.` : '');
    writeFilters(address);
    await this.filter();
    const wanted = turnRow ? [turnRow] : inCassette;
    if (wanted.length > 0 && !wanted.some((row) => this.list.shown.includes(row))) {
      writeFilters({});
      await this.filter();
    }
    const row = wanted.find((one) => this.list.shown.includes(one)) ?? this.list.shown[0];
    if (row) await this.list.include(row);
    const drawn = row ? this.list.elementsOf(row) : [];
    const turns = drawn.flatMap((one) => [one, ...all('[data-turn]', one)]);
    const element = (turnRow && turns.find((one) => one.dataset.turn === address.turn)) ?? drawn[0];
    const place = row && element && { row, element };
    this.choose((await this.finder?.start(place)) ?? place);
    if (!place || wanted.length === 0 || (this.finder && !turnRow)) return;
    this.choose(place);
    for (const fold of foldsAround(element)) fold.open = true;
    element.classList.add('linked');
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
    element.scrollIntoView();
  }

  /** Shows what the controls say, and keeps the reader's place. */
  async followControls(): Promise<void> {
    if (addressOf({}, readFilters()) === addressOf({}, this.filters)) return;
    const here = this.place();
    const now = { place: here, top: here?.element.getBoundingClientRect().top };
    if (here && !this.filters.search) this.beforeSearch = now;
    const { place, top } = here ? now : this.beforeSearch;
    const change = async (): Promise<void> => {
      await this.filter(place);
      const row = this.list.shown.find((one) => one === place?.row) ?? this.list.shown[0];
      if (row && row !== place?.row) scrollTo(0, 0);
      if (row) await this.list.include(row);
    };
    await this.list.keeping(place, change, top);
    this.choose(this.finder ? await this.finder.start(place) : this.place());
    this.writeAddress();
  }

  async step(by: -1 | 1): Promise<void> {
    if (!this.finder) return;
    this.choose(await this.finder.step(by));
    this.writeAddress();
  }

  async extend(side: 'earlier' | 'later'): Promise<void> {
    await this.list.extend(side);
    this.finder?.mark();
  }

  followScroll(): void {
    const name = this.place()?.row.cassette.name;
    if (name) this.sidebar.point(name);
  }

  private place(): Place | undefined {
    const box = this.chosen?.element.getBoundingClientRect();
    return box && box.bottom > 0 && box.top < innerHeight ? this.chosen : this.list.place();
  }

  private choose(place: Place | undefined): void {
    for (const element of all('.linked')) element.classList.remove('linked');
    this.chosen = place;
    if (place) this.sidebar.point(place.row.cassette.name);
  }

  private async filter(place?: Place): Promise<void> {
    const filters = readFilters();
    const passing = rows.filter((row) => passes(row, filters));
    const pattern = filters.search ? patternOf(filters.search) : undefined;
    const counts = pattern && (await countMatches(passing, pattern));
    const shown = counts ? [...counts.keys()] : passing;
    this.finder?.end(place);
    this.finder = counts && new Finder(this.list, pattern, counts);
    this.filters = filters;
    this.list.show(shown);
    this.sidebar.show(shown);
    const share = `${grouped(cassettesIn(shown).size)} of ${grouped(cassettes.length)} cassettes`;
    byId('shown').textContent = shown.length < rows.length ? share : '';
  }

  private writeAddress(): void {
    history.replaceState(null, '', addressOf(targetOf(this.chosen), this.filters));
  }

  private writeLinks(): void {
    for (const section of all('main section')) {
      const { cassette } = section.dataset;
      for (const link of all('[data-to]', section)) {
        link.setAttribute('href', addressOf({ cassette, turn: link.dataset.to }, this.filters));
      }
    }
  }
}
