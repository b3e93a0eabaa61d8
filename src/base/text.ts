import { isUtf8 } from 'node:buffer';
import { InputError } from './error.js';

export function utf16Order([first, second]: Uint8Array): 'utf-16le' | 'utf-16be' | undefined {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be';
  return undefined;
}

/** A text file as people save it (UTF-8 or UTF-16, a BOM, CRLF or CR) as clean text with `\n` line ends. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const order = utf16Order(bytes);
  const text = new TextDecoder(order ?? 'utf-8').decode(bytes);
  if (!order && !isUtf8(bytes)) {
    const line = text.slice(0, text.indexOf('\ufffd')).split('\n').length;
    throw new InputError('this is not UTF-8 or UTF-16 text. Save the file as UTF-8.', { file, line });
  }
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

export const unicodeEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Every byte, as in `%2F`. */
export const percentEscape = (text: string): string =>
  Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');

/** As it stands between the quotes of a JSON string. */
export const jsonEscape = (text: string): string => JSON.stringify(text).slice(1, -1);

export const yamlQuoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
const TERMINAL_CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text that cannot move the cursor, change colours or reorder a terminal's line. Keeps tabs and line feeds. */
export function printable(text: string): string {
  return text.replaceAll('\r', '\\r').replace(TERMINAL_CONTROLS, unicodeEscape);
}

/** One word for a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** `1 miss`, `2 misses`. */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** As in "a, b and 3 more". */
export const firstFew = (names: readonly string[], most: number): string =>
  names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');

export const escapePattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** `::1` for `[::1]`, as a URL spells an IPv6 address. */
export const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, '');
