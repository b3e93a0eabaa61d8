// A record is a line of JSON, followed by its binary values as they are.

import { closeSync, openSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import { isLongList, oncePerObject } from '../../base/json/long-lists.js';
import { RepeatedObjects, RUN } from '../../base/json/repeats.js';
import { type Json, RawNumber } from '../../base/json/value.js';
import { clipOf } from '../../traffic/messages/two-way.js';
import type { Clip } from '../../traffic/messages/types.js';
import { isSpooled, type SpoolPlace, spooledClip } from './spool.js';

/** How many objects and lists are around a request's message in a line. */
const MESSAGE_DEPTH = 8;
const CHUNK_BYTES = 4 * 2 ** 20;
/** Stands for a long list's items while a line is put together. Within a string its quotes would be escaped. */
const ITEMS = { $items: 0 };

const isClip = (value: object): value is Clip => 'digest' in value && typeof value.digest === 'function';

function tagged(record: unknown, binaries: Uint8Array[] = [], longLists?: Json[][]): string {
  const tag = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return isLongList(value) && longLists?.push(value) ? [ITEMS] : value.map(tag);
    if (value instanceof Map) return { $map: [...value].map(tag) };
    if (value instanceof RawNumber) return { $number: value.text };
    if (isClip(value)) return isSpooled(value) ? { $spool: value.place } : { $clip: tag(value.read()) };
    if (!(value instanceof Uint8Array))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, tag(item)]));
    binaries.push(value);
    return { $bytes: value.length };
  };
  return JSON.stringify(tag(record));
}

const afterComma = oncePerObject((item) => Buffer.from(`,${tagged(item)}`));

/** The record's bytes, in pieces. A message that many turns repeat is the same piece in each. */
export function writeRecord(record: object): Uint8Array[] {
  const [binaries, longLists]: [Uint8Array[], Json[][]] = [[], []];
  const line = `${tagged(record, binaries, longLists)}\n`;
  const pieces: Uint8Array[] = [];
  for (const [index, text] of (longLists.length > 0 ? line.split(JSON.stringify(ITEMS)) : [line]).entries()) {
    pieces.push(Buffer.from(text));
    longLists[index]?.forEach((item, at) => {
      pieces.push(at === 0 ? afterComma(item).subarray(1) : afterComma(item, at));
    });
  }
  return pieces.concat(binaries);
}

/** Reads a file from start to end. A long conversation's journal can be larger than any buffer. */
class Cursor {
  private rest: Buffer = Buffer.alloc(0);

  constructor(private readonly handle: number) {}

  /** Undefined where the file ends first. */
  line(): Buffer | undefined {
    let end = this.rest.indexOf('\n');
    while (end === -1 && this.readMore()) end = this.rest.indexOf('\n');
    return end === -1 ? undefined : this.take(end + 1);
  }

  /** Throws where the file ends first. */
  take(count: number): Buffer {
    while (this.rest.length < count) if (!this.readMore()) throw new SyntaxError('the record is not whole');
    const taken = this.rest.subarray(0, count);
    this.rest = this.rest.subarray(count);
    return taken;
  }

  private readMore(): boolean {
    const { length } = this.rest;
    const more = Buffer.allocUnsafe(2 * length + CHUNK_BYTES);
    const count = readSync(this.handle, more, this.rest.copy(more), more.length - length, null);
    this.rest = more.subarray(0, length + count);
    return count > 0;
  }
}

interface Tagged {
  $map?: [string, Json][];
  $number?: string;
  $bytes?: number;
  $spool?: SpoolPlace;
  $clip?: Buffer;
  [RUN]?: number;
}

/** The records up to the first that is not whole, which is the one that a kill interrupted. */
export function readRecords(file: string): unknown[] {
  const handle = openSync(file, 'r');
  const cursor = new Cursor(handle);
  const parse = (text: string, runs: unknown[][] = []): unknown => {
    const runOf = (item: Tagged | null): unknown[] | undefined => runs[item?.[RUN] ?? -1];
    return JSON.parse(text, (_, value: Tagged | Tagged[] | null) => {
      if (Array.isArray(value)) return value.some(runOf) ? value.flatMap((item) => runOf(item) ?? [item]) : value;
      const { $spool, $clip } = value ?? {};
      if ($spool) return spooledClip(dirname(file), $spool);
      if ($clip) return clipOf($clip.length, () => $clip);
      if (value?.$map) return new Map(value.$map);
      if (value?.$number) return new RawNumber(value.$number);
      return value?.$bytes === undefined ? value : Buffer.from(cursor.take(value.$bytes));
    });
  };
  const messages = new RepeatedObjects(MESSAGE_DEPTH, (text) =>
    text.startsWith('{"$map":') ? parse(text) : undefined,
  );
  const records: unknown[] = [];
  try {
    for (let line = cursor.line(); line; line = cursor.line()) {
      const { text, runs } = messages.outline(line);
      records.push(parse(text, runs));
    }
  } catch (error) {
    if (error instanceof Error && 'syscall' in error) throw error;
  } finally {
    closeSync(handle);
  }
  return records;
}
