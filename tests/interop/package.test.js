// The package as users get it: installed outside the checkout, from a tarball and from a git URL.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SYSTEM_BUNDLES } from '../../src/clients/variables.ts';
import { ROOT, start } from '../support/cli.js';

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'erdo-package-')));
const repository = join(scratch, 'repository');
// The registry may have a certificate from the machine's own roots.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: SYSTEM_BUNDLES.find(fs.existsSync) };
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

/** A repository of the work tree's files, with nothing built or installed, so that packing cannot touch this dist/. */
beforeAll(() => {
  const files = run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const file of files.filter((name) => name && fs.existsSync(join(ROOT, name)))) {
    fs.cpSync(join(ROOT, file), join(repository, file));
  }
  run(repository, 'git', 'init', '-q');
  run(repository, 'git', 'add', '-A');
  run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.test', 'commit', '-qm', 'All');
});

afterAll(() => fs.rmSync(scratch, { recursive: true, force: true }));

function tarball() {
  fs.symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  run(repository, 'npm', 'pack', '--pack-destination', scratch);
  fs.unlinkSync(join(repository, 'node_modules'));
  return join(
    scratch,
    fs.readdirSync(scratch).find((name) => name.endsWith('.tgz')),
  );
}

/** The documented set-up, under npm 12's default of refusing git, whichever npm this is. */
function gitUrl(cwd) {
  const theirs = run(cwd, 'npm', 'config', 'get', 'globalconfig').trim();
  env.npm_config_globalconfig = join(scratch, 'npmrc');
  const kept = fs.existsSync(theirs) ? fs.readFileSync(theirs, 'utf8') : '';
  fs.writeFileSync(env.npm_config_globalconfig, `${kept}\nallow-git=none\n`);
  run(cwd, 'sh', '-c', /^echo allow-git.*/m.exec(fs.readFileSync(join(ROOT, 'docs/tasks/ci.md'), 'utf8'))[0]);
  return `git+${pathToFileURL(repository)}`;
}

const URL = 'https://api.example.test/city';

const PROJECT = {
  'package.json': '{"private": true, "type": "module"}',
  'cassettes/default.yaml': `version: 1
interactions:
  - id: city
    request: {method: GET, url: "${URL}"}
    response: {status: 200, text: Oslo}
`,
  'mocks.yaml': `GET ${URL}: {status: 200, json: {city: Lima}}\n`,
  'agent.js': `console.log(await (await fetch('${URL}')).text());`,
  'agent.py': `import sys, urllib.request
print(urllib.request.urlopen("${URL}").read().decode(), sys.modules["sitecustomize"].__file__)
`,
  'tests/cities.py': `import urllib.request, erdo_proxy

@erdo_proxy.options(mocks="../mocks.yaml")
def agent_test_python():
    assert erdo_proxy.contains_concepts(urllib.request.urlopen("${URL}").read().decode(), [["lima"]])
`,
  'tests/towns.ts': `import assert from 'node:assert';
import { jsonPathEquals } from 'erdo-proxy';

export async function agent_test_typescript(): Promise<void> {
  assert(jsonPathEquals(await (await fetch('${URL}')).text(), 'city', 'Lima'));
}
agent_test_typescript.options = { mocks: '../mocks.yaml' };
`,
  'consumer.ts': `import { check, type Report, startProxy, textContains, withCassette } from 'erdo-proxy';

const city: string = await withCassette('default', { offline: true }, async () => (await fetch('${URL}')).text());
const report: Report = await (await startProxy({ offline: true })).close();
const { ok } = await check('triage.yaml');
console.log(textContains(city, 'Oslo'), report.outcome, ok);

// @ts-expect-error The types are real ones, not \`any\`.
export const mistaken = () => startProxy({ mode: 'rewind' });
`,
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      strict: true,
      module: 'nodenext',
      target: 'es2022',
      types: ['node'],
      typeRoots: [join(ROOT, 'node_modules/@types')],
    },
    files: ['consumer.ts'],
  }),
};

describe.each([
  ['tarball', tarball],
  ['git URL', gitUrl],
])('installed from a %s', (name, source) => {
  const cwd = join(scratch, `from a ${name}`);
  const installed = join(cwd, 'node_modules/erdo-proxy');

  async function succeeds(command, ...args) {
    const { status, stdout, stderr } = await start(command, args, { cwd }).done;
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  }
  const erdo = (...args) => succeeds(join(cwd, 'node_modules/.bin/erdo-proxy'), ...args);

  beforeAll(() => {
    for (const folder of ['cassettes', 'tests']) fs.mkdirSync(join(cwd, folder), { recursive: true });
    for (const [file, content] of Object.entries(PROJECT)) fs.writeFileSync(join(cwd, file), content);
    fs.cpSync(join(ROOT, 'examples/checker'), cwd, { recursive: true });
    run(cwd, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', source(cwd));
  }, 600_000);

  test('holds what was built, and no sources, tests or cassettes', () => {
    const shipped = fs.readdirSync(installed).filter((entry) => !/^(README|LICEN[CS]E|node_modules)/.test(entry));
    expect(shipped.sort()).toEqual(['bin', 'dist', 'docs', 'package.json', 'schemas']);
  });

  test('run replays for Node through the preload, and for Python with the shipped hook', async () => {
    expect(await erdo('run', '--offline', '--', 'node', 'agent.js')).toBe('Oslo\n');
    expect(await erdo('run', '--offline', '--', 'python3', 'agent.py')).toContain(`Oslo ${installed}`);
  });

  test("check reads a manifest, and exports a Python agent with Erdo's SDK", async () => {
    const python = join(ROOT, '.cache/venv/erdo/bin/python');
    expect(await erdo('check', '--python', python, 'triage.yaml', 'analyst.py')).toContain('Checked 2 agents');
  });

  test('agent-test runs Python and TypeScript tests, though tsx was not installed', async () => {
    expect(fs.existsSync(join(cwd, 'node_modules/tsx'))).toBe(false);
    expect(await erdo('agent-test', '--offline', 'tests')).toContain('2 passed');
  });

  test('a strict TypeScript program compiles against the API, and runs', async () => {
    await succeeds(process.execPath, join(ROOT, 'node_modules/typescript/bin/tsc'));
    expect(await succeeds(process.execPath, 'consumer.js')).toBe('true passed true\n');
  });
});
