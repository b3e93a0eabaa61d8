import type { Header } from './types.js';

/** What a header's name, or a method, may be. */
export const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

/** `work`, done once for each header name. */
function perName<T>(work: (name: string) => T): (name: string) => T {
  const known = new Map<string, T>();
  return (name) => {
    let result = known.get(name);
    if (result !== undefined) return result;
    result = work(name);
    if (known.size < 500) known.set(name, result);
    return result;
  };
}

export function headerValue(headers: readonly Header[], name: string): string | undefined {
  return headers.find((header) => header[0] === name)?.[1];
}

/** `text/event-stream` for `Text/Event-Stream; charset=utf-8`; empty when there is no content type. */
export function mediaType(headers: readonly Header[]): string {
  const type = headerValue(headers, 'content-type') ?? '';
  const end = type.indexOf(';');
  return (end === -1 ? type : type.slice(0, end)).trim().toLowerCase();
}

/** The same few names come with every request, and the same string each time makes every later look-up quick. */
const lowerCase = perName((name) => name.toLowerCase());

/** Pairs up Node's flat `rawHeaders`, leaving out HTTP/2's `:path` and the like. */
export function pairHeaders(flat: readonly string[]): Header[] {
  const headers: Header[] = [];
  for (let i = 0; i + 1 < flat.length; i += 2) {
    const name = lowerCase(flat[i] as string);
    if (name[0] !== ':') headers.push([name, flat[i + 1] as string]);
  }
  return headers;
}

/** Pairs up flat names and values, for passing on with each name spelt as it was. */
export function pairAsSpelt(flat: readonly string[]): Header[] {
  return flat.flatMap((name, index): Header[] => (index % 2 === 0 ? [[name, flat[index + 1] ?? '']] : []));
}

/** A test for header names, from a list in which `*` stands for any text. */
export function headerNames(names: readonly string[]): (name: string) => boolean {
  const sources = names.map((name) => name.replace(/[^\w*-]/g, '\\$&').replaceAll('*', '.*'));
  const pattern = new RegExp(`^(?:${sources.join('|')})$`, 'i');
  return perName((name) => pattern.test(name));
}

/** Headers that belong to one connection, and so are neither forwarded nor stored. */
export const isHopByHop = headerNames(
  'connection keep-alive proxy-* te trailer transfer-encoding upgrade http2-settings expect'.split(' '),
);

const namesIn = perName((list) => list.toLowerCase().split(/\s*,\s*/));

/** Leaves out the hop-by-hop headers, and any that `Connection` names as such. Names may be in any case. */
export function endToEnd(headers: readonly Header[]): Header[] {
  let named: string[] = [];
  for (const [name, value] of headers) if (lowerCase(name) === 'connection') named = named.concat(namesIn(value));
  return headers.filter(([name]) => !isHopByHop(name) && !named.includes(lowerCase(name)));
}

/** `accept` differs between SDKs and means nothing, except where it picks a vendor's representation, as at GitHub. */
export function picksRepresentation([name, value]: Header): boolean {
  return name === 'accept' && /\/vnd\.(?!amazon)/.test(value);
}

/** With what a header cannot hold percent-encoded. */
export const headerSafe = (text: string): string =>
  text.replace(/[^\t -~\x80-\xff]/gu, (character) => encodeURIComponent(character.toWellFormed()));
