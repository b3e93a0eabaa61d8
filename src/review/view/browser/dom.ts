import { wrapPieces } from '../../../base/display.js';

type Tags = HTMLElementTagNameMap;
type Child = Node | string | false | undefined;

/** An element that the page is known to have. */
export const byId = <Tag extends keyof Tags = 'div'>(id: string) => document.getElementById(id) as Tags[Tag];

export const all = (selector: string, root: ParentNode = document) => [...root.querySelectorAll<HTMLElement>(selector)];

export function make<Tag extends keyof Tags>(tag: Tag, properties: Partial<Tags[Tag]> = {}, ...children: Child[]) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/** Only for what the command wrote, in which all recorded text is escaped. */
export const fromMarkup = (markup: string) => make('div', { innerHTML: markup }).firstElementChild as HTMLElement;

export const breakable = (name: string): Child[] => wrapPieces(name).flatMap((piece) => [piece, make('wbr')]);

/** The folds that must be open for `element` to show. */
export function foldsAround(element: Element | null | undefined): HTMLDetailsElement[] {
  const start = element?.closest('summary')?.parentElement ?? element;
  const fold = start?.parentElement?.closest('details');
  return fold ? [fold, ...foldsAround(fold)] : [];
}

export function notify(text: string): void {
  Object.assign(byId('notice'), { textContent: text, hidden: !text });
}
