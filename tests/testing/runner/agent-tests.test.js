import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, erdo, everythingIn, folder, start } from '../../support/cli.js';
import {
  API,
  barrierOrigin,
  countingOrigin,
  installedProject,
  isRunning,
  readJson,
  recorded,
  TOOL_MOCKS,
} from '../support.js';

const GET = `const get = async (path) => (await fetch('${API}' + path)).json();\n`;
const fetching = (...names) =>
  GET + names.map((name) => `export const agent_test_${name} = () => get('/${name}');\n`).join('');
const agentTest = (cwd, ...args) => erdo(['agent-test', ...args], { cwd });

test('ESM, CommonJS and TypeScript tests each get a cassette, and use the package without installing it', async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    'tests/a.mjs': `import { textEquals } from 'erdo-proxy';\n${fetching('one', 'two')}await get('/import');
export function agent_test_sync() { if (!textEquals(1, '1')) throw new Error('no'); }`,
    'tests/b.cjs': `require('erdo-proxy').textEquals(1, '1');\n${GET}exports.agent_test_one = () => get('/cjs');`,
    'tests/c.ts': `import { textEquals } from 'erdo-proxy';\nenum Path { Own = '/ts' }\n${GET}
export async function agent_test_one(): Promise<void> { textEquals(await get(Path.Own), ''); }`,
    'tests/d.mts': `import { calls } from 'erdo-proxy';\n${GET}export const agent_test_one = (): unknown => get('/mts').then(calls);`,
    'tests/notes.js': `throw new Error('agent_test_ is only mentioned here');`,
  });
  expect((await agentTest(cwd, '-j', '2', ...origin.flags)).stdout).toContain('6 tests: 6 passed');
  expect(recorded(cwd)).toEqual({
    'tests/_imports': ['/import'],
    'tests/a/agent_test_one': ['/one'],
    'tests/a/agent_test_two': ['/two'],
    'tests/b/agent_test_one': ['/cjs'],
    'tests/c/agent_test_one': ['/ts'],
    'tests/d/agent_test_one': ['/mts'],
  });
  expect(await agentTest(cwd, '--offline', '-j', '3')).toMatchObject({ status: 0 });
});

test('--list names the tests, and counts requests only if an import sent any', async () => {
  const cwd = folder({ 'a.mjs': fetching('one', 'two'), 'b.mjs': `${fetching('one')}await get('/import');` });
  expect(await agentTest(cwd, '--list', 'a.mjs')).toMatchObject({
    status: 0,
    stdout: 'a.mjs::agent_test_one\na.mjs::agent_test_two\n',
    stderr: '',
  });
  const origin = await countingOrigin();
  expect((await agentTest(cwd, '--list', 'b.mjs', ...origin.flags)).stderr).toContain('1 recorded');
});

test('the tests of one file run at the same time', async () => {
  const origin = await barrierOrigin(3);
  const cwd = folder({ 'a.mjs': fetching('a', 'b', 'c') });
  expect(await agentTest(cwd, '-j', '3', '--timeout', '40', ...origin.flags)).toMatchObject({ status: 0 });
});

test('a failed test keeps its recordings, and a failed refresh replaces nothing', async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    'a.mjs': `${GET}export async function agent_test_a() { await get('/a'); throw new Error('wrong'); }`,
  });
  const { status, stdout } = await agentTest(cwd, ...origin.flags);
  expect(status).toBe(1);
  expect(stdout).toMatch(/Error: wrong\n.*a\.mjs:2/);
  expect(stdout).toContain('erdo-proxy view cassettes/a/agent_test_a.yaml --out trace.html');
  const cassette = () => readFileSync(join(cwd, 'cassettes/a/agent_test_a.yaml'), 'utf8');
  const before = cassette();
  expect((await agentTest(cwd, '--refresh', ...origin.flags)).stdout).toContain('The refresh replaced nothing');
  expect(cassette()).toBe(before);
});

test('a miss fails its own test, and the command that it names mends it', async () => {
  const origin = await countingOrigin();
  const cwd = folder({ 'a.mjs': fetching('a', 'b') });
  await agentTest(cwd, ...origin.flags);
  writeFileSync(join(cwd, 'a.mjs'), fetching('a', 'b').replace("'/b'", "'/b2'"));
  const { stdout } = await agentTest(cwd, '--offline', ...origin.flags);
  expect(stdout).toContain('1 passed, 1 failed');
  const [, command] = /To re-record: erdo-proxy (agent-test a\.mjs::agent_test_b --refresh.*)/.exec(stdout);
  expect((await erdo(command.split(' '), { cwd })).stdout).toContain('1 test: 1 passed');
  expect(recorded(cwd)).toEqual({ 'a/agent_test_a': ['/a'], 'a/agent_test_b': ['/b2'] });
});

