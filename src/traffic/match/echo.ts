import { parseEmbedded } from '../../base/json/parse.js';
import { formatPath, type JsonPath, mapChildren } from '../../base/json/path.js';
import { type Json, numberFromText, RawNumber } from '../../base/json/value.js';
import { detectStyle, writeJson } from '../../base/json/write.js';
import { addToGroup } from '../../base/lists.js';
import { escapePattern, jsonEscape } from '../../base/text.js';
import { headerSafe } from '../http/headers.js';
import type { Body, Header, Reply } from '../http/types.js';
import { mapData, messageTexts } from '../messages/stream.js';
import { rewriteJoined } from '../redact/spans.js';
import type { Key } from './matcher.js';
import { echoRpcIds } from './rpc.js';

type Swaps = ReadonlyMap<string, string>;

/** A smaller number turns up in a reply by chance, as a count or an index. */
const LONG_NUMBER = /^-?[1-9]\d{3,}(\.\d+)?$/;

/** Swaps whole values only, all in one pass, and also where they stand JSON-escaped. */
export function swapper(swaps: Swaps): (text: string) => string {
  const all = new Map([
    ...[...swaps].map(([old, now]): [string, string] => [jsonEscape(old), jsonEscape(now)]),
    ...swaps,
  ]);
  const alternatives = [...all.keys()]
    .sort((a, b) => b.length - a.length)
    .map((old) => {
      const [before, after] = [/^\d/.test(old) ? '(?<!\\d)' : '', /\d$/.test(old) ? '(?!\\d)' : ''];
      const word = old.length < 8 ? '\\b' : '';
      return (/^\w/.test(old) ? word : '') + before + escapePattern(old) + after + (/\w$/.test(old) ? word : '');
    });
  const pattern = new RegExp(alternatives.join('|'), 'g');
  return (text) => text.replace(pattern, (old) => all.get(old) ?? old);
}

/** Strings at one path are rewritten as one text, since a model streams a value a few characters at a time. */
function echoInValues(values: readonly Json[], swaps: Swaps, swap: (text: string) => string): Json[] {
  const visit = (value: Json, path: JsonPath, change: (text: string, column: string) => string): Json => {
    if (typeof value === 'string') return change(value, formatPath(path));
    const old = value instanceof RawNumber ? value.text : typeof value === 'number' ? String(value) : '';
    const now = LONG_NUMBER.test(old) ? swaps.get(old) : undefined;
    if (now !== undefined && LONG_NUMBER.test(now)) return numberFromText(now);
    return mapChildren(value, (child, key) => visit(child, [...path, key], change));
  };
  const columns = new Map<string, string[]>();
  for (const value of values) {
    visit(value, [], (text, column) => {
      addToGroup(columns, column, swap(text));
      return text;
    });
  }
  // Whole values have been swapped already; this pass must not swap their results again.
  const results = [...swaps.values()].map((now): [string, string] => [now, now]);
  const swapSplit = swapper(new Map([...swaps, ...results]));
  const rewritten = new Map([...columns].map(([path, pieces]) => [path, rewriteJoined(pieces, swapSplit).values()]));
  return values.map((value) => visit(value, [], (text, column) => rewritten.get(column)?.next().value ?? text));
}

function echoInBody(body: Body, swaps: Swaps, swap: (text: string) => string): Body {
  if (body.kind === 'json') return { ...body, value: echoInValues([body.value], swaps, swap)[0] ?? null };
  if (body.kind === 'text') return { ...body, text: swap(body.text) };
  if (body.kind !== 'stream') return body;
  const before = messageTexts(body).map((text) => parseEmbedded(text) ?? text);
  const after = echoInValues(before, swaps, swap);
  return mapData(body, (data, index) => {
    const [old = null, value = null] = [before[index], after[index]];
    return value === old ? data : typeof value === 'string' ? value : writeJson(value, detectStyle(old, String(data)));
  });
}

type Echoed = Pick<Key, 'values' | 'rpcIds'>;

/** Adds to `swaps` what this run sent in place of each recorded value that is to be echoed. */
export function addSwaps(swaps: Map<string, string>, recorded: Echoed, asked: Echoed): void {
  const sent = new Map(asked.values.map(({ place, text }) => [place, text]));
  for (const { place, text } of recorded.values) {
    const now = sent.get(place);
    if (text && now !== undefined && now !== text && !swaps.has(text)) swaps.set(text, now);
  }
}

/** The recorded reply with this run's JSON-RPC ids, and the values of masks that say `echo`, in place of the old. */
export function echo(reply: Reply, recorded: Echoed, asked: Echoed, more?: Swaps): Reply {
  if (!more && recorded.values.length + recorded.rpcIds.length === 0) return reply;
  const swaps = new Map(more);
  addSwaps(swaps, recorded, asked);
  const body = echoRpcIds(reply.body, recorded.rpcIds, asked.rpcIds);
  if (swaps.size === 0) return body === reply.body ? reply : { ...reply, body };
  const swap = swapper(swaps);
  const headers = reply.headers.map(([name, value]): Header => [name, headerSafe(swap(value))]);
  return { ...reply, headers, body: echoInBody(body, swaps, swap) };
}
