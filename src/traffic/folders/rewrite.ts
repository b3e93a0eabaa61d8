// Edits every text in a request or a reply. Whatever has no edit is returned as the same object.

import { mapItems, withMembers } from '../../base/copies.js';
import { parseEmbedded } from '../../base/json/parse.js';
import { mapChildren } from '../../base/json/path.js';
import type { Json, JsonObject } from '../../base/json/value.js';
import { detectStyle, writeJson } from '../../base/json/write.js';
import { addToGroup } from '../../base/lists.js';
import { headerSafe } from '../http/headers.js';
import type { Body, Header, Part, Reply, Request } from '../http/types.js';
import { isOneText, mapData, messageTexts } from '../messages/stream.js';
import { isWords, mapAsStream } from '../messages/two-way.js';
import type { Side, StreamBody } from '../messages/types.js';
import { openEnvelope } from '../providers/payloads.js';
import { readAnswer } from '../providers/read.js';
import { isDelta, laneOf } from '../redact/joined.js';
import { applyEdits, type Edit } from '../redact/spans.js';

/** Gives a text's edits, in order. */
export interface Editor {
  (text: string): readonly Edit[];
  /** Takes over each object in a list of a JSON body. */
  item?(item: JsonObject, index: number): Json;
}

function edited(text: string, editor: Editor): string {
  const edits = editor(text);
  return edits.length === 0 ? text : applyEdits([text], edits).join('');
}

function inPairs(pairs: readonly Header[], editor: Editor, finish = (text: string) => text): readonly Header[] {
  return mapItems(pairs, (pair) => {
    const [name, value] = [edited(pair[0], editor), edited(pair[1], editor)];
    return name === pair[0] && value === pair[1] ? pair : [name, finish(value)];
  });
}

function inKeys(value: Json, editor: Editor): Json {
  if (!(value instanceof Map) || ![...value.keys()].some((key) => editor(key).length > 0)) return value;
  return new Map([...value].map(([key, item]) => [edited(key, editor), item]));
}

/** Members are taken by name, so that two requests with another order of keys are read alike. */
export function inJson(value: Json, editor: Editor): Json {
  if (typeof value === 'string') return edited(value, editor);
  if (!(value instanceof Map))
    return mapChildren(
      value,
      (child, index) => (child instanceof Map && editor.item?.(child, Number(index))) || inJson(child, editor),
    );
  let changes: Map<string, [string, Json]> | undefined;
  for (const key of [...value.keys()].sort()) {
    const item = value.get(key) ?? null;
    const member: [string, Json] = [edited(key, editor), inJson(item, editor)];
    if (member[0] !== key || member[1] !== item) changes = (changes ?? new Map()).set(key, member);
  }
  return changes ? new Map([...value].map((member) => changes.get(member[0]) ?? member)) : value;
}

/** Maps an event's strings. Those that are pieces of one text, across events, have the same `column`. */
function mapPieces(event: Json, editor: Editor, change: (piece: string, column: string) => string): Json {
  const visit = (value: Json, name: string, column: string): Json => {
    if (typeof value === 'string') return name === '' || isDelta(name) ? change(value, column) : edited(value, editor);
    const lane = value instanceof Map ? laneOf(value) : '';
    const inner = mapChildren(value, (child, key) => {
      if (typeof key === 'string') return visit(child, key, `${column}${lane}.${key}`);
      return visit(child, name, child instanceof Map && child.has('index') ? column : `${column}/${key}`);
    });
    return inKeys(inner, editor);
  };
  return visit(event, '', '');
}

const NO_EDITS: Editor = () => [];

function inEvents(events: readonly Json[], editor: Editor): readonly Json[] {
  const columns = new Map<string, string[]>();
  for (const event of events) {
    mapPieces(event, NO_EDITS, (piece, column) => {
      addToGroup(columns, column, piece);
      return piece;
    });
  }
  const results = new Map(
    [...columns].map(([column, pieces]) => [column, applyEdits(pieces, editor(pieces.join(''))).values()]),
  );
  return mapItems(events, (event) => mapPieces(event, editor, (piece, at) => results.get(at)?.next().value ?? piece));
}

/** A message's data as a value, and the way back to text. */
function opened(data: string): { value: Json; close(value: Json): string } {
  const value = parseEmbedded(data);
  if (!value) return { value: data, close: String };
  const write = (now: Json): string => (now === value ? data : writeJson(now, detectStyle(value, data)));
  const envelope = openEnvelope(value);
  if (!envelope) return { value, close: write };
  const inner = opened(envelope.text);
  return { value: inner.value, close: (now) => write(envelope.around(inner.close(now))) };
}

function inStream(body: StreamBody, editor: Editor): StreamBody {
  const messages = messageTexts(body).map((text) => (isOneText(body) ? { value: text, close: String } : opened(text)));
  const values = messages.map(({ value }) => value);
  const events = inEvents(values, editor);
  return mapData(body, (data, at) => (typeof data === 'string' ? messages[at]?.close(events[at] ?? null) : data));
}

function inPart(part: Part, editor: Editor): Part {
  const { name, filename, body } = part;
  return withMembers(part, {
    ...(name !== undefined && { name: edited(name, editor) }),
    ...(filename !== undefined && { filename: edited(filename, editor) }),
    body: body.kind === 'text' ? withMembers(body, { text: edited(body.text, editor) }) : body,
  });
}

function inBody(body: Body, editor: Editor): Body {
  switch (body.kind) {
    case 'json':
      return withMembers(body, { value: inJson(body.value, editor) });
    case 'text':
      return withMembers(body, { text: edited(body.text, editor) });
    case 'form':
      return withMembers(body, { fields: inPairs(body.fields, editor) });
    case 'multipart':
      return withMembers(body, { parts: mapItems(body.parts, (part) => inPart(part, editor)) });
    case 'stream':
      return inStream(body, editor);
    default:
      return body;
  }
}

export function editRequest(request: Request, editor: Editor): Request {
  const { url, headers, body } = request;
  return withMembers(request, {
    url: edited(url, editor),
    headers: inPairs(headers, editor),
    body: inBody(body, editor),
  });
}

/** Edits what one side said on a two-way connection. Any other reply stays as it is. */
export function editMessages(reply: Reply, side: Side, editor: Editor): Reply {
  const { body } = reply;
  if (body.kind !== 'messages') return reply;
  const messages = mapAsStream(
    body.messages,
    (message) => message.from === side && isWords(message),
    (stream) => inStream(stream, editor),
  );
  return withMembers(reply, { body: withMembers(body, { messages }) });
}

export function editReply(reply: Reply, editor: Editor): Reply {
  const { body } = reply;
  const headers = inPairs(reply.headers, editor, headerSafe);
  if (body.kind === 'messages') {
    return editMessages(editMessages(withMembers(reply, { headers }), 'client', editor), 'server', editor);
  }
  // A list is Gemini's way of streaming without server-sent events.
  if (body.kind !== 'json' || !Array.isArray(body.value) || !readAnswer(reply)) {
    return withMembers(reply, { headers, body: inBody(body, editor) });
  }
  const events = inEvents(body.value, editor);
  return withMembers(reply, { headers, body: events === body.value ? body : { ...body, value: [...events] } });
}

/** Every text in a request, in the order in which `editRequest` takes them. */
export function textsIn(request: Request): string[] {
  const texts: string[] = [];
  editRequest(request, (text) => {
    texts.push(text);
    return [];
  });
  return texts;
}
