import { type FSWatcher, fstatSync, readdirSync, type Stats, watch } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, unlessThrown } from '../../base/error.js';
import { isFolder, statOf } from '../../base/folders.js';
import { isSearched } from './find.js';

/** An editor's save is several events, and the file may be empty between them. */
const SETTLE_MS = 100;
const RELEVANT = /^[^.].*\.(py|prompt|jsonc?|ya?ml)$/;

/** Folders come and go while they are watched. */
function foldersUnder(folder: string): string[] {
  const entries = unlessThrown(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  const inner = entries.filter((entry) => entry.isDirectory() && isSearched(folder, entry.name));
  return [folder, ...inner.flatMap(({ name }) => foldersUnder(join(folder, name)))];
}

/** Our own output, redirected into a watched folder, must not start another check. */
function isOurOutput(stats: Stats | undefined): boolean {
  return [1, 2].map((fd) => fstatSync(fd)).some(({ ino, dev }) => ino === stats?.ino && dev === stats.dev);
}

/** Watches the agents under `paths`. The manifests that we write into `exportDir` are no change. */
export class Watcher {
  readonly #files = new Set<string>();
  #watchers: FSWatcher[] = [];
  #change: Promise<void> | undefined;
  #notify = (): void => {};

  constructor(
    private readonly paths: readonly string[],
    private readonly exportDir?: string,
  ) {}

  /** Also watches these files, and any new folder. Whole folders are watched, as editors save by replacing a file. */
  add(files: readonly string[]): void {
    for (const file of files) this.#files.add(resolve(file));
    this.#change ??= new Promise((notify) => {
      this.#notify = notify;
    });
    const roots = (this.paths.length > 0 ? this.paths : ['.']).map((path) => resolve(path));
    const trees = roots.flatMap((root) => (isFolder(root) ? foldersUnder(root) : [dirname(root)]));
    const earlier = this.#watchers;
    this.#watchers = [...new Set([...trees, ...[...this.#files].map(dirname)])].flatMap((folder) => {
      const watcher = unlessThrown(() => watch(folder, (_, name) => this.#onEvent(folder, name ?? '')));
      return watcher?.on('error', () => this.#notify()) ?? [];
    });
    for (const watcher of earlier) watcher.close();
    if (this.#watchers.length === 0)
      throw new InputError('cannot watch these files. Check the paths, or drop --watch.');
  }

  /** Resolves once something has changed since the last call resolved. */
  async changed(): Promise<void> {
    await this.#change;
    await sleep(SETTLE_MS);
    this.#change = undefined;
    this.add([]);
  }

  #onEvent(folder: string, name: string): void {
    const path = join(folder, name);
    const [stats, exported] = [statOf(path), this.exportDir === undefined ? undefined : resolve(this.exportDir)];
    if (isOurOutput(stats) || path === exported || (folder === exported && name.endsWith('.json'))) return;
    if (this.#files.has(path) || (stats?.isDirectory() ? isSearched(folder, name) : RELEVANT.test(name)))
      this.#notify();
  }
}
