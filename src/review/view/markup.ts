// The timeline's small pieces. Search looks in each element that has `data-text`, which must hold nothing but text.

import { grouped } from '../../base/display.js';
import { type Content, html, type Markup } from '../../base/html.js';
import { clipped, headline } from '../describe.js';
import type { Tally } from '../tally.js';

export const MAX_TEXT = 100_000;
/** Longer texts start folded. */
export const FOLD_OVER = 900;

export type TextKind = 'prose' | 'code';

export function fold(summary: Content, content: Content, kind = ''): Markup {
  return html`<details class="${kind}"><summary>${summary}</summary>${content}</details>`;
}

export const preview = (value: string, kind: TextKind): Markup =>
  html`<span class="preview ${kind}">${headline(value, 240)}</span>`;

export const wholeText = (value: string, kind: TextKind): Markup =>
  html`<div class="${kind}" data-text>${clipped(value, MAX_TEXT)}</div>`;

export function text(value: string, kind: TextKind = 'prose'): Content {
  if (value.length <= FOLD_OVER) return value && wholeText(value, kind);
  const size = html`<span class="more">${grouped(value.length)} characters</span>`;
  return fold(html`${preview(value, kind)} ${size}`, wholeText(value, kind), 'long');
}

export const tag = (words: string | undefined, tone = ''): Markup =>
  html`<span class="tag ${tone}" data-text>${words}</span>`;

/** The page's script fills in the address, which carries the search. */
export const turnLink = (id: string | undefined): Markup => html`<a data-to="${id}" data-text>${id}</a>`;

const WHO = {
  system: 'System',
  tools: 'Tools',
  earlier: 'Earlier',
  user: 'User',
  assistant: 'Model',
  agent: 'Agent',
  tool: 'Result',
};

export function step(kind: keyof typeof WHO, content: Content): Markup {
  return html`<li class="step ${kind}"><span class="who">${WHO[kind]}</span><div class="what">${content}</div></li>`;
}

export function tokens({ input, output, cachedInput }: Pick<Tally, 'input' | 'output' | 'cachedInput'>): string {
  const cached = cachedInput > 0 ? ` (${grouped(cachedInput)} cached)` : '';
  return input + output > 0 ? `${grouped(input)} in${cached} · ${grouped(output)} out` : '';
}
