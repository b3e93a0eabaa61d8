import { parseUserDocument } from '../../base/document.js';
import { InputError, type Place } from '../../base/error.js';
import { JsonDepthError } from '../../base/json/parse.js';
import type { JsonPath } from '../../base/json/path.js';
import { fromPlain } from '../../base/json/value.js';
import { counted, printable, utf16Order } from '../../base/text.js';
import { BodyError } from '../../traffic/http/limits.js';
import type { Exchange } from '../../traffic/http/types.js';
import { guessNotice } from '../../traffic/redact/guesses.js';
import type { HeaderPolicy } from '../../traffic/redact/header-policy.js';
import type { Redactor } from '../../traffic/redact/redactor.js';
import type { Sanitised } from '../../traffic/redact/sanitised.js';
import { Field, FormatError } from '../field.js';
import { parseDialect, placeIn } from '../yaml/full.js';
import { type Replacement, readAddress } from './address.js';
import { readHarEntry } from './har.js';
import { withLinesIndented } from './pyyaml.js';
import { blankedHeaders, type Recorded, toExchange } from './recorded.js';
import { readVcrInteraction, vcrDialect } from './vcr.js';

export interface ImportRules {
  redactor: Redactor;
  headers: HeaderPolicy;
  replacements: readonly Replacement[];
}

export interface Converted {
  interactions: Sanitised<Exchange>[];
  /** What was left out or changed. */
  warnings: string[];
}

/** The file is not another recorder's. */
export class NoRecording extends InputError {}

/** The file is another recorder's, of a kind that cannot be imported. */
export class NotImportable extends NoRecording {}

/** A quick look, so that a folder's other files need not be parsed or even be valid. */
export function mayBeRecording(bytes: Buffer): boolean {
  const text = utf16Order(bytes) ? new TextDecoder(utf16Order(bytes)).decode(bytes) : bytes.toString('latin1');
  const has = (key: string): boolean => new RegExp(`(^|[\\s"'{[\xbf])(${key})(["']? *:|\\]\\])`).test(text);
  return has('\\w*interactions') || (has('log') && has('entries')) || (has('requests') && has('responses'));
}

type Parsed = { root: Field; placeOf(path: JsonPath): Place };

function parseYaml(text: string, file: string): Parsed {
  return { root: new Field(parseDialect(text, file, vcrDialect)), placeOf: (path) => placeIn(text, file, path) };
}

