import { parseUserDocument, type UserDocument } from '../../base/document.js';
import { InputError } from '../../base/error.js';
import { closingQuote, parseEmbedded } from '../../base/json/parse.js';
import type { JsonPath } from '../../base/json/path.js';
import { isPlainObject } from '../../base/json/value.js';
import type { Agent, Locate } from './model.js';
import { normalise } from './normalise.js';
import { Source } from './source.js';

/** A member of a document, from its key to the end of its value. */
interface Span {
  start: number;
  end: number;
  children?: Map<string | number, Span>;
}

/** The spans of valid JSON, found many times faster than by the YAML parser. */
function indexJson(text: string): Span {
  const root: Span = { start: text.search(/\S/), end: text.length };
  const open: { span: Span; isList: boolean }[] = [];
  let member: Span | undefined = root;
  const token = /\S/g;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const { 0: character, index: at } = match;
    const parent = open.at(-1);
    if (character === '"') token.lastIndex = closingQuote(text, at + 1) + 1;
    if (character === ',' || character === '}' || character === ']') {
      if (member) member.end = at;
      member = character === ',' ? undefined : open.pop()?.span;
      continue;
    }
    if (!member) {
      member = { start: at, end: text.length };
      const siblings = parent?.span.children;
      siblings?.set(parent?.isList ? siblings.size : JSON.parse(text.slice(at, token.lastIndex)), member);
    }
    if (character !== '{' && character !== '[') continue;
    member.children = new Map();
    open.push({ span: member, isList: character === '[' });
    member = undefined;
  }
  return root;
}

function jsonSpans(text: string): (path: JsonPath) => Span {
  const root = indexJson(text);
  return (path) => {
    let span = root;
    for (const step of path) {
      const child = span.children?.get(step);
      if (!child) break;
      span = child;
    }
    // Point at a list item's first field, since a line that holds only `{` tells the reader nothing.
    const [first] = span !== root && text[span.start] === '{' ? (span.children?.values() ?? []) : [];
    return first ? { ...span, start: first.start } : span;
  };
}

/** A YAML member runs on over the lines that are blank, indented further, or the items of its list. */
function yamlSpans(source: Source, document: UserDocument): (path: JsonPath) => Span {
  return (path) => {
    const { line = 1, column = 1 } = document.placeOf(path);
    const outdented = new RegExp(`\\n {0,${column - 1}}[^\\s-]`, 'g');
    const start = source.offsetOf(line, column);
    outdented.lastIndex = start;
    return { start, end: outdented.exec(source.text)?.index ?? source.text.length };
  };
}

function locator(source: Source, document: UserDocument): Locate {
  let spanOf: ((path: JsonPath) => Span) | undefined;
  return (path, words = []) => {
    spanOf ??= parseEmbedded(source.text) ? jsonSpans(source.text) : yamlSpans(source, document);
    const { start, end } = spanOf(path);
    // Search after the key, so that `query` is found inside the template of `query: "{{query}}"`.
    const key = path.at(-1);
    const valueStart = start + (typeof key === 'string' ? key.length : 0);
    return source.find(words, valueStart, end) ?? source.at(start);
  };
}

/** YAML takes an unquoted `{{name}}` for an object whose one key is an object, and so loses the template. */
function refuseUnquotedTemplates(value: unknown, path: JsonPath, document: UserDocument): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    if (item === null && /^\{\s/.test(String(key))) {
      throw new InputError('YAML reads this template as an object. Put it in quotes.', document.placeOf(path));
    }
    refuseUnquotedTemplates(item, [...path, key], document);
  }
}

/**
 * The agents in a JSON or YAML text: one manifest, or a list of them.
 * With `ifManifest`, a document of any other kind gives none instead of an error.
 */
export function parseManifests(text: string, file: string, { ifManifest = false } = {}): Agent[] {
  const document = parseUserDocument(text, file);
  const { value } = document;
  const locate = locator(new Source(file, text), document);
  const isList = Array.isArray(value) && value.length > 0;
  const items: unknown[] = isList ? value : [value];
  if (ifManifest && !items.every((item) => isPlainObject(item) && 'bot' in item && 'steps' in item)) return [];
  if (/[:,[-]\s*\{\{/.test(text)) refuseUnquotedTemplates(value, [], document);
  return items.map((item, index) => normalise(item, file, locate, isList ? [index] : []));
}
