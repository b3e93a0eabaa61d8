// Installs each requirements/NAME.txt into the virtual environment .cache/venv/NAME.
// Usage: node tests/interop/install.js [NAME...]
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const REQUIREMENTS = fileURLToPath(new URL('requirements', import.meta.url));
const VENVS = fileURLToPath(new URL('../../.cache/venv', import.meta.url));
const PYTHON = process.env.PYTHON ?? 'python3';

/** What the tests run besides Python, with the Debian package that has it. */
const PROGRAMS = {
  curl: 'curl',
  openssl: 'openssl',
  git: 'git',
  wget: 'wget',
  fish: 'fish',
  go: 'golang-go',
  java: 'default-jdk-headless',
  chromium: 'chromium',
};

function fail(message) {
  console.error(message);
  process.exit(1);
}

function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit' });
  if (status !== 0) fail(`This failed: ${command} ${args.join(' ')}${error ? ` (${error.message})` : ''}`);
}

function install(name, pythonVersion) {
  const requirements = join(REQUIREMENTS, `${name}.txt`);
  const venv = join(VENVS, name);
  const python = join(venv, 'bin/python');
  const stamp = join(venv, 'installed.txt');
  // A virtual environment's scripts hold its path, so one that was moved is out of date too.
  const wanted = `${venv}\n${pythonVersion}${readFileSync(requirements, 'utf8')}`;
  if (existsSync(python) && existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  console.error(`Installing ${name}.txt into ${venv}`);
  rmSync(venv, { recursive: true, force: true });
  run(PYTHON, '-m', 'venv', venv);
  run(python, '-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '--no-compile', '-r', requirements);
  writeFileSync(stamp, wanted);
}

const known = readdirSync(REQUIREMENTS)
  .filter((file) => file.endsWith('.txt'))
  .map((file) => basename(file, '.txt'));
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !known.includes(name));
if (unknown) fail(`There is no requirements/${unknown}.txt. Choose from: ${known.join(', ')}.`);

const version = spawnSync(PYTHON, ['--version'], { encoding: 'utf8' });
if (version.status !== 0) fail(`${PYTHON} is missing. Install Python 3.10 or later, or name one in PYTHON.`);
for (const name of asked.length > 0 ? asked : known) install(name, version.stdout);

const missing = Object.keys(PROGRAMS).filter((name) => spawnSync('sh', ['-c', `command -v ${name}`]).status !== 0);
if (missing.length > 0) {
  console.error(`Not on PATH, so the tests that need them will fail: ${missing.join(', ')}.`);
  console.error(`On Debian: apt-get install ${missing.map((name) => PROGRAMS[name]).join(' ')}`);
}
