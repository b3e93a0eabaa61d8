// Rebuilds a stream's events. The text under `answer` is stored nowhere else, so editing it changes what replays.
import { parseFrames } from '../../exchange/frames.js';
import { MAX_BODY_BYTES } from '../../exchange/limits.js';
import type { FramesBody, StreamBody } from '../../exchange/types.js';
import { didYouMean } from '../../input/suggest.js';
import { writeJson } from '../../json/write.js';
import type { Field } from '../field.js';
import { EVENT_KEYS, type EventFields, eventText, frameBytes, type StreamKind } from './events.js';

export const STREAM_KINDS: readonly StreamKind[] = ['sse', 'ndjson', 'chunks', 'frames'];
export const STREAM_OPTIONS = ['answer', 'escapes', 'line-end'];
export const ESCAPES = /^(none|json( (ascii|html|angles|slashes))*)$/;

const PLACEHOLDER = /\$\{(\$|[\w.-]{1,80}(?::\d{1,9})?)\}/;

/** `text` as it appears inside an event. */
export function escaped(text: string, escapes: string): string {
  return escapes === 'none' ? text : writeJson(text, escapes.replace('json', 'compact')).slice(1, -1);
}

/** One text of the answer, handed out piece by piece. */
class AnswerText {
  used = false;
  private at = 0;
  private lastPiece: { text: string } | undefined;

  constructor(
    readonly field: Field,
    private readonly text: string,
    private readonly escapes: string,
  ) {}

  whole(): { text: string } {
    this.used = true;
    return { text: escaped(this.text, this.escapes) };
  }

  /** The next `length` code points. */
  cut(length: number): { text: string } {
    const start = this.at;
    for (let left = length; left > 0 && this.at < this.text.length; left--) {
      this.at += (this.text.codePointAt(this.at) ?? 0) > 0xffff ? 2 : 1;
    }
    this.used = true;
    this.lastPiece = { text: escaped(this.text.slice(start, this.at), this.escapes) };
    return this.lastPiece;
  }

  /** The last piece takes whatever an edit added. */
  finish(): void {
    if (!this.used) {
      const way = `Put \${${this.field.key}} in an event, or remove this`;
      this.field.fail(`no event uses the answer's "${this.field.key}", so it would not replay. ${way}.`);
    }
    if (this.lastPiece) this.lastPiece.text += escaped(this.text.slice(this.at), this.escapes);
  }
}

type Draft = [name: string, pieces: { text: string }[]][];

const lengthIn = (field: Field): number => field.integer(0, MAX_BODY_BYTES, 'a number of characters of the answer');

class Unfolder {
  private readonly answer: Map<string, AnswerText>;
  private size = 0;

  constructor(
    response: Field,
    private readonly kind: StreamKind,
  ) {
    const field = response.get('escapes');
    const escapes = field.given
      ? field.matching(ESCAPES, 'none, or json and any of ascii, html, angles, slashes')
      : 'json';
    const texts = response.get('answer').members();
    this.answer = new Map(
      texts.map(([name, text]) => [name, new AnswerText(text, text.given ? text.text() : '', escapes)]),
    );
  }

  events(list: Field): EventFields[] {
    const inOrder: Draft[] = [];
    const placed: [position: number, draft: Draft][] = [];
    for (const item of list.items()) {
      const positions = item.get('at').items();
      if (positions.length > 0 && item.get('each').given)
        item.get('at').fail('"at" does not go with "each". Remove one.');
      const drafts = this.drafts(item, positions.length);
      for (const [row, draft] of drafts.entries()) {
        const position = positions[row]?.integer(1, Number.MAX_SAFE_INTEGER, 'a position in the stream, from 1');
        if (position) placed.push([position, draft]);
        else inOrder.push(draft);
      }
    }
    for (const text of this.answer.values()) text.finish();
    const joined = ([name, pieces]: Draft[number]): [string, string] => [name, pieces.map(({ text }) => text).join('')];
    return interleave(inOrder, placed).map((draft) => new Map(draft.map(joined)));
  }

