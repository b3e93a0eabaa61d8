import { shortDigest } from '../../base/digest.js';
import { messageTexts, streamOf } from './stream.js';
import type { Clip, MessagesBody, StreamBody, TwoWayMessage } from './types.js';

export const SIDES = ['client', 'server'] as const;

const MARK = 'erdo-bytes-';
/** `x` follows the mark where a message itself has that text. */
const MARKS = /erdo-bytes-(x|\d+)/g;
const BYTES = /erdo-bytes-(\d+)/;

export const markFor = (size: number): string => MARK + size;
export const withMarksEscaped = (text: string): string => text.replaceAll(MARK, `${MARK}x`);

/** How many bytes of its side's clips a message holds. Undefined for one that is all text. */
export function bytesIn({ text }: TwoWayMessage): number | undefined {
  const size = text.includes(MARK) ? BYTES.exec(text)?.[1] : undefined;
  return size === undefined ? undefined : Number(size);
}

export const withSize = (text: string, size: number): string => text.replace(BYTES, markFor(size));

export const withBytes = (text: string, base64: string): string =>
  text.includes(MARK) ? text.replace(MARKS, (_, size) => (size === 'x' ? MARK : base64)) : text;

/** Whether a message says something in words: it is no audio, and no mark of a start or an end. */
export const isWords = (message: TwoWayMessage): boolean =>
  message.kind !== 'head' && message.kind !== 'end' && bytesIn(message) === undefined;

export const eventsOf = (messages: readonly TwoWayMessage[]): StreamBody =>
  streamOf(
    'events',
    messages.map(({ text }) => text),
  );

/** Changes some of the messages together, as one stream. Gives `messages` itself when nothing changes. */
export function mapAsStream(
  messages: readonly TwoWayMessage[],
  picks: (message: TwoWayMessage) => boolean,
  change: (stream: StreamBody) => StreamBody,
): readonly TwoWayMessage[] {
  const stream = eventsOf(messages.filter(picks));
  const changed = stream.messages.length > 0 ? change(stream) : stream;
  if (changed === stream) return messages;
  const texts = messageTexts(changed).values();
  return messages.map((message) => {
    const text = picks(message) ? (texts.next().value ?? '') : message.text;
    return text === message.text ? message : { ...message, text };
  });
}

/** `digest` is worked out when it is first wanted, unless it is known. */
export function clipOf(size: number, read: () => Buffer, known?: string): Clip {
  let digest = known;
  return { size, read, digest: () => (digest ??= shortDigest(read())) };
}

/** A line for each message and clip. */
export function outlineOf({ messages, clips }: MessagesBody): string[] {
  return [
    ...messages.map(({ from, kind, text }) => `${from}${kind ? ` (${kind})` : ''}: ${text}\n`),
    ...SIDES.flatMap((side) => clips[side].map((clip) => `${side}: ${clip.size} bytes, SHA-256 ${clip.digest()}\n`)),
  ];
}

/** Reads one side's clips from start to end, with one of them in memory at a time. */
export class ClipReader {
  private next = 0;
  private current: Buffer = Buffer.alloc(0);

  constructor(private readonly clips: readonly Clip[]) {}

  /** Fewer than `size` bytes where the clips run out. */
  take(size: number): Buffer {
    const pieces: Buffer[] = [];
    for (let left = size; left > 0; ) {
      if (this.current.length === 0) {
        const clip = this.clips[this.next++];
        if (!clip) break;
        this.current = clip.read();
      }
      const piece = this.current.subarray(0, left);
      this.current = this.current.subarray(piece.length);
      left -= piece.length;
      pieces.push(piece);
    }
    return pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
  }
}
