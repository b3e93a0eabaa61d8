import { asBuffer, wholeCharacters } from '../../base/bytes.js';
import { parseJson, parseJsonBytes } from '../../base/json/parse.js';
import type { SharingParser } from '../../base/json/sharing-parser.js';
import { detectStyle, writeJson } from '../../base/json/write.js';
import { framingOfType, guessStream, isOneText, isSized, splitStream, wireText } from '../messages/stream.js';
import { outlineOf } from '../messages/two-way.js';
import { isAwsChunked, withoutAwsChunks } from './aws-chunked.js';
import { decompress } from './compression.js';
import { headerValue, mediaType } from './headers.js';
import { parseMultipart, writeMultipart } from './multipart.js';
import { type Body, EMPTY_BODY, type Header, textOrBinary } from './types.js';
import { parseQuery, writeQuery } from './url.js';

const FORM = 'application/x-www-form-urlencoded';
const JSON_TYPE = /[/+-]json(-[\d.]+)?$/;
/** What fetch and curl call a body when the caller names no type. */
const UNLABELLED = new Set(['', 'text/plain', FORM]);
/** Servers chunk these for their own convenience; no client reads them piece by piece. */
const DOCUMENT = /html|xml|css|javascript|json/;

/** Decodes a request as it came off the wire. Throws `BodyError` or `JsonDepthError`. */
export function decodeRequestBody(wire: Uint8Array, headers: readonly Header[], parser?: SharingParser): Body {
  const unframed = (isAwsChunked(headers) && withoutAwsChunks(wire)) || wire;
  const bytes = decompress(unframed, headerValue(headers, 'content-encoding'));
  if (bytes.length === 0) return EMPTY_BODY;
  const type = mediaType(headers);
  const parts = type.startsWith('multipart/') && parseMultipart(bytes, headerValue(headers, 'content-type') ?? '');
  if (parts) return { kind: 'multipart', parts };
  const labelled = JSON_TYPE.test(type)
    ? (parser?.parse(asBuffer(bytes)) ?? parseJsonBytes(asBuffer(bytes)))
    : undefined;
  if (labelled !== undefined) return { kind: 'json', value: labelled };
  const body = textOrBinary(bytes);
  if (body.kind === 'binary') return body;
  const value = UNLABELLED.has(type) && /^\s*[[{]/.test(body.text) ? parseJson(body.text) : undefined;
  if (value !== undefined) return { kind: 'json', value };
  const fields = type === FORM && body.text.includes('=') && parseQuery(body.text);
  return fields ? { kind: 'form', fields } : body;
}

/**
 * Decodes a reply from the pieces in which it arrived. `partial` is for one that did not reach its end.
 * Throws `BodyError` or `JsonDepthError`.
 */
export function decodeReplyBody(pieces: readonly Uint8Array[], headers: readonly Header[], partial = false): Body {
  const encoding = headerValue(headers, 'content-encoding');
  const wire = pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
  const bytes = asBuffer(decompress(wire, encoding, partial));
  const type = mediaType(headers);
  const framing = framingOfType(type);
  if (bytes.length === 0) return EMPTY_BODY;
  if (framing && isSized(framing)) return splitStream(framing, bytes);
  const body = textOrBinary(partial ? bytes.subarray(0, wholeCharacters(bytes)) : bytes);
  if (body.kind === 'binary') return { kind: 'binary', bytes };
  if (framing) return splitStream(framing, body.text);
  const value = JSON_TYPE.test(type) || /^[[{]/.test(body.text) ? parseJson(body.text) : undefined;
  const style = value === undefined ? undefined : detectStyle(value, body.text);
  if (value !== undefined && style) return { kind: 'json', value, ...(style !== 'compact' && { style }) };
  // Ollama and others label their lines as plain JSON.
  const lines = value === undefined && JSON_TYPE.test(type) && body.text.startsWith('{') && guessStream(body.text);
  if (lines) return lines;
  const chunked = pieces.length > 1 && !encoding && !DOCUMENT.test(type) && !headerValue(headers, 'content-length');
  return chunked ? splitStream('chunks', bytes, pieces) : body;
}

/** A text that was merely sent in chunks, as that text. Any other body as it is. */
export function joinChunks(body: Body): Body {
  return body.kind === 'stream' && isOneText(body) ? { kind: 'text', text: wireText(body) } : body;
}

/** The body's bytes: one piece per message for a stream, otherwise one piece or none. A connection has only an outline. */
export function bodyPieces(body: Body): Buffer[] {
  switch (body.kind) {
    case 'empty':
      return [];
    case 'json':
      return [Buffer.from(writeJson(body.value, body.style))];
    case 'text':
      return [Buffer.from(body.text)];
    case 'binary':
      return [asBuffer(body.bytes)];
    case 'form':
      return [Buffer.from(writeQuery(body.fields))];
    case 'multipart':
      return [writeMultipart(body.parts)];
    case 'stream':
      return body.messages.map(({ wire }) => Buffer.from(wire));
    case 'messages':
      return outlineOf(body).map((line) => Buffer.from(line));
  }
}

export function bodyBytes(body: Body): Buffer {
  const pieces = bodyPieces(body);
  return pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
}
