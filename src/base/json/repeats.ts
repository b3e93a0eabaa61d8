// Finds the objects in a JSON text that an earlier text had, byte for byte, so that each is parsed and held only once.
import { hash } from 'node:crypto';

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
/** Besides room for a few of the largest text, so that one conversation always fits. */
const SPARE_BYTES = 4 * 2 ** 20;
const TEXTS_HELD = 4;

/** The key of the object that stands for a run. */
export const RUN = '$run';

interface Known<T> {
  bytes: Buffer;
  value: T;
  /** The object that followed it last time, and most likely does again. */
  next?: Known<T>;
}

export interface Outline<T> {
  /** The JSON with `{"$run": N}` in place of each run of objects that stand side by side. */
  text: string;
  runs: T[][];
}

function stringEnd(bytes: Buffer, start: number): number {
  let at = start + 1;
  while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at + 1;
}

function objectEnd(bytes: Buffer, start: number): number {
  let [at, depth] = [start, 0];
  do {
    const byte = bytes[at];
    if (byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_OBJECT) depth--;
    at = byte === QUOTE ? stringEnd(bytes, at) : at + 1;
  } while (depth > 0 && at < bytes.length);
  return Math.min(at, bytes.length);
}

function afterSpace(bytes: Buffer, start: number): number {
  let at = start;
  while (bytes[at] === 0x20 || bytes[at] === 0x0a || bytes[at] === 0x0d || bytes[at] === 0x09) at++;
  return at;
}

/** Where the next object starts, if only a comma stands before it. */
function nextObject(bytes: Buffer, end: number): number | undefined {
  const comma = afterSpace(bytes, end);
  const start = afterSpace(bytes, comma + 1);
  return bytes[comma] === COMMA && bytes[start] === OPEN_OBJECT ? start : undefined;
}

const standsAt = (part: Buffer, bytes: Buffer, at: number): boolean =>
  at + part.length <= bytes.length && part.compare(bytes, at, at + part.length) === 0;

/** It checks no syntax: `read` judges the objects, and whoever parses the outline judges the rest. */
export class RepeatedObjects<T> {
  private readonly known = new Map<string, Known<T>>();
  private held = 0;
  private largest = 0;

  /** `depth` counts the objects and lists around those wanted. What `read` declines stays in the outline. */
  constructor(
    private readonly depth: number,
    private readonly read: (text: string) => T | undefined,
  ) {}

  outline(bytes: Buffer): Outline<T> {
    this.makeRoom(bytes.length);
    const outline: Outline<T> = { text: '', runs: [] };
    let [copied, depth] = [0, 0];
    for (let at = 0; at < bytes.length; ) {
      const byte = bytes[at];
      const run: T[] | undefined = byte === OPEN_OBJECT && depth === this.depth ? [] : undefined;
      const end = run ? this.readRun(bytes, at, run) : at;
      if (run && end > at) {
        outline.text += `${bytes.toString('utf8', copied, at)}{"${RUN}":${outline.runs.push(run) - 1}}`;
        copied = at = end;
        continue;
      }
      if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) depth--;
      at = byte === QUOTE ? stringEnd(bytes, at) : at + 1;
    }
    outline.text += bytes.toString('utf8', copied);
    return outline;
  }

  /** Returns where the run ends. */
  private readRun(bytes: Buffer, start: number, run: T[]): number {
    let end = start;
    let last: Known<T> | undefined;
    for (let at: number | undefined = start; at !== undefined; at = nextObject(bytes, end)) {
      const object: Known<T> | undefined =
        last?.next && standsAt(last.next.bytes, bytes, at) ? last.next : this.lookUp(bytes, at);
      if (!object) break;
      if (last) last.next = object;
      run.push(object.value);
      last = object;
      end = at + object.bytes.length;
    }
    return end;
  }

  private lookUp(bytes: Buffer, start: number): Known<T> | undefined {
    const own = bytes.subarray(start, objectEnd(bytes, start));
    const digest = hash('sha256', own, 'base64');
    const known = this.known.get(digest);
    if (known) return known;
    // From a text of its own, since a string that is cut from another keeps all of that in memory.
    const value = this.read(own.toString());
    if (value === undefined) return undefined;
    const object = { bytes: Buffer.from(own), value };
    this.known.set(digest, object);
    this.held += own.length;
    return object;
  }

  private makeRoom(size: number): void {
    this.largest = Math.max(this.largest, size);
    if (this.held <= SPARE_BYTES + TEXTS_HELD * this.largest) return;
    this.known.clear();
    [this.held, this.largest] = [0, size];
  }
}