  private templates(item: Field): [name: string, field: Field, parts: string[]][] {
    const headers = this.kind === 'frames' ? [...item.mapping().keys()].filter((key) => key.startsWith(':')) : [];
    item.mapping([...EVENT_KEYS[this.kind], ...headers, 'each', 'at']);
    const fields = item.members().filter(([name]) => name !== 'each' && name !== 'at');
    const has = (name: string): boolean => item.get(name).value !== undefined;
    if (fields.length === 0) item.fail('this event is empty. Give it "data", or remove it.');
    for (const [name, field] of fields) {
      const alone = (name === 'raw' || name === 'base64') && fields.length > 1;
      if (alone) field.fail(`"${name}" is the whole event. Remove it or the other keys.`);
      if (name === 'bytes' ? has('data') : name === 'p' && !has('bytes'))
        field.fail('a frame has "data", or "bytes" and "p". Remove one.');
      if (name === 'base64' && !has('each')) field.base64();
    }
    return fields.map(([name, field]) => [name, field, field.text().split(PLACEHOLDER)]);
  }

  private drafts(item: Field, copies: number): Draft[] {
    const templates = this.templates(item);
    const each = item.get('each');
    const columns = new Map(each.members().map(([name, column]) => [name, column.items()]));
    const rows = columns.values().next().value?.length ?? (copies || 1);
    const names = new Set(templates.flatMap(([, , parts]) => parts.filter((_, index) => index % 2 === 1)));
    for (const [name, cells] of columns) {
      if (!names.has(name)) each.get(name).fail(`the event has no \${${name}}. Add it, or remove this list.`);
      if (cells.length === rows) continue;
      each.get(name).fail(`this list has ${cells.length} values and the first has ${rows}. Make them equally long.`);
    }
    return Array.from({ length: rows }, (_, row) =>
      templates.map(([name, field, parts]) => {
        const pieces = parts.map((part, index) => {
          const piece = index % 2 === 0 ? { text: part } : this.fill(part, field, columns, row);
          this.size += piece.text.length + 1;
          if (this.size > 2 * MAX_BODY_BYTES) item.fail('this stream is larger than a reply may be. Shorten it.');
          return piece;
        });
        return [name, pieces];
      }),
    );
  }

  private fill(placeholder: string, field: Field, columns: Map<string, Field[]>, row: number): { text: string } {
    if (placeholder === '$') return { text: '$' };
    const [name = '', length] = placeholder.split(':');
    const [text, cell] = [this.answer.get(name), columns.get(placeholder)?.[row]];
    if (text && cell) return text.cut(lengthIn(cell));
    if (text) return length === undefined ? text.whole() : text.cut(Number(length));
    if (cell) return { text: cell.text() };
    const hint = didYouMean(name, [...this.answer.keys(), ...columns.keys()]);
    return field.fail(
      `\${${placeholder}} is not under "answer" or "each".${hint} For a literal dollar sign, write \${$}.`,
    );
  }
}

function interleave<T>(inOrder: T[], placed: [position: number, item: T][]): T[] {
  const all: T[] = [];
  let next = 0;
  for (const [position, item] of placed.sort((a, b) => a[0] - b[0])) {
    while (all.length < position - 1 && next < inOrder.length) all.push(inOrder[next++] as T);
    all.push(item);
  }
  return all.concat(inOrder.slice(next));
}

export function unfoldStream(response: Field, kind: StreamKind): StreamBody | FramesBody {
  const events = new Unfolder(response, kind).events(response.get(kind));
  if (kind === 'frames') return parseFrames(Buffer.concat(events.map(frameBytes)));
  const field = response.get('line-end');
  const lineEnd = field.given && field.choice('lf', 'crlf') === 'crlf' ? '\r\n' : '\n';
  return { kind: 'stream', framing: kind, events: events.map((fields) => eventText(fields, kind, lineEnd)) };
}
