import { canonical } from '../../base/json/canonical.js';
import { type Difference, differences } from '../../base/json/diff.js';
import { parseEmbedded } from '../../base/json/parse.js';
import { mapStrings } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { scalarText } from '../../base/json/write.js';
import { addToGroup } from '../../base/lists.js';
import { interleavedAs } from '../../traffic/connections/alike.js';
import { bodyBytes, joinChunks } from '../../traffic/http/body.js';
import { isChecksum } from '../../traffic/http/checksums.js';
import { headerNames } from '../../traffic/http/headers.js';
import type { Body, Reply, Request } from '../../traffic/http/types.js';
import { isWait } from '../../traffic/http/waits.js';
import { outlineOf } from '../../traffic/messages/two-way.js';
import { PROVIDERS, providerFields } from '../../traffic/providers/list.js';
import { payloadsOf, replyEvents } from '../../traffic/providers/payloads.js';
import { readAnswer } from '../../traffic/providers/read.js';
import type { Answer } from '../../traffic/providers/types.js';
import { isObjectMetadata } from '../../traffic/redact/reply-headers.js';

const ID = /^(id|(request|response|trace|call|item)_?id|etag)$/i;
const CLOCK = /^(created|created_?at|create_?time|date)$/i;
/** Local servers and fast hosts each add timings of their own to a model's reply. */
const TIMING = /^\w+_(duration|time)$/;
const USAGE = /^usage(_?metadata)?$/i;
const EXPIRY = /; *expires=[^;\n]*/gi;
const MODEL_IDS = providerFields('ids');
const MODEL_NOISE = providerFields('replyNoise');
const ARGUMENTS = providerFields('toolArguments');

/** Each service has its own name for the id of a call. */
const CALL_IDS = `*request-id *requestid *-req-id *correlation-id *correlationid *trace-id *activity-id
  *-call-id *-span-id *-transaction-id *-execution-id *-inference-id x-generation-id x-amz-id-2 x-guploader-uploadid`;
const isCallId = headerNames(CALL_IDS.split(/\s+/));
const isVersion = headerNames(['etag', 'last-modified', 'mcp-session-id', 'x-amz-version-id']);
const isMeter = headerNames(['*ratelimit*', '*rate-limit*', '*-quota-*', 'date', 'expires', 'x-amzn-bedrock-cache-*']);
/** Quotas and expiries follow the clock, and replay works out checksums and waits for itself. */
const saysNothing = (name: string): boolean =>
  isMeter(name) || isChecksum(name) || isWait(name) || MODEL_NOISE.has(name);

/** Undefined for a difference that means something. */
type Noise = 'id' | 'noise' | undefined;

/** What a body says, and the names and headers of its messages. */
function contentOf(body: Body): [content: Json, labels: Json] {
  const parsed = (text: string): Json => parseEmbedded(text) ?? text;
  if (body.kind === 'json') return [body.value, []];
  if (body.kind === 'messages') {
    const labels = outlineOf({ ...body, messages: body.messages.map((message) => ({ ...message, text: '' })) });
    return [body.messages.map(({ text }) => parsed(text)), labels];
  }
  if (body.kind !== 'stream') return [parsed(bodyBytes(body).toString(body.kind === 'binary' ? 'latin1' : 'utf8')), []];
  // Where a ping falls in a stream is a matter of timing.
  const payloads = payloadsOf(body).filter(({ name }) => name !== 'ping');
  return [
    payloads.flatMap(({ data }) => (data === undefined ? [] : [parsed(data.toString('latin1'))])),
    payloads.flatMap(({ name, headers }) => (headers ? JSON.stringify([...headers]) : (name ?? []))),
  ];
}

function outline({ status, ended, failure, encoding, headers, trailers = [], body }: Reply): Json {
  const [content, labels] = contentOf(joinChunks(body));
  const byName = new Map<string, Json>();
  for (const [name, value] of [...headers, ...trailers])
    byName.set(name, byName.has(name) ? `${byName.get(name)}\n${value}` : value);
  return [content, byName, failure ?? status, ended ?? null, labels, encoding ?? null];
}

const tokensOf = (answer: Answer | undefined): string => `${answer?.usage?.input} ${answer?.usage?.output}`;

function headerNoise({ path, before, after }: Difference): Noise {
  const name = String(path[1]);
  if (isObjectMetadata(name)) return undefined;
  if (saysNothing(name)) return 'noise';
  if (isCallId(name)) return 'id';
  // A header that has come or gone is news: the user may be refreshing to get it.
  if (typeof before !== 'string' || typeof after !== 'string') return undefined;
  if (name === 'set-cookie') return before.replace(EXPIRY, '') === after.replace(EXPIRY, '') ? 'noise' : undefined;
  return isVersion(name) ? 'id' : undefined;
}

