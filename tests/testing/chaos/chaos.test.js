import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { AGENT, ASK, agent, MANUAL } from '../../support/agent.js';
import { BIN, erdo, everythingIn, ROOT, start } from '../../support/cli.js';
import { startGrpcOrigin } from '../../support/grpc.js';
import { startOrigin } from '../../support/origin.js';

const mocked = (code) => agent(code, { 'mocks.yaml': '"* *": {json: {ok: true}}' });

async function recorded(code) {
  const cwd = agent(code);
  const origin = await startOrigin((req, res) =>
    res.setHeader('content-type', 'application/json').end(`{"at":"${req.url}"}`),
  );
  expect((await erdo(['run', ...origin.flags, ...AGENT], { cwd })).status).toBe(0);
  return { cwd, origin };
}

async function chaos(args, options) {
  const { stdout, stderr, status } = await erdo(['chaos', '--format', 'json', ...args, ...AGENT], options);
  expect(stdout, stderr).not.toBe('');
  const { trials } = JSON.parse(stdout);
  return { status, trials, rows: trials.map(({ fault, call, verdict }) => `${fault}@${call.position} ${verdict}`) };
}

describe('chaos', () => {
  test('tries each fault on each call, and neither writes nor goes upstream', async () => {
    const { cwd, origin } = await recorded(`await retrying('/a'); await ask('/b');`);
    const state = () => [
      everythingIn(cwd),
      statSync(join(cwd, 'cassettes/default.yaml')).mtimeMs,
      origin.requests.length,
    ];
    const before = state();
    const env = {
      ERDO_PROXY_REFRESH: '1',
      ERDO_PROXY_PRUNE: '1',
      ERDO_PROXY_UPSTREAM_CA: origin.caFile,
      ERDO_PROXY_CONNECT_TO: origin.flags.at(-1),
    };
    const faults = ['429', 'reset', 'cut', 'malformed-json'];
    const { status, rows } = await chaos(['--fault', `${faults},malformed-tool-args`], { cwd, env });
    expect(rows).toEqual([
      ...faults.map((fault) => `${fault}@1 recovered`),
      ...faults.map((fault) => `${fault}@2 failed`),
    ]);
    expect([status, state()]).toEqual([1, before]);
  });

  test('a fault that no call can take is named, and not dropped in silence', async () => {
    const args = ['chaos', ...MANUAL, '--fault', '429,cut@2', '--accept', 'failed', ...AGENT];
    const { status, stderr } = await erdo(args, { cwd: mocked(`await ask('/a')`) });
    expect([status, stderr]).toEqual([0, expect.stringContaining('No call can take cut@2.')]);
  });

  test('gRPC calls take no fault, and have no position', async () => {
    const client = JSON.stringify(join(ROOT, 'tests/fixtures/grpc/client.js'));
    const cwd = agent(`process.argv.splice(2, 2, 'plain', 'yes'); await import(${client}); await ask('/a');`);
    const [shop, api] = [await startGrpcOrigin({}, { secure: false }), await startOrigin((_, res) => res.end('{}'))];
    const flags = [...shop.flags.slice(2), ...api.flags];
    expect((await erdo(['run', ...flags, ...AGENT], { cwd })).stderr).toContain('5 recorded');
    expect((await chaos(['--fault', '429'], { cwd })).rows).toEqual(['429@1 failed']);
  });

  test('a fallback that was never recorded leaves the recording, and can be accepted', async () => {
    const { cwd, origin } = await recorded(`await ask('/a').catch(() => ask('/spare')).catch(() => {})`);
    const { status, rows, trials } = await chaos(['--fault', '500', '--accept', 'left-recording'], { cwd });
    expect([status, rows, origin.requests.length]).toEqual([0, ['500@1 left-recording'], 1]);
    expect(trials[0].detail).toContain('/spare');
  });

  test('a command with no timeout of its own hangs', async () => {
    const { rows, status } = await chaos([...MANUAL, '--fault', 'hang', '--timeout', '6'], {
      cwd: mocked(`await ask('/a')`),
    });
    expect([status, rows]).toEqual([1, ['hang@1 hung']]);
  });

  test('prints a table with reasons, and no secret that the command printed', async () => {
    const cwd = mocked(
      `await ask('/a').catch(() => {}); await ask('/b').catch(() => { throw new Error('bad ' + process.env.MY_API_KEY) })`,
    );
    const env = { MY_API_KEY: 'canary-0123456789' };
    const { stdout, stderr } = await erdo(['chaos', ...MANUAL, '--fault', '500,delay=1@2', ...AGENT], { cwd, env });
    expect(stdout.replace(/bad .*/, 'bad ...').split('\n')).toEqual([
      'Call 1: POST https://api.example.test/a',
      '  500      recovered  went without 1 answer',
      '',
      'Call 2: POST https://api.example.test/b',
      '  500      failed     Error: bad ...',
      '  delay=1  recovered',
      '',
      '3 replays: 2 recovered, 1 failed',
      '',
    ]);
    expect(stdout + stderr).not.toContain('canary');
  });

  test('hits one cassette at a time when the command uses several', async () => {
    const cwd = mocked(
      `await ask('/a', { 'x-erdo-cassette': 'one' }).catch(() => {}); await ask('/b', { 'x-erdo-cassette': 'two' })`,
    );
    const { trials } = await chaos([...MANUAL, '--fault', '500'], { cwd });
    expect(trials.map(({ call, verdict }) => `${call.cassette} ${verdict}`)).toEqual(['one recovered', 'two failed']);
  });

  test('hits one test at a time with --per-test', async () => {
    const config = { test: { globals: true, setupFiles: [join(ROOT, 'dist/vitest.js')] } };
    const cwd = agent('', {
      'mocks.yaml': '"* *": {json: 1}',
      'vitest.config.mjs': `export default ${JSON.stringify(config)}`,
      'a.test.mjs': `${ASK}\ntest('careful', () => retrying('/a')); test('rash', () => ask('/a'));`,
    });
    const suite = ['--', process.execPath, join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run'];
    const { stdout, stderr } = await erdo(
      ['chaos', ...MANUAL, '--per-test', '--fault', '500', '--timeout', '50', ...suite],
      { cwd },
    );
    expect(stdout, stderr).toMatch(
      /careful: POST .*\n {2}500 {2}recovered\n\n.*rash: POST .*\n {2}500 {2}failed +Error: status 500/,
    );
  });

  test('does not credit a fault to a call that it did not hit', async () => {
    const cwd = mocked(
      `import fs from 'node:fs'; await retrying(fs.existsSync('ran') ? '/b' : '/a'); fs.writeFileSync('ran', '')`,
    );
    expect(await chaos([...MANUAL, '--fault', '500'], { cwd })).toMatchObject({
      status: 1,
      rows: ['500@1 not-reached'],
    });
  });

  test.each([
    [`throw new Error('broken')`, MANUAL, /failed with status 1[\s\S]*Error: broken/],
    [
      `await ask('/a')`,
      ['--cassette', 'absent'],
      /has no answer[\s\S]*erdo-proxy run --no-offline --cassette absent -- /,
    ],
    ['', MANUAL, /made no request/],
    [`await ask('/a')`, [...MANUAL, '--fault', 'malformed-tool-args'], /no call can take malformed-tool-args/],
    ['', ['--fault', 'rest'], /Did you mean "reset"/],
    ['', ['--mode', 'live'], /never goes upstream/],
    ['', ['-j', '0'], /whole number/],
  ])('refuses `%s` with %j', async (code, args, message) => {
    const { status, stderr, stdout } = await erdo(['chaos', ...args, ...AGENT], { cwd: mocked(code) });
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(message);
  });

  test('Ctrl-C ends the replay that is under way', async () => {
    const cwd = mocked(
      `import fs from 'node:fs'; fs.writeFileSync('pid', String(process.pid)); setTimeout(() => {}, 60_000)`,
    );
    const { child, done } = start(process.execPath, [BIN, 'chaos', ...MANUAL, ...AGENT], { cwd });
    const pid = () => Number(readFileSync(join(cwd, 'pid'), 'utf8'));
    await expect.poll(pid, { timeout: 30_000 }).toBeGreaterThan(0);
    child.kill('SIGINT');
    expect((await done).status).toBe(130);
    expect(() => process.kill(pid(), 0)).toThrow('ESRCH');
  });
});
