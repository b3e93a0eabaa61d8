// The same Python tests under `agent-test`, and under pytest with vcrpy, each test on its own cassette.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { atMost } from '../goals.js';
import { startOrigin } from '../origin.js';
import { PYTHON } from '../peers/install.js';
import { inTurns, passing } from '../processes.js';
import { completion, exchangeOf, HOST, PATH } from '../workload.js';

const [FILES, TESTS_IN_A_FILE] = [10, 20];
const TESTS = FILES * TESTS_IN_A_FILE;

const AGENT = `import json, os, requests

session = requests.Session()

def converse(opening):
    body = json.loads(opening)
    for turn in range(3):
        reply = session.post(os.environ["CHAT_URL"], json=body, headers={"Authorization": "Bearer test"})
        message = reply.json()["choices"][0]["message"]
        assert message["content"].endswith(body["messages"][-1]["content"])
        body["messages"] += [message, {"role": "user", "content": f"Go on with part {turn}."}]
`;

const CONFTEST = `import os, pytest, vcr

@pytest.fixture(autouse=True)
def cassette(request):
    options = {"record_mode": os.environ["VCR_MODE"], "match_on": ["method", "uri", "body"]}
    with vcr.use_cassette(f"vcr/{request.node.name}.yaml", **options):
        yield
`;

function writeSuite(folder) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  writeFileSync(join(folder, 'agent.py'), AGENT);
  writeFileSync(join(folder, 'conftest.py'), CONFTEST);
  writeFileSync(join(folder, 'pytest.ini'), '[pytest]\npython_functions = agent_test_*\n');
  for (let file = 0; file < FILES; file++) {
    const tests = Array.from({ length: TESTS_IN_A_FILE }, (_, place) => {
      const index = file * TESTS_IN_A_FILE + place;
      return `def agent_test_${index}():\n    converse(${JSON.stringify(exchangeOf('short', index).request)})\n`;
    });
    writeFileSync(join(folder, `test_${file}.py`), ['from agent import converse\n', ...tests].join('\n'));
  }
}

function answer(request) {
  const { content } = JSON.parse(request).messages.at(-1);
  return { type: 'application/json', reply: completion(0, `You asked: ${content}`) };
}

export const suite = {
  name: 'agent-test',
  work: '200 three-turn Python tests',
  needs: 'vcrpy',
  async measure({ servers, rounds }) {
    const cwd = join(servers.folder, 'suite');
    writeSuite(cwd);
    const [secure, plain] = [await startOrigin(answer, { pemFile: servers.pemFile }), await startOrigin(answer)];
    const agentTest = (...flags) =>
      passing(servers.erdoCommand('agent-test', '--python', PYTHON, ...flags), TESTS, {
        cwd,
        env: { CHAT_URL: `https://${HOST}${PATH}` },
      });
    const pytest = (mode) =>
      passing([PYTHON, '-m', 'pytest', '-q', '-p', 'no:cacheprovider'], TESTS, {
        cwd,
        env: { CHAT_URL: `http://127.0.0.1:${plain.port}${PATH}`, VCR_MODE: mode },
      });
    await agentTest(...servers.erdoUpstream(secure));
    await pytest('once');
    for (const origin of [secure, plain]) origin.stop();
    const { serial, ...figures } = await inTurns(rounds(3), {
      'erdo-proxy': () => agentTest('--offline'),
      serial: () => agentTest('--offline', '--jobs', '1'),
      vcrpy: () => pytest('none'),
    });
    return {
      lines: [
        [`${this.work}, ms`, figures],
        ['The same with `--jobs 1`, ms', { 'erdo-proxy': serial }],
      ],
      goals: [atMost(1, figures['erdo-proxy'], figures.vcrpy, 'pytest and vcrpy')],
    };
  },
};
