import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { erdo, folder, ROOT } from '../support/cli.js';
import { SHOP, wrapped } from '../support/mcp.js';
import { API, countingOrigin, readJson, recorded } from '../testing/support.js';

const PYTHON = join(ROOT, '.cache/venv/pytest/bin/python');
const CLIENT = `import requests
session = requests.Session()
session.proxies, session.trust_env = requests.utils.getproxies(), True
def get(path): return session.get("${API}" + path, proxies=session.proxies).json()
`;
const HEAD = 'import pytest, erdo_proxy\nfrom conftest import get\n';
const pytest = (cwd, flags, args = [], env = {}) =>
  erdo(['run', '--per-test', '--report', 'r.json', ...flags, '--', PYTHON, '-m', 'pytest', '-q', ...args], {
    cwd,
    env,
  });

test.each([[[]], [['-n', '2']]])('a pooled client made in conftest follows each test with %j', async (args) => {
  const origin = await countingOrigin();
  const ids = ['a:b', 'x/../y', 'x'.repeat(300), 'T', 't', 'u'];
  const cwd = folder({
    'conftest.py': CLIENT,
    'test_a.py': `${HEAD}@pytest.mark.parametrize("n", range(6), ids=${JSON.stringify(ids)})
def test_t(n):
    get(f"/{n}"), get(f"/{n}")
    assert len(erdo_proxy.calls()) == 2`,
  });
  expect((await pytest(cwd, origin.flags, args)).stdout).toContain('6 passed');
  const cassettes = recorded(cwd);
  expect(Object.values(cassettes).sort()).toEqual(ids.map((_, n) => [`/${n}`, `/${n}`]));
  expect(Object.keys(cassettes).filter((name) => !/^test_a\/[a-z0-9_-]{1,100}$/.test(name))).toEqual([]);
  expect(await pytest(cwd, ['--offline'], args)).toMatchObject({ status: 0 });
  expect(readJson(cwd, 'r.json').partial).toBeUndefined();
});

test('fixtures and imports replay whichever test comes first', async () => {
  const origin = await countingOrigin();
  const fixture = (scope) => `@pytest.fixture(scope="${scope}")
def ${scope}():
    yield get("/${scope}")
    get("/${scope}-end")\n`;
  const cwd = folder({
    'conftest.py': CLIENT,
    'test_a.py': `${HEAD}get("/import")\n${['session', 'module', 'function'].map(fixture).join('')}
def test_one(session, module, function): get("/one")
def test_two(session, module): get("/two")`,
  });
  expect(await pytest(cwd, origin.flags)).toMatchObject({ status: 0 });
  expect(recorded(cwd)).toEqual({
    default: ['/import'],
    '_session/_fixture-session': ['/session'],
    '_session/_fixture-session-teardown': ['/session-end'],
    'test_a/_fixture-module': ['/module'],
    'test_a/_fixture-module-teardown': ['/module-end'],
    'test_a/test_one': ['/function', '/one', '/function-end'],
    'test_a/test_two': ['/two'],
  });
  expect(await pytest(cwd, ['--offline'], ['-k', 'two'])).toMatchObject({ status: 0 });
  expect(readJson(cwd, 'r.json').partial).toBe(true);
});

test("the marker sets mocks, mode and cassette, and the user's plug-ins still load", async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    'conftest.py': CLIENT,
    'mine.py': 'import pytest\n@pytest.fixture\ndef mine(): pass',
    'mocks.yaml': `\ufeffGET ${API}/*:\r\n  status: 200\r\n  json: 7\r\n`,
    'test_a.py': `${HEAD}@pytest.mark.erdo_proxy(mocks="mocks.yaml")
def test_mocked(mine): assert get("/x") == 7
@pytest.mark.erdo_proxy(mode="live")
def test_live(): get("/live")
@pytest.mark.erdo_proxy(cassette="shared")
def test_named(): get("/named")
@pytest.mark.erdo_proxy(mode="mock")
def test_typo(): get("/typo")`,
  });
  const { stdout } = await pytest(cwd, origin.flags, ['--strict-markers'], { PYTEST_PLUGINS: 'mine' });
  expect(stdout).toContain('3 passed, 1 error');
  expect(recorded(cwd)).toEqual({ shared: ['/named'] });
  expect(origin.requests.map(({ url }) => url)).toEqual(['/live', '/named']);
});

