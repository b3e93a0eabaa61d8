import { createHash } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { fileError } from '../../base/error.js';
import { groupBy } from '../../base/lists.js';

const SAFE_SEGMENT = /^(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w.-]{0,119}(?<!\.|\.files)$/i;
const EXTENSION = /\.ya?ml$/;

/** The cassette that all the runs of a folder share. Any other name with such a character gets a hashed file name. */
export const SHARED_CASSETTE = '@shared';

function hashed(name: string): string {
  const words = name.toLowerCase().normalize('NFKD').match(/\w+/g) ?? [];
  return [words.join('-').slice(0, 80), createHash('sha256').update(name).digest('hex').slice(0, 8)]
    .filter(Boolean)
    .join('-');
}

/** Any text as one file name. A name with capitals gets a hash too: `T` and `t` are one file on macOS and Windows. */
export function slug(name: string): string {
  return SAFE_SEGMENT.test(name) && name === name.toLowerCase() && !EXTENSION.test(name) ? name : hashed(name);
}

/** Some file systems keep times no closer than this, so a folder that changed so lately may change again unseen. */
const COARSEST_TIME_MS = 2000;
/** Each test looks for its cassette, and thousands may share a folder. */
const listings = new Map<string, { names: string[]; changedAt: number }>();

function namesIn(folder: string): string[] {
  try {
    const [now, { ctimeMs: changedAt }, known] = [Date.now(), statSync(folder), listings.get(folder)];
    if (known?.changedAt === changedAt) return known.names;
    const names = readdirSync(folder);
    if (now - changedAt > COARSEST_TIME_MS) listings.set(folder, { names, changedAt });
    return names;
  } catch {
    return [];
  }
}

/** One step of a cassette's path. It is spelt as given, unless another name there differs from it only by case. */
function stepInto(folder: string, segment: string, extension: string): string {
  const [plain, distinct] = [segment + extension, hashed(segment) + extension];
  const names = namesIn(folder);
  if (names.includes(distinct)) return join(folder, distinct);
  const hasTwin = !names.includes(plain) && names.some((name) => name.toLowerCase() === plain.toLowerCase());
  return join(folder, hasTwin ? distinct : plain);
}

/** The file of the cassette `name`, always inside `dir`. `/` makes sub-folders. */
export function cassettePath(dir: string, name: string): string {
  if (name === SHARED_CASSETTE) return join(dir, `${name}.yaml`);
  const segments = name.replace(EXTENSION, '').split('/');
  if (segments.length > 16 || !segments.every((segment) => SAFE_SEGMENT.test(segment))) {
    return join(dir, `${hashed(name)}.yaml`);
  }
  return segments.reduce(
    (folder, segment, at) => stepInto(folder, segment, at < segments.length - 1 ? '' : '.yaml'),
    dir,
  );
}

/** Pairs of files or folders on the way to `files` that are one on macOS and Windows, and a name that tells them apart. */
export function twinsByCase(files: readonly string[]): { path: string; twin: string; distinct: string }[] {
  const withFolders = (path: string): string[] => (dirname(path) === path ? [] : [...withFolders(dirname(path)), path]);
  const paths = new Set(files.flatMap(withFolders).sort().reverse());
  const groups = groupBy(paths, (path) => join(dirname(path), basename(path).toLowerCase()));
  return [...groups.values()].flatMap(([twin = '', ...others]) =>
    others.map((path) => {
      const [extension = ''] = EXTENSION.exec(path) ?? [];
      return { path, twin, distinct: hashed(basename(path, extension)) + extension };
    }),
  );
}

/** The name that `cassettePath` turns back into `file`. */
export function cassetteName(dir: string, file: string): string {
  return relative(dir, file).split(sep).join('/').replace(EXTENSION, '');
}

export function sideFolder(file: string): string {
  return `${file.replace(EXTENSION, '')}.files`;
}

/** Files are taken as they are; folders give their YAML files at any depth, sorted, hidden ones left out. */
export function findCassettes(paths: readonly string[]): string[] {
  const within = (folder: string): string[] =>
    readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith('.') && !/\.files$|^node_modules$|^erdo-proxy\.ya?ml$/.test(name))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        return entry.isDirectory() ? within(path) : EXTENSION.test(entry.name) ? [path] : [];
      });
  const found = paths.flatMap((path) => {
    try {
      return statSync(path).isDirectory() ? within(path) : [path];
    } catch (error) {
      throw fileError(error, 'read', path);
    }
  });
  return [...new Set(found)];
}

/** The name of a test's own cassette: its file's path without the extension, then the test. */
export function testCassette(file: string, test: string): string {
  const segments = file
    .replace(/\.[cm]?[jt]sx?$|\.py$/, '')
    .split(/[\\/]/)
    .filter((segment) => segment && segment !== '.');
  return [...segments.map((segment) => (SAFE_SEGMENT.test(segment) ? segment : hashed(segment))), slug(test)].join('/');
}
