import { grouped } from '../../../base/display.js';
import { groupBy, sum } from '../../../base/lists.js';
import type { Row } from './contents.js';
import { all, breakable, make } from './dom.js';

/** With more cassettes than this, folders start closed, and a folder lists this many at a time. */
const MANY = 200;

type Item = { name: string; steps: string[]; rows: Row[] };

const nav = all('nav')[0] as HTMLElement;

function counts(total: number, meaning: string, items: readonly Item[]): HTMLElement[] {
  const errors = sum(items, ({ rows }) => sum(rows, (row) => row.errors));
  const title = errors === 1 ? '1 error' : `${errors} errors`;
  const mark = errors > 0 ? [make('span', { className: 'tag bad', title, ariaLabel: title, role: 'img' }, '!')] : [];
  return [...mark, make('small', { title: meaning }, grouped(total))];
}

/** The cassettes that are shown, in their folders. Only what is open is drawn. */
export class Sidebar {
  private items: Item[] = [];
  private current = '';
  /** The folders that the reader has opened or closed. */
  private readonly chosen = new Map<string, boolean>();

  constructor(private readonly addressOf: (cassette: string) => string) {}

  show(rows: readonly Row[]): void {
    const byName = groupBy(rows, ({ cassette }) => cassette.name);
    this.items = [...byName].map(([name, own]) => ({ name, steps: name.split('/'), rows: own }));
    nav.replaceChildren(...this.level(this.items, 0));
  }

  /** Singles out the cassette that is being read. */
  point(name: string): void {
    const find = () => all('a', nav).find((link) => link.title === name);
    this.current = name;
    if (!find()) nav.replaceChildren(...this.level(this.items, 0));
    for (const link of all('[aria-current]', nav)) link.ariaCurrent = null;
    const link = find();
    if (!link?.checkVisibility()) return;
    link.ariaCurrent = 'true';
    // Not scrollIntoView, which would move the page too.
    const [own, box] = [link.getBoundingClientRect(), nav.getBoundingClientRect()];
    if (own.top < box.top || own.bottom > box.bottom) nav.scrollBy(0, own.top - box.top - box.height / 3);
  }

  private level(items: readonly Item[], depth: number): HTMLElement[] {
    const groups = [...groupBy(items, (item) => (item.steps.length > depth + 1 ? item.steps[depth] : item)).values()];
    const here = groups.findIndex((group) => group.some(({ name }) => name === this.current));
    const from = (start: number, end: number): HTMLElement[] => {
      const drawn = groups.slice(start, end).map((group) => this.node(group, depth));
      if (end >= groups.length) return drawn;
      const more = make('button', { className: 'more' }, `${grouped(groups.length - end)} more`);
      more.onclick = () => {
        const rest = from(end, groups.length);
        more.replaceWith(...rest);
        rest[0]?.focus();
      };
      return [...drawn, more];
    };
    return from(0, here + MANY);
  }

  private node(items: Item[], depth: number): HTMLElement {
    const { name, steps, rows } = items[0] as Item;
    if (steps.length === depth + 1) {
      const label = make('span', {}, ...breakable(steps[depth] ?? ''));
      const calls = sum(rows, ({ turns }) => turns.length);
      return make('a', { href: this.addressOf(name), title: name }, label, ...counts(calls, 'calls', items));
    }
    // Folders that hold only each other make one line.
    let end = depth + 1;
    while (items.every((item) => item.steps.length > end + 1 && item.steps[end] === steps[end])) end++;
    const path = `${steps.slice(0, end).join('/')}/`;
    const label = make('span', {}, ...breakable(steps.slice(depth, end).join('/')));
    const summary = make('summary', {}, label, ...counts(items.length, 'cassettes', items));
    const open = this.chosen.get(path) ?? (this.items.length <= MANY || this.current.startsWith(path));
    const folder = make('details', { open }, summary);
    const fill = () => folder.children.length === 1 && folder.append(make('div', {}, ...this.level(items, end)));
    if (open) fill();
    summary.onclick = () => {
      this.chosen.set(path, !folder.open);
      fill();
    };
    return folder;
  }
}
