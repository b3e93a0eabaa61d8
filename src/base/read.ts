import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { fileError, InputError } from './error.js';
import { decodeText } from './text.js';

export const MAX_FILE_BYTES = 256 * 2 ** 20;
const PIECE_BYTES = 128 * 1024;

export function readBytes(file: string): Buffer {
  try {
    if (statSync(file).size > MAX_FILE_BYTES) {
      throw new InputError(`the file is larger than the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB. Split it.`, { file });
    }
    return readFileSync(file);
  } catch (error) {
    throw fileError(error, 'read', file);
  }
}

export function readText(file: string): string {
  return decodeText(readBytes(file), file);
}

/** Whether the file has exactly `bytes`. It is read a piece at a time, so a large one takes no memory. */
export function hasBytes(file: string, bytes: Buffer): boolean {
  const [handle, piece] = [openSync(file, 'r'), Buffer.allocUnsafeSlow(PIECE_BYTES)];
  try {
    for (let at = 0; ; ) {
      const size = readSync(handle, piece);
      if (size === 0) return at === bytes.length;
      if (!piece.subarray(0, size).equals(bytes.subarray(at, at + size))) return false;
      at += size;
    }
  } finally {
    closeSync(handle);
  }
}
