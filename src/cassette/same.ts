import { ItemMap, isLongList } from '../base/json/long-lists.js';
import { type Json, type JsonObject, RawNumber, sameJson } from '../base/json/value.js';
import { bodyBytes } from '../traffic/http/body.js';
import type { Body, Header, Part, Request } from '../traffic/http/types.js';
import type { Message } from '../traffic/messages/types.js';
import { sameMarks } from './marks.js';
import type { Interaction } from './types.js';

function sameItems<T>(a: readonly T[], b: readonly T[], same: (x: T, y: T, index: number) => boolean): boolean {
  return a.length === b.length && a.every((item, index) => same(item, b[index] as T, index));
}

export function samePairs(a: readonly Header[] = [], b: readonly Header[] = []): boolean {
  return sameItems(a, b, (x, y) => x[0] === y[0] && x[1] === y[1]);
}

/** The latest object that each was found equal to. Two copies of a conversation meet in every turn. */
const twins = new ItemMap<JsonObject, Json>();

function sameItemContent(a: Json, b: Json, index: number): boolean {
  if (a === b || !(a instanceof Map)) return sameContent(a, b);
  if (twins.get(a, index) === b) return true;
  const isSame = sameContent(a, b);
  if (isSame) twins.set(a, b, index);
  return isSame;
}

/** Like `sameJson`, but key order does not count. */
export function sameContent(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (a instanceof RawNumber) return b instanceof RawNumber && a.text === b.text;
  if (Array.isArray(a)) return Array.isArray(b) && sameItems(a, b, isLongList(a) ? sameItemContent : sameContent);
  if (!(a instanceof Map && b instanceof Map) || a.size !== b.size) return false;
  for (const [key, item] of a) if (!sameContent(item, b.get(key))) return false;
  return true;
}

function samePart(a: Part, b: Part): boolean {
  const labelled = a.name === b.name && a.filename === b.filename && a.type === b.type;
  return labelled && samePairs(a.headers, b.headers) && sameBody(a.body, b.body);
}

const sameMessage = ({ wire: a }: Message, { wire: b }: Message): boolean =>
  typeof a === 'string' || typeof b === 'string' ? a === b : a.equals(b);

export function sameBody(a: Body, b: Body): boolean {
  if (a.kind === 'json' && b.kind === 'json') return a.style === b.style && sameJson(a.value, b.value);
  if (a.kind === 'text' && b.kind === 'text') return a.text === b.text;
  if (a.kind === 'form' && b.kind === 'form') return samePairs(a.fields, b.fields);
  if (a.kind === 'multipart' && b.kind === 'multipart') return sameItems(a.parts, b.parts, samePart);
  if (a.kind === 'stream' && b.kind === 'stream')
    return a.framing === b.framing && sameItems(a.messages, b.messages, sameMessage);
  if (a.kind === 'messages' && b.kind === 'messages') {
    if (!sameItems(a.messages, b.messages, (x, y) => x.split === y.split && x.pause === y.pause)) return false;
  }
  return a.kind === b.kind && bodyBytes(a).equals(bodyBytes(b));
}

/** A request's JSON is only ever matched, never sent, so its layout and key order do not count. */
export function sameRequest(a: Request, b: Request): boolean {
  if (a === b) return true;
  if (a.method !== b.method || a.url !== b.url || !samePairs(a.headers, b.headers)) return false;
  return a.body.kind === 'json' && b.body.kind === 'json'
    ? sameContent(a.body.value, b.body.value)
    : sameBody(a.body, b.body);
}

export function sameInteraction(a: Interaction, b: Interaction): boolean {
  if (!sameMarks(a, b) || !sameRequest(a.request, b.request)) return false;
  const [x, y] = [a.response, b.response];
  if (x.status !== y.status || x.ended !== y.ended || x.failure !== y.failure || x.encoding !== y.encoding)
    return false;
  return samePairs(x.headers, y.headers) && samePairs(x.trailers, y.trailers) && sameBody(x.body, y.body);
}
