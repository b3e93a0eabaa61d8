import { mkdirSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { codeOf, fileError, unlessThrown } from './error.js';

/** Undefined for a path that is absent or cannot be reached. */
export const statOf = (path: string): Stats | undefined => unlessThrown(() => statSync(path));

export const isFolder = (path: string): boolean => statOf(path)?.isDirectory() === true;

/** `folder`, then each one above it. A relative path stays relative: `.`, `..`, `../..`. */
export function foldersUp(folder: string): string[] {
  const parent = join(folder, '..');
  return resolve(parent) === resolve(folder) ? [folder] : [folder, ...foldersUp(parent)];
}

/** Makes a folder and its parents. Node's own `recursive` reports a read-only mount or a full disk as ENOENT. */
export function makeFolder(path: string): void {
  if (isFolder(path)) return;
  if (dirname(path) !== path) makeFolder(dirname(path));
  try {
    mkdirSync(path);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST' || !isFolder(path)) throw error;
  }
}

/** Writes a file that the user asked for, and its folder. Not atomic, because the file may be a pipe or a device. */
export function writeOutput(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw fileError(error, 'write', file);
  }
}
