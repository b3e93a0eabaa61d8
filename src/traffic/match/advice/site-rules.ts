// Writes the rule that hides a value where it stands: its place in any turn, the words before it, and its shape.
import { formatPath, type JsonPath } from '../../../base/json/path.js';
import { escapePattern, unicodeEscape } from '../../../base/text.js';
import { splitUrl } from '../../http/url.js';
import type { MaskRule } from '../rules.js';
import type { View } from '../view.js';
import type { Site } from './changes.js';
import type { Look } from './generated.js';

const MOST_LEAD = 80;
const PIECE = /\uffff[^\uffff]*\uffff|[\p{L}\p{N}]+|./gsu;

/** An index names one turn, so every index becomes `[*]`. */
export function placeKeys([part, ...steps]: JsonPath, view: View): MaskRule {
  if (part === 'query' && steps.length > 0) return { query: String(steps[0]) };
  if (part === 'headers') return { header: String(steps[0]) };
  if (part !== 'json' && part !== 'form' && part !== 'parts') {
    return { host: splitUrl(String(view.get('url'))).hostname.replace(/^.*:.*$/, '[$&]') };
  }
  return { path: `$${steps.map((step) => (typeof step === 'number' ? '[*]' : formatPath([step]).slice(1))).join('')}` };
}

/** A pattern for the last `words` plain words of `before` and all after them. What could vary there is left open. */
export function leadOf(before: string, words: number, varies: (word: string) => boolean): string {
  const pieces = before.slice(-MOST_LEAD).match(PIECE) ?? [];
  let [lead, left] = ['', words];
  for (const piece of pieces.toReversed()) {
    if (piece === '\n') return `(?:^|\\n)${lead}`;
    const isWord = /^[\p{L}\p{N}]/u.test(piece);
    if (piece.includes('\uffff')) lead = `.{1,${MOST_LEAD}}?${lead}`;
    else if (isWord && (/\d/.test(piece) || varies(piece))) lead = `\\w+${lead}`;
    else {
      lead = escapePattern(piece).replace(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u, escapeCharacter) + lead;
      if (isWord && piece.length > 1 && --left === 0) return lead;
    }
  }
  return before.length > MOST_LEAD ? lead : `^${lead}`;
}

const escapeCharacter = (character: string): string => character.replace(/./gs, unicodeEscape);

/** The rules that would hide the value at `site`, the one with least context first. */
export function rulesAt(site: Site, look: Look, view: View, varies: (word: string) => boolean): MaskRule[] {
  const { path, text, start, value } = site;
  const place = placeKeys(path, view);
  if (start === undefined) return [place];
  const builtIn = look.kind === 'tmpdir' || look.kind === 'port' ? [{ ...place, use: look.kind }] : [];
  if (!look.shape) return builtIn;
  const after = text.slice(start + value.length);
  const isOpen = look.role === 'measure' || look.kind !== undefined || /^[\w-]/.test(after);
  const unit = look.role === 'measure' ? (/^ ?[a-z]+/.exec(after)?.[0] ?? '') : '';
  const end = start === 0 && after === '' ? '$' : isOpen ? unit : look.shape.includes('\\w-') ? '(?![\\w-])' : '\\b';
  const patterns = [1, 3].map((words) => `${leadOf(text.slice(0, start), words, varies)}(${look.shape})${end}`);
  return [...builtIn, ...[...new Set(patterns)].map((pattern) => ({ ...place, pattern }))];
}

/** The rule's pattern alone, where a word at its start gives it enough context. */
export function withoutPlace({ pattern }: MaskRule): MaskRule | undefined {
  return pattern && /^\p{L}{2}/u.test(pattern) ? { pattern } : undefined;
}
