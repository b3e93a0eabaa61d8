import { hash } from 'node:crypto';
import { grouped } from '../base/display.js';
import { writeJson } from '../base/json/write.js';
import { procedureOf } from '../traffic/conversations/text.js';
import type { Turn } from '../traffic/conversations/turns.js';
import { bodyBytes } from '../traffic/http/body.js';
import { FAILURES } from '../traffic/http/failures.js';
import { grpcFailure } from '../traffic/http/grpc-status.js';
import type { Body, Header, Part, Reply, Request } from '../traffic/http/types.js';
import { isSized, readMessages } from '../traffic/messages/stream.js';
import { attached } from '../traffic/providers/attachments.js';
import type { ToolResult } from '../traffic/providers/types.js';

export const digest = (content: string | Uint8Array): string => hash('sha256', content);

const ENDINGS = { cut: 'cut off', open: 'left open' };

export const statusText = (reply: Reply): string =>
  reply.failure ? FAILURES[reply.failure] : (grpcFailure(reply) ?? String(reply.status));

export const endingOf = ({ ended, failure }: Reply): string | undefined =>
  ended && !failure ? ENDINGS[ended] : undefined;

/** A reply's headers, with its encoding and trailers among them. */
export function fieldsOf({ headers, encoding, trailers = [] }: Reply): Header[] {
  const encoded: Header[] = encoding ? [['content-encoding', encoding]] : [];
  return [...headers, ...encoded, ...trailers.map(([name, value]): Header => [`${name} (trailer)`, value])];
}

/** What came of the tools that the provider ran itself. */
export const ownResults = ({ answer }: Turn): ToolResult[] =>
  answer?.steps?.flatMap((step) => ('result' in step ? step.result : [])) ?? [];

/** The start of a text, on one line. */
export function headline(text: string, limit = 80): string {
  const line = text
    .slice(0, limit * 8)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > limit ? `${line.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…` : line;
}

/** A text without its middle, if it is longer than `limit`. */
export function clipped(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const [start, end] = [text.slice(0, limit / 2), text.slice(-limit / 2)];
  return `${start} … (${grouped(text.length - limit)} more characters) … ${end}`;
}

const partText = ({ name = '', filename, type, body }: Part): string =>
  `${name}${filename ? ` (${filename})` : ''}: ${bodyText(body, type)}`;

/** A body for people to read. Bytes stand as their type, size and digest. */
export function bodyText(body: Body, type?: string): string {
  switch (body.kind) {
    case 'json':
      return writeJson(body.value, 'indent-2');
    case 'binary':
      return `(${attached(body.bytes, type).type}, ${grouped(body.bytes.length)} bytes, SHA-256 ${digest(body.bytes).slice(0, 12)})`;
    case 'form':
      return body.fields.map(([name, value]) => `${name}=${value}`).join('\n');
    case 'multipart':
      return body.parts.map(partText).join('\n');
    case 'stream':
      if (!isSized(body.framing)) return bodyBytes(body).toString();
      return readMessages(body)
        .flatMap(({ name = 'frame', data }) => (data === undefined ? [] : `${name}: ${data}`))
        .join('\n');
    default:
      return bodyBytes(body).toString();
  }
}

export const requestLine = (request: Request): string =>
  `${request.method} ${request.url} ${procedureOf(request)}`.trimEnd();
