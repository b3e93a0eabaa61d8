// Credentials by place in headers, URLs and forms.

import { fromBase64 } from '../../base/bytes.js';
import { mapItems } from '../../base/copies.js';
import type { Header } from '../http/types.js';
import { percentDecoded } from './encodings.js';
import { keepingJwtForm } from './jwt.js';
import { couldBeSecret, isDummy, isOpaque } from './looks.js';
import { headerRole, type Role, roleInUrl, settledRole } from './names.js';
import { PLACEHOLDER } from './sanitised.js';
import { type Scanner, untilSettled } from './scanner.js';
import { couldBeCredential } from './values.js';
import { type Side, type Verdict, verdictOn, verdictOnHeader } from './verdict.js';

export function mapHeaders(headers: readonly Header[], change: (...header: Header) => string): readonly Header[] {
  return mapItems(headers, (header) => {
    const value = change(header[0], header[1]);
    return value === header[1] ? header : [header[0], value];
  });
}

const SCHEME = /^(Bearer|Basic|Token|Bot|Key|Api-?Key|Digest|Negotiate|NTLM|OAuth|DPoP|SharedKey|AWS[\w-]*)(?: +|$)/i;

function reportUserInfo(scanner: Scanner, userInfo: string, kind: string): void {
  const [user = '', ...rest] = userInfo.split(':');
  const password = rest.join(':');
  // Some APIs take the key as the user name, with no password or a fixed one.
  const secrets = !password || isOpaque(user) ? [user, password] : [password];
  for (const secret of secrets.filter(Boolean)) scanner.conceal(secret, kind, true);
}

/** Keeps the scheme of `Bearer …`. */
export function concealCredential(scanner: Scanner, value: string, kind: string, learn = true): string {
  const [lead = '', scheme] = SCHEME.exec(value) ?? [];
  if (!scheme || (lead === value && !/^bearer/i.test(value))) return scanner.conceal(value, kind, learn);
  if (scanner.rules.allowed.includes(value)) return value;
  const credential = value.slice(lead.length);
  const userInfo = /^basic$/i.test(scheme) && fromBase64(credential)?.toString();
  if (userInfo) reportUserInfo(scanner, userInfo, kind);
  // A list of parameters is signed anew for each request; of those, only the key's id comes again.
  const isSigned = /, ?\w+=/.test(credential);
  const keyId = isSigned && /Credential=([^/,]+)/.exec(credential)?.[1];
  if (keyId) scanner.conceal(keyId, kind, learn);
  return `${scheme} ${scanner.conceal(credential, kind, learn && !isSigned)}`;
}

/** For a value that only `name` speaks against. One that is known, or has a key's shape, is no guess. */
export function concealGuess(scanner: Scanner, value: string, kind: string, name: string): string {
  const lead = /^(?:Bearer|Basic|Token) (?=\S+$)/.exec(value)?.[0] ?? '';
  const guessed = value.slice(lead.length);
  const { allowed } = scanner.rules;
  if (
    guessed === PLACEHOLDER ||
    allowed.includes(value) ||
    allowed.includes(guessed) ||
    scanner.known.isKept(guessed)
  ) {
    return value;
  }
  const [span] = scanner.find(guessed, 'shapes');
  if (span?.start === 0 && span.end === guessed.length) return lead + scanner.text(guessed, 'shapes');
  scanner.report({ kind, value: guessed, learn: false, guess: name });
  return lead + PLACEHOLDER;
}

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const EMPTY_COOKIE = /^(?:[^=]*=(?:"")?)?\s*$/;
const SESSION_COOKIE = /sess|sid\b|auth|token|[cx]srf|jwt|secret|key|login/i;

