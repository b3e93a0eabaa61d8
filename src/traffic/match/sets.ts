// Two lists in a request to a model are sets, whose order follows a hash seed or a race: a schema's `required`, and
// the results of parallel tool calls. Each is put into one order. A request that has it already is not copied.
import { isLongList, oncePerObject } from '../../base/json/long-lists.js';
import { mapChildren, valueAt } from '../../base/json/path.js';
import type { Json, JsonObject } from '../../base/json/value.js';
import { HISTORY_NAMES } from './history.js';

/** The members at the top of a request that hold JSON Schemas. */
const WITH_SCHEMAS = new Set(
  `tools functions toolConfig response_format text format output_config output_format generationConfig session
  setup`.split(/\s+/),
);
/** In a schema these hold data, which may look like a schema. */
const DATA = new Set<unknown>(['const', 'default', 'enum', 'example', 'examples', 'input_examples']);
const CALL_IDS = new Set<unknown>(['id', 'call_id', 'toolUseId']);
/** It marks the end of the prompt, whichever result stands there. */
export const CACHE_MARK = 'cache_control';

function sorted<T>(items: T[], isAfter: (a: T, b: T) => boolean): T[] {
  if (!items.some((item, index) => index > 0 && isAfter(items[index - 1] as T, item))) return items;
  return items.toSorted((a, b) => Number(isAfter(a, b)) - Number(isAfter(b, a)));
}

function withRequiredSorted(value: Json): Json {
  if (typeof value !== 'object') return value;
  return mapChildren(value, (child, key) => {
    if (key === 'properties') return mapChildren(child, withRequiredSorted);
    if (key === 'required' && Array.isArray(child) && valueAt(value, 'properties'))
      return sorted(child, (a, b) => String(a) > String(b));
    return DATA.has(key) ? child : withRequiredSorted(child);
  });
}

/** A cassette's requests share their tools. */
const withSchemasInOrder = oncePerObject(withRequiredSorted);

const blocksOf = (turn: Json): Json | undefined =>
  turn instanceof Map ? (turn.get('content') ?? turn.get('parts')) : undefined;

/** The id of the call that this message or block answers. */
function answeredCall(item: Json | undefined): string | undefined {
  if (!(item instanceof Map)) return undefined;
  const blocks = blocksOf(item);
  const id =
    item.get('tool_call_id') ??
    item.get('tool_use_id') ??
    (item.has('output') || item.has('result') ? item.get('call_id') : undefined) ??
    valueAt(item.get('toolResult'), 'toolUseId') ??
    valueAt(item.get('functionResponse'), 'id') ??
    (item.get('role') === 'user' && Array.isArray(blocks) && blocks.length === 1 ? answeredCall(blocks[0]) : undefined);
  return typeof id === 'string' ? id : undefined;
}

const answersCall = (item: Json): boolean => answeredCall(item) !== undefined;

function callsIn(value: Json, ids: Json[] = []): Json[] {
  if (answersCall(value)) return ids;
  mapChildren(value, (child, key) => {
    if (CALL_IDS.has(key)) ids.push(child);
    else callsIn(child, ids);
    return child;
  });
  return ids;
}

function withMarkOf(old: Json | undefined, item: Json): Json {
  const mark = valueAt(old, CACHE_MARK);
  if (!(item instanceof Map) || mark === item.get(CACHE_MARK)) return item;
  const others = new Map([...item].filter(([name]) => name !== CACHE_MARK));
  return mark === undefined ? others : others.set(CACHE_MARK, mark);
}

/** Sorts each run of results that stand side by side. */
function withRunsSorted(
  items: Json[],
  isAfter: (a: Json, b: Json) => boolean,
  isResult: (item: Json, index: number) => boolean = answersCall,
): Json[] {
  let result = items;
  for (let start = 0, end = 0; start < items.length - 1; start = ++end) {
    while (isResult(items[end] ?? null, end)) end++;
    if (end - start < 2) continue;
    const run = items.slice(start, end);
    const inOrder = sorted(run, isAfter);
    if (inOrder !== run)
      result = result.toSpliced(start, run.length, ...inOrder.map((item, at) => withMarkOf(run[at], item)));
  }
  return result;
}

function hasSeveralResults(turn: Json): boolean {
  const blocks = blocksOf(turn);
  return Array.isArray(blocks) && blocks.length > 1 && blocks.filter(answersCall).length > 1;
}

const EACH_TIME = { answersCall, hasSeveralResults, callsIn: (turn: Json) => callsIn(turn) };
const ONCE = {
  answersCall: oncePerObject(answersCall),
  hasSeveralResults: oncePerObject(hasSeveralResults),
  callsIn: oncePerObject(EACH_TIME.callsIn),
};

/** By the order of the calls, or by id where the server keeps the calls. */
function withResultsInCallOrder(turns: Json[]): Json {
  const read: typeof ONCE = isLongList(turns) ? ONCE : EACH_TIME;
  let order: Map<Json, number> | undefined;
  const isAfter = (a: Json, b: Json): boolean => {
    order ??= new Map([...new Set(turns.flatMap(read.callsIn))].map((id, index) => [id, index]));
    const [one = '', other = ''] = [answeredCall(a), answeredCall(b)];
    const gap = (order.get(one) ?? -1) - (order.get(other) ?? -1);
    return gap === 0 ? one > other : gap > 0;
  };
  return mapChildren(withRunsSorted(turns, isAfter, read.answersCall), (turn, index) => {
    if (!read.hasSeveralResults(turn, Number(index))) return turn;
    const blocks = blocksOf(turn);
    return mapChildren(turn, (child) =>
      child === blocks && Array.isArray(child) ? withRunsSorted(child, isAfter) : child,
    );
  });
}

export function withSetsInOrder(body: JsonObject): Json {
  return mapChildren(body, (value, name) => {
    if (WITH_SCHEMAS.has(String(name))) return withSchemasInOrder(value);
    return HISTORY_NAMES.includes(String(name)) && Array.isArray(value) ? withResultsInCallOrder(value) : value;
  });
}
