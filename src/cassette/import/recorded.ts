// An exchange as another recorder kept it, and how it becomes one of ours.

import { textOrBytes } from '../../base/bytes.js';
import { bodyBytes, decodeReplyBody, decodeRequestBody } from '../../traffic/http/body.js';
import { decompress } from '../../traffic/http/compression.js';
import { HTTP_TOKEN, headerValue } from '../../traffic/http/headers.js';
import { BodyError } from '../../traffic/http/limits.js';
import type { Body, Exchange, Header } from '../../traffic/http/types.js';
import type { Field } from '../field.js';
import { guessContentType, isBlanked, withoutBlanked } from './blanked.js';

export interface RecordedMessage {
  headers: Header[];
  /** Text is what the recorder had already decompressed. Bytes may or may not be. */
  content: string | Buffer | Body;
}

export interface Recorded {
  /** Where it is in the file. */
  field: Field;
  method: string;
  url: string;
  request: RecordedMessage;
  status: number;
  response: RecordedMessage;
  /** Why it cannot be replayed, if the recorder shows that it cannot. */
  unusable?: string;
}

/** Leaves out HTTP/2's pseudo-headers, and splits the repeated headers that browsers join with line breaks. */
function carriable(headers: Header[]): Header[] {
  const asLatin1 = (value: string): string =>
    /[^\0-\xff]/.test(value) ? Buffer.from(value).toString('latin1') : value;
  return headers
    .filter(([name]) => HTTP_TOKEN.test(name))
    .flatMap(([name, values]) =>
      values
        .trim()
        .split(/\r?\n/)
        .map((value): Header => [name.toLowerCase(), asLatin1(value).replace(/[^\t -~\x80-\xff]/g, ' ')]),
    );
}

/** Recorders often keep `content-encoding` on a body that they have decompressed. */
function plainBytes(content: string | Buffer, headers: Header[]): Uint8Array {
  if (typeof content === 'string') return Buffer.from(content);
  if (typeof textOrBytes(content) === 'string') return content;
  const isGzip = content[0] === 0x1f && content[1] === 0x8b;
  const coding = headers.find(([name]) => name === 'content-encoding');
  const blanked = isGzip ? 'gzip' : 'br';
  try {
    return decompress(content, coding && isBlanked(coding) ? blanked : headerValue(headers, 'content-encoding'));
  } catch (error) {
    if (isGzip || !(error instanceof BodyError)) throw error;
    return content;
  }
}

function message({ headers: given, content }: RecordedMessage, decode: (bytes: Uint8Array, headers: Header[]) => Body) {
  const recorded = carriable(given);
  const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
  const bytes = (): Uint8Array => (isRaw ? plainBytes(content, recorded) : bodyBytes(content));
  const type =
    recorded.some((header) => header[0] === 'content-type' && isBlanked(header)) && guessContentType(bytes());
  const headers = withoutBlanked(recorded).concat(type ? [['content-type', type]] : []);
  const describing = headers.filter(([name]) => name !== 'content-encoding');
  return { headers, body: isRaw ? decode(bytes(), describing) : content };
}

/** The names of the headers whose values the recorder blanked. */
export function blankedHeaders({ request, response }: Recorded): string[] {
  return carriable([...request.headers, ...response.headers]).flatMap((header) => (isBlanked(header) ? header[0] : []));
}

/** With every header, for the redactor to learn from. Throws `BodyError` or `JsonDepthError`. */
export function toExchange({ method, request, status, response }: Recorded, url: string): Exchange {
  return {
    request: { method: method.toUpperCase(), url, ...message(request, decodeRequestBody) },
    response: { status, ...message(response, (bytes, headers) => decodeReplyBody([bytes], headers)) },
  };
}
