import { type Dirent, existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { fileError, unlessThrown } from '../../base/error.js';
import { statOf } from '../../base/folders.js';
import { readText } from '../../base/read.js';

export interface Candidate {
  file: string;
  /** Named by the user, so it must hold an agent; a file found in a folder need not. */
  named: boolean;
}

const SKIPPED_FOLDERS = /^(\.|(node_modules|__pycache__|site-packages|venv|cassettes)$)/;
const DEFINITION_FILE = /^[^.].*\.(py|jsonc?|ya?ml)$/;
const PYTHON_TESTS = /^(agent_)?test_|_test\.py$|^(conftest|setup)\.py$/;
const IMPORTS_ERDO = /^[ \t]*(from|import) erdo\b/m;
const LISTS_AGENTS = /^agents\b[^=\n]{0,80}= ?\[/m;

export const isPython = (file: string): boolean => file.endsWith('.py');
const makesAgent = (python: string): boolean => IMPORTS_ERDO.test(python) && /\bAgent\(/.test(python);
const looksLikeManifest = (text: string): boolean => /\baction_type\b/.test(text) && /\bbot["']? ?:/.test(text);

/** Whether a search looks into a file of this name. */
export function isDefinitionName(file: string): boolean {
  const name = basename(file);
  return DEFINITION_FILE.test(name) && !(isPython(name) && PYTHON_TESTS.test(name));
}

export const looksLikeDefinition = (file: string, text: string): boolean =>
  isPython(file) ? makesAgent(text) : looksLikeManifest(text);

/** Whether a search goes into this folder. Virtual environments can have any name. */
export function isSearched(parent: string, name: string): boolean {
  return !SKIPPED_FOLDERS.test(name) && !existsSync(join(parent, name, 'pyvenv.cfg'));
}

/** Every entry that is not a folder, in all the folders that a search goes into. */
export function entriesUnder(folder: string, goesInto = isSearched): { file: string; entry: Dirent }[] {
  let entries: Dirent[];
  try {
    entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    throw fileError(error, 'read', folder);
  }
  return entries.flatMap((entry) => {
    const file = join(folder, entry.name);
    if (!entry.isDirectory()) return [{ file, entry }];
    return goesInto(folder, entry.name) ? entriesUnder(file, goesInto) : [];
  });
}

/** Empty for a file that cannot be read: an unrelated file must not stop a search. */
export const textOf = (file: string): string => unlessThrown(() => readText(file)) ?? '';

/** Python files are run, so only those that plainly define Erdo agents are picked. */
function candidatesIn(folder: string): string[] {
  let usesErdo = false;
  const verdicts = entriesUnder(folder).flatMap(({ file }) => {
    if (!isDefinitionName(file) || !statOf(file)?.isFile()) return [];
    const text = textOf(file);
    if (!isPython(file)) return { file, sure: looksLikeManifest(text), lists: false };
    usesErdo ||= IMPORTS_ERDO.test(text);
    return { file, sure: makesAgent(text), lists: LISTS_AGENTS.test(text) };
  });
  return verdicts.filter(({ sure, lists }) => sure || (lists && usesErdo)).map(({ file }) => file);
}

/** Whether a file with this text plainly holds Erdo agents. */
export function definesAgents(file: string, text: string): boolean {
  if (!isPython(file)) return /\.(jsonc?|ya?ml)$/.test(file) && looksLikeManifest(text);
  if (makesAgent(text)) return true;
  return /^agents\b/m.test(text) && candidatesIn(dirname(file)).some((other) => resolve(other) === resolve(file));
}

/** The files at or under `path` that may hold agents. */
export function findCandidates(path: string): Candidate[] {
  try {
    if (!statSync(path).isDirectory()) return [{ file: path, named: true }];
  } catch (error) {
    throw fileError(error, 'read', path);
  }
  return candidatesIn(path).map((file) => ({ file, named: false }));
}