function concealCookie(scanner: Scanner, pair: string, isSent = false): string {
  const start = pair.indexOf('=') + 1;
  const [name, value] = [scanner.text(pair.slice(0, start), 'shapes'), pair.slice(start)];
  if (EMPTY_COOKIE.test(pair)) return name + value;
  if (scanner.rules.isAllowedName(name.slice(0, -1).trim())) return name + scanner.text(value, 'shapes');
  // Most cookies hold a setting such as `en-US` or an id, which must survive in other text.
  const bare = percentDecoded(value.trim().replace(/^"(.*)"$/, '$1'));
  const learn = SESSION_COOKIE.test(name)
    ? couldBeSecret(bare)
    : isOpaque(bare) && couldBeCredential(bare, 'token', 'field') && !UUID.test(bare);
  const key = name.slice(0, -1).trim();
  // A setting that the client chose, such as `lang=de`, may well change the reply.
  const isSetting = isSent && !SESSION_COOKIE.test(name) && !isOpaque(bare) && !isDummy(bare) && key !== '';
  const clean = isSetting
    ? concealGuess(scanner, bare, `the ${key} cookie`, key)
    : scanner.conceal(bare, 'a cookie', learn);
  return name + (clean === PLACEHOLDER ? PLACEHOLDER : value);
}

/** A real expiry date would end the cookie in a later replay. A date in the 1900s stays: it deletes the cookie. */
const EXPIRY = /^\s*expires=(?!.*(?:19\d\d|-70 ))/i;

export function redactCookies(scanner: Scanner, name: string, value: string): string {
  const [first = '', ...rest] = value.split(';');
  if (!/^set/i.test(name)) return [first, ...rest].map((pair) => concealCookie(scanner, pair, true)).join(';');
  const attributes = EMPTY_COOKIE.test(first) ? rest : rest.filter((attribute) => !EXPIRY.test(attribute));
  return [concealCookie(scanner, first), ...attributes.map((attribute) => scanner.text(attribute))].join(';');
}

/**
 * Drops placeholder cookies that upstream does not need, such as a CDN's. A session cookie's placeholder stays, so that
 * `lacksRealSecret` stops the request.
 */
export function withoutReplayedCookies(headers: readonly Header[]): Header[] {
  const isIncidental = (pair: string): boolean =>
    pair.trimEnd().endsWith(PLACEHOLDER) && !SESSION_COOKIE.test(pair.slice(0, pair.indexOf('=')));
  return headers.flatMap((header): Header[] => {
    if (header[0] !== 'cookie' || !header[1].includes(PLACEHOLDER)) return [header];
    const pairs = header[1].split(';').filter((pair) => !isIncidental(pair));
    return pairs.length > 0 ? [['cookie', pairs.join(';').trim()]] : [];
  });
}

/** These name the account that the key belongs to, so they change with it and mean nothing by themselves. */
const ACCOUNT_OF_KEY = /^(?:openai-|anthropic-|x-goog-user-)/;
const URL_HEADER = /^(?:(?:content-|operation-)?location|referer)$/;

/** An account's id or name goes from its header only: elsewhere it says which thing a request is about. */
function concealAccount(scanner: Scanner, name: string, value: string, side: Side): string {
  const kind = `the ${name} header`;
  const isGuess = side === 'request' && !ACCOUNT_OF_KEY.test(name) && !isDummy(value);
  return isGuess ? concealGuess(scanner, value, kind, name) : scanner.conceal(value, kind, false);
}

function redactUnsure(scanner: Scanner, name: string, value: string, verdict: Verdict): string {
  const kind = `the ${name} header`;
  if (verdict === 'stays' || scanner.known.isKept(value)) return scanner.text(value);
  return verdict === 'guess' ? concealGuess(scanner, value, kind, name) : concealCredential(scanner, value, kind);
}

const KEY_IN_PROTOCOL = /^([\w.-]*?(?:key|secret|token|bearer\.authorization\.k8s\.io|bearer|auth|jwt)[._=])(.+)$/i;
const NAMES_NEXT_PROTOCOL = /^(?:(?:access|auth)[-_]?)?token$|^(?:bearer|authorization|auth|jwt|api[-_]?key)$/i;

