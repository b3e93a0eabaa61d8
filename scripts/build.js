// Bundles src/ into dist/. Every file lands directly in dist/, so `new URL('./assets/…', import.meta.url)`
// finds the copy of src/**/assets/ from any module.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { saveBytecode } from './bytecode.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const sources = readdirSync('src', { recursive: true }).map((file) => join('src', file));
const entryPoints = { index: 'src/index.ts' };
for (const runner of ['vitest', 'jest', 'node-test']) entryPoints[runner] = `src/testing/${runner}.ts`;
for (const file of sources.filter((name) => name.endsWith('.entry.ts')))
  entryPoints[basename(file, '.entry.ts')] = file;

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const common = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };

const library = {
  entryPoints,
  outdir: 'dist',
  splitting: true,
  format: 'esm',
  packages: 'external',
};

const forRequire = { entryPoints: ['src/index.cts'], outfile: 'dist/index.cjs', format: 'cjs' };

// One function in one file, which bin/bundle.js runs. A module behind `import()` still runs only when it is asked for.
const command = {
  entryPoints: ['src/cli/main.ts'],
  outfile: 'dist/cli.cjs',
  format: 'cjs',
  supported: { 'dynamic-import': false },
  external: Object.keys(dependencies).filter((name) => name !== 'commander'),
  define: { 'import.meta': 'importMeta' },
  banner: {
    js: `/*! Includes commander.\n\n${readFileSync('node_modules/commander/LICENSE', 'utf8')}*/
(function (require, __filename) {
'use strict';
const urlOfFile = (file) => require('node:url').pathToFileURL(file).href;
const importMeta = { url: urlOfFile(__filename), resolve: (name) => urlOfFile(require.resolve(name)) };`,
  },
  footer: { js: '})' },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
};

// The script of the page that `view` writes.
const browser = {
  entryPoints: ['src/review/view/browser/view.ts'],
  outdir: 'dist/assets',
  platform: 'browser',
  target: 'es2023',
  format: 'esm',
};

rmSync('dist', { recursive: true, force: true });
await Promise.all([library, forRequire, command, browser].map((options) => build({ ...common, ...options })));
// esbuild leaves tagged templates as written, and one character past ASCII makes the whole file slow to read.
const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
writeFileSync(command.outfile, readFileSync(command.outfile, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
for (const folder of sources.filter((name) => basename(name) === 'assets')) {
  cpSync(folder, 'dist/assets', { recursive: true, filter: (file) => !file.includes('__pycache__') });
}
await saveBytecode();