test('a timeout, an exit, a stray error or leftover work harms no other test', async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    'a.mjs': `import { spawn } from 'node:child_process';\n${GET}
export function agent_test_1() {
  console.log('pid', spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60000)'], { detached: true }).pid);
  for (;;);
}
agent_test_1.options = { timeout: 1 };
export const agent_test_2 = () => process.exit(0);
export const agent_test_3 = () => void Promise.reject(new Error('stray'));
export const agent_test_4 = () => void setTimeout(() => get('/late'), 200);
export const agent_test_5 = () => new Promise((done) => setTimeout(done, 400)).then(() => get('/5'));
function agent_test_6() {}`,
    'b.mjs': 'export function agent_test_broken( {',
  });
  const { stdout } = await agentTest(cwd, '-j', '1', ...origin.flags);
  for (const text of [
    'Timed out after 1 s',
    'ended with status 0',
    'stray',
    'agent_test_6 is not an exported',
    'b.mjs::(import)',
    '2 passed, 5 failed',
  ]) {
    expect(stdout).toContain(text);
  }
  expect(recorded(cwd)).toEqual({ 'a/agent_test_5': ['/5'] });
  await expect.poll(() => isRunning(Number(/pid (\d+)/.exec(stdout)[1]))).toBe(false);
});

test('what tests print or throw is sanitised, and stays text', async () => {
  const secret = ['plain', 'words', 'kept', '4711'].join('-');
  const cwd = folder({
    'a.mjs': `export function agent_test_a() {
      console.error('\\x1b[2J\\x07 ]]> <b>', process.env.SERVICE_API_KEY);
      throw new Error('"\\uffff& ' + process.env.SERVICE_API_KEY);
    }`,
  });
  const args = ['agent-test', '--junit', 'out/junit.xml', '--report', 'out/report.json'];
  const { stdout, stderr } = await erdo(args, { cwd, env: { SERVICE_API_KEY: secret } });
  const everything = stdout + stderr + everythingIn(cwd);
  for (const text of [secret, '\x1b', '\x07']) expect(everything).not.toContain(text);
  const xml = readFileSync(join(cwd, 'out/junit.xml'), 'utf8');
  expect(xml).toContain('tests="1" failures="1"');
  expect(xml).toContain(']]&gt; &lt;b&gt;');
  expect(xml).toContain('message="Error: &quot;\ufffd&amp; ');
});

test('a test chooses its mocks or cassette, and a mistake in that fails it alone', async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    't/mocks.json': JSON.stringify(TOOL_MOCKS),
    't/a.mjs': `import { assertToolCalled } from 'erdo-proxy';\n${fetching('named', 'typo')}
export async function agent_test_mocked() {
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hi' }] });
  await (await fetch('${API}/v1/chat/completions', { method: 'POST', body, headers: { 'content-type': 'application/json' } })).text();
  await assertToolCalled('weather', { city: 'Oslo' });
}
agent_test_mocked.options = { mocks: 'mocks.json' };
agent_test_named.options = { cassette: 'shared' };
agent_test_typo.options = { mod: 'live' };`,
  });
  const { stdout } = await agentTest(cwd, '-j', '1', ...origin.flags);
  expect(stdout).toMatch(/FAIL {2}t\/a\.mjs::agent_test_typo\n.*"mode"[\s\S]*2 passed, 1 failed/);
  expect(recorded(cwd)).toEqual({ shared: ['/named'] });
});

test('shards cover each test once, and a selection marks the report as partial', async () => {
  const empty = (...names) => names.map((name) => `export function agent_test_${name}() {}\n`).join('');
  const cwd = folder({ 't/a.mjs': empty('a', 'b'), 't/b.mjs': empty('c') });
  const report = async (...args) => {
    await agentTest(cwd, '-j', '1', '--report', 'r.json', ...args);
    const { tests, partial, shard } = readJson(cwd, 'r.json');
    return { tests: tests.map(({ name }) => name.at(-1)).join(''), partial, shard };
  };
  expect(await report('t', '--shard', '1/2')).toEqual({ tests: 'ac', shard: [1, 2] });
  expect(await report('--shard', '2/2')).toEqual({ tests: 'b', shard: [2, 2] });
  expect(await report('-k', '_[bc]$')).toEqual({ tests: 'bc', partial: true });
  expect(await report('t/b.mjs')).toEqual({ tests: 'c', partial: true });
});

