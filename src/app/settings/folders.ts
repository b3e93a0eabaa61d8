import { realpathSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { unlessThrown } from '../../base/error.js';
import { foldersUp } from '../../base/folders.js';
import { type Folders, isWindowsPath } from '../../traffic/folders/folders.js';
import { isRepository } from './project.js';
import type { Settings } from './table.js';

const realPath = (path: string): string => unlessThrown(() => realpathSync(path)) ?? path;

/** Programs differ in whether they follow links, and in the case of a drive's letter. */
function withAliases(...paths: string[]): string[] {
  const all = paths.flatMap((path) => [resolve(path), realPath(resolve(path))]);
  const lowered = all.filter(isWindowsPath).map((path) => path.charAt(0).toLowerCase() + path.slice(1));
  return [...new Set([...all, ...lowered])];
}

/** Undefined for a user whom the system does not know, as in a container. */
const homeFolder = (): string | undefined => unlessThrown(homedir) || undefined;

/** The repository's root, else the config file's folder, else the current one. */
export function projectFolder({ configFile }: Pick<Settings, 'configFile'>): string {
  const home = realPath(homeFolder() ?? '');
  // A repository that is the home folder holds dotfiles, not this project.
  const above = foldersUp('.').filter((folder) => folder === '.' || resolve(folder) !== home);
  const hasConfig = (folder: string): boolean =>
    configFile !== undefined && resolve(folder) === resolve(dirname(configFile));
  return above.find(isRepository) ?? above.find(hasConfig) ?? '.';
}

/** The folders of this process, which a command that it starts shares. */
export function ownFolders(settings: Pick<Settings, 'configFile'>): Folders {
  const [home, project] = [homeFolder(), projectFolder(settings)];
  const asInShell = resolve(process.env.PWD ?? '.', project);
  return {
    project: realPath(asInShell) === resolve(project) ? withAliases(project, asInShell) : withAliases(project),
    ...(home && { home: withAliases(home) }),
    tmp: withAliases(tmpdir()),
  };
}
