// A secret may be cut across the messages of a two-way connection, in its text or in its binary data.

import { mapItems } from '../../base/copies.js';
import { parseEmbedded } from '../../base/json/parse.js';
import type { Json } from '../../base/json/value.js';
import { mapData, messageTexts } from '../messages/stream.js';
import { clipOf, isWords, mapAsStream, SIDES } from '../messages/two-way.js';
import type { Clip, Side, StreamBody, TwoWayMessage } from '../messages/types.js';
import { joinSlots } from './joined.js';
import { JsonRedactor } from './json.js';
import { PLACEHOLDER } from './sanitised.js';
import { OVERLAP_BYTES, type Scanner } from './scanner.js';
import { rewriteJoined } from './spans.js';

type Messages = readonly TwoWayMessage[];

/** Redacts one message's text by itself, as a request's or a reply's body would be. */
export type RedactAlone = (json: JsonRedactor, text: string) => string;

const NEVER_IN_PIECES = /^type$|(^|_)id$/;
const PLAIN_WORD = /^(?:[A-Z]?[a-z]+|\d{1,6})(?![\w+/-])/;
const KEY_CHARACTERS = /^[\w+/=.-]+$/;
const LONGEST_KEY = 300;

/** Unlike a stream's events, two messages may have nothing to do with each other, so both readings are tried. */
function rejoin(pieces: readonly string[], rewrite: (joined: string) => string, name: string): readonly string[] {
  if (NEVER_IN_PIECES.test(name)) return pieces;
  const clean = [...pieces];
  const joinFrom = (start: number, end: number): void => {
    for (const [at, piece] of rewriteJoined(clean.slice(start, end), rewrite).entries()) clean[start + at] = piece;
  };
  if (rewriteJoined(pieces, rewrite) !== pieces) {
    // A key at the end of one message must not swallow the word that begins the next.
    const isApart = (at: number): boolean =>
      PLAIN_WORD.test(pieces[at] ?? '') && rewrite(pieces[at - 1] ?? '').endsWith(PLACEHOLDER);
    let start = 0;
    for (let end = 1; end <= pieces.length; end++) {
      if (end < pieces.length && !isApart(end)) continue;
      joinFrom(start, end);
      start = end;
    }
  }
  // Nor may the word that ends one message hide the start of a key in the next.
  for (let start = 1; start < clean.length - 1; start++) {
    const piece = clean[start] ?? '';
    if (!KEY_CHARACTERS.test(piece) || piece.includes(PLACEHOLDER) || !/\w/.test(clean[start - 1]?.at(-1) ?? ''))
      continue;
    let [end, length] = [start + 1, piece.length];
    while (end < clean.length && length < LONGEST_KEY && KEY_CHARACTERS.test(clean[end - 1] ?? '')) {
      length += clean[end++]?.length ?? 0;
    }
    if (!rewrite(piece).includes(PLACEHOLDER) || !PLAIN_WORD.test(clean[start + 1] ?? '')) joinFrom(start, end);
  }
  return clean.every((piece, at) => piece === pieces[at]) ? pieces : clean;
}

function joined(scanner: Scanner, stream: StreamBody): StreamBody {
  const texts = messageTexts(stream);
  const values = texts.map((text): Json => parseEmbedded(text) ?? text);
  const json = new JsonRedactor(scanner, 'stream');
  const clean = joinSlots(json, values, rejoin);
  return mapData(stream, (data, index) => {
    const [was = null, now = null] = [values[index], clean[index]];
    return now === was ? data : typeof now === 'string' ? now : json.rewrite(String(data), was, now);
  });
}

export function redactMessages(scanner: Scanner, messages: Messages, redactAlone: RedactAlone): Messages {
  const redactors: Record<Side, JsonRedactor> = {
    client: new JsonRedactor(scanner, 'request'),
    server: new JsonRedactor(scanner, 'reply'),
  };
  const together = SIDES.reduce(
    (all, side) =>
      mapAsStream(
        all,
        (message) => message.from === side && isWords(message),
        (stream) => (stream.messages.length > 1 ? joined(scanner, stream) : stream),
      ),
    messages,
  );
  let index = 0;
  return mapItems(together, (message) => {
    const given = messages[index++] ?? message;
    const json = redactors[message.from];
    const text = redactAlone(json, message.text);
    const isSplit = message !== given && message.from === 'client' && text !== redactAlone(json, given.text);
    if (isSplit) return { ...message, text, split: true };
    return text === message.text ? message : { ...message, text };
  });
}

/** Each clip is looked at with the start of the next. One that holds a secret is kept in memory from then on. */
export function redactClips(scanner: Scanner, clips: readonly Clip[]): readonly Clip[] {
  let [index, carried]: [number, Uint8Array | undefined] = [0, undefined];
  let ahead: Buffer | undefined;
  return mapItems(clips, (clip) => {
    const stored = ahead ?? clip.read();
    const own = carried ? Buffer.concat([carried, stored.subarray(carried.length)]) : stored;
    ahead = clips[++index]?.read();
    const window = ahead ? Buffer.concat([own, ahead.subarray(0, OVERLAP_BYTES)]) : own;
    const clean = scanner.overwritten(window);
    carried = clean === window ? undefined : clean.subarray(own.length);
    const result = Buffer.from(clean.buffer, clean.byteOffset, own.length);
    return (clean === window && own === stored) || result.equals(stored) ? clip : clipOf(clip.size, () => result);
  });
}
