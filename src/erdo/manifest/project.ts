import { readdirSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { statOf } from '../../base/folders.js';
import { isDefinitionName, isPython, isSearched, looksLikeDefinition, textOf } from './find.js';

/** Nobody asked for this search, and a project may be huge, so it is cut short. */
const MAX_ENTRIES = 20_000;
const MAX_FILE_BYTES = 4 * 2 ** 20;
const BUILD_OUTPUT = /^(dist|build|target|vendor|coverage)$/;

/** The files under these folders, nearest first. A folder that cannot be read is passed over. */
function filesUnder(roots: readonly string[]): string[] {
  const folders = new Map(roots.map((root) => [resolve(root), root]));
  const files: string[] = [];
  for (const folder of folders.values()) {
    if (files.length + folders.size > MAX_ENTRIES) break;
    try {
      for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
        const path = join(folder, entry.name);
        if (!entry.isDirectory()) files.push(path);
        else if (isSearched(folder, entry.name) && !BUILD_OUTPUT.test(entry.name))
          folders.set(resolve(path), relative('.', path) || '.');
      }
    } catch {}
  }
  return files;
}

/** An agent's name as its key would spell it. */
export const slug = (text: string): string => text.toLowerCase().replace(/[\s_]+/g, '-');

/**
 * The files of a project that may define the agent `key`: Python files in an `agents` folder, and then manifests.
 * Only those that mention it are given, since a Python file must be run to tell more.
 */
export function filesMentioning(key: string, project: string): string[] {
  const mention = slug(key.slice(key.indexOf('.') + 1));
  const isInAgents = (file: string): boolean => relative(project, file).split(sep).includes('agents');
  const files = filesUnder(['.', join(project, 'agents'), project]).filter((file) => {
    if (!isDefinitionName(file) || (isPython(file) && !isInAgents(file))) return false;
    const stat = statOf(file);
    const text = stat?.isFile() && stat.size <= MAX_FILE_BYTES ? textOf(file) : '';
    return looksLikeDefinition(file, text) && slug(text).includes(mention);
  });
  return [...files.filter(isPython), ...files.filter((file) => !isPython(file))];
}
