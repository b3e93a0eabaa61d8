import { hash } from 'node:crypto';
import type { Difference } from '../../base/json/diff.js';
import { formatPath } from '../../base/json/path.js';
import type { Json, JsonObject } from '../../base/json/value.js';
import { addToGroup } from '../../base/lists.js';
import { bodyBytes } from '../http/body.js';
import { picksRepresentation } from '../http/headers.js';
import type { Body, Part, Request } from '../http/types.js';
import { parseQuery, splitUrl } from '../http/url.js';
import { providerFields, providerHeaders } from '../providers/list.js';
import { isCredentialName } from '../redact/redactor.js';
import { PLACEHOLDER } from '../redact/sanitised.js';
import { withoutRpcIds } from './rpc.js';
import { withSetsInOrder } from './sets.js';

/**
 * Everything about a request that counts, as one value: `method`, `url` (up to the query), `query`, `headers` and
 * one of `json`, `form`, `parts`, `text` or `bytes`. Fingerprints, masks and the explanation of a miss all read this.
 */
export type View = JsonObject;

/** Request headers that change what is being asked, and so count in the fingerprint. */
export const MATCHED_HEADERS = `mcp-protocol-version x-amz-target api-version x-api-version x-github-api-version
  stripe-version notion-version soapaction x-http-method-override range content-range if-match if-none-match
  if-modified-since if-unmodified-since if-range last-event-id prefer accept-profile content-profile dropbox-api-arg
  dropbox-api-path-root dropbox-api-select-* x-amz-copy-source* x-amz-invocation-type x-ms-range x-ms-continuation
  x-ms-copy-source x-ms-version x-ms-documentdb-partitionkey x-ms-max-item-count x-continuation-token x-goog-fieldmask
  x-goog-copy-source destination depth sec-websocket-protocol *-cursor *-page-token x-next-*`
  .split(/\s+/)
  .concat(providerHeaders('matched'));

/** Parts of a presigned URL that change with every signature. */
const SIGNING_TIME = /^x-(amz|goog)-date$/i;

/** A credential that was redacted is the same as one that is empty or was never sent. */
function isAbsentCredential(name: string, value: Json, keepsPlaceholders: boolean): boolean {
  return (value === PLACEHOLDER && !keepsPlaceholders) || ((value === '' || value === null) && isCredentialName(name));
}

/** Order counts among the values of one name, but not between names. */
function grouped(fields: Iterable<readonly [string, Json]>): JsonObject {
  const groups = new Map<string, Json[]>();
  for (const [name, value] of fields) addToGroup(groups, name, value);
  return new Map([...groups].map(([name, values]) => [name, values.length === 1 ? (values[0] ?? null) : values]));
}

function fieldsView(fields: readonly (readonly [string, string])[], keepsPlaceholders: boolean): JsonObject {
  return grouped(
    fields.filter(([name, value]) => !isAbsentCredential(name, value, keepsPlaceholders) && !SIGNING_TIME.test(name)),
  );
}

const NOISE = providerFields('requestNoise');

function jsonView(value: Json, keepsPlaceholders: boolean): Json {
  if (!(value instanceof Map)) return value;
  const counts = ([name, item]: [string, Json]): boolean =>
    !NOISE.has(name) && !(isAbsentCredential(name, item, keepsPlaceholders) && isCredentialName(name));
  for (const member of value) if (!counts(member)) return withSetsInOrder(new Map([...value].filter(counts)));
  return withSetsInOrder(value);
}

function partView({ name = '', filename, type, headers, body }: Part): [string, Json] {
  const details: [string, Json][] = [bodyView(body)];
  if (filename !== undefined) details.push(['filename', filename]);
  if (type !== undefined) details.push(['type', type]);
  if (headers) details.push(['headers', grouped(headers)]);
  return [name, new Map(details)];
}

function bodyView(body: Body, keepsPlaceholders = false): [string, Json] {
  switch (body.kind) {
    case 'empty':
      return ['text', ''];
    case 'json':
      return ['json', jsonView(withoutRpcIds(body.value), keepsPlaceholders)];
    case 'form':
      return ['form', fieldsView(body.fields, keepsPlaceholders)];
    case 'multipart':
      return ['parts', grouped(body.parts.map(partView))];
    case 'text':
      return ['text', body.text];
    default:
      return ['bytes', `sha256:${hash('sha256', bodyBytes(body))}`];
  }
}

/** `keepsPlaceholders` leaves in the fields that were redacted whole, to show what stands opposite them. */
export function viewOf(
  { method, url, headers, body }: Request,
  counts: (header: string) => boolean,
  keepsPlaceholders = false,
): View {
  const { origin, path, query } = splitUrl(url);
  const fields = query ? parseQuery(query) : [];
  const meant = headers.filter((header) => counts(header[0]) || picksRepresentation(header));
  return new Map<string, Json>([
    ['method', method],
    ['url', origin.replace(/\/\/.*@/, '//') + (path || '/')],
    ['query', fields ? fieldsView(fields, keepsPlaceholders) : (query ?? '')],
    ['headers', grouped(meant)],
    bodyView(body, keepsPlaceholders),
  ]);
}

/** Where in a view a difference is, as a user would say it. */
export function placeOf({ path: [place, ...steps], embeddedAt }: Pick<Difference, 'path' | 'embeddedAt'>): string {
  if (place === 'headers') return `header ${steps[0]}`;
  if (place === 'json') return formatPath(steps) + (embeddedAt === undefined ? '' : ' (in JSON held in a string)');
  if (steps.length > 0) return `${place} ${formatPath(steps)}`;
  return place === 'text' || place === 'bytes' ? 'body' : String(place);
}