/** A browser cannot set a WebSocket's headers, so APIs take a key as a subprotocol, after a prefix or after a name. */
function redactSubprotocols(scanner: Scanner, value: string): string {
  let previous = '';
  return value.replace(/[^\s,]+/g, (protocol) => {
    const [, prefix = '', key] = NAMES_NEXT_PROTOCOL.test(previous)
      ? ['', '', protocol]
      : (KEY_IN_PROTOCOL.exec(protocol) ?? []);
    previous = protocol;
    const isKey = key !== undefined && !/^v\d/.test(key);
    return isKey ? prefix + scanner.conceal(key, 'a key in a subprotocol', true) : scanner.text(protocol);
  });
}

function redactHeaderOnce(scanner: Scanner, name: string, value: string, side: Side): string {
  const settled = scanner.rules.isHeader(name) ? 'credential' : settledRole(scanner.rules, name);
  if ((name === 'cookie' || name === 'set-cookie') && settled !== 'plain') return redactCookies(scanner, name, value);
  if (name === 'sec-websocket-protocol' && !settled) return redactSubprotocols(scanner, value);
  const role = settled ?? headerRole(name);
  if (role === 'credential') return concealCredential(scanner, value, `the ${name} header`);
  if (role === 'account') return concealAccount(scanner, name, value, side);
  if (role === 'likely' || role === 'maybe')
    return redactUnsure(scanner, name, value, verdictOnHeader(role, value, side));
  if (URL_HEADER.test(name) || (role === 'issued' && /^https?:/.test(value))) return redactUrl(scanner, value);
  if (name === 'link') return scanner.text(value.replace(/(?<=<)[^<>]*(?=>)/g, (url) => redactUrl(scanner, url)));
  return scanner.text(value, role === 'issued' ? 'values' : settled ? 'shapes' : 'labels');
}

export function redactHeader(scanner: Scanner, name: string, value: string, side: Side): string {
  const redact = (text: string): string =>
    untilSettled(text, (current) => redactHeaderOnce(scanner, name, current, side));
  return side === 'reply' ? keepingJwtForm(value, redact) : redact(value);
}

export function redactHeaders(scanner: Scanner, headers: readonly Header[], side: Side): readonly Header[] {
  return mapHeaders(headers, (name, value) => redactHeader(scanner, name, value, side));
}

const GOOGLE_API = /^[^?]*(?:\.googleapis\.com[:/]|\/v\d\w*\/[^?]{1,200}:[a-z]\w+\?)/;

function parameterRole(name: string, url: string): Role {
  if (name === 'key' && GOOGLE_API.test(url)) return 'credential';
  if (name === 'code' && /[?&]grant_type=/.test(url)) return 'credential';
  if (name === 'code' && /[?&#]code=[^&]{16}/.test(url) && /[?&#]state=/.test(url)) return 'credential';
  return roleInUrl(url, name);
}

function redactUrlOnce(scanner: Scanner, url: string): string {
  if (!/[@=]/.test(url)) return scanner.text(url);
  const roles = new Map<string, Role>();
  const withoutUser = url.replace(/(?<=^(?:[a-z]+:)?\/\/)[^/?#]+(?=@)/i, (userInfo) => {
    reportUserInfo(scanner, percentDecoded(userInfo), 'a password in a URL');
    return PLACEHOLDER;
  });
  const withoutKeys = withoutUser.replace(/(?<=[?&#])([^=?&#]+)=([^&#]*)/g, (field, name: string, written: string) => {
    const [decodedName, value, kind] = [percentDecoded(name), percentDecoded(written), `the ${name} parameter`];
    const role = roles.get(name) ?? settledRole(scanner.rules, decodedName) ?? parameterRole(decodedName, url);
    roles.set(name, role);
    const verdict = verdictOn({ name: decodedName, role, value, zone: 'top' }, 'request');
    if (verdict === 'stays') return field;
    const clean =
      verdict === 'guess' ? concealGuess(scanner, value, kind, decodedName) : scanner.conceal(value, kind, true);
    return clean === PLACEHOLDER ? `${name}=${PLACEHOLDER}` : field;
  });
  return scanner.text(withoutKeys);
}

export function redactUrl(scanner: Scanner, url: string): string {
  return untilSettled(url, (current) => redactUrlOnce(scanner, current));
}
