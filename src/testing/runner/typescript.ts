// TypeScript tests load through the project's own tsx, or else through jiti, which is far smaller.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { unlessThrown } from '../../base/error.js';

/** The URL of the tsx that this test file could import, if there is one. */
export function findTsx(file: string): string | undefined {
  return unlessThrown(() => pathToFileURL(createRequire(resolve(file)).resolve('tsx')).href);
}

export async function importTypeScript(file: string): Promise<unknown> {
  const { createJiti } = await import('jiti');
  return createJiti(file, { jsx: true, tsconfigPaths: true }).import(file);
}
