// Between a message as it passes and as it is stored, with its audio or binary data set apart.
import { isUtf8 } from 'node:buffer';
import { parseEmbedded } from '../../base/json/parse.js';
import { valueAt } from '../../base/json/path.js';
import { bytesIn, markFor, withBytes, withMarksEscaped, withSize } from '../messages/two-way.js';
import type { Side, TwoWayMessage } from '../messages/types.js';
import type { TwoWayApi } from '../providers/two-way.js';
import { withoutIds } from './ids.js';
import type { LiveMessage } from './live.js';

export interface StoredMessage {
  message: TwoWayMessage;
  bytes?: Buffer;
}

const OPENING_BRACE = 0x7b;

/** Gemini Live sends its JSON as binary messages. An empty one is no audio either: it tells a server that audio is over. */
function textIn(bytes: Buffer): string | undefined {
  if (bytes.length === 0) return '';
  const text = bytes[0] === OPENING_BRACE && isUtf8(bytes) ? bytes.toString() : undefined;
  return text && parseEmbedded(text) ? text : undefined;
}

function withoutAudio(from: Side, text: string, api: TwoWayApi | undefined): { text: string; bytes?: Buffer } {
  const json = api?.audio?.hint.test(text) ? parseEmbedded(text) : undefined;
  const path = json && api?.audio?.at(json);
  const encoded = path && valueAt(json, ...path);
  const at = typeof encoded === 'string' && encoded ? text.indexOf(`"${encoded}"`) + 1 : 0;
  if (typeof encoded !== 'string' || at === 0) return { text: withMarksEscaped(text) };
  const bytes = Buffer.from(encoded, 'base64');
  // What the server sent must come back letter for letter. A client's is only compared, and Google's SDK is URL-safe.
  const usual = from === 'client' ? encoded.replaceAll('-', '+').replaceAll('_', '/') : encoded;
  if (bytes.toString('base64') !== usual) return { text: withMarksEscaped(text) };
  const [before, after] = [text.slice(0, at), text.slice(at + encoded.length)].map(withMarksEscaped);
  // A slice would keep the whole message alive, audio and all.
  return { text: Buffer.from(before + markFor(bytes.length) + after).toString(), bytes };
}

export function toStored(from: Side, said: LiveMessage, api: TwoWayApi | undefined): StoredMessage {
  if (said.kind === 'end') return { message: { from, text: withMarksEscaped(said.detail), kind: 'end' } };
  const whole = said.kind === 'text' ? said.text : textIn(said.bytes);
  if (said.kind === 'binary' && whole === undefined) {
    return { message: { from, text: markFor(said.bytes.length), kind: 'binary' }, bytes: said.bytes };
  }
  const { text, bytes } = withoutAudio(from, whole ?? '', api);
  return { message: said.kind === 'binary' ? { from, text, kind: 'binary' } : { from, text }, bytes };
}

export function toLive({ message, bytes }: StoredMessage): LiveMessage {
  const { kind } = message;
  if (kind === 'binary' && bytes && message.text === markFor(bytesIn(message) ?? -1)) return { kind, bytes };
  const text = withBytes(message.text, bytes?.toString('base64') ?? '');
  if (kind === 'end') return { kind, detail: text };
  return kind === 'binary' ? { kind, bytes: Buffer.from(text) } : { kind: 'text', text };
}

/** What counts of a message that carries audio, besides the audio. */
export const wrapperOf = ({ text }: TwoWayMessage): string => withoutIds(withSize(text, 0));
