import { grouped } from '../../../base/display.js';
import { addToGroup } from '../../../base/lists.js';
import type { Listing } from '../contents.js';
import type { Filters } from './address.js';
import { type Row, rows } from './contents.js';
import { byId } from './dom.js';

const BOXES = [
  ['error', (row: Row) => row.errors],
  ['attachment', (row: Row) => row.attachments],
] as const;
const MENUS = [
  ['model', (row: Row) => row.models],
  ['tool', (row: Row) => row.tools],
] as const;

export const cassettesIn = (some: readonly Row[]): Set<Listing> => new Set(some.map(({ cassette }) => cassette));

/** Offers what the cassettes hold, each choice with how many hold it. */
export function setUpFilters(): void {
  for (const [name, count] of BOXES) {
    byId(name).nextElementSibling?.append(grouped(cassettesIn(rows.filter(count)).size));
  }
  for (const [name, valuesOf] of MENUS) {
    const holders = new Map<string, Row[]>();
    for (const row of rows) for (const value of valuesOf(row) ?? []) if (value) addToGroup(holders, value, row);
    for (const [value, some] of [...holders].sort(([a], [b]) => a.localeCompare(b))) {
      byId<'select'>(name).add(new Option(`${value} (${grouped(cassettesIn(some).size)})`, value));
    }
  }
}

export function readFilters(): Filters {
  const filters: Filters = { search: byId<'input'>('search').value.trim() };
  for (const [name] of BOXES) filters[name] = byId<'input'>(name).checked ? '1' : '';
  for (const [name] of MENUS) filters[name] = byId<'select'>(name).value;
  return filters;
}

export function writeFilters(filters: Filters): void {
  byId<'input'>('search').value = filters.search ?? '';
  for (const [name] of BOXES) byId<'input'>(name).checked = name in filters;
  for (const [name] of MENUS) {
    const [menu, value] = [byId<'select'>(name), filters[name] ?? ''];
    // An old address may name a model that nothing uses now. It must find nothing, not everything.
    if (![...menu.options].some((option) => option.value === value)) menu.add(new Option(`${value} (0)`, value));
    menu.value = value;
  }
}

export function passes(row: Row, filters: Filters): boolean {
  return (
    BOXES.every(([name, count]) => !filters[name] || count(row)) &&
    MENUS.every(([name, valuesOf]) => !filters[name] || valuesOf(row)?.includes(filters[name]))
  );
}
