// A stand-in for OpenAI, Anthropic and Bedrock that calls the tool `weather` and then reports its result.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EventStreamCodec } from '@smithy/eventstream-codec';
import { expect } from 'vitest';
import { erdo, everythingIn, folder, ROOT } from '../support/cli.js';
import { startOrigin } from '../support/origin.js';

export const AGENTS = join(ROOT, 'tests/fixtures/clients');
export const ANSWER = 'It is 4°C in Oslo.';

const HOSTS = ['api.openai.com', 'api.anthropic.com', 'bedrock-runtime.us-east-1.amazonaws.com'];
const WORDS = ANSWER.split(/(?= )/);
const ARGUMENTS = ['{"city":', '"Oslo"}'];
const INPUT = { city: 'Oslo' };

function json(res, value) {
  res.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

function stream(res, type, pieces) {
  res.writeHead(200, { 'content-type': type });
  for (const piece of pieces) res.write(piece);
  res.end();
}

function openai(res, streaming, answers) {
  const head = { id: 'chatcmpl-1', created: 1, model: 'stand-in' };
  const call = (text) => ({ id: 'call_1', type: 'function', function: { name: 'weather', arguments: text } });
  const finish_reason = answers ? 'stop' : 'tool_calls';
  if (!streaming) {
    const said = answers ? { content: ANSWER } : { content: null, tool_calls: [call(ARGUMENTS.join(''))] };
    const choices = [{ index: 0, message: { role: 'assistant', ...said }, finish_reason }];
    const usage = { prompt_tokens: 9, completion_tokens: 5, total_tokens: 14 };
    return json(res, { ...head, object: 'chat.completion', choices, usage });
  }
  const calls = [call(''), ...ARGUMENTS.map((text) => ({ function: { arguments: text } }))];
  const deltas = answers
    ? WORDS.map((content) => ({ content }))
    : calls.map((part) => ({ tool_calls: [{ index: 0, ...part }] }));
  const choices = [...[{ role: 'assistant' }, ...deltas].map((delta) => ({ delta })), { delta: {}, finish_reason }];
  const chunks = choices.map((choice) =>
    JSON.stringify({ ...head, object: 'chat.completion.chunk', choices: [{ index: 0, ...choice }] }),
  );
  const events = [...chunks, '[DONE]'].map((data) => `data: ${data}\n\n`);
  return stream(res, 'text/event-stream', events);
}

function anthropic(res, streaming, answers) {
  const usage = { input_tokens: 9, output_tokens: 5 };
  const message = { id: 'msg_1', type: 'message', role: 'assistant', model: 'stand-in', usage };
  const block = (text, input) =>
    answers ? { type: 'text', text } : { type: 'tool_use', id: 'toolu_1', name: 'weather', input };
  const stop_reason = answers ? 'end_turn' : 'tool_use';
  if (!streaming) return json(res, { ...message, content: [block(ANSWER, INPUT)], stop_reason });
  const deltas = answers
    ? WORDS.map((text) => ({ type: 'text_delta', text }))
    : ARGUMENTS.map((partial_json) => ({ type: 'input_json_delta', partial_json }));
  const events = [
    { type: 'message_start', message: { ...message, content: [] } },
    { type: 'content_block_start', index: 0, content_block: block('', {}) },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index: 0, delta })),
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  return stream(res, 'text/event-stream', events);
}

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

function frame([type, payload]) {
  const names = { ':event-type': type, ':content-type': 'application/json', ':message-type': 'event' };
  const headers = Object.fromEntries(Object.entries(names).map(([name, value]) => [name, { type: 'string', value }]));
  return codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) });
}

function bedrock(res, streaming, answers) {
  const toolUse = { toolUseId: 'tooluse_1', name: 'weather' };
  const stopReason = answers ? 'end_turn' : 'tool_use';
  const metadata = { usage: { inputTokens: 9, outputTokens: 5, totalTokens: 14 }, metrics: { latencyMs: 1 } };
  if (!streaming) {
    const content = [answers ? { text: ANSWER } : { toolUse: { ...toolUse, input: INPUT } }];
    return json(res, { output: { message: { role: 'assistant', content } }, stopReason, ...metadata });
  }
  const deltas = answers ? WORDS.map((text) => ({ text })) : ARGUMENTS.map((input) => ({ toolUse: { input } }));
  const events = [
    ['messageStart', { role: 'assistant' }],
    ...(answers ? [] : [['contentBlockStart', { contentBlockIndex: 0, start: { toolUse } }]]),
    ...deltas.map((delta) => ['contentBlockDelta', { contentBlockIndex: 0, delta }]),
    ['contentBlockStop', { contentBlockIndex: 0 }],
    ['messageStop', { stopReason }],
    ['metadata', metadata],
  ];
  return stream(res, 'application/vnd.amazon.eventstream', events.map(frame));
}

/** The answer comes only once a request carries the tool's result. */
export function startProvider() {
  const respond = (req, res, body) => {
    const provider = req.url.includes('/converse') ? bedrock : req.url.includes('/messages') ? anthropic : openai;
    provider(res, JSON.parse(body).stream || req.url.endsWith('-stream'), /4(°|\\u00b0)C/.test(body));
  };
  return startOrigin(respond, { hosts: HOSTS });
}

/**
 * Records `command QUESTION`, replays it with the origin stopped and no key, then asks something else.
 * The command makes `calls` requests, prints the answer, and prints the error of a request that fails.
 */
export async function expectRecordReplayAndMiss(command, { calls, env = {} }) {
  const origin = await startProvider();
  const cwd = folder();
  const run = async (flags, question, keys) => {
    const args = ['run', '--report', 'report.json', ...flags, '--', ...command, question];
    const result = await erdo(args, { cwd, env: { ...env, ...keys } });
    return { ...result, counts: JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')).counts };
  };

  const key = ['sk', 'canary', '7Qm2'.repeat(6)].join('-');
  const names = ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'];
  const recorded = await run(origin.flags, 'Weather in Oslo?', Object.fromEntries(names.map((name) => [name, key])));
  expect(recorded, recorded.stderr).toMatchObject({ status: 0, counts: { recorded: calls } });
  expect(recorded.stdout).toContain(ANSWER);
  expect(origin.requests).toHaveLength(calls);
  expect(JSON.stringify(origin.requests[0].headers)).toContain(key);
  expect(everythingIn(cwd)).not.toContain(key);
  await origin.stop();

  const replayed = await run(['--offline'], 'Weather in Oslo?');
  expect(replayed, replayed.stderr).toMatchObject({ status: 0, stdout: recorded.stdout, counts: { replayed: calls } });

  // The proxy writes nothing to stdout, so the difference that is shown there came through the client.
  const missed = await run(['--offline'], 'Weather in Bergen?');
  expect(missed, missed.stderr).toMatchObject({ status: 1, counts: { missed: 1, replayed: 0 } });
  expect(missed.stdout).toMatch(/Oslo.*Bergen/s);
}
