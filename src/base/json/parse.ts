import { isUtf8 } from 'node:buffer';
import { type Json, type JsonObject, numberFromText } from './value.js';

export const MAX_JSON_DEPTH = 256;

export class JsonDepthError extends Error {
  constructor() {
    super(`JSON is nested more than ${MAX_JSON_DEPTH} levels deep`);
  }
}

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids these inside a string
const ORDINARY_RUN = /[^"\\\x00-\x1f]*/y;
const ORDINARY_ASCII_RUN = /[ !#-[\]-\x7f]*/y;
const [QUOTE, COMMA, COLON, BACKSLASH] = [0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Where the double quote that closes a string is, searching from `from`; -1 if there is none. */
export function closingQuote(text: string, from: number): number {
  for (let end = text.indexOf('"', from); end !== -1; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return -1;
}

/** Each method returns undefined for text that is not JSON; that is common here, and throwing is slow. */
class Parser {
  private at = 0;

  /** With `bytes`, `text` has one character for each of them. */
  constructor(
    private readonly text: string,
    private readonly bytes?: Buffer,
  ) {}

  document(depth: number): Json | undefined {
    const value = this.value(depth);
    return Number.isNaN(this.peek()) ? value : undefined;
  }

  private peek(): number {
    let code = this.text.charCodeAt(this.at);
    while (code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09) code = this.text.charCodeAt(++this.at);
    return code;
  }

  private take(code: number): boolean {
    if (this.peek() !== code) return false;
    this.at++;
    return true;
  }

  private value(depth: number): Json | undefined {
    if (depth > MAX_JSON_DEPTH) throw new JsonDepthError();
    const code = this.peek();
    if (code === QUOTE) return this.string();
    if (code === OPEN_OBJECT) return this.object(depth);
    if (code === OPEN_LIST) return this.list(depth);
    if (code === 0x74) return this.word('true', true);
    if (code === 0x66) return this.word('false', false);
    if (code === 0x6e) return this.word('null', null);
    NUMBER.lastIndex = this.at;
    if (!NUMBER.test(this.text)) return undefined;
    const start = this.at;
    this.at = NUMBER.lastIndex;
    return numberFromText(this.text.slice(start, this.at));
  }

  private word(word: string, value: Json): Json | undefined {
    if (!this.text.startsWith(word, this.at)) return undefined;
    this.at += word.length;
    return value;
  }

  private string(): string | undefined {
    const { text, bytes, at: start } = this;
    const run = bytes ? ORDINARY_ASCII_RUN : ORDINARY_RUN;
    run.lastIndex = start + 1;
    run.test(text);
    const end = run.lastIndex;
    if (text.charCodeAt(end) === QUOTE) {
      this.at = end + 1;
      return text.slice(start + 1, end);
    }
    this.at = closingQuote(text, end) + 1;
    if (this.at === 0) return undefined;
    try {
      return JSON.parse(bytes ? bytes.toString('utf8', start, this.at) : text.slice(start, this.at)) as string;
    } catch {
      return undefined;
    }
  }

  private list(depth: number): Json[] | undefined {
    const items: Json[] = [];
    this.at++;
    if (this.take(CLOSE_LIST)) return items;
    do {
      const item = this.value(depth + 1);
      if (item === undefined) return undefined;
      items.push(item);
    } while (this.take(COMMA));
    return this.take(CLOSE_LIST) ? items : undefined;
  }

  private object(depth: number): JsonObject | undefined {
    const members: JsonObject = new Map();
    this.at++;
    if (this.take(CLOSE_OBJECT)) return members;
    do {
      const key = this.peek() === QUOTE ? this.string() : undefined;
      const item = key !== undefined && this.take(COLON) ? this.value(depth + 1) : undefined;
      const size = members.size;
      if (key === undefined || item === undefined || members.set(key, item).size === size) return undefined;
    } while (this.take(COMMA));
    return this.take(CLOSE_OBJECT) ? members : undefined;
  }
}

/**
 * Undefined when `text` is not JSON, or repeats a key (no structure could give it back).
 * Throws `JsonDepthError` past the depth limit. `depth` is for a text that is a part of a document.
 */
export function parseJson(text: string, depth = 0): Json | undefined {
  return new Parser(text).document(depth);
}

/**
 * `parseJson` of the text that `bytes` are in UTF-8. V8 decodes slowly from the first character past ASCII on, so each
 * string that needs it is decoded by itself.
 */
export function parseJsonBytes(bytes: Buffer): Json | undefined {
  return isUtf8(bytes) ? new Parser(bytes.toString('latin1'), bytes).document(0) : undefined;
}

const STARTS_A_STRUCTURE = /^\s*[[{]/;

/** The object or list that a string holds, such as a tool call's arguments. Never throws. */
export function parseEmbedded(text: string): Json[] | JsonObject | undefined {
  if (!STARTS_A_STRUCTURE.test(text)) return undefined;
  try {
    return parseJson(text) as Json[] | JsonObject | undefined;
  } catch {
    return undefined;
  }
}
