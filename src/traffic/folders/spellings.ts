// The ways in which text spells a folder, and the placeholder that a cassette has for each.

import { unicodeEscape } from '../../base/text.js';
import { isCommonplace, isWindowsPath, namesIn, ROLES, type Role } from './folders.js';

/** What stands between a path's names: as it is, escaped once or twice for JSON, percent-encoded, or a dash. */
const SEPARATORS = ['/', '\\/', '\\\\/', '%2F', '%2f', '-'];
const WINDOWS_SEPARATORS = ['\\', '\\\\', '\\\\\\\\', '%5C'];
/** Not a separator: the folder's own name alone, made into a slug. */
const SLUG = 'slug';
/** Where an agent keeps a folder for each project, under its slug. */
const SLUG_PARENTS = /\.gemini(?:\\*\/|\\+)(?:tmp|history)(?:\\*\/|\\+)$/;

export interface Placeholder {
  role: Role;
  /** A separator, or `SLUG`. */
  form: string;
}

export const formsOf = (folder: string): string[] => [
  ...SEPARATORS,
  ...(isWindowsPath(folder) ? WINDOWS_SEPARATORS : []),
  SLUG,
];

export const isSlug = (form: string): boolean => form === SLUG;

export const writePlaceholder = ({ role, form }: Placeholder): string =>
  form === SLUG ? `erdo-${role}-name` : `${form}erdo-${role}`;

const ROLE = `(${ROLES.join('|')})`;
const AS_SLUG = String.raw`(?<=[\\/])erdo-${ROLE}-name`;
const SEPARATOR = String.raw`\\{0,2}/|%2[Ff]|%5C|\\{4}|\\{1,2}|(?<=[\\/])-`;
/** A dash goes on with the name, unless dashes are the separators. */
const END_OF_NAME = String.raw`(?![a-z\d])(?!(?<!-erdo-\w+)-)`;
const PLACEHOLDERS = new RegExp(`${AS_SLUG}|(${SEPARATOR})erdo-${ROLE}${END_OF_NAME}`, 'g');

export function placeholdersIn(text: string): (Placeholder & { start: number; end: number })[] {
  return Array.from(text.matchAll(PLACEHOLDERS), ({ 0: whole, 1: named, 2: form = SLUG, 3: role = named, index }) => ({
    role: role as Role,
    form,
    start: index,
    end: index + whole.length,
  }));
}

const inAscii = (text: string): string => text.replace(/[^ -~]/g, unicodeEscape);

const slugOf = (name: string): string => (name.toLowerCase().match(/[a-z\d]+/g) ?? ['project']).join('-');

/** The usual spelling comes first. `inUrl` makes that the percent-encoded one. */
export function spellingsOf(folder: string, form: string, inUrl = false): string[] {
  const path = folder.toWellFormed().replace(/[\\/]+$/, '');
  if (form === '-') return [path.replace(/[^A-Za-z\d]/g, '-')];
  if (form === SLUG) return [slugOf(namesIn(path).at(-1) ?? '')];
  const isWindows = isWindowsPath(folder);
  const names = path.split(isWindows ? /[\\/]/ : '/');
  const separator = isWindows || !WINDOWS_SEPARATORS.includes(form) ? form : form === '%5C' ? '%2F' : '/';
  const spelt = (spell: (name: string) => string): string => names.map(spell).join(separator);
  if (form.startsWith('%')) {
    const encoded = spelt(encodeURIComponent);
    return [...new Set([encoded, encoded.replaceAll('%20', '+')])];
  }
  const [plain, encoded] = [spelt(String), spelt(encodeURI)];
  return [...new Set([inUrl ? encoded : plain, plain, encoded, spelt(inAscii)])];
}

export const isInUrl = (text: string, at: number): boolean =>
  /:(?:\\*\/){2}[^\s"'`<>]*$/.test(text.slice(Math.max(0, at - 500), at));

// Patterns with \p take milliseconds to make, so they stand in functions and are made on first use.
const endsInsideAName = (text: string): boolean => /[\p{L}\p{N}_.~/\\-]$/u.test(text);
/** These end as a name does, but a path may follow: an escape, a colour code, a flag, emphasis, dots, a scheme. */
const BEFORE_A_PATH =
  /(?:\\[nrt]|\\u00[\da-f]{2}|%(?!2F|5C)[\dA-F]{2}|\[[\d;]*m|(?:^|\s)(?:-[A-Z]|_)|\.{3}|(?::|%3A)(?:\\*\/|%2F){2,3})$/i;
const goesOnWithAName = (text: string): boolean => /^(?:[\p{L}\p{N}_~@-]|\.[\p{L}\p{N}_])/u.test(text);
/** Prose in these scripts puts no space around a path. */
const isUnspaced = (character: string): boolean =>
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}]/u.test(character);

/** Whether the text from `start` to `end`, which spells `folder`, is that folder and no part of another path. */
export function standsAlone(text: string, start: number, end: number, folder: string, form: string): boolean {
  const [before, after] = [text.slice(Math.max(0, start - 24), start), text.slice(end, end + 3)];
  if (form === '-') return /[\\/]$/.test(before) && !/^[A-Za-z\d]/.test(after);
  const isProse = (character = ''): boolean => isUnspaced(character) && !isCommonplace(folder);
  if (goesOnWithAName(after) && !(isProse(after[0]) && !isProse(folder.at(-1)))) return false;
  if (form === SLUG) return SLUG_PARENTS.test(before);
  // As in `</app>` and `${ROOT}/tmp`.
  if (isCommonplace(folder) && /[<})*]$/.test(before)) return false;
  return !endsInsideAName(before) || BEFORE_A_PATH.test(before) || isProse(before.at(-1));
}

const NAME = String.raw`[\p{L}\p{N}_@~+-]*(?:\.[\p{L}\p{N}_@~+-]+)*`;

/** The rest of the path after a folder that ends at `end`, with plain slashes: `/src/main.py`. */
export function pathBelow(text: string, end: number, form: string): string {
  const separator = WINDOWS_SEPARATORS.includes(form) ? String.raw`\\*/|\\+|%5C` : String.raw`\\*/|%2[Ff]`;
  const pattern = new RegExp(`^(?:(?:${separator})${NAME})*`, 'u');
  const [below = ''] = pattern.exec(text.slice(end, end + 300)) ?? [];
  return below.replace(/\\*\/|\\+|%2F|%5C/gi, '/').replace(/\/+$/, '');
}
