// vcrpy (with pydantic-ai's and LangChain's serialisers), Ruby's VCR, go-vcr and cassetter, whose layouts differ in little.

import { type Json, numberFromText } from '../../base/json/value.js';
import { headerValue } from '../../traffic/http/headers.js';
import type { Body, Header } from '../../traffic/http/types.js';
import type { Field } from '../field.js';
import { readPairs } from '../pairs.js';
import type { Dialect } from '../yaml/full.js';
import type { Recorded, RecordedMessage } from './recorded.js';

const BINARY = '!binary';
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+(e[-+]\d+)?)?$/;
const WORDS = new Map<string, Json>([
  ['true', true],
  ['false', false],
  ['null', null],
  ['~', null],
  ['', null],
]);

/** PyYAML and Psych leave `y`, `n` and `1e5` unquoted as text, so neither YAML version's own rules read them rightly. */
export const vcrDialect: Dialect = (text, isPlain, tag) => {
  if (tag?.endsWith('binary')) return new Map([[BINARY, text]]);
  if (!isPlain || tag) return text;
  if (NUMBER.test(text)) return numberFromText(text);
  return WORDS.has(text) ? (WORDS.get(text) ?? null) : text;
};

function scalarOf(field: Field): string | Buffer {
  if (!field.given) return '';
  return field.get(BINARY).given ? field.get(BINARY).base64() : field.text();
}

function headersOf(field: Field): Header[] {
  return readPairs(field, (name, value) => [name.toLowerCase(), scalarOf(value).toString('latin1')]);
}

/** cassetter says of each body what it is. In TOML it keeps JSON as text. */
function typedContent(message: Field, isCassetter: boolean): RecordedMessage['content'] | undefined {
  const [body, flat] = [message.get('body'), message.get('body_type')];
  if (!flat.given && !(isCassetter && body.get('type').given)) return undefined;
  const [type, content] = flat.given ? [flat, message.get('body_content')] : [body.get('type'), body.get('content')];
  switch (type.choice('json', 'text', 'binary', 'none')) {
    case 'json':
      return flat.given ? content.text() : { kind: 'json', value: content.value ?? null };
    case 'binary':
      return Buffer.from(content.matching(/^[\da-f]*$/i, 'hexadecimal digits'), 'hex');
    default:
      return scalarOf(content);
  }
}

function contentOf(message: Field): RecordedMessage['content'] {
  const [parsed, body] = [message.get('parsed_body'), message.get('body')];
  if (parsed.value !== undefined) return { kind: 'json', value: parsed.value };
  if (body.get('base64_string').given) return body.get('base64_string').base64();
  if (body.get('string').value !== undefined) return scalarOf(body.get('string'));
  // vcrpy's early support for httpx wrote `content` and `status_code`.
  return scalarOf(body.value === undefined ? message.get('content') : body);
}

/** vcrpy stores the object that it was given as a request's body: a `BytesIO` for an upload, or aiohttp's dict. */
function objectIn(body: Field, headers: Header[]): Body | string | Buffer | undefined {
  const { value } = body;
  if (!(value instanceof Map) || [BINARY, 'string', 'base64_string'].some((key) => value.has(key))) return undefined;
  const state = body.get('state');
  const [buffer] = value.size === 1 && Array.isArray(state.value) ? state.items() : [];
  if (buffer?.get(BINARY).given) return scalarOf(buffer);
  const isForm = headerValue(headers, 'content-type')?.includes('x-www-form-urlencoded');
  return isForm ? { kind: 'form', fields: readPairs(body) } : { kind: 'json', value };
}

function messageOf(field: Field, isRequest: boolean, isCassetter: boolean): RecordedMessage {
  field.mapping();
  const headers = headersOf(field.get('headers'));
  const typed = typedContent(field, isCassetter);
  return {
    headers,
    content: typed ?? (isRequest ? objectIn(field.get('body'), headers) : undefined) ?? contentOf(field),
  };
}

export function readVcrInteraction(
  field: Field,
  request = field.get('request'),
  response = field.get('response'),
): Recorded {
  const stated = response.get('status');
  const isCassetter = stated.given && !(stated.value instanceof Map) && !response.get('code').given;
  const status = isCassetter
    ? stated
    : ([response.get('status_code'), response.get('code')].find(({ given }) => given) ?? stated.get('code'));
  return {
    field,
    request: messageOf(request, true, isCassetter),
    response: messageOf(response, false, isCassetter),
    method: request
      .get('method')
      .matching(/^:?\w[\w-]*$/, 'a method such as POST')
      .replace(':', ''),
    url: request.get(request.get('url').given ? 'url' : 'uri').text(),
    status: Number(status.matching(/^\d{1,3}$/, 'an HTTP status')),
  };
}