test('a swallowed miss fails its test, and a test that skips part-way leaves nothing unused', async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    'conftest.py': CLIENT,
    'test_a.py': `${HEAD}import os
def test_skips():
    get("/1")
    if "LATER" in os.environ: pytest.skip()
    get("/2")
def test_asks(): get("/" + os.environ.get("LATER", "first"))
def test_quiet(): pass`,
  });
  await pytest(cwd, origin.flags);
  const { status, stdout } = await pytest(cwd, ['--offline'], [], { LATER: 'second' });
  expect(status).toBe(1);
  expect(stdout).toContain('1 failed, 1 passed, 1 skipped');
  expect(stdout).toMatch(/To re-record: erdo-proxy run --refresh .* -m pytest test_a\.py::test_asks\n/);
  expect(readJson(cwd, 'r.json').runs.find(({ cassette }) => cassette.endsWith('skips')).unused).toEqual([]);
});

test('without --per-test, pytest is left alone', async () => {
  const origin = await countingOrigin();
  const cwd = folder({ 'conftest.py': CLIENT, 'test_a.py': `${HEAD}def test_a(): get("/a")` });
  await erdo(['run', ...origin.flags, '--', PYTHON, '-m', 'pytest'], { cwd });
  expect(recorded(cwd)).toEqual({ default: ['/a'] });
});

test('from a subfolder a test has the same cassette, and the advice names it from there', async () => {
  const origin = await countingOrigin();
  const root = folder({
    '.git/HEAD': '',
    'erdo-proxy.yaml': '',
    'pkg/conftest.py': CLIENT,
    'pkg/test_a.py': `${HEAD}def test_one(): get("/one")`,
  });
  const cwd = join(root, 'pkg');
  expect((await pytest(cwd, ['--offline'])).stdout).toMatch(/To record it: .* test_a.py::test_one/);
  expect(await pytest(cwd, origin.flags)).toMatchObject({ status: 0 });
  expect(recorded(root)).toEqual({ 'pkg/test_a/test_one': ['/one'] });
});

test('tests that miss for one cause fail with one line each, after the first', async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    'conftest.py': CLIENT,
    'test_a.py': `${HEAD}import os
@pytest.mark.parametrize("n", range(3))
def test_t(n):
    reply = get(f"/{n}?tone=" + os.environ["TONE"])
    if "error" in reply: raise RuntimeError(reply["error"]["message"])`,
  });
  await pytest(cwd, origin.flags, [], { TONE: 'kind' });
  const { stdout, stderr } = await pytest(cwd, ['--offline'], [], { TONE: 'curt' });
  expect(stdout.match(/^E +RuntimeError/gm)).toHaveLength(1);
  expect(stdout.match(/^No recording to replay, as in an earlier miss: .*\[-kind-\]/gm)).toHaveLength(2);
  expect(stderr.match(/\[-kind-\]|3 tests missed for one cause/g)).toEqual([
    '3 tests missed for one cause',
    '[-kind-]',
  ]);
});

test("a test's MCP server is in that test's cassette, and its tools can be asserted", async () => {
  const cwd = folder({
    'test_a.py': `import json, subprocess, pytest
from erdo_proxy import assert_tool_called
@pytest.mark.parametrize("a", [1, 2])
def test_t(a):
    server = subprocess.Popen(${JSON.stringify(wrapped(SHOP))}, env={}, stdin=-1, stdout=-1, text=True)
    params = {"name": "add", "arguments": {"a": a, "b": 0}}
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}), file=server.stdin, flush=True)
    assert f"shop says {a}" in server.stdout.readline()
    assert_tool_called("add", {"a": a})
    with pytest.raises(AssertionError, match=f'"a": {a}'): assert_tool_called("add", {"a": 3 - a})
    server.communicate()`,
  });
  for (const flags of [[], ['--offline', '--strict']]) {
    rmSync(join(cwd, 'started.txt'), { force: true });
    const { status, stdout, stderr } = await pytest(cwd, flags);
    expect(status, stdout + stderr).toBe(0);
  }
  expect(existsSync(join(cwd, 'started.txt'))).toBe(false);
  expect(readJson(cwd, 'r.json').runs.map(({ counts }) => counts.replayed)).toEqual([1, 1]);
});

const QUIET = 'def test_first(): pass\n';
const OPEN_RUNS = `import json, os, urllib.request
def open_runs():
    url = "http://" + os.environ["ERDO_PROXY_URL"].rpartition("@")[2] + "/_erdo/runs"
    return [run["cassette"] for run in json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url))["runs"]]
`;

