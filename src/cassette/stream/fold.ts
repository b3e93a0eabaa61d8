// Writes a stream as its answer and its events, with each run of like events as one template and lists of what varies.

import { type Json, type JsonObject, mappingOf } from '../../base/json/value.js';
import { sum } from '../../base/lists.js';
import type { Reply } from '../../traffic/http/types.js';
import type { StreamBody } from '../../traffic/messages/types.js';
import { readAnswer } from '../../traffic/providers/read.js';
import { Field, FormatError } from '../field.js';
import { sameBody } from '../same.js';
import { limitRows, oneLine } from '../yaml/emit.js';
import { liftAnswer } from './answer.js';
import { fieldsOfEvents, usesCrlf } from './events.js';
import { type Slot, shapeOf, type TokenisedEvent, tokenise } from './tokens.js';
import { readStream } from './unfold.js';

type Written = Record<string, Json | undefined>;
/** Events of one shape in a row. With `at`, one event that is repeated at those positions. */
type Run = { events: TokenisedEvent[]; at?: number[] };

const SHORTEST_FOLD = 3;
const KEEP_ALIVE = /^(ping|keep-?alive|heartbeat)\b/;
/** A long stream's reply takes about 30 lines for every 200 events, however many lines its answer has. */
const LINES_PER_EVENT = 0.15;
const LONG_STREAM = 150;

const placeholder = (name: string): string => `\${${name}}`;
const literal = (text: string): string => text.replaceAll('${', () => `${placeholder('$')}{`);

function written(event: TokenisedEvent, slotText: (slot: Slot, index: number) => string): JsonObject {
  let index = 0;
  const text = (token: string | Slot): string =>
    typeof token === 'string' ? literal(token) : slotText(token, index++);
  return new Map(event.fields.map(([name, tokens]) => [name, tokens.map(text).join('')]));
}

function alone({ raw, answer }: Slot): string {
  if (!answer) return literal(raw);
  return placeholder(answer.length === undefined ? answer.name : `${answer.name}:${answer.length}`);
}

function single(event: TokenisedEvent, at?: number[]): JsonObject {
  const fields = written(event, alone);
  if (at) fields.set('at', at);
  const hasLines = [...fields.values()].some((text) => typeof text === 'string' && text.trim().includes('\n'));
  return fields.size > 1 && !hasLines ? oneLine(fields) : fields;
}

/** The start that all these values share, as times and ids do. It is written once, in the template. */
function sharedStart(values: string[]): string {
  let start = /^[\w:.-]*/.exec(values[0] ?? '')?.[0].slice(0, 200) ?? '';
  for (const value of values) while (!value.startsWith(start)) start = start.slice(0, -1);
  return start.length >= 8 ? start : '';
}

const cell = (text: string): Json => (/^(0|[1-9]\d{0,14})$/.test(text) ? Number(text) : text);

function folded(
  events: TokenisedEvent[],
  first: TokenisedEvent,
  answerNames: Iterable<string>,
): JsonObject | undefined {
  const columns: JsonObject = new Map();
  const taken = new Set(answerNames);
  const template = written(first, (slot, index) => {
    const slots = events.map((event) => event.slots[index] ?? slot);
    if (slot.answer?.length !== undefined) {
      const lengths = slots.map(({ answer }) => answer?.length ?? 0);
      columns.set(slot.answer.name, lengths);
      return placeholder(slot.answer.name);
    }
    if (slots.every(({ raw }) => raw === slot.raw)) return alone(slot);
    const word = /^[\w-]{1,60}$/.test(slot.key) ? slot.key : 'value';
    const name = taken.has(word) ? `${word}-${index + 1}` : word;
    const start = slot.kind === 'string' ? sharedStart(slots.map(({ raw }) => raw)) : '';
    taken.add(name);
    columns.set(name, oneLine(slots.map(({ raw }) => cell(raw.slice(start.length)))));
    return start + placeholder(name);
  });
  return columns.size > 0 ? template.set('each', columns) : undefined;
}

/** Keep-alives come at any time, so they are listed by position and do not break the run that they fall in. */
function runsOf(events: TokenisedEvent[]): Run[] {
  const runs: Run[] = [];
  const keepAlives = new Map<string, number[]>();
  let [current, currentShape]: [Run | undefined, string] = [undefined, ''];
  for (const [index, event] of events.entries()) {
    const isComment = event.fields.every(([name]) => name === 'comment');
    if (isComment || (KEEP_ALIVE.test(event.type) && event.slots.every(({ answer }) => !answer))) {
      const text = JSON.stringify(event.fields);
      const at = keepAlives.get(text) ?? [];
      if (at.push(index + 1) === 1) runs.push({ events: [event], at });
      keepAlives.set(text, at);
      continue;
    }
    const shape = shapeOf(event);
    if (current && shape === currentShape) current.events.push(event);
    else {
      [current, currentShape] = [{ events: [event] }, shape];
      runs.push(current);
    }
  }
  return runs;
}

function itemsOf(events: TokenisedEvent[], answerNames: string[]): JsonObject[] {
  let position = 0;
  return runsOf(events).flatMap(({ events: run, at }) => {
    const [first] = run;
    const inPlace = at?.length === 1 && at[0] === position + 1;
    position += run.length;
    if (!first || at) return first ? [single(first, inPlace ? undefined : at)] : [];
    if (run.length < SHORTEST_FOLD) return run.map((event) => single(event));
    // Events that are all the same, as stretches of audio of one length are, differ only in their positions.
    const positions = () => run.map((_, index) => position - run.length + index + 1);
    return [folded(run, first, answerNames) ?? single(first, positions())];
  });
}

function limitAnswer(texts: JsonObject, items: JsonObject[], eventCount: number, headerCount: number): void {
  if (eventCount < LONG_STREAM) return;
  const linesOf = (item: JsonObject): number => {
    const each = item.get('each');
    return each instanceof Map ? item.size + each.size : 1;
  };
  const others = 7 + headerCount + texts.size + sum(items, linesOf);
  const left = Math.floor(Math.max(30, eventCount * LINES_PER_EVENT)) - others;
  if (left > 0) limitRows(texts, Math.max(1, Math.floor(left / Math.max(1, texts.size))));
}

/** Every event written out in full, for when folding would not give the stream back. */
export function listEvents(body: StreamBody): Written {
  const events = fieldsOfEvents(body);
  const items = events.map((fields) => new Map([...fields].map(([name, text]) => [name, literal(text)])));
  return { 'line-end': usesCrlf(body) ? 'crlf' : undefined, [body.framing]: items };
}

function givesBack(stream: Written, body: StreamBody): boolean {
  try {
    return sameBody(readStream(new Field(mappingOf(stream)), body.framing)(), body);
  } catch (error) {
    if (error instanceof FormatError) return false;
    throw error;
  }
}

export function foldStream(reply: Reply, body: StreamBody): Written {
  const events = fieldsOfEvents(body).map((fields) => tokenise(fields, body.framing === 'chunks'));
  const { texts, escapes } = liftAnswer(events, readAnswer(reply));
  const items = itemsOf(events, [...texts.keys()]);
  limitAnswer(texts, items, events.length, reply.headers.length);
  const stream = {
    answer: texts.size > 0 ? texts : undefined,
    escapes: escapes === 'json' ? undefined : escapes,
    'line-end': usesCrlf(body) ? 'crlf' : undefined,
    [body.framing]: items,
  };
  return givesBack(stream, body) ? stream : listEvents(body);
}
