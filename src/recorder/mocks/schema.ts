import { z } from 'zod';
import { type UserDocument, validate } from '../../base/document.js';
import { InputError } from '../../base/error.js';
import { formatPath, type JsonPath } from '../../base/json/path.js';
import { fromPlain, isPlainObject, type Plain } from '../../base/json/value.js';
import { closedObject } from '../../base/schema.js';
import { closest, didYouMean } from '../../base/suggest.js';
import { HTTP_TOKEN, isHopByHop } from '../../traffic/http/headers.js';
import type { Body, Header } from '../../traffic/http/types.js';
import { type Fault, parseFault, replacesReply } from './fault-spec.js';
import { OUTPUT_KEYS, OutputError, readModelOutput } from './model-output.js';
import { METHODS, parseRoute } from './route.js';
import {
  type ActionResult,
  EXAMPLE_MOCK,
  MODEL_KEY,
  type Mock,
  type MockEntry,
  type Mocks,
  RESULT_STATUSES,
} from './types.js';

const BODY_KEYS = ['output', 'json', 'text', 'body'] as const;

const anything = z.custom<Plain>().optional();
const scalar = z.union([z.string(), z.number(), z.boolean()], { error: 'give text or a number.' });
const words = z.string({ error: 'give text, in quotes if need be.' }).nullish();

const mockSchema = closedObject({
  status: scalar.nullish(),
  output: anything,
  error: words,
  message: words,
  parameters: anything,
  headers: z
    .record(z.string(), z.union([scalar, z.array(scalar)]), { error: 'give a mapping of names to values.' })
    .nullish(),
  json: anything,
  text: words,
  body: anything,
  fault: scalar.nullish(),
});

type Written = z.infer<typeof mockSchema>;

/** Refuses the mock, pointing at `path` inside it. */
type Refuse = (path: JsonPath, problem: string) => never;

function readStatus({ status }: Written, refuse: Refuse): number | ActionResult['status'] | undefined {
  if (status === undefined || status === null) return undefined;
  if (/^[2-5]\d\d$/.test(String(status))) return Number(status);
  const known = RESULT_STATUSES.find((name) => name === String(status).toLowerCase().replaceAll('_', ' '));
  const choices = `Use an HTTP status from 200 to 599, or one of: ${RESULT_STATUSES.join(', ')}.`;
  return known ?? refuse(['status'], `cannot be "${status}".${didYouMean(String(status), RESULT_STATUSES)} ${choices}`);
}

function readFault({ fault }: Written, refuse: Refuse): Fault | undefined {
  if (fault === undefined || fault === null) return undefined;
  if (String(fault).includes('@')) refuse(['fault'], 'a mock takes no "@". Put the fault at its place in a list.');
  try {
    return parseFault(String(fault));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return refuse(['fault'], error.problem);
  }
}

function readHeaders({ headers }: Written, refuse: Refuse): Header[] {
  return Object.entries(headers ?? {}).flatMap(([given, value]) => {
    const [name, values] = [given.toLowerCase(), [value].flat().map(String)];
    if (!HTTP_TOKEN.test(name)) refuse(['headers', given], 'this is not a header name. Correct it.');
    if (values.some((text) => /[^\t\x20-\x7e\xa0-\xff]/.test(text))) {
      refuse(['headers', given], 'a header holds one line of Latin-1 text. Percent-encode the rest.');
    }
    // Headers pasted from a real reply describe bytes that a mock does not have.
    if (isHopByHop(name) || name === 'content-length' || name === 'content-encoding') return [];
    return values.map((text): Header => [name, text]);
  });
}

function readBody({ json, text, body }: Written): Body | undefined {
  if (json !== undefined) return { kind: 'json', value: fromPlain(json) };
  const given = text ?? body ?? undefined;
  if (given === undefined) return undefined;
  return typeof given === 'string' ? { kind: 'text', text: given } : { kind: 'json', value: fromPlain(given) };
}

/** Reading the file has already rounded such a number, and a wrong id must not be served as the right one. */
function refuseRounded(value: unknown, path: JsonPath, refuse: Refuse): void {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21) {
    refuse(path, 'an integer above 2^53 would be rounded. Quote it, or give the whole body as text.');
  }
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Object.entries(value)) {
    refuseRounded(item, [...path, Array.isArray(value) ? Number(key) : key], refuse);
  }
}

