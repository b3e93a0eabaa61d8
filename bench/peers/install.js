// Installs the peers, pinned, from PyPI and npm into .cache/bench/.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BenchError, CACHE, progress } from '../processes.js';

const REQUIREMENTS = fileURLToPath(new URL('requirements.txt', import.meta.url));
const AIMOCK_VERSION = '1.44.0';
const [VENV, NPM] = [join(CACHE, 'venv'), join(CACHE, 'npm')];

export const PYTHON = join(VENV, 'bin/python');
export const MITMDUMP = join(VENV, 'bin/mitmdump');
export const AIMOCK = join(NPM, 'node_modules/@copilotkit/aimock/dist/cli.js');

export function versionOf(peer) {
  if (peer === 'aimock') return AIMOCK_VERSION;
  return new RegExp(`^${peer}==(.*)`, 'm').exec(readFileSync(REQUIREMENTS, 'utf8'))[1];
}

function run(command, ...args) {
  if (spawnSync(command, args, { stdio: ['ignore', 2, 2] }).status === 0) return;
  throw new BenchError(`This failed: ${command} ${args.join(' ')}\nTo measure without the peers, add --peers none.`);
}

function findPython() {
  const pyenv = join(process.env.PYENV_ROOT ?? join(homedir(), '.pyenv'), 'versions');
  const fromPyenv = existsSync(pyenv) ? readdirSync(pyenv).map((name) => join(pyenv, name, 'bin/python')) : [];
  const candidates = [process.env.PYTHON ?? 'python3', 'python3.14', 'python3.13', 'python3.12', ...fromPyenv];
  const isRecent = (python) =>
    spawnSync(python, ['-c', 'import sys; sys.exit(sys.version_info < (3, 12))']).status === 0;
  const found = candidates.find(isRecent);
  if (found) return found;
  throw new BenchError('mitmproxy 12 needs Python 3.12 or later. Name one in PYTHON, or add --peers aimock.');
}

/** Runs `install` unless `folder` already holds what `wanted` describes. */
function installOnce(folder, wanted, install) {
  const stamp = join(folder, 'installed.txt');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === folder + wanted) return;
  progress(`installing into ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  install();
  writeFileSync(stamp, folder + wanted);
}

export function installPeers(peers) {
  if (peers.includes('mitmproxy') || peers.includes('vcrpy')) {
    installOnce(VENV, readFileSync(REQUIREMENTS, 'utf8'), () => {
      run(findPython(), '-m', 'venv', VENV);
      run(PYTHON, '-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '-r', REQUIREMENTS);
    });
  }
  if (peers.includes('aimock')) {
    const flags = ['--prefix', NPM, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    installOnce(NPM, AIMOCK_VERSION, () => run('npm', 'install', ...flags, `@copilotkit/aimock@${AIMOCK_VERSION}`));
  }
}
