// What differs between two turns that have been paired.

import { grouped } from '../../base/display.js';
import { canonical } from '../../base/json/canonical.js';
import { differences } from '../../base/json/diff.js';
import { formatPath, type JsonPath } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { counted } from '../../base/text.js';
import { callText, messageText } from '../../traffic/conversations/text.js';
import { modelOf, type Turn, toolUseOf } from '../../traffic/conversations/turns.js';
import type { Body, Header } from '../../traffic/http/types.js';
import type { Message, ToolCall } from '../../traffic/providers/types.js';
import { bodyText, endingOf, fieldsOf, ownResults, statusText } from '../describe.js';
import { align, type Pair } from './align.js';

export type Field =
  | 'url'
  | 'header'
  | 'model'
  | 'system'
  | 'tool'
  | 'setting'
  | 'message'
  | 'request'
  | 'status'
  | 'reasoning'
  | 'answer'
  | 'tool call'
  | 'finish'
  | 'error'
  | 'tokens'
  | 'reply';

/** A side is absent where it has no such thing. */
export interface Change {
  field: Field;
  /** Which tool, setting, role or member. */
  name?: string;
  before?: string;
  after?: string;
}

const MAX_PLACES = 12;
/** Members that a provider makes up anew for every reply, and that later requests quote. */
const NOISE =
  /^(id|created|(created|completed)_at|createTime|system_fingerprint|encrypted_content|latencyMs|\w*([sS]ignature|_duration)|(previous_response|tool_call|tool_use|call|item|thread|request)_id|(response|toolUse)Id|conversation)$/;

const isNoise = (path: JsonPath): boolean => path.some((step) => typeof step === 'string' && NOISE.test(step));
/** Only at the top level: deeper in, as in a schema or an agent's parameters, an id is the user's own. */
const isThreadId = (path: JsonPath): boolean => isNoise(path.slice(0, 1));

function changed(field: Field, [before, after]: Pair<string>, name?: string): Change[] {
  return (before || undefined) === (after || undefined)
    ? []
    : [{ field, ...(name && { name }), ...(before && { before }), ...(after && { after }) }];
}

const both = <T, U>([before, after]: Pair<T>, read: (side: T) => U | undefined): Pair<U> => [
  before === undefined ? undefined : read(before),
  after === undefined ? undefined : read(after),
];

export function jsonChanges(
  field: Field,
  [before, after]: Pair<Json>,
  prefix = '',
  skip = (_: JsonPath) => false,
): Change[] {
  const changes: Change[] = [];
  let more = 0;
  for (const { path, ...sides } of differences(before, after)) {
    if (skip(path)) continue;
    if (changes.length === MAX_PLACES) {
      more++;
      continue;
    }
    const values: Pair<Json> = [sides.before, sides.after];
    // Quotes are only needed to tell a string from another type.
    const bare = values.every((value) => value === undefined || (typeof value === 'string' && value !== ''));
    const name = `${prefix}${formatPath(path).slice(1)}`.replace(/^\./, '');
    const texts = both(values, (value) => (bare ? String(value) : writeJson(value, 'spaced')));
    changes.push(...changed(field, texts, name));
  }
  return more > 0 ? [...changes, { field, name: `${prefix} and ${counted(more, 'more place')}`.trim() }] : changes;
}

export function bodyChanges(field: Field, bodies: Pair<Body>, skip?: (path: JsonPath) => boolean): Change[] {
  const [before, after] = bodies;
  if (before?.kind === 'json' && after?.kind === 'json')
    return jsonChanges(field, [before.value, after.value], '', skip);
  const text = (body: Body) => (body.kind === 'json' ? writeJson(body.value, 'spaced') : bodyText(body));
  return changed(field, both(bodies, text));
}

function headerChanges(field: Field, headers: Pair<readonly Header[]>): Change[] {
  const names = new Set(headers.flatMap((side) => side?.map(([name]) => name) ?? []));
  const values = (name: string) => (side: readonly Header[]) =>
    side.flatMap(([key, value]) => (key === name ? value : [])).join(', ');
  return [...names].flatMap((name) => changed(field, both(headers, values(name)), name));
}

function toolChanges(turns: Pair<Turn>): Change[] {
  const tools = both(turns, ({ prompt }) => new Map(prompt?.tools.map(({ name, definition }) => [name, definition])));
  const names = new Set(tools.flatMap((side) => [...(side?.keys() ?? [])]));
  return [...names].flatMap((name) => jsonChanges('tool', [tools[0]?.get(name), tools[1]?.get(name)], name));
}

function messageChanges([before, after]: Pair<Turn>): Change[] {
  const role = (message?: Message) => (message?.role === 'tool' ? 'tool result' : message?.role);
  const key = (message: Message): string => role(message) + messageText(message);
  return align(before?.newMessages ?? [], after?.newMessages ?? [], key).flatMap(([old, now]) => {
    const [oldText, newText] = both([old, now], messageText);
    if (role(old) === role(now)) return changed('message', [oldText, newText], role(now));
    return [
      ...changed('message', [oldText, undefined], role(old)),
      ...changed('message', [undefined, newText], role(now)),
    ];
  });
}

function callChanges([before, after]: Pair<Turn>): Change[] {
  const key = (call: ToolCall): string => call.name + canonical(call.arguments);
  return align(before?.answer?.toolCalls ?? [], after?.answer?.toolCalls ?? [], key).flatMap((calls) => {
    const [oldKey, newKey] = both(calls, key);
    return oldKey === newKey ? [] : changed('tool call', both(calls, callText));
  });
}

