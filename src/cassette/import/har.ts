// HTTP Archive files, as browsers and Polly.js write them.

import { parseEmbedded } from '../../base/json/parse.js';
import { HTTP_TOKEN } from '../../traffic/http/headers.js';
import type { Body, Header } from '../../traffic/http/types.js';
import { parseQuery } from '../../traffic/http/url.js';
import type { Field } from '../field.js';
import type { Recorded, RecordedMessage } from './recorded.js';

const optionalText = (field: Field): string => (field.given ? field.text() : '');

function headersOf(message: Field, content: Field): Header[] {
  const headers = message
    .get('headers')
    .items()
    .flatMap((header) => {
      const value = header.get('value');
      const values = Array.isArray(value.value) ? value.items() : [value];
      return values.map((item): Header => [header.get('name').text().toLowerCase(), optionalText(item)]);
    });
  const type = optionalText(content.get('mimeType'));
  const isStated = headers.some(([name]) => name === 'content-type') || !content.get('text').given;
  return isStated || !type.includes('/') ? headers : [...headers, ['content-type', type]];
}

/** Polly keeps a compressed body as a JSON list of its chunks: in base64, or in hex before version 6. */
function contentOf(content: Field): string | Buffer {
  const field = content.get('text');
  const text = optionalText(field);
  const encoding =
    content.get('encoding').value === 'base64' ? 'base64' : content.get('_isBinary').value ? 'hex' : undefined;
  if (!encoding || text === '') return text;
  const list = parseEmbedded(text);
  const chunks = Array.isArray(list) ? field.holding(list).items() : [field];
  return Buffer.concat(chunks.map((chunk) => (encoding === 'hex' ? Buffer.from(chunk.text(), 'hex') : chunk.base64())));
}

function formOf(posted: Field): Body {
  const params = posted.get('params').items();
  const fields = params.map((param): Header => [param.get('name').text(), optionalText(param.get('value'))]);
  if (!optionalText(posted.get('mimeType')).startsWith('multipart/')) {
    // Browsers leave these escaped.
    const unescaped = (field: Header): Header =>
      field.join('').includes('&') ? field : (parseQuery(field.join('='))?.[0] ?? field);
    return { kind: 'form', fields: fields.map(unescaped) };
  }
  const parts = params.map((param) => ({
    name: param.get('name').text(),
    ...(param.get('fileName').given && { filename: param.get('fileName').text() }),
    ...(param.get('contentType').given && { type: param.get('contentType').text() }),
    body: { kind: 'text' as const, text: optionalText(param.get('value')) },
  }));
  return { kind: 'multipart', parts };
}

function requestOf(request: Field): RecordedMessage {
  const posted = request.get('postData');
  const onlyParams = !posted.get('text').value && posted.get('params').items().length > 0;
  return { headers: headersOf(request, posted), content: onlyParams ? formOf(posted) : contentOf(posted) };
}

export function readHarEntry(field: Field): Recorded {
  const [request, response] = [field.get('request'), field.get('response')];
  const content = response.get('content');
  const method = request.get('method').matching(HTTP_TOKEN, 'a method such as POST');
  const status = response.get('status').integer(-1, 999, 'an HTTP status');
  const hadBody = Number(content.get('size').value) > 0 && method !== 'HEAD' && status !== 304;
  const sent = requestOf(request);
  const lostRequest = Number(request.get('bodySize').value) > 0 && sent.content === '';
  const lost = hadBody && !optionalText(content.get('text')) ? 'reply' : lostRequest && 'request';
  return {
    field,
    method,
    url: request.get('url').text(),
    request: sent,
    status,
    response: { headers: headersOf(response, content), content: contentOf(content) },
    ...(lost && { unusable: `the body of its ${lost} was not saved` }),
  };
}
