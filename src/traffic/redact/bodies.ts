import { mapItems, withMembers } from '../../base/copies.js';
import { parseEmbedded } from '../../base/json/parse.js';
import type { Json } from '../../base/json/value.js';
import type { BinaryBody, Body, Part, TextBody } from '../http/types.js';
import { guessStream, isOneText, messageTexts, streamOf, wireText } from '../messages/stream.js';
import { PROVIDERS } from '../providers/list.js';
import { redactMessages } from './connections.js';
import { redactEvents } from './joined.js';
import type { JsonRedactor } from './json.js';
import { keepingJwtForm } from './jwt.js';
import { couldBeSecret } from './looks.js';
import { fieldRole, formRole, type Role } from './names.js';
import { redactHeaders, redactUrl } from './places.js';
import { untilSettled } from './scanner.js';
import { rewriteJoined } from './spans.js';
import { redactStream } from './streams.js';
import type { Zone } from './zones.js';

function redactJson(json: JsonRedactor, value: Json, zone: Zone = 'top'): Json {
  const isStream = Array.isArray(value) && PROVIDERS.some((api) => api.startsListStream?.(value[0] ?? null));
  if (!isStream) return json.root(value, zone);
  const events = redactEvents(json.scanner, value);
  return json.root(events === value ? value : [...events]);
}

const isForm = (text: string): boolean => /^[\w.-]+=/.test(text) && !/[\s"<]/.test(text.trimEnd());

const STS_REPLY = /^\s*(?:<\?xml[^>]*>\s*)?<\w+Response xmlns="https:\/\/sts\.amazonaws\.com\//;
const STS_SECRET = /(?<=<(SecretAccessKey|SessionToken)>)[^<]+/g;

/** What STS grants in XML is as certain as a token in a JSON reply. */
function redactStsGrant(json: JsonRedactor, text: string): string {
  if (json.side !== 'reply' || !STS_REPLY.test(text)) return text;
  return text.replace(STS_SECRET, (value, name: string) =>
    json.field({ name, role: 'credential', value, zone: 'top' }),
  );
}

/** Text is whatever could not be stored as structure, so it may be oddly laid out JSON, a form or a stream. */
function redactText(json: JsonRedactor, text: string, zone: Zone = 'top'): string {
  if (text.startsWith('\ufeff')) return `\ufeff${redactText(json, text.slice(1).replace(/^\ufeff+/, ''), zone)}`;
  const value = parseEmbedded(text);
  if (value) return json.rewrite(text, value, redactJson(json, value, zone));
  const stream = isForm(text) ? undefined : guessStream(text);
  if (stream) return wireText(redactStream(json, stream));
  const redact = (plain: string): string =>
    isForm(plain)
      ? redactUrl(json.scanner, `?${plain.trimEnd()}`).slice(1) + plain.slice(plain.trimEnd().length)
      : json.string(plain);
  return json.side === 'reply' ? keepingJwtForm(redactStsGrant(json, text), redact) : redact(text);
}

function redactContent(json: JsonRedactor, body: TextBody | BinaryBody, zone?: Zone): TextBody | BinaryBody {
  if (body.kind === 'binary') return withMembers(body, { bytes: json.scanner.bytes(body.bytes) });
  return withMembers(body, { text: redactText(json, body.text, zone) });
}

/** The user's paths see a form as an object, so `$.pin` names its `pin` field too. */
function redactField(json: JsonRedactor, name: string, role: Role, value: string): string {
  const { scanner } = json;
  const chosen = scanner.rules.paths.some((query) => query(new Map([[name, value]])).length > 0);
  return chosen
    ? scanner.conceal(value, `the ${name} field`, couldBeSecret(value))
    : json.field({ name, role, value, zone: 'top' });
}

function redactPart(json: JsonRedactor, part: Part): Part {
  const { name, filename, headers, body } = part;
  const isField =
    name !== undefined && body.kind === 'text' && (filename === undefined || fieldRole(name) === 'credential');
  const field = isField ? withMembers(body, { text: redactField(json, name, fieldRole(name), body.text) }) : body;
  return withMembers(part, {
    body:
      isField && fieldRole(name) === 'issued'
        ? field
        : redactContent(json, field, filename === undefined ? 'top' : 'content'),
    ...(name && { name: json.scanner.text(name) }),
    ...(filename && { filename: json.scanner.text(filename) }),
    ...(headers && { headers: redactHeaders(json.scanner, headers, 'request') }),
  });
}

function redactOnce(json: JsonRedactor, body: Body): Body {
  switch (body.kind) {
    case 'empty':
      return body;
    case 'json':
      return withMembers(body, { value: redactJson(json, body.value) });
    case 'text':
    case 'binary':
      return redactContent(json, body);
    case 'form': {
      const names = new Set(body.fields.map(([name]) => name));
      const fields = mapItems(body.fields, (field) => {
        const role = formRole(field[0], (neighbour) => names.has(neighbour));
        const [name, value] = [json.scanner.text(field[0]), redactField(json, field[0], role, field[1])];
        return name === field[0] && value === field[1] ? field : ([name, value] as const);
      });
      return withMembers(body, { fields });
    }
    case 'multipart':
      return withMembers(body, { parts: mapItems(body.parts, (part) => redactPart(json, part)) });
    case 'messages':
      return withMembers(body, { messages: redactMessages(json.scanner, body.messages, redactText) });
    case 'stream': {
      if (!isOneText(body)) return redactStream(json, body);
      const chunks = messageTexts(body);
      const clean = rewriteJoined(chunks, (text) => redactText(json, text));
      // An empty chunk would end the reply.
      return clean === chunks ? body : streamOf(body.framing, clean.filter(Boolean));
    }
  }
}

export function redactBody(json: JsonRedactor, body: Body): Body {
  return untilSettled(body, (current) => redactOnce(json, current));
}
