// A client asks for a token whenever its own clock says so, and drops one that has expired.
import { mapChildren } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { cached } from '../../base/lists.js';
import type { Exchange, Reply } from '../../traffic/http/types.js';
import { PLACEHOLDER } from '../../traffic/redact/sanitised.js';

/** As in a placeholder JWT. It is fixed, so that a replay is the same on every date. */
const FAR_FUTURE = '2100-01-01T00:00:00Z';
const FAR_SECONDS = Date.parse(FAR_FUTURE) / 1000;
const SMALLEST_MILLISECONDS = 1e11;

/** The field that says when a token expires, and the one beside it that holds the token. */
const TOKEN_BY_EXPIRY = new Map([
  ['Expiration', 'SecretAccessKey'],
  ['expiration', 'secretAccessKey'],
  ['expireTime', 'accessToken'],
  ['expires_on', 'access_token'],
]);
const XML_EXPIRY = /(?<=<Expiration>)[^<]+(?=<\/Expiration>)/g;

/** An authorisation code is left out, because it is good for one use only. */
const REPEATABLE_GRANT = /^(?:client_credentials|refresh_token|urn:.*:(?:jwt-bearer|token-exchange))$/;

/** Whether this is a granted token request that upstream would grant again. */
export function isRepeatableGrant({ request: { url, body }, response }: Exchange): boolean {
  if (response.status !== 200) return false;
  if (/^https:\/\/iamcredentials\.googleapis\.com\/.*:generate(?:Access|Id)Token$/.test(url)) return true;
  const form = new Map(body.kind === 'form' ? body.fields : []);
  return REPEATABLE_GRANT.test(form.get('grant_type') ?? '') || /^AssumeRole/.test(form.get('Action') ?? '');
}

/** In the notation of the recorded time. */
function farFuture(recorded: Json): Json {
  if (typeof recorded === 'string' && /^\d{4}-\d\d-\d\dT/.test(recorded)) return FAR_FUTURE;
  if (typeof recorded === 'string') return /^\d+$/.test(recorded) ? String(FAR_SECONDS) : recorded;
  if (recorded === null) return recorded;
  return typeof recorded === 'number' && recorded >= SMALLEST_MILLISECONDS ? FAR_SECONDS * 1000 : FAR_SECONDS;
}

/** The same value if it holds no token. Lists are not searched: they hold content, and a grant is never in one. */
function unexpired(value: Json): Json {
  if (!(value instanceof Map)) return value;
  return mapChildren(value, (old, name) => {
    const field = TOKEN_BY_EXPIRY.get(String(name));
    const token = field && value.get(field);
    return typeof token === 'string' && token.includes(PLACEHOLDER) ? farFuture(old) : unexpired(old);
  });
}

function moveExpiry(reply: Reply): Reply {
  const { body } = reply;
  if (body.kind === 'text' && body.text.includes(`<SecretAccessKey>${PLACEHOLDER}<`)) {
    return { ...reply, body: { ...body, text: body.text.replace(XML_EXPIRY, FAR_FUTURE) } };
  }
  if (body.kind !== 'json') return reply;
  const value = unexpired(body.value);
  return value === body.value ? reply : { ...reply, body: { ...body, value } };
}

const moved = new WeakMap<Reply, Reply>();

/** The reply, with the expiry of any cloud token in it moved into the future. */
export function withUnexpiredToken(reply: Reply): Reply {
  return cached(moved, reply, () => moveExpiry(reply));
}
