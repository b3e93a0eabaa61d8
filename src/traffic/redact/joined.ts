// A stream cuts its text anywhere, so the strings at one place in its events are redacted as one text.

import { mapItems } from '../../base/copies.js';
import { mapChildren } from '../../base/json/path.js';
import type { Json, JsonObject } from '../../base/json/value.js';
import { groupBy } from '../../base/lists.js';
import { providerFields } from '../providers/list.js';
import { JsonRedactor, withToken } from './json.js';
import { memberRole } from './names.js';
import { type Scanner, untilSettled } from './scanner.js';
import { rewriteJoined } from './spans.js';
import { zoneInside } from './zones.js';

interface Slot {
  name: string;
  path: string;
  /** Which choice, block or tool call it belongs to. */
  lane: string;
  text: string;
}

/**
 * Fields whose strings are pieces of one text. Only there can a label in one event mark a secret in the next.
 * A protobuf field that has only a number may be one.
 */
const DELTA =
  /^(?:content|text|delta|arguments|input|thinking|reasoning\w*|refusal|response|completion|generation|output_?text|transcript|token|\w+delta|\d+)$/i;
const PROVIDER_DELTAS = providerFields('deltas');
const LANES = ['index', 'toolCallId', ...providerFields('lanes')];

export const isDelta = (name: string): boolean => DELTA.test(name) || PROVIDER_DELTAS.has(name);

export function laneOf(object: JsonObject): string {
  let lane = '';
  for (const name of LANES) {
    const value = object.get(name);
    if (typeof value === 'number' || typeof value === 'string') lane += `/${value}`;
  }
  return lane;
}

function mapSlots(value: Json, { name, path, lane }: Omit<Slot, 'text'>, change: (slot: Slot) => string): Json {
  if (value === '[DONE]' && path === '') return value;
  if (typeof value === 'string') return change({ name, path, lane, text: value });
  if (Array.isArray(value)) {
    return mapChildren(value, (item, position) => {
      const numbered = item instanceof Map && item.has('index');
      return mapSlots(item, { name, path, lane: numbered ? lane : `${lane}/${position}` }, change);
    });
  }
  if (!(value instanceof Map)) return value;
  const inner = lane + laneOf(value);
  const changed = mapChildren(value, (item, key) => {
    const isWhole = typeof item === 'string' && key !== 'token' && memberRole(value, String(key), name) !== 'plain';
    return isWhole ? item : mapSlots(item, { name: String(key), path: `${path}.${key}`, lane: inner }, change);
  });
  const token = changed instanceof Map && changed.get('token');
  return changed instanceof Map && typeof token === 'string' && token !== value.get('token')
    ? withToken(changed, token)
    : changed;
}

/** Three ways to join strings: as a client does, as a cassette lists them, and a block's first text with its deltas. */
const GROUPINGS: readonly ((slot: Slot) => string)[] = [
  ({ path, lane }) => `${path} ${lane}`,
  ({ path }) => path,
  ({ name, lane }) => `${name} ${lane}`,
];

type Rejoin = (pieces: readonly string[], rewrite: (joined: string) => string, name: string) => readonly string[];

/** Redacts the strings at each place as one text. */
export function joinSlots(
  json: JsonRedactor,
  events: readonly Json[],
  rejoin: Rejoin = rewriteJoined,
): readonly Json[] {
  const slots: Slot[] = [];
  const top = { name: '', path: '', lane: '' };
  for (const event of events) mapSlots(event, top, (slot) => slots[slots.push(slot) - 1]?.text ?? '');
  let changed = false;
  for (const [level, keyOf] of GROUPINGS.entries()) {
    for (const group of groupBy(slots, keyOf).values()) {
      const pieces = group.map((slot) => slot.text);
      if (pieces.every((piece) => piece === pieces[0])) continue;
      // The other groupings join unrelated strings, where a shape could match by chance: only known values count.
      const name = group[0]?.name ?? '';
      const isText = level === 0 && isDelta(name);
      const reach = level === 0 ? 'shapes' : 'values';
      const rewrite = (text: string): string =>
        isText ? json.string(text, zoneInside('content', name, text)) : json.scanner.text(text, reach);
      const clean = rejoin(pieces, rewrite, name);
      changed ||= clean !== pieces;
      for (const [index, slot] of group.entries()) slot.text = clean[index] ?? '';
    }
  }
  let next = 0;
  return changed ? mapItems(events, (event) => mapSlots(event, top, () => slots[next++]?.text ?? '')) : events;
}

/** Redacts a stream's events together, then each alone. An event that is not JSON is given as a string. */
export function redactEvents(scanner: Scanner, events: readonly Json[]): readonly Json[] {
  const json = new JsonRedactor(scanner, 'stream');
  return untilSettled(events, (current) => mapItems(joinSlots(json, current), (event) => json.root(event)));
}
