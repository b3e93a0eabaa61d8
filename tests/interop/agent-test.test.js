import { join } from 'node:path';
import { expect, test } from 'vitest';
import { erdo, folder, ROOT } from '../support/cli.js';
import { API, barrierOrigin, countingOrigin, isRunning, readJson, recorded, TOOL_MOCKS } from '../testing/support.js';

const PYTHON = join(ROOT, '.cache/venv/pytest/bin/python');
const agentTest = (cwd, ...args) => erdo(['agent-test', '--python', PYTHON, ...args], { cwd });
const SESSION = `import requests\nsession = requests.Session()\ndef get(path): return session.get("${API}" + path).json()\n`;
const NUMBERS = [0, 1, 2, 3, 4, 5];

test('workers share one import, yet module-level SDK clients land in the right cassettes', async () => {
  const origin = await barrierOrigin(NUMBERS.length);
  const cwd = folder({
    'a.py': `import openai
open("imports.json", "a").write("1")
sync, other = openai.OpenAI(api_key="x", base_url="${API}"), openai.AsyncOpenAI(api_key="x", base_url="${API}")
${NUMBERS.map((n) => (n % 2 ? `def agent_test_${n}(): sync.get("/${n}", cast_to=object)` : `async def agent_test_${n}(): await other.get("/${n}", cast_to=object)`)).join('\n')}`,
  });
  expect((await agentTest(cwd, '-j', '6', '--timeout', '100', ...origin.flags)).stdout).toContain('6 passed');
  expect(recorded(cwd)).toEqual(Object.fromEntries(NUMBERS.map((n) => [`a/agent_test_${n}`, [`/${n}`]])));
  if (process.platform === 'linux') expect(readJson(cwd, 'imports.json')).toBe(1);
  expect((await agentTest(cwd, '-j', '1', '--offline')).stdout).toContain('6 passed');
});

test('requests at import time replay for any selection, and folders and packages keep their own modules', async () => {
  const origin = await countingOrigin();
  const uses = (name) => `from helper import get, who\ndef agent_test_it(): get(f"/{who}/${name}")\n`;
  const cwd = folder({
    'x/helper.py': `${SESSION}who = get("/x")["path"][1:]`,
    'x/a.py': uses('a'),
    'x/b.py': uses('b'),
    'y/helper.py': `${SESSION}who = "y"`,
    'y/a.py': `\ufeff${uses('a').replaceAll('\n', '\r\n')}`,
    'pkg/__init__.py': '',
    'pkg/helper.py': `${SESSION}who = "pkg"`,
    'pkg/a.py': uses('a').replace('helper', '.helper'),
  });
  expect((await agentTest(cwd, '-j', '4', ...origin.flags)).stdout).toContain('4 passed');
  expect(recorded(cwd)).toEqual({
    'x/_imports': ['/x'],
    'x/a/agent_test_it': ['/x/a'],
    'x/b/agent_test_it': ['/x/b'],
    'y/a/agent_test_it': ['/y/a'],
    'pkg/a/agent_test_it': ['/pkg/a'],
  });
  expect(await agentTest(cwd, '--offline', '--isolate', 'x/b.py')).toMatchObject({ status: 0 });
});

test('failures, a timeout, an exit and a skip are each reported, and the rest go on', async () => {
  const cwd = folder({
    'a.py': `import os, subprocess, sys, time, unittest, erdo_proxy
@erdo_proxy.options(timeout=1)
def agent_test_hangs():
    print("pid", subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=True).pid)
    time.sleep(60)
def agent_test_dies(): os._exit(0)
def agent_test_exits(): sys.exit(0)
async def agent_test_wrong():
    assert 1 + 1 == 3, "sums"
def agent_test_yields(): yield
def agent_test_skips(): raise unittest.SkipTest("not today")
def agent_test_reads(): assert sys.stdin.read() == "" and subprocess.call(["false"]) == 1
`,
    'b.py': 'import nowhere\ndef agent_test_b(): pass',
  });
  const { status, stdout } = await agentTest(cwd, '-j', '1', '--offline');
  expect(status).toBe(1);
  for (const text of [
    'Timed out after 1 s',
    'ended before the test did',
    'SystemExit',
    'line 9, in agent_test_wrong',
    'cannot yield',
    "No module named 'nowhere'",
    '1 passed, 6 failed, 1 skipped',
  ]) {
    expect(stdout).toContain(text);
  }
  expect(stdout).not.toContain('erdo_proxy_worker');
  await expect.poll(() => isRunning(Number(/pid (\d+)/.exec(stdout)[1]))).toBe(false);
});

test('the erdo_proxy module sets mocks and asserts on calls', async () => {
  const cwd = folder({
    'a.py': `import openai, pytest
from erdo_proxy import *
@options(mocks=${JSON.stringify(TOOL_MOCKS)}, max_requests=5)
def agent_test_a():
    openai.OpenAI().chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])
    assert_tool_called("weather", {"city": "Oslo"})
    assert_max_model_calls(1)
    with pytest.raises(AssertionError, match="Oslo"): assert_tool_called("weather", {"city": "Rome"})
    with pytest.raises(AssertionError, match="but saw 1"): assert_max_model_calls(0)
    assert contains_concepts("Sorry. Money back!", [["refund", "money back"], "sorry"])
    assert not contains_concepts("Money back!", [["refund", "money back"], "sorry"])
`,
  });
  expect((await agentTest(cwd, '--offline')).stdout).toContain('1 passed in');
});

test('the example passes', async () => {
  const { stdout } = await agentTest(ROOT, 'examples/agent-tests', '--offline');
  expect(stdout).toContain('4 tests: 4 passed');
});

test.each([
  ['a subprocess', `subprocess.Popen([sys.executable, "late.py"])`],
  ['a job in a thread pool', `pool.submit(runpy.run_path, "late.py")`],
  ['a closed stdout', 'sys.stdout.close()'],
])('%s that one test leaves does not reach the next', async (_, leave) => {
  const origin = await countingOrigin();
  const cwd = folder({
    'late.py': `import os, time, urllib.request
while not os.path.exists("go"): time.sleep(0.01)
urllib.request.urlopen("${API}/late")`,
    'a.py': `import concurrent.futures, runpy, subprocess, sys, time
${SESSION}pool = concurrent.futures.ThreadPoolExecutor()
def agent_test_first(): ${leave}
def agent_test_next():
    open("go", "w").close()
    time.sleep(1)
    print(get("/next"))`,
  });
  expect((await agentTest(cwd, '-j', '1', ...origin.flags)).stdout).toContain('2 passed');
  expect(recorded(cwd)).toEqual({ 'a/agent_test_next': ['/next'] });
});

test('a crash of the interpreter shows where it happened', async () => {
  const cwd = folder({ 'a.py': 'import os\ndef agent_test_crash():\n    os.abort()\n' });
  expect((await agentTest(cwd)).stdout).toContain('line 3 in agent_test_crash');
});
