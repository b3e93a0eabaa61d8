import { lstatSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { shortDigest } from '../../base/digest.js';
import { fileError } from '../../base/error.js';
import { isFolder, statOf, writeOutput } from '../../base/folders.js';
import type { NamedCassette } from '../load.js';
import { viewPage } from './page.js';

const OUR_SCRIPT = /^part-[0-9a-f]{16}\.js$/;

/** An earlier page's scripts hold recordings that may since have been scrubbed. Nothing else is touched. */
function removeOthers(folder: string, kept: ReadonlySet<string>): void {
  try {
    const names = isFolder(folder) ? readdirSync(folder) : [];
    const stale = names.filter((name) => OUR_SCRIPT.test(name) && !kept.has(name));
    for (const name of stale) rmSync(join(folder, name));
    if (stale.length > 0 && stale.length === names.length && !lstatSync(folder).isSymbolicLink()) rmdirSync(folder);
  } catch (error) {
    throw fileError(error, 'write', folder);
  }
}

/** Writes the page. A large one gets a `folder` beside it. */
export function writeView(file: string, cassettes: Iterable<NamedCassette>): { count: number; folder?: string } {
  const folder = `${file}.files`;
  const saved = new Set<string>();
  const save = (code: string): string => {
    // Named after its content, so that a page never reads another's.
    const name = `part-${shortDigest(code)}.js`;
    writeOutput(join(folder, name), code);
    saved.add(name);
    return `${encodeURIComponent(basename(folder))}/${name}`;
  };
  const isPipe = statOf(file)?.isFile() === false || file.startsWith('/dev/std');
  const { text, count } = viewPage(cassettes, isPipe ? undefined : save);
  writeOutput(file, text);
  removeOthers(folder, saved);
  return saved.size > 0 ? { count, folder } : { count };
}
