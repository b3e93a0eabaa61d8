// Lets `npm test`, `npm run demo` and the like start from a fresh clone: installs if need be, then builds.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const read = (file) => JSON.parse(readFileSync(file, 'utf8'));
const { dependencies, devDependencies } = read('package.json');
const { packages } = read('package-lock.json');
const installed = Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
  const manifest = `node_modules/${name}/package.json`;
  return existsSync(manifest) && read(manifest).version === packages[`node_modules/${name}`]?.version;
});

if (!installed) {
  const { status } = spawnSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund', {
    stdio: ['ignore', 2, 2],
    shell: true,
  });
  if (status !== 0) process.exit(status ?? 1);
}
await import('./build.js');
