import { existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { writeAtomically } from '../base/atomic.js';
import { shortDigest } from '../base/digest.js';
import { fileError } from '../base/error.js';

let spareDir: string | undefined;

function place(dir: string, name: string, make: () => string | Buffer): string {
  const file = resolve(dir, name);
  if (existsSync(file)) return file;
  mkdirSync(dir, { recursive: true });
  writeAtomically(file, make());
  return file;
}

/** A file that depends only on `source`, made on first use. A temporary folder serves if `stateDir` is read-only. */
export function derivedFile(stateDir: string, name: string, source: string, make: () => string | Buffer): string {
  const hashed = `${shortDigest(source)}-${name}`;
  try {
    return place(join(stateDir, 'clients'), hashed, make);
  } catch (error) {
    try {
      spareDir ??= mkdtempSync(join(tmpdir(), 'erdo-proxy-clients-'));
      return place(spareDir, hashed, make);
    } catch {
      throw fileError(error, 'write', stateDir);
    }
  }
}
