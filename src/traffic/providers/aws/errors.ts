import { asBuffer } from '../../../base/bytes.js';
import { headerValue } from '../../http/headers.js';
import { jsonReply } from '../../http/replies.js';
import { splitUrl } from '../../http/url.js';
import { type ErrorShape, type FailedRequest, usualFields } from '../proxy-errors.js';

const SIGNED_FOR = /(?:\/|%2F)([\w-]+)(?:\/|%2F)aws4_request/i;
const AWS_HOST = /\.amazonaws\.com(?:\.cn)?$/;
const S3_HOST = /(?:^|\.)s3(?:express)?[.-]/;

/** The signature names the service at any host, such as MinIO's or R2's. */
function serviceOf({ url, headers }: FailedRequest): string | undefined {
  const signed = SIGNED_FOR.exec(headerValue(headers, 'authorization') ?? url)?.[1];
  if (signed) return signed;
  if (/[?&]AWSAccessKeyId=/.test(url)) return 's3';
  const { hostname } = splitUrl(url);
  if (!AWS_HOST.test(hostname)) return undefined;
  return S3_HOST.test(hostname) ? 's3' : hostname.split('.')[0];
}

/** What the service's XML has around an `<Error>`. Undefined for a service that speaks JSON. */
function wrappersOf(service: string, { bytes }: FailedRequest): string[] | undefined {
  if (/^s3(?:express|-outposts|-object-lambda)?$/.test(service)) return [];
  if (service === 'ec2') return ['Errors', 'Response'];
  const isQuery = /^(?:[\w.%-]+=[^&]*&)*Action=\w+(?:&|$)/.test(asBuffer(bytes).toString('latin1', 0, 4096));
  return isQuery || service === 'route53' || service === 'cloudfront' ? ['ErrorResponse'] : undefined;
}

const element = (content: string, name: string): string => `<${name}>${content}</${name}>`;

/** XML has no way to write most control characters. */
const xmlText = (text: string): string =>
  text
    .replace(/[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, '\ufffd')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');

export const awsError: ErrorShape = (error, request) => {
  const service = serviceOf(request);
  if (!service) return undefined;
  const { status, code, message } = error;
  const wrappers = wrappersOf(service, request);
  // In JSON, AWS's SDKs look for the message at the top.
  if (!wrappers) return jsonReply({ ...usualFields(error), message }, status);
  const xml = ['Error', ...wrappers].reduce(element, element(code, 'Code') + element(xmlText(message), 'Message'));
  const text = `<?xml version="1.0" encoding="UTF-8"?>\n${xml}`;
  return { status, headers: [['content-type', 'application/xml']], body: { kind: 'text', text } };
};
