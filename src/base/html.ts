import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { wrapPieces } from './display.js';
import { printable } from './text.js';

/** Text that is already HTML. Only `html` makes one, so a plain string can never be taken for markup. */
class Markup {
  constructor(readonly text: string) {}
}

export type { Markup };

/** What fits in `html`'s holes. `false`, `null` and `undefined` leave nothing. */
export type Content = Markup | string | number | false | null | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

/** Safe between tags and in a quoted attribute. Control characters are spelled out. */
export function escapeHtml(text: string): string {
  return printable(text.replaceAll('\r\n', '\n')).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? '');
}

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (content === false || content === null || content === undefined) return '';
  return typeof content === 'object' ? content.map(render).join('') : escapeHtml(String(content));
}

/** A template whose holes are escaped unless they came from `html` too. Quote every attribute. */
export function html(parts: TemplateStringsArray, ...holes: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + render(holes[index])).join(''));
}

export const breakable = (name: string): Markup => new Markup(wrapPieces(name).map(escapeHtml).join('<wbr>'));

/** A value that the page's script reads from the element with this id. It never runs. */
export function jsonData(id: string, value: unknown): Markup {
  const json = JSON.stringify(value).replace(/<(?=\/script|!--)/gi, '\\u003c');
  return html`<script type="application/json" id="${id}">${new Markup(json)}</script>\n`;
}

/** Any text, with its long runs, such as URLs and compact JSON, made `breakable`. */
export const wrappable = (text: string): Content =>
  text.split(/(\S{24,})/).map((piece, index) => (index % 2 ? breakable(piece) : piece));

/** A file from any `assets` folder, which the build gathers into one. Pass the caller's `import.meta.url`. */
export function asset(name: string, from: string): string {
  return readFileSync(new URL(`./assets/${name}`, from), 'utf8');
}

export interface Page {
  title: string;
  /** It has a `<main>`, where the skip link leads. */
  body: Content;
  /** Our own CSS, added to `assets/page.css`, whose colour variables follow the light or dark theme. */
  style?: string;
  /** Our own JavaScript. The page's policy lets nothing else run. */
  script?: string;
  /** More directives for that policy, such as `img-src blob:`. */
  policy?: readonly string[];
  /** Whether `script` may add scripts of its own. */
  addsScripts?: boolean;
}

/** Put this anywhere in a page's body to let the reader override the system's theme. */
export const THEME_BUTTON = html`<button type="button" id="theme" aria-label="Switch between light and dark">◐</button>`;

/** A self-contained document that can load nothing and run no script but its own. */
export function page({ title, body, style = '', script = '', policy = [], addsScripts }: Page): string {
  const early = asset('page.js', import.meta.url);
  const digests = [early, script].map((code) => `'sha256-${createHash('sha256').update(code).digest('base64')}'`);
  const directives = [
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'",
    `script-src ${digests.join(' ')}${addsScripts ? " 'strict-dynamic'" : ''}`,
    ...policy,
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${directives.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)}</title>
<style>${asset('page.css', import.meta.url)}${style}</style>
<script>${early}</script>
</head>
<body>
<a id="skip" href="#">Skip to the content</a>
${render(body)}
<script type="module">${script}</script>
</body>
</html>
`;
}