test('a test with no cassette gets its run at its first request, whichever process makes it', async () => {
  const origin = await countingOrigin();
  const file = (body) => `${HEAD}${OPEN_RUNS}import subprocess\n${QUIET}${body}`;
  const cwd = folder({
    'conftest.py': `${CLIENT}get("/pooled")`,
    'test_a.py': file(`def test_quiet(): assert "test_a/test_quiet" not in open_runs()
def test_pooled():
    get("/a")
    assert "test_a/test_pooled" in open_runs()`),
    'test_b.py': file(`def test_child(): subprocess.run(["curl", "-sf", "${API}/b"], check=True)`),
    'test_c.py': file('def test_asks(): assert erdo_proxy.calls() == [] and get("/c")'),
    'test_d.py': file(`@pytest.fixture(scope="module")
def late(): return get("/fixture")
def test_fixture(late): get("/d")`),
  });
  const run = await pytest(cwd, origin.flags);
  expect(run.stdout).toContain('9 passed');
  expect(recorded(cwd)).toEqual({
    default: ['/pooled'],
    'test_a/test_pooled': ['/a'],
    'test_b/test_child': ['/b'],
    'test_c/test_asks': ['/c'],
    'test_d/_fixture-late': ['/fixture'],
    'test_d/test_fixture': ['/d'],
  });
});

test('a swallowed miss fails a test that has no cassette, and a quiet test still leaves its cassette unused', async () => {
  const origin = await countingOrigin();
  const cwd = folder({ 'conftest.py': CLIENT, 'test_a.py': `${HEAD}${QUIET}def test_once(): get("/once")` });
  await pytest(cwd, origin.flags);
  writeFileSync(join(cwd, 'test_a.py'), `${QUIET}def test_once(): pass`);
  writeFileSync(join(cwd, 'test_b.py'), `${HEAD}${QUIET}def test_new(): get("/new")\ndef test_after(): pass`);
  const { stdout } = await pytest(cwd, ['--offline']);
  expect(stdout).toMatch(/^FAILED test_b.py::test_new.*\n1 failed, 4 passed/m);
  expect(readJson(cwd, 'r.json').counts).toMatchObject({ missed: 1, unused: 1 });
});

test('under learn too, a test with no cassette has a run of its own', async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    'conftest.py': CLIENT,
    'test_a.py': `${HEAD}def test_once(): get("/once")`,
    'test_b.py': `${HEAD}${QUIET}def test_asks(): assert erdo_proxy.calls() == []`,
  });
  await pytest(cwd, origin.flags);
  const { stderr } = await erdo(['learn', '--per-test', '--runs', '2', '--', PYTHON, '-m', 'pytest', '-q'], { cwd });
  expect(stderr).toContain('Nothing to learn');
});

test('a run that cannot start at its first request fails its own test and no other', async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    'conftest.py': CLIENT,
    'test_a.py': `${HEAD}import os\n${QUIET}def test_broken():
    os.makedirs("cassettes/test_a")
    with open("cassettes/test_a/test_broken.yaml", "w") as file: file.write("{{{")
    assert "error" not in [*get("/once"), *get("/again")]
def test_after(): get("/after")`,
  });
  const { stdout, stderr } = await pytest(cwd, origin.flags);
  expect(stdout).toMatch(/^FAILED test_a.py::test_broken.*\n1 failed, 2 passed/m);
  expect(stderr).toContain('test_broken.yaml:1:4: this is not valid YAML');
  expect(origin.requests.map(({ url }) => url)).toEqual(['/after']);
});

test('a skipped test keeps its cassette from prune while the files are faked', async () => {
  const origin = await countingOrigin();
  const cwd = folder({
    'conftest.py': CLIENT,
    'test_a.py': `${HEAD}import os
from unittest import mock
@pytest.fixture(scope="module", autouse=True)
def faked():
    with mock.patch("os.path.isdir", return_value=False), mock.patch("os.access", return_value=False): yield
def test_one(): get("/one")
@pytest.mark.skipif("SKIP" in os.environ, reason="not today")
def test_two(): get("/two")
def test_last(): pass`,
  });
  await pytest(cwd, origin.flags);
  await pytest(cwd, ['--offline'], [], { SKIP: '1' });
  expect((await erdo(['prune', 'r.json'], { cwd })).stdout).toContain('Nothing to remove');
  expect(recorded(cwd)).toEqual({ 'test_a/test_one': ['/one'], 'test_a/test_two': ['/two'] });
});