test.each([
  [['empty'], 1, 'No test was found in empty'],
  [['a.mjs', '-k', 'zzz'], 1, '-k matches none of the 1 test'],
  [['a.mjs::agent_test_b'], 2, 'Did you mean "agent_test_a"'],
  [['a.mjs', 'a.cjs'], 2, 'would share a cassette'],
  [['nowhere'], 2, 'does not exist'],
  [['--shard', '3/2'], 2, 'such as 2/4'],
])('agent-test %j exits %i', async (args, status, message) => {
  const cwd = folder({ 'empty/a.txt': '', 'a.mjs': fetching('a'), 'a.cjs': 'exports.agent_test_a = () => {};' });
  expect(await agentTest(cwd, '--offline', ...args)).toMatchObject({
    status,
    stderr: expect.stringContaining(message),
  });
});

test('Ctrl-C ends the workers and keeps what was recorded', async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    'a.mjs': `${GET}export async function agent_test_a() { console.log('pid ' + process.pid); await get('/a'); await get('/hang'); }`,
  });
  const { child, done } = start(process.execPath, [BIN, 'agent-test', ...origin.flags], { cwd });
  await expect.poll(() => origin.requests.length, { timeout: 40_000 }).toBe(2);
  child.kill('SIGINT');
  const { status, stdout } = await done;
  expect(status).toBe(130);
  expect(recorded(cwd)).toEqual({ 'a/agent_test_a': ['/a'] });
  await expect.poll(() => isRunning(Number(/pid (\d+)/.exec(stdout)[1]))).toBe(false);
});

test("prune removes the cassettes of deleted tests, and leaves other runners' alone", async () => {
  const origin = await countingOrigin();
  const cwd = folder({ 'a.mjs': fetching('a', 'b', 'old'), 'gone.mjs': fetching('gone') });
  await agentTest(cwd, '-j', '1', ...origin.flags);
  for (const other of ['default', 'a/test_of_pytest']) {
    copyFileSync(join(cwd, 'cassettes/a/agent_test_a.yaml'), join(cwd, `cassettes/${other}.yaml`));
  }
  rmSync(join(cwd, 'gone.mjs'));
  writeFileSync(join(cwd, 'a.mjs'), fetching('a', 'b'));
  for (const n of [1, 2]) await agentTest(cwd, '--offline', '--shard', `${n}/2`, '--report', `${n}.json`);
  expect(await erdo(['prune', '1.json', '2.json'], { cwd })).toMatchObject({ status: 0 });
  expect(Object.keys(recorded(cwd)).sort()).toEqual([
    'a/agent_test_a',
    'a/agent_test_b',
    'a/test_of_pytest',
    'default',
  ]);
});

test('a syntax error is shown with its line, and a test that wants a callback does not pass unchecked', async () => {
  const cwd = folder({
    'a.mjs': 'export function agent_test_a() {}\nconst = 1;\n',
    'b.mjs': `export function agent_test_b(done) { setTimeout(() => done(new Error('no')), 1000); }`,
  });
  const { stdout } = await agentTest(cwd);
  expect(stdout).toMatch(/a\.mjs:2\n +const = 1;.*SyntaxError.*takes no arguments.*0 passed, 2 failed/s);
});

test.each([
  ['with tsx in the project', installedProject, true],
  ['without tsx', folder, false],
])('TypeScript tests import as their tsconfig allows, and fail at their own line, %s', async (_, project, hasTsx) => {
  const cwd = project({
    'tsconfig.json': JSON.stringify({ compilerOptions: { baseUrl: '.', paths: { '@/*': ['src/*'] } } }),
    'src/one.ts': 'export class One { constructor(readonly n: number = 1) {} }',
    'src/two/index.ts': 'export enum Two { N = 2 }',
    'src/three.ts': 'export default 3 as number;',
    'a.ts': `import assert from 'node:assert';
import { One } from './src/one.js';
import { Two } from './src/two';
import three from '@/three';
interface Unused { n: number }
export function agent_test_sum(): void { assert.equal(new One().n + Two.N, three); }
export function agent_test_loader(): void { throw new Error('tsx: ' + process.execArgv.includes('--import')); }`,
    'b.mjs': `import { Two } from './src/two/index.ts';\nexport function agent_test_script() { Two.N.toFixed(); }`,
  });
  const { stdout } = await agentTest(cwd, '-j', '1');
  expect(stdout).toMatch(new RegExp(`tsx: ${hasTsx}\\n.*a\\.ts:7:[^]*2 passed, 1 failed`));
});
