import { isLongList } from '../../base/json/long-lists.js';
import { closingQuote, parseEmbedded } from '../../base/json/parse.js';
import { mapChildren, updateAt } from '../../base/json/path.js';
import { isNumber, type Json, type JsonObject, RawNumber } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { textOrBinary } from '../http/types.js';
import type { CleanTexts, ScannedItems } from './cache.js';
import { rewriteBase64 } from './encodings.js';
import { keepingJwtForm } from './jwt.js';
import { hasCredentialLabel } from './labelled.js';
import { couldBeSecret, isOpaque } from './looks.js';
import { fieldRole, holdsHeaders, isTokenEntry, isWholeSecret, memberName, memberRole, settledRole } from './names.js';
import { concealCredential, concealGuess, redactCookies } from './places.js';
import { Scanner, type Secret } from './scanner.js';
import { rewriteJoined } from './spans.js';
import { couldBeCredential } from './values.js';
import { type Field, type Verdict, verdictOn } from './verdict.js';
import { isOwn, type Zone, zoneInside } from './zones.js';

const STRUCTURE = /^\s*[[{]/;
/** In content, a smaller number under `password` is a count or a code. */
const SHORTEST_PIN = 4;

/** A log-probability entry spells its token again as bytes, and again among the alternatives. */
export function withToken(entry: JsonObject, token: string): JsonObject {
  const copy = new Map(entry).set('token', token);
  if (Array.isArray(entry.get('bytes'))) copy.set('bytes', [...Buffer.from(token)]);
  if (Array.isArray(entry.get('top_logprobs'))) copy.set('top_logprobs', []);
  return copy;
}

function keysAndScalars(value: Json, found: Json[] = []): Json[] {
  if (Array.isArray(value)) for (const item of value) keysAndScalars(item, found);
  else if (value instanceof Map) {
    for (const [key, item] of value) {
      found.push(key);
      keysAndScalars(item, found);
    }
  } else found.push(value);
  return found;
}

/** Where the string or other scalar that starts at `start` ends. */
function scalarEnd(text: string, start: number): number {
  if (text[start] === '"') return closingQuote(text, start + 1) + 1;
  let at = start + 1;
  while (/[\w.+-]/.test(text.charAt(at))) at++;
  return at;
}

/** What need not be scanned again. */
interface Clean {
  /** Objects and lists with no secret, and where each stood. Stored turns share most of theirs. */
  parts?: Map<Json, string>;
  texts?: CleanTexts;
  items?: ScannedItems;
}

/** Redacts JSON by place and its strings by content. Types stay, and what does not change is shared. */
export class JsonRedactor {
  constructor(
    readonly scanner: Scanner,
    readonly side: 'request' | 'reply' | 'stream',
    private readonly clean: Clean = {},
  ) {}

  /** A whole body or event, which is where the user's paths start. */
  root(value: Json, zone: Zone = 'top'): Json {
    const paths = this.scanner.rules.paths.flatMap((query) => query(value));
    const concealed = paths.reduce((json, path) => updateAt(json, path, (old) => this.concealAll(old)), value);
    return this.visit(concealed, '', zone);
  }

  /** Text that may itself be JSON, such as a tool's arguments. */
  string(text: string, zone: Zone = 'content'): string {
    const { scanner } = this;
    if (this.clean.texts?.has(text)) return text;
    const current = rewriteBase64(text, (bytes) => this.file(bytes));
    const hasPlaces = STRUCTURE.test(current) && (scanner.rules.secretNames.length > 0 || hasCredentialLabel(current));
    if (!hasPlaces && scanner.find(current).length === 0) {
      if (current === text) this.clean.texts?.add(text);
      return current;
    }
    const value = parseEmbedded(current);
    return value ? this.rewrite(current, value, this.visit(value, '', zone)) : scanner.text(current);
  }

  /** The value of a named field of a form or an object. */
  field(field: Field): string {
    if (this.side !== 'reply' || !isOwn(field.zone)) return this.redactField(field);
    return keepingJwtForm(field.value, (value) => this.redactField({ ...field, value }));
  }

  /** `text`, which parses to `before`, edited to parse to `after`. Layout and escapes stay as they were. */
  rewrite(text: string, before: Json, after: Json): string {
    if (after === before) return text;
    const [old, wanted] = [keysAndScalars(before), keysAndScalars(after)];
    if (old.length !== wanted.length) return writeJson(after);
    const scalar = /[^\s[\]{},:]/g;
    let [result, copied] = ['', 0];
    for (const [index, value] of wanted.entries()) {
      const start = scalar.exec(text)?.index ?? text.length;
      scalar.lastIndex = scalarEnd(text, start);
      if (value === old[index]) continue;
      result += text.slice(copied, start) + this.respell(text.slice(start, scalar.lastIndex), value);
      copied = scalar.lastIndex;
    }
    return result + text.slice(copied);
  }

  private redactField(field: Field): string {
    const { scanner } = this;
    const { name, role, value, zone } = field;
    const settled = settledRole(scanner.rules, name);
    const asText = (): string => this.string(value, zoneInside(zone, name, value));
    if (settled === 'plain' || (!settled && role === 'plain')) return asText();
    if (!settled && role === 'issued') return scanner.text(value, 'values');
    if (/^(?:set-)?cookie$/i.test(name) && value.includes('=')) return redactCookies(scanner, name, value);
    const [verdict, kind] = [settled && value !== '' ? 'certain' : this.verdict(field), `the ${name} field`];
    if (verdict === 'stays') return asText();
    const document = this.side !== 'request' && isWholeSecret(name) && parseEmbedded(value);
    if (document) return this.rewrite(value, document, this.concealDocument(document, name, kind));
    if (verdict === 'guess') return concealGuess(scanner, value, kind, name);
    return concealCredential(scanner, value, kind, verdict === 'certain');
  }

  private verdict(field: Field): Verdict {
    // A stream's `token` is mostly a word of the answer.
    if (this.side === 'stream' && field.role === 'maybe' && !isOpaque(field.value)) return 'stays';
    if (field.role === 'maybe' && this.scanner.known.isKept(field.value)) return 'stays';
    return verdictOn(field, this.side === 'request' ? 'request' : 'reply');
  }

  /** A vault's secret is often JSON, which the client parses: its names stay and every value goes. */
  private concealDocument(value: Json, name: string, kind: string): Json {
    if (typeof value !== 'string') {
      return mapChildren(this.concealNumber(value, kind), (child, key) =>
        this.concealDocument(child, String(key), kind),
      );
    }
    return this.scanner.conceal(
      value,
      kind,
      fieldRole(name) === 'credential' ? couldBeSecret(value) : couldBeCredential(value, 'token', 'field'),
    );
  }

  /** Bytes that were in base64. They are scanned because a cassette may keep them decoded, in a side file. */
  private file(bytes: Uint8Array): Uint8Array {
    const content = textOrBinary(bytes);
    if (content.kind === 'binary') return this.scanner.bytes(bytes);
    const clean = this.string(content.text);
    return clean === content.text ? bytes : Buffer.from(clean);
  }

  private respell(written: string, value: Json): string {
    if (typeof value !== 'string' || !written.includes('\\')) return writeJson(value);
    const edited = `"${this.scanner.text(written.slice(1, -1))}"`;
    const parsed = parseEmbedded(`[${edited}]`);
    return Array.isArray(parsed) && parsed[0] === value ? edited : writeJson(value);
  }

  private visit(value: Json, name: string, zone: Zone): Json {
    if (typeof value === 'string') return this.field({ name: '', role: 'plain', value, zone });
    if (value instanceof Map || Array.isArray(value)) return this.container(value, name, zone);
    const digits =
      value instanceof RawNumber ? value.text : Number.isInteger(value) && Number(value) >= 1e7 && `${value}`;
    const kind = digits && this.scanner.known.kindOf(digits);
    return kind ? this.concealNumber(value, kind) : value;
  }

  private container(value: JsonObject | Json[], name: string, zone: Zone): Json {
    const place = this.clean.parts && `${zone} ${name}`;
    if (place && this.clean.parts?.get(value) === place) return value;
    const clean = value instanceof Map ? this.object(value, name, zone) : this.list(this.tokens(value), name, zone);
    if (place && clean === value) this.clean.parts?.set(value, place);
    return clean;
  }

  /** An item that an earlier turn had is not scanned again, but its secrets are reported again. */
  private list(list: Json, name: string, zone: Zone): Json {
    const { items } = this.clean;
    if (!items || !isLongList(list)) return mapChildren(list, (item) => this.visit(item, name, zone));
    const { rules, known, report } = this.scanner;
    const place = `${zone} ${name}`;
    const isCursor = ({ value }: Secret): boolean => known.isKept(value);
    let secrets: Secret[] = [];
    const noting = (secret: Secret): void => {
      secrets.push(secret);
      report(secret);
    };
    const inner = new JsonRedactor(new Scanner(rules, known, noting), this.side, this.clean);
    return mapChildren(list, (item, index) => {
      if (!(item instanceof Map)) return this.visit(item, name, zone);
      const before = items.get(item, Number(index));
      if (before?.place === place && !before.secrets.some(isCursor)) {
        for (const secret of before.secrets) report(secret);
        return before.clean;
      }
      secrets = [];
      const clean = inner.visit(item, name, zone);
      items.set(item, { place, clean, secrets }, Number(index));
      return clean;
    });
  }

  private object(holder: JsonObject, parent: string, zone: Zone): Json {
    let renamed = false;
    const changed = mapChildren(holder, (value, member) => {
      const key = String(member);
      renamed ||= this.scanner.find(key).length > 0;
      if (value instanceof Map) return this.visit(value, key, zoneInside(zone, key, value, holder));
      const name = memberName(holder, key, parent);
      const isListed = this.scanner.rules.isHeader(name) && holdsHeaders(parent);
      return this.member(
        { name, role: isListed ? 'credential' : memberRole(holder, key, parent), zone, holder },
        value,
      );
    });
    return renamed && changed instanceof Map ? this.rename(changed) : changed;
  }

  private member(place: Omit<Field, 'value'>, value: Json): Json {
    const { name, zone, holder } = place;
    // Not spread, which would take a third of a scan's time.
    if (typeof value === 'string') return this.field({ name, role: place.role, value, zone, holder });
    const settled = settledRole(this.scanner.rules, name);
    const role = settled ?? place.role;
    if (role === 'plain' || role === 'issued' || value instanceof Map)
      return this.visit(value, name, zoneInside(zone, name, value));
    if (Array.isArray(value)) return mapChildren(value, (item) => this.member({ ...place, role: 'maybe' }, item));
    if (role !== 'credential') return value;
    const kind = `the ${name} field`;
    if (settled || isOwn(zone)) return this.concealNumber(value, kind);
    const digits = isNumber(value) ? writeJson(value) : '';
    return digits.length < SHORTEST_PIN || concealGuess(this.scanner, digits, kind, name) === digits ? value : 0;
  }

  /** Secrets used as keys. They are numbered, since an object cannot repeat a key. */
  private rename(object: JsonObject): JsonObject {
    const renamed: JsonObject = new Map();
    let count = 1;
    for (const [key, value] of object) {
      const clean = this.scanner.text(key);
      let name = clean;
      while (name !== key && (renamed.has(name) || object.has(name))) name = `${clean}~${++count}`;
      renamed.set(name, value);
    }
    return renamed;
  }

  /** Log probabilities spell the answer again, a token at a time. */
  private tokens(list: Json[]): Json {
    if (!isTokenEntry(list[0])) return list;
    const tokens = list.map((entry) => (entry instanceof Map ? entry.get('token') : undefined));
    if (!tokens.every((token) => typeof token === 'string')) return list;
    const clean = rewriteJoined(tokens, (text) => this.string(text));
    return mapChildren(list, (entry, index) => {
      const token = clean[Number(index)] ?? '';
      return entry instanceof Map && token !== entry.get('token') ? withToken(entry, token) : entry;
    });
  }

  private concealAll(value: Json): Json {
    const kind = 'a value under redact.paths';
    if (typeof value === 'string') return this.scanner.conceal(value, kind, couldBeSecret(value));
    return mapChildren(this.concealNumber(value, kind), (child) => this.concealAll(child));
  }

  private concealNumber(value: Json, kind: string): Json {
    if (value === 0 || !isNumber(value)) return value;
    const text = writeJson(value);
    return this.scanner.conceal(text, kind, false) === text ? value : 0;
  }
}
