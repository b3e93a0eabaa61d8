// The Dockerfile and examples/ci, each checked by its usual tool.
import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, ROOT, start } from '../support/cli.js';

const EXAMPLE = join(ROOT, 'examples/ci');
const PATH = [join(ROOT, '.cache/ci-tools/bin'), join(ROOT, '.cache/venv/ci-files/bin'), process.env.PATH].join(
  delimiter,
);
const INSTALL = 'micromamba create -p .cache/ci-tools -c conda-forge actionlint docker-compose shellcheck';

function need(tool, skip) {
  skip(spawnSync('sh', ['-c', `command -v ${tool}`], { env: { PATH } }).status !== 0, `no ${tool}. Run: ${INSTALL}`);
}

test.for([
  ['Dockerfile', ['hadolint'], ['USER 1000:1000', 'USER root']],
  ['examples/ci/with-proxy.sh', ['shellcheck'], ['-o "$report"', '-o $report$(pwd)']],
  ['examples/ci/github-actions.yml', ['actionlint'], ['matrix.shard', 'matrix.shards']],
  ['examples/ci/gitlab-ci.yml', ['check-jsonschema', '--builtin-schema', 'gitlab-ci'], ['services:', 'service:']],
  ['examples/ci/kubernetes.yaml', ['kubernetes-validate', '--strict'], ['initContainers', 'initContainer']],
])('%s passes its linter, which notices a mistake in it', async ([file, [tool, ...args], mistake], { skip }) => {
  need(tool, skip);
  const text = readFileSync(join(ROOT, file), 'utf8');
  const lint = (content) => start(tool, [...args, file], { cwd: folder({ [file]: content }), env: { PATH } }).done;
  const { status, stdout, stderr } = await lint(text);
  expect(status, stdout + stderr).toBe(0);
  expect((await lint(text.replace(...mistake))).status).not.toBe(0);
});

test.for(['Tests', 'Drift'])("the manual's workflow %s passes actionlint", async (name, { skip }) => {
  need('actionlint', skip);
  const page = readFileSync(join(ROOT, 'docs/tasks/ci.md'), 'utf8');
  const workflow = page.slice(page.indexOf(`name: ${name}\n`)).split('```')[0];
  expect(workflow).toContain('jobs:');
  const { status, stdout } = await start('actionlint', ['-'], { input: workflow, env: { PATH } }).done;
  expect(status, stdout).toBe(0);
});

test('Compose seals the tests in, and only the recording proxy gets a way out and a writable mount', async ({
  skip,
}) => {
  need('docker-compose', skip);
  const cwd = folder({ '.env': 'OPENAI_API_KEY=none\n' });
  cpSync(EXAMPLE, cwd, { recursive: true, filter: (file) => !file.endsWith('.env') });
  const config = async (COMPOSE_FILE) => {
    const env = { PATH, COMPOSE_FILE, OWNER: '1234:1234' };
    const { status, stdout, stderr } = await start('docker-compose', ['config', '--format', 'json'], { cwd, env }).done;
    expect([status, stderr]).toEqual([0, '']);
    const { services, networks } = JSON.parse(stdout);
    const isSealed = (service) => Object.keys(service.networks).every((name) => networks[name].internal);
    return {
      sealed: Object.keys(services).filter((name) => isSealed(services[name])),
      mounts: services.proxy.volumes.map(({ target, read_only }) => `${target}:${read_only ? 'ro' : 'rw'}`),
      offline: services.proxy.environment?.ERDO_PROXY_OFFLINE,
    };
  };
  expect(await config('compose.yaml')).toEqual({ sealed: ['proxy', 'tests'], mounts: ['/project/cassettes:ro'] });
  expect(await config('compose.yaml:compose.record.yaml')).toEqual({
    sealed: ['tests'],
    mounts: ['/project/cassettes:rw'],
    offline: 'false',
  });
});
