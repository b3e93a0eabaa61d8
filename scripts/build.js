// Bundles src/ into dist/. Every file lands directly in dist/, so `new URL('./assets/…', import.meta.url)`
// finds the copy of src/**/assets/ from any module.
import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const sources = readdirSync('src', { recursive: true }).map((file) => join('src', file));
const entryPoints = { cli: 'src/cli/main.ts', index: 'src/index.ts', vitest: 'src/testing/vitest.ts' };
for (const file of sources.filter((name) => name.endsWith('.entry.ts')))
  entryPoints[basename(file, '.entry.ts')] = file;
const commands = readdirSync('src/cli/commands')
  .filter((file) => file.endsWith('.ts'))
  .map((file) => basename(file, '.ts'));

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: Object.fromEntries(Object.entries(entryPoints).filter(([, file]) => existsSync(file))),
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  define: { COMMAND_NAMES: JSON.stringify(commands) },
  logLevel: 'warning',
});
for (const folder of sources.filter((name) => basename(name) === 'assets')) {
  cpSync(folder, 'dist/assets', { recursive: true, filter: (file) => !file.includes('__pycache__') });
}
