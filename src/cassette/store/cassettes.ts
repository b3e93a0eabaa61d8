import { existsSync, readdirSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { removeLeftovers, writeAtomically } from '../../base/atomic.js';
import { shortDigest } from '../../base/digest.js';
import { fileError, InputError } from '../../base/error.js';
import { makeFolder } from '../../base/folders.js';
import { hasBytes, MAX_FILE_BYTES, readBytes, readText } from '../../base/read.js';
import { type CassetteSource, decodeCassette } from '../decode.js';
import type { EncodedCassette } from '../encode.js';
import { isEdited } from '../side-files.js';
import type { Cassette, Storable } from '../types.js';
import { withLock } from './lock.js';
import { cassettePath, sideFolder, slug } from './paths.js';
import { makeWorkFolder } from './work-folder.js';

const FULL = 255 / 256;

/** Where a cassette's text and side files come from. `onEdited` hears of each that is read and is not as recorded. */
export function sourceOf(file: string, onEdited?: (notice: string) => void): CassetteSource {
  const folder = sideFolder(file);
  const pathOf = (name: string): string => {
    const path = join(folder, name);
    if (!existsSync(path)) {
      throw new InputError(`the side file ${path} is missing. Restore it, or re-record with --refresh.`, { file });
    }
    if (dirname(realpathSync(path)) !== join(realpathSync(dirname(file)), basename(folder))) {
      throw new InputError(`the side file ${path} leads out of its folder. Put the file itself there.`, { file });
    }
    return path;
  };
  const readSideFile = (name: string): Uint8Array => {
    const path = pathOf(name);
    const bytes = readBytes(path);
    if (onEdited && isEdited(bytes, name)) {
      const accept = `If that was meant, rename it to ${shortDigest(bytes)}${extname(name)}, in the cassette too.`;
      onEdited(`The side file ${path} has changed since it was recorded, and replays as it is now. ${accept}`);
    }
    return bytes;
  };
  return { file, readSideFile, sizeOfSideFile: (name) => statSync(pathOf(name)).size };
}

/** Throws `InputError` when the file is missing, unreadable or broken. */
export function readCassette(file: string, onEdited?: (notice: string) => void): Cassette {
  return decodeCassette(readText(file), sourceOf(file, onEdited));
}

/** Changes whenever the file does. Undefined when there is no file. */
export function revisionOf(file: string): string | undefined {
  try {
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
    return stats && `${stats.ino}:${stats.size}:${stats.mtimeNs}`;
  } catch (error) {
    throw fileError(error, 'read', file);
  }
}

/** Whether the file is so near the limit that a new recording may well not fit. */
export function isFull(file: string): boolean {
  return (statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES * FULL;
}

type SideFiles = Pick<EncodedCassette, 'sideFiles' | 'clips'>;

export function addSideFiles(file: string, { sideFiles, clips }: SideFiles): void {
  const add = (name: string, bytes: Uint8Array): void => {
    const path = join(sideFolder(file), name);
    // One that is there may have been edited or damaged.
    if (existsSync(path) && readBytes(path).equals(bytes)) return;
    makeFolder(dirname(path));
    writeAtomically(path, bytes);
  };
  for (const [name, bytes] of sideFiles) add(name, bytes);
  for (const [name, clip] of clips) add(name, clip.read());
}

function removeOtherSideFiles(file: string, { sideFiles, clips }: SideFiles): void {
  const folder = sideFolder(file);
  const kept = new Set([...sideFiles.keys(), ...clips.keys()]);
  if (!existsSync(folder)) return;
  const stale = kept.size === 0 ? [''] : readdirSync(folder).filter((name) => !kept.has(name));
  for (const name of stale) rmSync(join(folder, name), { recursive: true, force: true });
}

export interface UpdateOptions {
  /** Edits the old text before its comments and untouched parts are carried over. */
  editText?(text: string): string;
  /** Writes the newest format even if the content stays the same. */
  upgrade?: boolean;
  /** Awaited before each try at replacing the file. If it rejects, the file stays as it is. */
  beforeWrite?(): Promise<void>;
}

/** The cassette was not written, because it could not have been read again. */
export class TooLargeError extends InputError {
  constructor(file: string) {
    super(`the cassette would grow past ${MAX_FILE_BYTES / 2 ** 20} MiB, the most that can be read.`, { file });
  }
}

/**
 * Rewrites a cassette without losing what another process writes meanwhile. `change` gets the file's content (empty
 * when there is none), may be called several times, and returns undefined to leave the file alone. A file that does
 * not decode is never overwritten. Resolves to the ids of what `change` last returned, in its order.
 */
export async function updateCassette(
  file: string,
  change: (current: Cassette) => Cassette<Storable> | undefined,
  { upgrade, editText, beforeWrite }: UpdateOptions = {},
): Promise<string[] | undefined> {
  const { encodeCassette } = await import('../encode.js');
  const source = sourceOf(file);
  const textNow = (): string | undefined => (existsSync(file) ? readText(file) : undefined);
  const draft = (before: string | undefined) => {
    const next = change(before === undefined ? { interactions: [] } : decodeCassette(before, source));
    const previous =
      before === undefined ? undefined : { ...source, upgrade, text: editText ? editText(before) : before };
    if (!next) return undefined;
    const encoded = encodeCassette(next, previous);
    const sizes = [Buffer.byteLength(encoded.text), ...[...encoded.sideFiles.values()].map(({ length }) => length)];
    if (sizes.some((size) => size > MAX_FILE_BYTES)) throw new TooLargeError(file);
    return { before, ...encoded };
  };
  try {
    // Serialising is the slow part, so the first try is made before taking the lock.
    let next = draft(textNow());
    if (!next || next.text === next.before) {
      if (next) addSideFiles(file, next);
      return next?.ids;
    }
    makeFolder(dirname(file));
    return await withLock(file, async () => {
      removeLeftovers(file);
      for (; next; next = draft(textNow())) {
        const { before, text, ids } = next;
        const stillWanted = (): boolean => textNow() === before;
        if (!stillWanted()) continue;
        await beforeWrite?.();
        addSideFiles(file, next);
        if (!writeAtomically(before === undefined ? file : realpathSync(file), text, { stillWanted })) continue;
        removeOtherSideFiles(file, next);
        return ids;
      }
      return undefined;
    });
  } catch (error) {
    if (error instanceof RangeError && /string length/.test(error.message)) throw new TooLargeError(file);
    throw error instanceof Error && 'syscall' in error ? fileError(error, 'write', file) : error;
  }
}

/** Puts `after` in place of exactly `before`, and calls `onWritten` at once. False if the file has anything else. */
export async function replaceCassette(
  file: string,
  { before, after, ...sideFiles }: SideFiles & { before: Buffer; after: Buffer },
  onWritten: (revision: string | undefined) => void,
): Promise<boolean> {
  const stillWanted = (): boolean => existsSync(file) && hasBytes(file, before);
  let revision: string | undefined;
  const publish = (from: string, to: string): void => {
    // Taken before the rename, so that it cannot be that of an edit made just after.
    revision = revisionOf(from);
    renameSync(from, to);
  };
  try {
    return await withLock(file, () => {
      if (!existsSync(file)) return false;
      removeLeftovers(file);
      addSideFiles(file, sideFiles);
      if (!writeAtomically(realpathSync(file), after, { stillWanted, publish })) return false;
      onWritten(revision);
      return true;
    });
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? fileError(error, 'write', file) : error;
  }
}

/** Has `write` make the cassette `name`. Names that differ only by case take turns, so that the later sees the earlier. */
export function createCassette<T>(dir: string, name: string, write: (file: string) => Promise<T>): Promise<T> {
  return withLock(join(makeWorkFolder(dir, 'names'), slug(name.toLowerCase())), () => {
    const file = cassettePath(dir, name);
    makeFolder(dirname(file));
    return write(file);
  });
}

/** Removes a cassette and its side files. */
export async function removeCassette(file: string): Promise<void> {
  try {
    await withLock(file, () => {
      rmSync(file, { force: true });
      rmSync(sideFolder(file), { recursive: true, force: true });
    });
  } catch (error) {
    throw fileError(error, 'write', file);
  }
}
