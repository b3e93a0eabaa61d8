// Headers and form fields: a mapping, with a list for a repeated name, or a list of mappings when names alternate.

import type { Json } from '../base/json/value.js';
import { HTTP_TOKEN } from '../traffic/http/headers.js';
import type { Header } from '../traffic/http/types.js';
import type { Field } from './field.js';

const NOT_IN_A_HEADER = /[^\t\x20-\x7e\x80-\xff]/;

export function writePairs(pairs: readonly Header[]): Json {
  const groups = new Map<string, string[]>();
  for (const [index, [name, value]] of pairs.entries()) {
    const group = groups.get(name);
    if (!group) groups.set(name, [value]);
    else if (pairs[index - 1]?.[0] === name) group.push(value);
    else return pairs.map((pair) => new Map([pair]));
  }
  return new Map([...groups].map(([name, values]) => [name, values.length === 1 ? (values[0] ?? '') : values]));
}

export function readPairs(field: Field, read = (name: string, value: Field): Header => [name, value.text()]): Header[] {
  const members = Array.isArray(field.value) ? field.items().flatMap((item) => item.members()) : field.members();
  if (!members.some(([, value]) => Array.isArray(value.value)))
    return members.map(([name, value]) => read(name, value));
  return members.flatMap(([name, value]) =>
    (Array.isArray(value.value) ? value.items() : [value]).map((item) => read(name, item)),
  );
}

function readHeader(name: string, field: Field): Header {
  const value = field.text();
  if (!HTTP_TOKEN.test(name)) field.fail(`HTTP cannot carry a header named "${name}". Use letters, digits and "-".`);
  if (NOT_IN_A_HEADER.test(value)) {
    field.fail(`HTTP cannot carry this value of "${name}". Remove line breaks and characters outside Latin-1.`);
  }
  return [name.toLowerCase(), value];
}

export function readHeaders(field: Field): Header[] {
  return readPairs(field, readHeader);
}

export function writeHeaders(headers: readonly Header[] = []): Json | undefined {
  return headers.length > 0 ? writePairs(headers) : undefined;
}