/** Undefined if two replies differ in more than noise. Otherwise each new id, which a later request might carry, and the old. */
export function noiseBetween(old: Reply, now: Reply): Map<string, string> | undefined {
  const answer = readAnswer(now);
  const last = answer ? undefined : replyEvents(now.body).at(-1);
  const fromModel = answer !== undefined || PROVIDERS.some((api) => last !== undefined && api.isNativeReply?.(last));
  const sameTokens = answer?.usage !== undefined && tokensOf(answer) === tokensOf(readAnswer(old));

  const bodyNoise = ({ path, embeddedAt }: Difference): Noise => {
    const steps = path.map(String);
    const name = steps.at(-1) ?? '';
    // An id or a date is noise only near the top of a reply. Deeper in, or in a tool's arguments, it is data.
    const inEnvelope = path.length <= ('messages' in now.body ? 3 : 2);
    const inArguments = embeddedAt !== undefined || steps.some((step) => ARGUMENTS.has(step));
    if (!inEnvelope && (!fromModel || inArguments)) return undefined;
    // A tool's reply is often passed on to the model whole, so its dates count as ids.
    if (ID.test(name) || (fromModel ? MODEL_IDS.has(name) : CLOCK.test(name))) return 'id';
    if (!fromModel) return undefined;
    // With the same totals, usage differs only in what came from a cache and in what that cost.
    const isUsage = sameTokens && steps.some((step) => USAGE.test(step));
    return isUsage || CLOCK.test(name) || TIMING.test(name) || steps.some((step) => MODEL_NOISE.has(step))
      ? 'noise'
      : undefined;
  };

  const ids = new Map<string, string>();
  const body =
    old.body.kind === 'messages' && now.body.kind === 'messages' ? interleavedAs(old.body, now.body) : now.body;
  for (const difference of differences(outline(old), outline({ ...now, body }))) {
    const [part] = difference.path;
    const noise = part === 0 ? bodyNoise(difference) : part === 1 ? headerNoise(difference) : undefined;
    if (!noise) return undefined;
    if (noise === 'id') ids.set(scalarText(difference.after ?? null), scalarText(difference.before ?? null));
  }
  return ids;
}

/** `request` as it would be had the earlier replies kept their old ids. */
export function withOldIds(request: Request, ids: ReadonlyMap<string, string>): Request {
  const restore = (value: Json): Json => mapStrings(value, (text) => ids.get(text) ?? text);
  const { body } = request;
  return body.kind === 'json' ? { ...request, body: { ...body, value: restore(body.value) } } : request;
}

/** Like `noiseBetween`, for replies from two folders: a path of another length is cut, and counted, differently. */
export function idsOfSameAnswer(old: Reply, now: Reply): Map<string, string> | undefined {
  const [was, is] = [readAnswer(old), readAnswer(now)];
  if (!was || !is || old.status !== now.status || old.ended !== now.ended) return undefined;
  const said = ({ model, text, reasoning, toolCalls, finishReason, error }: Answer): string =>
    JSON.stringify([
      model,
      text,
      reasoning,
      finishReason,
      error,
      toolCalls.map((call) => [call.name, canonical(call.arguments)]),
    ]);
  if (said(was) !== said(is) || (is.text === '' && is.toolCalls.length === 0)) return undefined;
  const idsOf = ({ id, toolCalls }: Answer): string[] =>
    [id, ...toolCalls.map((call) => call.id)].flatMap((one) => one ?? []);
  const oldIds = idsOf(was);
  return new Map(idsOf(is).flatMap((id, index) => (id === oldIds[index] ? [] : [[id, oldIds[index] ?? '']])));
}

const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}_-]+/gu) ?? [];

/** A test for whether the requests after the one at `index`, those at `except` aside, carry every word of `text`. */
export function carriedLater(
  requests: readonly Request[],
): (text: string, index: number, except?: ReadonlySet<number>) => boolean {
  const seenIn = new Map<string, number[]>();
  requests.forEach(({ url, headers, body }, index) => {
    const text = `${url} ${headers.join(' ')} ${body.kind === 'binary' ? '' : bodyBytes(body).toString()}`;
    for (const word of new Set(wordsOf(text.replace(/\\[nrt]|%[0-9A-F]{2}/g, ' ')))) addToGroup(seenIn, word, index);
  });
  return (text, index, except) =>
    wordsOf(text).every((word) => (seenIn.get(word)?.findLast((at) => !except?.has(at)) ?? -1) > index);
}
