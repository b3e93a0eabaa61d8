import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, erdo, folder, start } from '../../support/cli.js';
import { startOrigin } from '../../support/origin.js';
import { API, chat, completion, json } from '../../support/proxy.js';

const node = (code) => ['--', process.execPath, '--input-type=module', '-e', code];
const ASK = `await fetch('${API}/v1/chat/completions', { method: 'POST', body: '${JSON.stringify(chat('S', 'hi'))}' }).then((r) => r.text());`;
const model = () => startOrigin((_req, res) => json(res, completion('hello')));

test('the child has our stdin and stdout, and its status is ours', async () => {
  const result = await erdo(['run', ...node('process.stdin.pipe(process.stdout); process.exitCode = 7')], {
    cwd: folder(),
    input: 'through',
  });
  expect(result).toMatchObject({ status: 7, stdout: 'through', stderr: expect.stringContaining('No request arrived') });
});

test('a command that stops for want of a key is pointed to --offline, unless it had that', async () => {
  const advice = async (...flags) =>
    (await erdo(['run', ...flags, ...node('process.exit(1)')], { cwd: folder() })).stderr;
  expect(await advice()).toMatch(/before the command failed.*To replay without a key, add --offline/);
  expect(await advice('--offline')).toMatch(/before the command failed.*stops that early\.\n/);
});

test("a replay that finds only tests' cassettes is pointed to --per-test", async () => {
  const advice = async (cassette, ...flags) => {
    const cwd = folder({ [`cassettes/${cassette}.yaml`]: '' });
    return (await erdo(['run', '--offline', ...flags, ...node(ASK)], { cwd })).stderr;
  };
  expect(await advice('test_shop/test_order')).toContain(
    'such as test_shop/test_order. If you recorded with --per-test',
  );
  expect(await advice('test_shop/test_order', '--cassette', 'billing')).not.toContain('--per-test');
  expect(await advice('billing')).not.toContain('--per-test');
});

test("npm's look for a newer npm is no miss", async () => {
  // npm gives up the look when its script ends.
  const cwd = folder({ 'package.json': JSON.stringify({ scripts: { test: 'node -e "setTimeout(() => {}, 1500)"' } }) });
  const env = { npm_config_cache: join(cwd, 'cache'), npm_config_registry: API, npm_config_update_notifier: 'true' };
  const { status, stderr } = await erdo(['run', '--offline', '--', 'npm', 'test'], { cwd, env });
  expect([status, stderr]).toEqual([0, expect.stringContaining('0 missed')]);
});

test('a passing command that sent nothing is told that only --passthrough traffic goes uncounted', async () => {
  const { stderr } = await erdo(['run', ...node('')], { cwd: folder() });
  expect(stderr).toContain('If the command made any, --passthrough traffic aside, it bypassed the proxy');
});

test('a miss fails the run though the child swallows it, and CI means offline', async () => {
  const origin = await model();
  const [cwd, env] = [folder(), { CI: 'true' }];
  const missed = await erdo(['run', ...origin.flags, ...node(ASK)], { cwd, env });
  expect([missed.status, origin.requests]).toEqual([1, []]);
  expect(missed.stderr).toMatch(
    /does not exist.*To record it: erdo-proxy run --no-offline .*0 replayed, 0 recorded, 1 missed, 0 unused/s,
  );
  expect((await erdo(['run', '--no-offline', ...origin.flags, ...node(ASK)], { cwd, env })).stderr).toContain(
    '1 recorded',
  );
  expect(await erdo(['run', ...origin.flags, ...node(ASK)], { cwd, env })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('1 replayed'),
  });
});

test('a failing child keeps its recordings and gets a report', async () => {
  const [origin, cwd] = [await model(), folder()];
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.test', ...args], {
      cwd,
      encoding: 'utf8',
    }).trim();
  git('init', '-q');
  git('commit', '-qm', 'Start', '--allow-empty');
  const { status } = await erdo(['run', ...origin.flags, '--report', 'out/r.json', ...node(`${ASK} process.exit(3)`)], {
    cwd,
  });
  const report = JSON.parse(readFileSync(join(cwd, 'out/r.json'), 'utf8'));
  expect([status, existsSync(join(cwd, 'cassettes/default.yaml'))]).toEqual([3, true]);
  expect(report).toMatchObject({ outcome: 'failed', exitCode: 3, git: { revision: git('rev-parse', 'HEAD') } });
  expect(report.runs[0].calls).toMatchObject([
    { action: 'recorded', model: 'small', inputTokens: 10, latencyMs: expect.any(Number) },
  ]);
  expect(git('status', '--porcelain', '-uall', 'cassettes')).toBe('?? cassettes/default.yaml');
});

test('a signal goes to the child, and what was recorded is written', async () => {
  const [origin, cwd] = [await model(), folder()];
  const code = `${ASK} process.on('SIGTERM', () => process.exit(9)); console.log('ready'); setInterval(() => {}, 1000);`;
  const running = start(process.execPath, [BIN, 'run', ...origin.flags, ...node(code)], { cwd });
  await running.waitFor(/ready/);
  running.child.kill('SIGTERM');
  expect([(await running.done).status, existsSync(join(cwd, 'cassettes/default.yaml'))]).toEqual([9, true]);
});

test('a loop that swallows its errors is ended by the limit', async () => {
  const origin = await model();
  const result = await erdo(['run', ...origin.flags, '--max-requests', '2', ...node(`for (;;) { ${ASK} }`)], {
    cwd: folder(),
  });
  expect([result.status === 0, origin.requests.length]).toEqual([false, 2]);
  expect(result.stderr.match(/has reached --max-requests 2/g)).toHaveLength(1);
});

test.each([
  [['run', '--mode', 'replai', '--', 'true'], {}, /--mode cannot be "replai".*Did you mean "replay"/],
  [['run', '--offline', '--refresh', '--', 'true'], {}, /--offline forbids/],
  [['run', '--connect-to', 'a', '--', 'true'], {}, /--connect-to cannot be "a"/],
  [['run', '--', 'no-such-program'], {}, /cannot start "no-such-program"/],
  [['run'], {}, /missing required argument/],
  [['veiw'], {}, /unknown command 'veiw'.*view/s],
  [['--allow', 'everyone'], {}, /--allow cannot be "everyone"/],
  [
    ['run', '--', 'true'],
    { 'erdo-proxy.yaml': '# ours\nofline: true\n' },
    /erdo-proxy.yaml:2:1: unknown key "ofline". Did you mean "offline"/,
  ],
  [
    ['run', '--', 'true'],
    { 'erdo-proxy.yaml': 'mask:\n  - uuid\n  - pattern: "("\n' },
    /erdo-proxy.yaml:3:5: .*not a valid regular expression/,
  ],
  [
    ['run', '--', 'true'],
    { 'cassettes/default.yaml': 'version: 1\n=======\n' },
    /default.yaml:2: this is a merge marker/,
  ],
])('%j %j is wrong usage, with a plain message', async (args, files, message) => {
  const { status, stderr } = await erdo(args, { cwd: folder(files) });
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("the command in a miss's advice shows no secret flag values", async () => {
  const secrets = ['--api-key', 'canaryone', '--password=canarytwo', '-u', 'bob:canary3', '--max-tokens', '5'];
  const { stderr } = await erdo(['run', '--offline', ...node(ASK), '--', ...secrets], { cwd: folder() });
  expect(stderr).toContain('--api-key erdo-redacted --password=erdo-redacted -u erdo-redacted --max-tokens 5');
});
