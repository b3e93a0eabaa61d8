import { grouped } from '../../../base/display.js';
import { asset, breakable, type Content, html, wrappable } from '../../../base/html.js';
import { counted } from '../../../base/text.js';
import { framed } from '../../frame.js';
import type { Table } from '../../table.js';
import type { Comparison } from '../compare.js';
import type { Excerpt, Line } from './lines.js';
import { type Entry, MINOR_TITLE, outline, type Section } from './outline.js';

const ROOM = { context: 240, limit: 4000 };
const TONES = { added: 'good', removed: 'bad', changed: 'warn' };
/** More cassettes than this under an entry are folded. */
const MOST_LINKS = 12;

function frame(before: string, after: string, content: Content): string {
  const [style, script] = [asset('diff.css', import.meta.url), asset('diff.js', import.meta.url)];
  return framed({ title: `${before} → ${after}`, body: html`<main>${content}</main>`, style, script });
}

const anchorOf = (cassette: string): string => `cassette-${encodeURIComponent(cassette.toWellFormed())}`;

/** `index` is the same on both sides of a row, which open together. */
function expandable({ text, whole }: Excerpt, index: number): Content {
  if (!whole) return wrappable(text);
  const [head, skipped, tail] = whole;
  const lines = skipped.trim().split('\n').length;
  const size = lines > 1 ? `${grouped(lines)} lines` : `${grouped(skipped.length)} characters`;
  return html`${wrappable(head)}<button type="button" class="skipped" data-piece="${index}" aria-expanded="false">${size}</button><span hidden>${wrappable(skipped)}</span>${wrappable(tail)}`;
}

function side(words: readonly Excerpt[], own: 'removed' | 'added'): Content {
  const pieces = words.map((piece, index) => {
    if (piece.kind !== own) return piece.kind === 'same' && expandable(piece, index);
    return own === 'added'
      ? html`<ins>${expandable(piece, index)}</ins>`
      : html`<del>${expandable(piece, index)}</del>`;
  });
  return html`<td class="${own}">${pieces}</td>`;
}

function cassetteLinks(names: readonly string[]): Content {
  const links = html`<ul class="names">${names.map((name) => html`<li><a href="#${anchorOf(name)}">${breakable(name)}</a></li>`)}</ul>`;
  return names.length > MOST_LINKS
    ? html`<details><summary>${names.length} cassettes</summary>${links}</details>`
    : links;
}

/** The two versions side by side, or the only one that there is. */
function article({ status, title, cassettes, lines }: Entry, { before, after }: Comparison): Content {
  const isAlone = status !== 'changed' && lines.every(({ words }) => words.every(({ kind }) => kind === status));
  const sides = isAlone ? [status] : (['removed', 'added'] as const);
  const row = ({ label, words }: Line): Content =>
    html`<tr><th scope="row">${breakable(label)}</th>${sides.map((own) => side(words, own))}</tr>`;
  const heads = sides.map(
    (own) => html`<th scope="col" class="${own}">${breakable(own === 'added' ? after : before)}</th>`,
  );
  return html`<article><header><h3><span class="tag ${TONES[status]}">${status}</span> ${wrappable(title)}</h3>${cassettes && cassetteLinks(cassettes)}</header>
<table class="sides"><thead><tr><td></td>${heads}</tr></thead><tbody>${lines.map(row)}</tbody></table></article>`;
}

export function diffPage(comparison: Comparison, all = false): string {
  const { summary, sections, minor, folded } = outline(comparison, ROOM, all);
  const articles = (entries: readonly Entry[]): Content => entries.map((entry) => article(entry, comparison));
  const section = ({ title, facts, cassette, entries }: Section): Content =>
    html`<section id="${cassette === undefined ? title.toLowerCase().replace(' ', '-') : anchorOf(cassette)}"><header><h2>${breakable(title)}</h2><span class="facts">${facts}</span></header>${articles(entries)}</section>`;
  const shown = new Set(sections.map(({ cassette }) => cassette));
  const fold = ({ title, facts, cassette = '', entries }: Section): Content =>
    html`<details id="${shown.has(cassette) && 'rest-'}${anchorOf(cassette)}"><summary><b>${breakable(title)}</b> <span class="facts">${facts}</span></summary>${
      entries.length > 0 ? articles(entries) : html`<p>It has no edit of its own.</p>`
    }</details>`;
  const [verdict, ...totals] = summary;
  const counts =
    minor.length > 0 &&
    html`<ul>${minor.map((line) => html`<li>${folded.length > 0 ? html`<a href="#minor">${line}</a>` : line}</li>`)}</ul>`;
  const rest =
    folded.length > 0 &&
    html`<section id="minor"><header><h2>${counts ? MINOR_TITLE : 'Other cassettes'}</h2><span class="facts">${counted(folded.length, 'cassette')}${counts && '; what the new words mean is not judged'}</span></header><div class="folds">${folded.map(fold)}</div></section>`;
  return frame(
    comparison.before,
    comparison.after,
    html`<div class="summary ${comparison.behaviourChanged && 'drifted'}"><p><b>${verdict}</b></p>${totals.map((line) => html`<p>${line}</p>`)}${counts}</div>${sections.map(section)}${rest}`,
  );
}

export function tablePage(before: string, after: string, summary: string, table: Table): string {
  const [head = [], ...body] = table.rows;
  const rows = body.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  const heads = head.map((cell) => html`<th scope="col">${cell}</th>`);
  const content = html`<div class="summary"><p>${summary}</p></div>
<article class="runs" tabindex="0" aria-label="The two runs"><table><thead><tr>${heads}</tr></thead><tbody>${rows}</tbody></table></article>`;
  return frame(before, after, content);
}