function parse(text: string, file: string): Parsed {
  if (!/^\s*[{/]/.test(text)) {
    try {
      return parseYaml(text, file);
    } catch (error) {
      const indented = withLinesIndented(text);
      if (indented === text) throw error;
      return parseYaml(indented, file);
    }
  }
  const { value, placeOf } = parseUserDocument(text, file);
  return { root: new Field(fromPlain(value)), placeOf };
}

/** LangChain keeps the two sides in two lists. */
function pairedLists(requests: Field, responses: Field): Recorded[] {
  const replies = responses.items();
  if (replies.length !== requests.items().length) responses.expected('a list with one reply for each request');
  return requests.items().map((request, index) => readVcrInteraction(request, request, replies[index]));
}

const TWO_WAY = { grpc_interactions: 'gRPC call', ws_interactions: 'WebSocket' };

const XAI_CALL_KEYS = ['request_sample', 'request_stream', 'collections_method'];

/** pydantic-ai keeps two-way traffic in formats of its own, with no address. */
function twoWayKind(root: Field): string | undefined {
  const list = root.get('interactions');
  const [first] = Array.isArray(list.value) ? list.items() : [];
  if (!first) return undefined;
  if (first.get('kind').given && first.get('direction').given) return 'WebSocket messages';
  return XAI_CALL_KEYS.some((key) => first.get(key).given) ? 'gRPC calls' : undefined;
}

/** A text says why the file is no recording. */
function recordingsIn(root: Field): Recorded[] | string {
  const other = 'this is not a vcrpy, VCR, go-vcr, cassetter or HAR recording. Name a file that one of those wrote.';
  const entries = root.get('log').get('entries');
  if (entries.given) return entries.items().map(readHarEntry);
  const requests = root.get('requests');
  if (Array.isArray(requests.value) && requests.items()[0]?.get('uri').given)
    return pairedLists(requests, root.get('responses'));
  const list = [root.get('http_interactions'), root.get('interactions')].find((field) => field.given);
  if (!list) return Object.keys(TWO_WAY).some((key) => root.get(key).given) ? [] : other;
  const [first] = list.items();
  const [request, response] = [first?.get('request'), first?.get('response')];
  // go-vcr says `url` too, and is told by its `code`.
  if (request?.get('url').given && !response?.get('code').given)
    return 'this is already an erdo-proxy cassette. Copy it instead.';
  // Pact's contracts have `interactions` as well.
  const isOther = root.get('consumer').given || (first && !request?.given && !response?.given);
  return isOther ? other : list.items().map((item) => readVcrInteraction(item));
}

function exchangesIn(recordings: Recorded[], replacements: readonly Replacement[], warnings: Set<string>): Exchange[] {
  return recordings.flatMap((recorded, index) => {
    const { url, warnings: ofAddress } = readAddress(recorded.url, replacements);
    const unusable = recorded.unusable ?? (recorded.status < 200 ? 'it has no final reply' : undefined);
    if (unusable || !url) {
      warnings.add(`left out request ${index + 1}: ${unusable ?? 'its address is not http:// or https://'}.`);
      return [];
    }
    for (const warning of ofAddress) warnings.add(warning);
    if (blankedHeaders(recorded).includes('content-type'))
      warnings.add(
        'its recorder blanked content-type, so that is guessed from each body. Other blanked headers are left out.',
      );
    try {
      return [toExchange(recorded, url)];
    } catch (error) {
      if (!(error instanceof BodyError || error instanceof JsonDepthError)) throw error;
      return recorded.field.fail(`${error.message}. Remove this request or record it again.`);
    }
  });
}

/** Some recorders see a request before its client has added `accept-encoding`. */
const ANY_ENCODING = ['accept-encoding', '*'] as const;

function sanitiseAll(
  exchanges: Exchange[],
  { redactor: rules, headers }: ImportRules,
  warnings: Set<string>,
): Sanitised<Exchange>[] {
  const redactor = rules.fork();
  // A secret that a late exchange gives away, even in a header that is dropped, may appear in an early one.
  for (const exchange of exchanges) redactor.exchange(exchange);
  return exchanges.map(({ request, response }) => {
    const live = {
      request: { ...request, headers: headers.request(request.headers) },
      response: headers.reply(response, { ...request, headers: [...request.headers, ANY_ENCODING] }),
    };
    const clean = redactor.exchange({ ...live, imported: true });
    const guesses = [...redactor.read(live.request).guesses, ...redactor.guessesInReply(live.response, clean.response)];
    for (const guess of guesses) warnings.add(redactor.text(guessNotice(guess)));
    return clean;
  });
}

/** Reads another recorder's file. Throws `InputError`. */
export function convertRecording(text: string, file: string, rules: ImportRules): Converted {
  const { root, placeOf } = parse(text, file);
  const warnings = new Set<string>();
  const kind = twoWayKind(root);
  if (kind) {
    const problem = `${kind} in pydantic-ai's format have no address, and cannot be imported. Record them again.`;
    throw new NotImportable(problem, { file });
  }
  try {
    const recordings = recordingsIn(root);
    if (typeof recordings === 'string') throw new NoRecording(recordings, placeOf([]));
    for (const [key, kind] of Object.entries(TWO_WAY)) {
      const { length } = root.get(key).items();
      if (length > 0) warnings.add(`left out ${counted(length, kind)}: only HTTP is imported.`);
    }
    return {
      interactions: sanitiseAll(exchangesIn(recordings, rules.replacements, warnings), rules, warnings),
      warnings: [...warnings].map((warning) => rules.redactor.text(warning)),
    };
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    throw new InputError(printable(error.message), placeOf(error.path));
  }
}
