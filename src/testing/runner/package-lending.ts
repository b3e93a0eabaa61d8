import Module, { createRequire, register } from 'node:module';
import { fileURLToPath } from 'node:url';
import { unlessThrown } from '../../base/error.js';

const NAME = 'erdo-proxy';
const OURS = new URL('./index.js', import.meta.url);

let lent = false;

/** Lets tests import `erdo-proxy` in a project that has not installed it, such as one that uses a global copy. */
export function lendPackage(file: string): void {
  if (lent || unlessThrown(() => createRequire(file).resolve(NAME))) return;
  lent = true;
  const hook = `export const resolve = (name, context, next) =>
    name === '${NAME}' ? { url: ${JSON.stringify(OURS.href)}, shortCircuit: true } : next(name, context);`;
  register(`data:text/javascript,${encodeURIComponent(hook)}`);
  // Node 20 has no public hook for `require`.
  const loader = Module as unknown as { _resolveFilename(name: string, ...rest: unknown[]): string };
  const original = loader._resolveFilename;
  loader._resolveFilename = (name, ...rest) =>
    name === NAME ? fileURLToPath(OURS) : original.call(Module, name, ...rest);
}
