// A recorder's filter leaves a marker in place of a header's value. No client sends that, and none can read it.

import { textOrBytes } from '../../base/bytes.js';
import { parseEmbedded } from '../../base/json/parse.js';
import type { Header } from '../../traffic/http/types.js';
import { guessStream, isWhole } from '../../traffic/messages/stream.js';
import { isCredentialName } from '../../traffic/redact/redactor.js';
import { PLACEHOLDER } from '../../traffic/redact/sanitised.js';

const MARKER =
  /^\W{0,3}(?:redacted|filtered|placeholder|scrubbed|censored|dummy|x{3,}|\*{3,})\W{0,3}$|^<[A-Z][A-Z\d_ -]*>$/i;

export const isMarker = (value: string): boolean => MARKER.test(value);

export const isBlanked = ([name, value]: Header): boolean =>
  isMarker(value) || (name === 'content-type' && !value.includes('/'));

/** A credential keeps its place, which shows that one was sent. */
export function withoutBlanked(headers: readonly Header[]): Header[] {
  return headers.flatMap((header): Header[] => {
    if (!isBlanked(header)) return [header];
    return isCredentialName(header[0]) ? [[header[0], PLACEHOLDER]] : [];
  });
}

/** The `content-type` that a body must have had, where the body shows it. */
export function guessContentType(bytes: Uint8Array): string | undefined {
  if (bytes.length > 0 && isWhole('frames', Buffer.from(bytes))) return 'application/vnd.amazon.eventstream';
  const boundary = /^--(\S{1,70})\r\ncontent-/i.exec(Buffer.from(bytes.subarray(0, 100)).toString('latin1'))?.[1];
  if (boundary) return `multipart/form-data; boundary=${boundary}`;
  const text = textOrBytes(bytes);
  if (typeof text !== 'string') return undefined;
  if (parseEmbedded(text.trim())) return 'application/json';
  if (/^[\w.%[\]-]+=[^\s&]*(&[\w.%[\]-]+=[^\s&]*)*$/.test(text.slice(0, 10_000)))
    return 'application/x-www-form-urlencoded';
  const framing = guessStream(text.replace(/^(\s*(:|id:|retry:).*\r?\n)*\s*/, ''))?.framing;
  return framing && (framing === 'sse' ? 'text/event-stream' : 'application/x-ndjson');
}
