// pytest suites with real SDKs and a new client in each test, under `run --per-test` and under pytest-recording.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { atMost } from '../goals.js';
import { startOrigin } from '../origin.js';
import { PYTHON } from '../peers/install.js';
import { inTurns, passing } from '../processes.js';
import { exchangeOf, HOST } from '../workload.js';

const ANTHROPIC = `import anthropic, os

def ask(question):
    client = anthropic.Anthropic(api_key="test", base_url=os.environ["API_URL"])
    with client.messages.stream(model="stand-in", max_tokens=999, messages=[{"role": "user", "content": question}]) as stream:
        return stream.get_final_text()
`;

const BEDROCK = `import boto3, os

def ask(question):
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    client = boto3.client("bedrock-runtime", "us-east-1", endpoint_url=os.environ["API_URL"], **keys)
    reply = client.converse(modelId="stand-in", messages=[{"role": "user", "content": [{"text": question}]}])
    return reply["output"]["message"]["content"][0]["text"]
`;

/** It says the question back, a word in each event. */
function anthropicAnswer(request) {
  const words = JSON.parse(request).messages[0].content.match(/\S+\s*/g);
  const usage = { input_tokens: words.length, output_tokens: words.length };
  const events = [
    { type: 'message_start', message: { id: 'msg_1', type: 'message', role: 'assistant', content: [], usage } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    ...words.map((text) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } })),
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
    { type: 'message_stop' },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  return { type: 'text/event-stream', events };
}

function bedrockAnswer(request) {
  const message = { ...JSON.parse(request).messages[0], role: 'assistant' };
  const usage = { inputTokens: 9, outputTokens: 9, totalTokens: 18 };
  return { type: 'application/json', reply: JSON.stringify({ output: { message }, stopReason: 'end_turn', usage }) };
}

function callingTest(_, index) {
  const question = JSON.stringify(exchangeOf('short', index).question);
  return `@pytest.mark.vcr\ndef test_${index}():\n    assert ask(${question}) == ${question}\n`;
}

const otherTest = (_, index) => `def test_${index}():\n    assert callable(ask)\n`;

const testFile = (length, test) =>
  ['import pytest\nfrom agent import ask\n', ...Array.from({ length }, test)].join('\n');

function suiteRow(name, work, agent, answer, counts) {
  async function measure({ servers, size, rounds }) {
    const [calling, others] = [size(counts.calling), size(counts.others)];
    const cwd = join(servers.folder, name);
    rmSync(cwd, { recursive: true, force: true });
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'agent.py'), agent);
    writeFileSync(join(cwd, 'pytest.ini'), '[pytest]\n');
    writeFileSync(join(cwd, 'test_calls.py'), testFile(calling, callingTest));
    writeFileSync(join(cwd, 'test_others.py'), testFile(others, otherTest));

    const [secure, plain] = [await startOrigin(answer, { pemFile: servers.pemFile }), await startOrigin(answer)];
    const pytest = [PYTHON, '-m', 'pytest', '-q', '-p', 'no:cacheprovider'];
    const timed = (argv, url) => {
      const env = { API_URL: url, HOME: cwd, AWS_EC2_METADATA_DISABLED: 'true' };
      return passing(argv, calling + others, { cwd, env });
    };
    const withProxy = (...flags) => {
      const own = ['--per-test', '--dir', 'erdo', ...flags];
      return timed(servers.erdoCommand('run', ...own, '--', ...pytest, '--disable-recording'), `https://${HOST}`);
    };
    const withVcr = (mode) => timed([...pytest, `--record-mode=${mode}`], `http://127.0.0.1:${plain.port}`);
    await withProxy(...servers.erdoUpstream(secure));
    await withVcr('once');
    for (const origin of [secure, plain]) origin.stop();

    const figures = await inTurns(rounds(5), {
      'erdo-proxy': () => withProxy('--offline', '--strict'),
      vcrpy: () => withVcr('none'),
    });
    return { lines: [[`${work}, ms`, figures]], goals: [atMost(1, figures['erdo-proxy'], figures.vcrpy, 'vcrpy')] };
  }
  return { name, work, needs: 'vcrpy', measure };
}

export const anthropicSuite = suiteRow('anthropic', 'pytest with Anthropic’s SDK', ANTHROPIC, anthropicAnswer, {
  calling: 40,
  others: 0,
});

export const bedrockSuite = suiteRow('boto3', 'pytest with boto3', BEDROCK, bedrockAnswer, {
  calling: 80,
  others: 300,
});
