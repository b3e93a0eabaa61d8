import { mapItems, withMembers } from '../../base/copies.js';
import type { Json } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { chunks } from './chunks.js';
import { events } from './events.js';
import { frames } from './frames.js';
import { ndjson } from './ndjson.js';
import { sse } from './sse.js';
import type { Content, Framing, Payload, StreamBody } from './types.js';

type FramingName = StreamBody['framing'];

const FRAMINGS: Record<FramingName, Framing> = { sse, ndjson, chunks, frames, events };

export function framingOfType(type: string): FramingName | undefined {
  if (type === 'text/event-stream') return 'sse';
  if (type === 'application/vnd.amazon.eventstream') return 'frames';
  return /[/+-](ndjson|jsonl|jsonlines|json-seq)$|\/stream\+json$/.test(type) ? 'ndjson' : undefined;
}

export function streamOf(framing: FramingName, wires: readonly Content[]): StreamBody {
  return { kind: 'stream', framing, messages: wires.map((wire) => ({ wire })) };
}

export function jsonLines(values: readonly Json[]): StreamBody {
  const lines = values.map((value) => `${writeJson(value)}\n`);
  return streamOf('ndjson', lines);
}

export function splitStream(framing: FramingName, body: Content, pieces: readonly Uint8Array[] = []): StreamBody {
  return streamOf(framing, FRAMINGS[framing].split(body, pieces));
}

/** Unlabelled text may still be a stream. `loosely` is for readers, whom a wrong guess cannot hurt. */
export function guessStream(text: string, { loosely = false } = {}): StreamBody | undefined {
  if (/^(data|event):/.test(text)) return splitStream('sse', text);
  return (loosely ? /^\{/ : /^\{.*\}\r?\n\{/).test(text) ? splitStream('ndjson', text) : undefined;
}

/** Whether the messages are pieces of one text, and mean nothing apart. */
export const isOneText = ({ framing }: StreamBody): boolean => framing === 'chunks';

/** Whether the messages state their length. If so they may hold any bytes, and half of one means a broken stream. */
export const isSized = (framing: FramingName): boolean => !FRAMINGS[framing].end;

/** Whether `wire` reaches the end of a message. A sized one must be given from its start. */
export function isWhole(framing: FramingName, wire: Content): boolean {
  const { end, read } = FRAMINGS[framing];
  return end ? end.test(String(wire)) : read(wire).data !== undefined;
}

export const endsWhole = ({ framing, messages }: StreamBody): boolean => isWhole(framing, messages.at(-1)?.wire ?? '');

export const wireText = ({ messages }: StreamBody): string => messages.map(({ wire }) => wire).join('');

export function readMessages({ framing, messages }: StreamBody): Payload[] {
  return messages.map(({ wire }) => FRAMINGS[framing].read(wire));
}

/** Each message's data, or an empty text where it has none or it is binary. */
export function messageTexts(body: StreamBody): string[] {
  return readMessages(body).map(({ data }) => (typeof data === 'string' ? data : ''));
}

/** Gives `body` itself when nothing changes, which is how the redactor knows that it is done. */
function mapWires(body: StreamBody, change: (wire: Content, framing: Framing, index: number) => Content): StreamBody {
  const messages = mapItems(body.messages, (message, index) => {
    const wire = change(message.wire, FRAMINGS[body.framing], index);
    return withMembers(message, { wire });
  });
  return withMembers(body, { messages });
}

/** Replaces the data of each message that has any. */
export function mapData(body: StreamBody, change: (data: Content, index: number) => Content | undefined): StreamBody {
  return mapWires(body, (wire, { read, withData }, index) => {
    const { data } = read(wire);
    const changed = data === undefined ? data : change(data, index);
    return changed === undefined || changed === data ? wire : withData(wire, changed);
  });
}

export function mapMetadata(body: StreamBody, change: (content: Content) => Content): StreamBody {
  return mapWires(body, (wire, framing) => framing.mapMetadata?.(wire, change) ?? wire);
}
