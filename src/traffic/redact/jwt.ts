// Clients decode the JWTs that they are given, so a reply's JWT is replaced by one that decodes and tells nothing.
import { parseEmbedded } from '../../base/json/parse.js';
import { isNumber, type Json, type JsonObject } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { PLACEHOLDER } from './sanitised.js';

const JWT = /(?<![\w-])eyJ[\w-]{8,}\.(?:eyJ[\w-]{4,}|e30)\.[\w-]*/g;
/** Sixteen characters, so that it is valid base64. It shows the token for a placeholder when it is sent back. */
const SIGNATURE = `by-${PLACEHOLDER}`;

const [YEAR_2000, YEAR_2100] = [946_684_800, 4_102_444_800];
const TIMES = new Map([
  ['exp', YEAR_2100],
  ['iat', YEAR_2000],
  ['nbf', YEAR_2000],
  ['auth_time', YEAR_2000],
]);
/** These say what the token is and allows, which a client acts on, and not whose it is. */
const DESCRIPTIVE = /^(?:alg|typ|ver|token_use|scope|scp|roles?|permissions|amr)$/;
const PLAIN_WORDS = /^(?:[A-Za-z][A-Za-z:._ -]{0,200}|[A-Z]{2}\d{3}K?|\d\.\d)$/;
/** Any other name may itself be an id or an address. */
const CLAIM_NAME = /^[A-Za-z][A-Za-z_:./-]{0,80}$/;

export const isJwt = (text: string): boolean => text.startsWith('eyJ') && text.match(JWT)?.[0] === text;

function harmlessText(name: string, text: string): string {
  if (DESCRIPTIVE.test(name) && PLAIN_WORDS.test(text)) return text;
  if (/^https?:\/\//.test(text)) return `https://${PLACEHOLDER}.invalid`;
  return /^[^@\s]+@[^@\s]+$/.test(text) ? `${PLACEHOLDER}@example.invalid` : PLACEHOLDER;
}

function harmlessClaim(name: string, value: Json): Json {
  if (typeof value === 'string') return harmlessText(name, value);
  if (isNumber(value)) return TIMES.get(name) ?? 0;
  if (Array.isArray(value)) return value.map((item) => harmlessClaim(name, item));
  return value instanceof Map ? harmlessClaims(value) : value;
}

function harmlessClaims(claims: JsonObject): JsonObject {
  const names = [...claims.keys()].filter((name) => CLAIM_NAME.test(name)).sort();
  return new Map(names.map((name) => [name, harmlessClaim(name, claims.get(name) ?? null)]));
}

/** The same claims with harmless values, or the plain placeholder for a token that does not decode. */
function placeholderJwt(jwt: string): string {
  const [header, payload] = jwt.split('.', 2).map((part) => parseEmbedded(Buffer.from(part, 'base64url').toString()));
  if (!(header instanceof Map && header.has('alg') && payload instanceof Map)) return PLACEHOLDER;
  const parts = [header, payload].map((part) => Buffer.from(writeJson(harmlessClaims(part))).toString('base64url'));
  return `${parts.join('.')}.${SIGNATURE}`;
}

/** `redact(text)`, with a placeholder in the form of a JWT wherever it replaced a JWT. */
export function keepingJwtForm(text: string, redact: (text: string) => string): string {
  if (!text.includes('eyJ')) return redact(text);
  const clean = redact(text.replace(JWT, (jwt) => (placeholderJwt(jwt) === jwt ? PLACEHOLDER : jwt)));
  let [result, copied] = ['', 0];
  for (const { 0: jwt, index } of text.matchAll(JWT)) {
    // The name before a token tells its placeholder from the others.
    const lead = /[\w-]*\W{0,4}$/.exec(text.slice(Math.max(0, index - 40), index))?.[0] ?? '';
    const at = clean.indexOf(lead + PLACEHOLDER, copied);
    if (at === -1 || clean.includes(jwt)) continue;
    result += clean.slice(copied, at) + lead + placeholderJwt(jwt);
    copied = at + lead.length + PLACEHOLDER.length;
  }
  return result + clean.slice(copied);
}
