// Copies and removes files without ever following a link. Paths are relative to the current folder.
import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  symlinkSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { unlessThrown } from '../../base/error.js';

export const lstatOf = (file: string): Stats | undefined => unlessThrown(() => lstatSync(file));

/** Changes whenever the file does. */
export function stampOf(file: string): string {
  const stat = lstatOf(file);
  return stat ? [stat.ino, stat.size, stat.mtimeMs, stat.ctimeMs].join() : '';
}

export function areAlike(file: string, other: string): boolean {
  const [one, two] = [lstatOf(file), lstatOf(other)];
  if (!one || !two || one.mode !== two.mode || one.size !== two.size) return false;
  if (one.isSymbolicLink()) return readlinkSync(file) === readlinkSync(other);
  return readFileSync(file).equals(readFileSync(other));
}

/** Throws where a write to `file` would land in another place, or replace a folder. */
export function checkPlace(file: string): void {
  if (lstatOf(file)?.isDirectory()) throw new Error('it is a folder now');
  for (let at = dirname(file); at !== '.'; at = dirname(at)) {
    if (lstatOf(at)?.isDirectory() === false) throw new Error(`${at} is no longer a folder`);
  }
}

/** Replaces `to`. A link stays a link, and a file keeps its mode. */
export function copy(from: string, to: string): void {
  const isLink = lstatSync(from).isSymbolicLink();
  mkdirSync(dirname(to), { recursive: true });
  rmSync(to, { force: true });
  if (isLink) symlinkSync(readlinkSync(from), to);
  else copyFileSync(from, to, constants.COPYFILE_FICLONE);
}