function readResult(written: Written, status: ReturnType<typeof readStatus>, fault: Fault | undefined): ActionResult {
  if (fault && replacesReply(fault))
    return { status: 'error', error: fault.kind === 'hang' ? 'timeout' : 'internal error' };
  const { error, message, parameters } = written;
  const output = BODY_KEYS.map((key) => written[key]).find((value) => value !== undefined && value !== null);
  const failed = typeof status === 'number' ? status >= 400 : typeof error === 'string';
  const members = Object.entries({ output, error, message, parameters }).filter(
    ([, value]) => (value ?? null) !== null,
  );
  return { status: typeof status === 'string' ? status : failed ? 'error' : 'success', ...Object.fromEntries(members) };
}

function readMock(written: Written, refuse: Refuse): Mock {
  const bodies = BODY_KEYS.filter((key) => (written[key] ?? null) !== null);
  if (bodies[1]) refuse([bodies[1]], `a mock has one body, and this has ${bodies.join(' and ')}. Keep one.`);
  if (Object.keys(written).length === 0) refuse([], `this mock is empty. Write one such as ${EXAMPLE_MOCK}.`);
  refuseRounded(written, [], refuse);
  const status = readStatus(written, refuse);
  const fault = readFault(written, refuse);
  const result = readResult(written, status, fault);
  const code = typeof status === 'number' ? status : undefined;
  // Beside an HTTP error status, `output` is the error's body.
  const body = readBody(code && code >= 400 ? { ...written, body: written.body ?? written.output } : written);
  return { result, http: { status: code, headers: readHeaders(written, refuse), body }, ...(fault && { fault }) };
}

/** Other members are allowed, since an Erdo agent may read any; a near miss of one that matters is a slip. */
function checkModelOutput({ result: { output }, http }: Mock, refuse: Refuse): void {
  if (http.body) return;
  const absent = OUTPUT_KEYS.filter((key) => isPlainObject(output) && !(key in output));
  for (const key of Object.keys(isPlainObject(output) ? output : {})) {
    const meant = key === 'context' ? undefined : closest(key, absent);
    if (meant) refuse(['output', key], `unknown key "${key}". Did you mean "${meant}"?`);
  }
  try {
    readModelOutput(output);
  } catch (error) {
    if (!(error instanceof OutputError)) throw error;
    refuse(['output', ...error.path], error.message);
  }
}

function checkKey(key: string, refuse: Refuse): void {
  const route = parseRoute(key);
  if (!route && (key.includes('://') || key.startsWith('/'))) {
    refuse(
      [],
      'write a method, a space and a URL with no spaces, as in "GET https://example.com/*". "*" is any method.',
    );
  }
  const slip = route && route.method !== '*' && !METHODS.includes(route.method) && didYouMean(route.method, METHODS);
  if (slip) refuse([], `unknown method "${route.method}".${slip}`);
}

function readEntry(document: UserDocument, key: string, value: unknown): MockEntry {
  const refuseAt =
    (base: JsonPath): Refuse =>
    (path, problem) => {
      const inside = formatPath([...base.slice(1), ...path]).slice(1);
      throw new InputError(`"${key}"${inside}: ${problem}`, document.placeOf([...base, ...path]));
    };
  checkKey(key, refuseAt([key]));
  const repeats = !Array.isArray(value);
  const items: unknown[] = Array.isArray(value) ? value : [value];
  if (items.length === 0) refuseAt([key])([], 'the list is empty. Add a mock or remove the key.');
  const mocks = items.map((item, index) => {
    const base = repeats ? [key] : [key, index];
    const refuse = refuseAt(base);
    if (!isPlainObject(item)) refuse([], `a mock is a mapping, such as ${EXAMPLE_MOCK}.`);
    const written = validate({ value: item, placeOf: (path) => document.placeOf([...base, ...path]) }, mockSchema);
    const mock = readMock(written, refuse);
    if (key === MODEL_KEY) checkModelOutput(mock, refuse);
    return mock;
  });
  return { mocks, repeats };
}

/** Reads a mocks file, or mocks that came as JSON. Throws `InputError` at the first place that is wrong. */
export function parseMocks(document: UserDocument): Mocks {
  const value = document.value ?? {};
  if (!isPlainObject(value)) {
    throw new InputError(
      `mocks are a mapping from keys to results, such as "${MODEL_KEY}": ${EXAMPLE_MOCK}.`,
      document.placeOf([]),
    );
  }
  const entries = Object.entries(value).filter(([key]) => key !== '$schema');
  return new Map(entries.map(([key, item]) => [key, readEntry(document, key, item)]));
}
