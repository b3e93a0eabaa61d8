import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from './error.js';

/** Windows cannot open a folder, and some mounts cannot sync one; the rename has happened either way. */
function syncFolder(folder: string): void {
  let handle: number | undefined;
  try {
    handle = fs.openSync(folder, 'r');
    fs.fsyncSync(handle);
  } catch {
  } finally {
    if (handle !== undefined) fs.closeSync(handle);
  }
}

/** On Windows a rename is refused while a virus scanner, an indexer or an editor has either file open. */
const IN_USE = ['EPERM', 'EACCES', 'EBUSY'];
const RETRY_WAITS_MS = [10, 20, 40, 80, 150, 300, 600, 1200];

/** Gives what `attempt` gives, trying again for a while where a file is in use. */
function patiently<T>(attempt: () => T): T {
  for (const wait of process.platform === 'win32' ? RETRY_WAITS_MS : []) {
    try {
      return attempt();
    } catch (error) {
      if (!IN_USE.includes(codeOf(error) ?? '')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, wait);
    }
  }
  return attempt();
}

interface WriteOptions {
  mode?: number;
  /** Asked just before the file is replaced. If it says no, the write returns false and changes nothing. */
  stillWanted?(): boolean;
  /** Gives the finished temporary file its name. */
  publish?(from: string, to: string): void;
}

/** Readers, and a crash at any step, find the old file or the new one. */
export function writeAtomically(file: string, content: string | Uint8Array, options: WriteOptions = {}): boolean {
  const { mode, stillWanted = () => true, publish = fs.renameSync } = options;
  // Not the process id: containers that share a folder can have the same one.
  const temporary = join(dirname(file), `.${basename(file)}.${randomInt(2 ** 47)}.tmp`);
  try {
    fs.writeFileSync(temporary, content, { mode, flush: true });
    return patiently(() => {
      if (!stillWanted()) return false;
      publish(temporary, file);
      syncFolder(dirname(file));
      return true;
    });
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** A folder with more files than this is looked through only once, or writing each of them would take their square. */
const FEW_FILES = 200;
const temporariesIn = new Map<string, string[]>();

/** Removes what writers of `file` left when they were killed. Call it only while holding the file's lock. */
export function removeLeftovers(file: string): void {
  const folder = dirname(file);
  const names = temporariesIn.get(folder) ?? fs.readdirSync(folder);
  if (names.length > FEW_FILES)
    temporariesIn.set(
      folder,
      names.filter((name) => name.endsWith('.tmp')),
    );
  const prefix = `.${basename(file)}.`;
  for (const name of names) {
    if (name.startsWith(prefix) && /^\d+\.tmp$/.test(name.slice(prefix.length))) {
      fs.rmSync(join(folder, name), { force: true });
    }
  }
}