function resultChanges(turns: Pair<Turn>): Change[] {
  const [before = [], after = []] = both(turns, (turn) => ownResults(turn).map(({ text }) => text));
  return align(before, after, String).flatMap((texts) => changed('message', texts, 'tool result'));
}

function tokensOf({ answer }: Turn): string | undefined {
  const { input, output = 0, cachedInput } = answer?.usage ?? {};
  if (input === undefined) return undefined;
  return `${grouped(input)} in${cachedInput ? ` (${grouped(cachedInput)} cached)` : ''}, ${grouped(output)} out`;
}

const statusOf = ({ interaction: { response } }: Turn): string =>
  `${statusText(response)}${endingOf(response) ? ` (${endingOf(response)})` : ''}`;

/** The URL without the model's name, whose change is shown on its own line. */
function addressOf({ interaction, prompt }: Turn): string {
  const { url } = interaction.request;
  return prompt ? url.replace(/(\/(?:models?|deployments)\/)[^/?]+?(?=\/|:[a-zA-Z]+(?:\?|$))/, '$1*') : url;
}

const sent = ({ interaction }: Turn): Body => interaction.request.body;
const received = ({ interaction }: Turn): Body => interaction.response.body;

function promptChanges(turns: Pair<Turn>): Change[] {
  const [before, after] = both(turns, ({ prompt }) => prompt);
  return [
    ...changed('model', both(turns, modelOf)),
    ...changed('system', [before?.system, after?.system]),
    ...toolChanges(turns),
    ...jsonChanges('setting', [before?.settings, after?.settings], '', isThreadId),
    ...messageChanges(turns),
  ];
}

function answerChanges(turns: Pair<Turn>): Change[] {
  const [before, after] = both(turns, ({ answer }) => answer);
  const [oldModel, newModel] = both(turns, modelOf);
  return [
    ...(oldModel === newModel ? changed('model', [before?.model, after?.model], 'that answered') : []),
    ...changed('reasoning', [before?.reasoning, after?.reasoning]),
    ...changed('answer', [before?.text, after?.text]),
    ...callChanges(turns),
    ...resultChanges(turns),
    ...changed('finish', [before?.finishReason, after?.finishReason]),
    ...changed('error', [before?.error, after?.error]),
    ...changed('tokens', both(turns, tokensOf)),
  ];
}

/** The model, instructions and tools of a turn that only one side has, unless it keeps those of the turn before. */
function setup([before, after]: Pair<Turn>): Change[] {
  const whole = (turns: Pair<Turn>): Change[] => [
    ...changed('model', both(turns, modelOf)),
    ...changed(
      'system',
      both(turns, ({ prompt }) => prompt?.system),
    ),
    ...toolChanges(turns),
  ];
  const inherited = new Set(whole([before?.parent, after?.parent]).map((change) => JSON.stringify(change)));
  return whole([before, after]).filter((change) => !inherited.has(JSON.stringify(change)));
}

/** Empty unless each side ran a tool over MCP. */
function toolUseChanges(turns: Pair<Turn>): Change[] {
  const uses = both(turns, toolUseOf);
  if (uses.some((use, side) => (turns[side] && !use) || use?.continues)) return [];
  return [
    ...changed(
      'tool call',
      both(uses, ({ call }) => callText(call)),
    ),
    ...changed(
      'message',
      both(uses, ({ result }) => result?.text),
      'tool result',
    ),
  ];
}

/** The gist of a turn that only one side has. */
function gist(turns: Pair<Turn>): Change[] {
  const status = changed('status', both(turns, statusOf));
  const unusual = status.filter(({ before, after }) => (before ?? after) !== '200');
  const tool = toolUseChanges(turns);
  if (tool.length > 0) return [...tool, ...unusual];
  if (!turns.some((turn) => turn?.prompt)) {
    return [...bodyChanges('request', both(turns, sent)), ...status, ...bodyChanges('reply', both(turns, received))];
  }
  const said = answerChanges(turns).filter(({ field }) => ['answer', 'tool call', 'message', 'error'].includes(field));
  return [...setup(turns), ...messageChanges(turns), ...unusual, ...said];
}

/**
 * Where a model's prompt or answer shows no change, the raw bodies are compared, so that an edit to a member that
 * is not understood still shows. `diverged` says that an earlier turn changed, which every later request repeats.
 */
export function changesBetween(turns: Pair<Turn>, diverged: boolean): Change[] {
  const [before, after] = turns;
  if (!before || !after) return gist(turns);
  const [old, now] = [before.interaction, after.interaction];
  const [requests, replies] = [both(turns, sent), both(turns, received)];
  const address = [
    ...changed('url', both(turns, addressOf)),
    ...headerChanges('header', [old.request.headers, now.request.headers]),
  ];
  const status = changed('status', both(turns, statusOf));
  const tool = toolUseChanges(turns);
  if (tool.length > 0) return [...address, ...tool, ...status];
  if (!before.prompt || !after.prompt) {
    const headers = headerChanges('reply', [fieldsOf(old.response), fieldsOf(now.response)]);
    return [...address, ...bodyChanges('request', requests), ...status, ...headers, ...bodyChanges('reply', replies)];
  }
  const [asked, said] = [promptChanges(turns), answerChanges(turns)];
  if (asked.length === 0 && !diverged) asked.push(...bodyChanges('request', requests, isNoise));
  const comparable = replies.every((body) => body?.kind === 'json') && asked.length === 0;
  if (said.length === 0 && (comparable || !after.answer)) said.push(...bodyChanges('reply', replies, isNoise));
  return [...address, ...asked, ...status, ...said];
}
