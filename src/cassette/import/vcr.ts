// vcrpy (with pydantic-ai's `parsed_body`) and Ruby's VCR, whose layouts differ in little.
import type { Header } from '../../exchange/types.js';
import { type Json, numberFromText } from '../../json/value.js';
import type { Field } from '../field.js';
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

function textOrBytes(field: Field): string | Buffer {
  if (!field.given) return '';
  return field.get(BINARY).given ? field.get(BINARY).base64() : field.text();
}

function headersOf(field: Field): Header[] {
  return field.members().flatMap(([name, values]) => {
    const items = Array.isArray(values.value) ? values.items() : [values];
    return items.map((item): Header => [name, textOrBytes(item).toString('latin1')]);
  });
}

function contentOf(message: Field): RecordedMessage['content'] {
  const [parsed, body] = [message.get('parsed_body'), message.get('body')];
  if (parsed.value !== undefined) return { kind: 'json', value: parsed.value };
  if (body.get('base64_string').given) return body.get('base64_string').base64();
  if (body.get('string').value !== undefined) return textOrBytes(body.get('string'));
  // vcrpy's early support for httpx wrote `content` and `status_code`.
  return textOrBytes(body.value === undefined ? message.get('content') : body);
}

function messageOf(field: Field): RecordedMessage {
  field.mapping();
  return { headers: headersOf(field.get('headers')), content: contentOf(field) };
}

export function readVcrInteraction(field: Field): Recorded {
  const [request, response] = [field.get('request'), field.get('response')];
  const status = response.get('status_code').given ? response.get('status_code') : response.get('status').get('code');
  return {
    field,
    request: messageOf(request),
    response: messageOf(response),
    method: request
      .get('method')
      .matching(/^:?\w[\w-]*$/, 'a method such as POST')
      .replace(':', ''),
    url: request.get('uri').text(),
    status: Number(status.matching(/^\d{1,3}$/, 'an HTTP status')),
  };
}
