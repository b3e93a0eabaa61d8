// An agent writes files, and would find them on its next run. Git says which they are, but not who wrote them. So
// nothing is replaced before it has been copied, and a change that the command does not repeat is given back.

import { chmodSync, lstatSync, mkdtempSync, readdirSync, realpathSync, rmdirSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { gitOutput } from '../../app/process/git.js';
import { messageOf, unlessThrown } from '../../base/error.js';
import { sum } from '../../base/lists.js';
import { firstFew } from '../../base/text.js';
import { areAlike, checkPlace, copy, lstatOf, stampOf } from './files.js';

/** A larger file that git does not have is left as the run leaves it. */
const LARGEST_COPY = 16 * 2 ** 20;
const MOST_COPIES = { files: 20_000, bytes: 2 ** 28 };
const MOST_NAMED = 10;

const git = (...args: string[]): string => gitOutput(args);
const listFiles = (...flags: string[]): string[] =>
  git('ls-files', '-z', ...flags)
    .split('\0')
    .filter(Boolean);

const revision = (...args: string[]): string | undefined => unlessThrown(() => git('rev-parse', ...args).trim());

const named = (files: readonly string[]): string => firstFew(files, MOST_NAMED);
/** A command may name its output by the clock or at random. */
const kindOf = (file: string): string => file.replace(/[\da-f][\da-fT:._-]{4,}\d[\da-f]*/g, '*');
const reasonOf = (error: unknown): string => messageOf(error).trim();

function removeEmptyFolders(folder: string, kept: ReadonlySet<string>): void {
  try {
    for (let at = folder; at !== '.' && !kept.has(`${at}/`); at = dirname(at)) rmdirSync(at);
  } catch {
    // It has other files.
  }
}

/** Those that differ from git's index. `spared` has absolute paths. */
function dirtyFiles(spared: ReadonlySet<string>): string[] {
  const isSpared = (path: string): boolean => spared.has(path) || (dirname(path) !== path && isSpared(dirname(path)));
  const files = new Set(listFiles('--modified', '--others', '--exclude-standard'));
  return [...files].filter((file) => !isSpared(resolve(file)) && !lstatOf(file)?.isDirectory());
}

interface Before {
  /** It has `before` and `after`, with copies. */
  folder: string;
  /** Those that git does not track, each with a slash at its end. */
  folders: ReadonlySet<string>;
  head?: string;
  spared: ReadonlySet<string>;
  tracked: ReadonlySet<string>;
  /** The stamp of each dirty file. */
  dirty: ReadonlyMap<string, string>;
}

function undoChange(file: string, { folder, folders, tracked, dirty }: Before): void {
  checkPlace(file);
  const [old, stat] = [join(folder, 'before', file), lstatOf(file)];
  if (dirty.get(file) && !lstatOf(old)) throw new Error('it was too large to copy');
  if (stat) copy(file, join(folder, 'after', file));
  if (lstatOf(old)) copy(old, file);
  else if (tracked.has(file) && !dirty.has(file)) {
    git('checkout-index', '--force', '--', file);
    // Git would make a private file readable by all.
    const restored = lstatSync(file);
    if (stat?.isFile() && restored.isFile()) chmodSync(file, restored.mode & (stat.mode | 0o700));
  } else {
    rmSync(file, { force: true });
    removeEmptyFolders(dirname(file), folders);
  }
}

/** The files under the current folder that git does not ignore. */
export class WorkTree {
  private keptIn?: string;
  private runs = 0;
  private isOff = false;
  /** The kinds of file that each run changed, if it reached its end. */
  private readonly changes: ReadonlySet<string>[] = [];
  /** The newest version of each file that was undone, and the stamp that the file was left with. */
  private readonly undone = new Map<string, { kept: string; stamp: string }>();

  /** `spared` are files and folders that are never touched. */
  constructor(
    private readonly spared: readonly string[],
    private readonly say: (text: string) => void,
  ) {}

  /** The result undoes what has changed since. There is none where that would not be safe. */
  remember(): ((isWholeRun: boolean) => void) | undefined {
    if (this.isOff) return undefined;
    try {
      const before = this.copied();
      return (isWholeRun) => this.undo(before, isWholeRun);
    } catch (error) {
      this.stop(reasonOf(error));
      return undefined;
    }
  }

  /** Gives back what the last two runs did not both change, since somebody else may have written it. */
  finish(): void {
    const isRepeated = (file: string): boolean => this.changes.slice(-2).every((files) => files.has(kindOf(file)));
    const given = [...this.undone].filter(([file, { kept, stamp }]) => {
      if (isRepeated(file) || !lstatOf(kept) || stampOf(file) !== stamp) return false;
      return this.attempt(`give back ${file}, which is kept as ${kept}`, () => {
        checkPlace(file);
        copy(kept, file);
      });
    });
    const files = given.map(([file]) => file);
    if (files.length > 0) this.say(`Gave back the changes to ${named(files)}: not every run made them.`);
    if (this.keptIn && lstatOf(this.keptIn) && readdirSync(this.keptIn).length === 0) rmdirSync(this.keptIn);
  }

  private stop(reason: string): void {
    this.isOff = true;
    this.say(`Changes to files are not undone: ${reason}. Each run finds what the last one left.`);
  }

  private attempt(what: string, work: () => void): boolean {
    try {
      work();
      return true;
    } catch (error) {
      this.say(`  Could not ${what}: ${reasonOf(error)}.`);
      return false;
    }
  }

  /** The copies are on disk before the command starts, so that they outlive a kill. */
  private copied(): Before {
    const root = revision('--show-toplevel');
    if (!root) throw new Error('this is no git repository');
    if (lstatOf(homedir()) && realpathSync(root) === realpathSync(homedir()))
      throw new Error('the repository is your home folder');
    const isFirst = !this.keptIn;
    this.keptIn ??= mkdtempSync(join(realpathSync(tmpdir()), 'erdo-learn-'));
    // Ignored files look new once a run rewrites .gitignore, and so do a nested repository's once its .git is gone.
    const ignored = listFiles('--others', '--ignored', '--exclude-standard', '--directory');
    const tracked = new Set(listFiles());
    const nested = listFiles('--others', '--exclude-standard').filter((path) => path.endsWith('/'));
    const submodules = listFiles('--stage').flatMap((line) => /^160000 .*?\t(.*)/s.exec(line)?.[1] ?? []);
    const spared = new Set(
      [...this.spared, this.keptIn, ...ignored, ...nested, ...submodules].map((at) => resolve(at)),
    );
    const dirty = new Map(dirtyFiles(spared).map((file) => [file, stampOf(file)]));
    const sizeOf = (file: string): number => lstatOf(file)?.size ?? Number.POSITIVE_INFINITY;
    const small = [...dirty.keys()].filter((file) => sizeOf(file) <= LARGEST_COPY);
    if (small.length > MOST_COPIES.files || sum(small, sizeOf) > MOST_COPIES.bytes) {
      throw new Error('too much is neither committed nor ignored');
    }
    const folder = mkdtempSync(join(this.keptIn, `run-${++this.runs}-`));
    for (const file of small) copy(file, join(folder, 'before', file));
    if (isFirst)
      this.say(`Do not edit files here meanwhile: each run's changes are undone. Copies go to ${this.keptIn}.`);
    const folders = new Set(listFiles('--others', '--exclude-standard', '--directory'));
    return { folder, folders, head: revision('HEAD'), spared, tracked, dirty };
  }

  private undo(before: Before, isWholeRun: boolean): void {
    const { folder, head, spared, tracked, dirty } = before;
    if (revision('HEAD') !== head) {
      this.stop(`another commit is checked out now. What was uncommitted before is in ${folder}`);
      return;
    }
    this.attempt(`undo its changes. What was uncommitted before is in ${folder}`, () => {
      const isEdited = (file: string): boolean =>
        stampOf(file) !== dirty.get(file) && !areAlike(file, join(folder, 'before', file));
      const fresh = dirtyFiles(spared).filter((file) => !dirty.has(file));
      // New files go first, since one may stand where a folder was.
      const changed = [
        ...fresh.filter((file) => !tracked.has(file)),
        ...fresh.filter((file) => tracked.has(file)),
        ...[...dirty.keys()].filter(isEdited),
      ];
      if (isWholeRun) this.changes.push(new Set(changed.map(kindOf)));
      const undone = changed.filter((file) =>
        this.attempt(`undo the change to ${file}`, () => undoChange(file, before)),
      );
      for (const file of undone) this.undone.set(file, { kept: join(folder, 'after', file), stamp: stampOf(file) });
      if (changed.length === 0) rmSync(folder, { recursive: true });
      else if (undone.length === 0) this.say(`  Copies are in ${folder}.`);
      else this.say(`  Undid its changes to ${named(undone)}. Copies are in ${folder}.`);
      const needed = new Set(changed);
      for (const file of dirty.keys()) if (!needed.has(file)) rmSync(join(folder, 'before', file), { force: true });
    });
  }
}
