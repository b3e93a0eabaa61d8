import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parseUserDocument } from '../../../src/base/document.js';
import { parseMocks } from '../../../src/recorder/mocks/schema.js';
import { all, ask, echo, FAILS, handled, is, jump, manifest, on, project, says, step } from '../agents.js';

const sample = (name) => readFileSync(new URL(`../../fixtures/manifests/${name}.json`, import.meta.url), 'utf8');
const success = (output) => ({ status: 'success', output });

describe('running an agent on mocks', () => {
  it('hydrates each step from the inputs and from earlier steps, in dependency order', async () => {
    const { invoke } = project([
      ask('b', '{{steps.a.content}}, {{a.output}}', { depends_on: ['a'] }),
      ask('a', '{{query}} {{.Data.n}}'),
    ]);
    const body = { parameters: { n: 2 }, messages: [{ role: 'user', content: 'Hi' }] };
    expect(await invoke({ 'llm.message': says('any'), b: says('last') }, body)).toEqual({
      steps: ['a', 'b'],
      given: [{ query: 'Hi 2' }, { query: 'any, any' }],
      result: says('last'),
    });
  });

  it.each([
    [{ urgency: 0.9, topic: 'billing' }, ['page_oncall', 'note_billing']],
    [{ urgency: 0.1, topic: 'billing' }, ['note_billing']],
    [{ urgency: 0.8, topic: 'other' }, []],
  ])('takes the handlers that a structured answer %j calls for', async (answer, between) => {
    const { invoke } = project([], { 'agent.json': sample('support-triage') });
    const mocks = {
      recall: success({ memories: [{ content: 'note' }] }),
      classify: says(JSON.stringify({ summary: 'double charge', ...answer })),
      'memory.store': success({}),
      'llm.message': says('Sorry'),
    };
    const parameters = { ticket: 'Charged twice', customer: { name: 'Mira' } };
    const { steps } = await invoke(mocks, { parameters }, { key: 'acme.support-triage' });
    expect(steps).toEqual(['recall', 'classify', ...between, 'reply']);
  });

  it.each([
    [is('GreaterThan', { number: '{{n}}', value: '9' }), true],
    [is('LessThan', { number: 'n', value: '9' }), false],
    [is('LessThan', { number: '{{absent}}', value: '9' }), false],
    [is('TextEquals', { text: '{{n}}', value: '10' }), true],
    [is('TextEndsWith', { text: 'name', value: '.csv' }), true],
    [is('TextStartsWith', { text: '{{name}}', value: '.csv' }), false],
    [is('IsAny', { key: 'absent', value: ['x', null] }), true],
    [is('IsNull', { key: 'name' }), false],
    [is('IsFalsey', { text: '{{.Data.no}}' }), true],
    [is('EarlierThan', { time: '2020-01-01', value: '{{now}}' }), true],
    [{ type: 'Or', conditions: [is('IsError'), { type: 'Not', conditions: is('IsSuccess') }] }, false],
  ])('decides %j', async (condition, expected) => {
    const { invoke } = project([
      echo('a', { n: 10, name: 'a.csv', no: false }, handled(on(condition, [echo('then', {})]))),
    ]);
    expect((await invoke()).steps.includes('then')).toBe(expected);
  });

  it('fails on an error that no handler takes, and ends after one that a handler does', async () => {
    const { invoke } = project([
      ask('a', 'x'),
      ask('b', 'x', handled(on(is('IsError'), [echo('sorry', '{{error}}')]))),
      echo('c', {}),
    ]);
    expect(await invoke({ 'llm.message': FAILS })).toEqual({ status: 422, error: 'Step "a" failed: Test error' });
    expect(await invoke({ a: says(''), b: FAILS })).toMatchObject({
      steps: ['a', 'b', 'sorry'],
      result: success({ data: 'Test error' }),
    });
  });

  it('succeeds with the error as its result when a handler only sends a status', async () => {
    const report = step('report', 'utils.send_status', { message: '{{status}}: {{message}}, {{a.error}}' });
    const { invoke } = project([ask('a', 'x', handled(on(is('IsError'), [report])))]);
    expect(await invoke({ a: FAILS })).toEqual({
      steps: ['a', 'report'],
      given: [{ query: 'x' }, { message: 'error: Test error, Test error' }],
      result: { ...FAILS, output: {} },
    });
  });

  it("gives a handler the output of code that failed, under the step's key", async () => {
    const report = echo('report', '{{steps.run.exit_code}}');
    const { invoke } = project([step('run', 'codeexec.execute', {}, handled(on(is('IsError'), [report])))]);
    expect((await invoke({ run: { ...FAILS, output: { exit_code: 3 } } })).result).toEqual(success({ data: 3 }));
  });

  it.each([
    ['breaks', step('stop', 'utils.raise', { status: 'break', parameters: { done: true } })],
    ['handles its own error', ask('think', 'x', handled(on(is('IsError'), [step(null, 'utils.send_status')])))],
  ])('goes on after a sub-agent that %s', async (_, inner) => {
    const files = { 'helper.json': JSON.stringify(manifest('helper', [inner])) };
    const { invoke } = project([step('sub', 'bot.invoke', { bot_key: 'helper' }), echo('out', {})], files);
    expect((await invoke({ think: FAILS })).steps.at(-1)).toBe('out');
  });

  it('knows an item by every name that the checker accepts, in its handlers too', async () => {
    const each = ask('each', 'At {{index}}: {{file}} {{csv_file}} {{item}}', {
      execution_mode: { mode: 'iterate_over', data: 'csv_files' },
      ...handled(on(is('IsError'), [echo('report', '{{file}}')])),
    });
    const { given } = await project([each]).invoke(
      { each: [says(''), FAILS] },
      { parameters: { csv_files: ['a', 'b', 'c'] } },
    );
    expect(given).toEqual([{ query: 'At 0: a a a' }, { query: 'At 1: b b b' }, { data: 'b' }]);
  });

  it("hands a jump's parameters to its target, and hydrates the code that a model wrote", async () => {
    const retry = step(null, 'utils.raise', {
      status: 'go to step',
      message: 'write',
      parameters: { why: '{{error}}' },
    });
    const code_files = [{ filename: 'main.py', content: '{{write.content}}' }];
    const { invoke } = project([
      ask('write', 'Fix {{why?}}'),
      step('run', 'codeexec.execute', { code_files }, handled(on(is('IsError'), [retry]))),
    ]);
    const { given } = await invoke({ write: says('print(1)'), run: [FAILS, success({})] });
    expect(given.slice(-2)).toEqual([
      { query: 'Fix Test error' },
      { code_files: [{ filename: 'main.py', content: 'print(1)' }] },
    ]);
  });

  it('takes a dotted required key as a path into the JSON', async () => {
    const { invoke } = project([
      step('p', 'utils.parse_json', { json: '{"a": {"b": 1}}', required_keys: ['{{key}}'] }),
    ]);
    expect((await invoke({}, { parameters: { key: 'a.b' } })).result).toEqual(success({ a: { b: 1 } }));
    expect((await invoke({}, { parameters: { key: 'a.c' } })).error).toContain('the JSON lacks a.c');
  });

  it('fails on a raised error, but not on one in the background, and stops at a break', async () => {
    const raise = step('stop', 'utils.raise', { status: '{{how}}', message: 'No' });
    const { invoke } = project([ask('log', 'x', { execution_mode: { mode: 'all_background' } }), raise, echo('c', {})]);
    expect((await invoke({ log: FAILS }, { parameters: { how: 'error' } })).error).toBe('Step "stop" failed: No');
    expect((await invoke({ log: FAILS }, { parameters: { how: 'break' } })).steps).toEqual(['log', 'stop']);
  });

  it('retries through a list of mocks, and bounds a loop that never ends', async () => {
    const { invoke } = project([ask('a', 'x', handled(on(is('IsError'), [jump('a')])))]);
    expect((await invoke({ a: [FAILS, FAILS, says('third')] })).result).toEqual(says('third'));
    expect((await invoke({ a: [FAILS] })).unmocked).toContain('The list for "a" is used up');
    expect((await invoke({ a: FAILS })).error).toContain('jumped more than 100 times');
  });

  it.each(['{{incrementCounter "tries"}}', '{{add .Data.loops 1}}'])(
    'ends a loop that counts with %s',
    async (number) => {
      const again = all(is('IsError'), is('LessThan', { number, value: '3' }));
      const { invoke } = project([ask('a', 'x', handled(on(again, [jump('a')]), on(null, [echo('give_up', {})])))]);
      expect((await invoke({ a: FAILS })).steps.join(' ')).toBe('a a.h0.s0 a a.h0.s0 a give_up');
    },
  );

  it("leaves a tool's parameters and code alone, and copies merged outputs to the root", async () => {
    const tools = [{ name: 'look', parameters: { q: '{{phrase}}' } }];
    const code_files = [{ filename: 'run.py', content: 'print(f"{{x}}")' }];
    const { invoke } = project([
      echo('a', { style: 'short' }, { output_behaviour: { style: 'merge' } }),
      step('b', 'llm.message', { query: '{{style}}', tools }),
      step('c', 'codeexec.execute', { code_files }),
    ]);
    expect((await invoke({ b: says(''), c: success({}) })).given.slice(1)).toEqual([
      { query: 'short', tools },
      { code_files },
    ]);
  });

  it.each([
    ['a parameter', 'file', '{{files}}'],
    ['a state path', 'files', '{{file}}'],
    ['a template', '{{files}}', '{{item}}'],
  ])('iterates over %s, keeping the items that pass the guard', async (_, data, file) => {
    const if_condition = is('TextEndsWith', { text: '{{name}}', value: '.csv' });
    const { invoke } = project([
      step('each', 'analysis.analyze_csv', { file }, { execution_mode: { mode: 'iterate_over', data, if_condition } }),
      echo('count', '{{len .Data.steps.each.items}}'),
    ]);
    const run = (files) => invoke({ each: success({}) }, { parameters: { files } });
    const [a, b, c] = [{ name: 'a.csv' }, { name: 'b.pdf' }, { name: 'c.csv' }];
    expect((await run([a, b, c])).given).toEqual([{ file: a }, { file: c }, { data: 2 }]);
    expect((await run([])).given).toEqual([{ data: 0 }]);
    expect((await run('a.csv')).error).toContain('It needs a list');
  });

  it('runs a sub-agent from a neighbouring file, unless it is mocked', async () => {
    const files = { 'helper.json': JSON.stringify(manifest('helper', [ask('think', '{{topic}}')])) };
    const { invoke } = project(
      [step('sub', 'bot.invoke', { bot_key: 'helper', parameters: { topic: 'tea' } }), echo('out', '{{sub.content}}')],
      files,
    );
    const inner = await invoke({ 'llm.message': says('any'), 'sub.think': says('inner') });
    expect(inner).toMatchObject({ steps: ['sub', 'think', 'out'], result: success({ data: 'inner' }) });
    expect(inner.given[0]).toEqual({ query: 'tea' });
    expect((await invoke({ helper: says('whole') })).steps).toEqual(['sub', 'out']);
    expect((await invoke({ think: FAILS })).error).toContain('Step "think" failed: Test error');
  });

  it('stops an agent that invokes itself for ever', async () => {
    expect((await project([step('again', 'bot.invoke', { bot_key: 'main' })]).invoke()).error).toContain(
      'more than 16 deep',
    );
  });

  it("falls back on the run's mocks", async () => {
    const runMocks = parseMocks(
      parseUserDocument('a: {output: {content: run}}\nb: {output: {content: run}}', 'mocks.yaml'),
    );
    const { invoke } = project([ask('a', 'x'), ask('b', '{{a.content}}')]);
    expect(await invoke({ b: says('call') }, {}, { runMocks })).toMatchObject({
      given: [{}, { query: 'run' }],
      result: says('call'),
    });
  });
});

describe('when it cannot run', () => {
  const failing = handled(on(is('IsError'), [echo('hidden', {})]));

  it('names the mock to add, and no error handler hides that', async () => {
    const { unmocked } = await project([step('recall', 'memory.search', {}, failing)]).invoke({
      'memory.serach': says(''),
    });
    expect(unmocked).toContain('The nearest key is "memory.serach"');
    expect(unmocked).toContain('"memory.search": {"status": "success"');
  });

  it.each([
    [[ask('a', 'On {{topic}}', failing)], 'Step "a" reads what the state lacks: topic.'],
    [[ask('a', '{{if x}}y{{end}}')], 'a syntax error at query'],
    [[{ ...ask('a'), parameters: { 'my-key': '{{if x}}y{{end}}' } }], 'a syntax error at ["my-key"]:'],
    [[echo('gather', {}), jump('gathr')], 'Did you mean "gather"?'],
    [[echo('a', {}, { depends_on: ['a'] })], 'in a circle'],
  ])('says what is wrong with the agent', async (steps, message) => {
    expect((await project(steps).invoke({ 'llm.message': says('') })).error).toContain(message);
  });

  it('lists the agents that it knows', async () => {
    expect((await project([echo('a', {})]).invoke({}, {}, { key: 'mian' })).unmocked).toMatch(
      /Did you mean "main"\?.*--agent FILE/,
    );
  });

  it('refuses a wrong mock and a wrong mode', async () => {
    await expect(project([echo('a', {})]).invoke({ a: { status: 'sucess' } })).rejects.toThrow(
      'Did you mean "success"?',
    );
    await expect(project([echo('a', {})]).invoke({}, { mode: 'replya' })).rejects.toThrow('Did you mean "replay"?');
  });
});

describe('a comparison', () => {
  const run = (condition) =>
    project([ask('a', 'Hi', handled(on(condition, [echo('taken', {})])))]).invoke({ 'llm.message': says('All calm') });

  it.each([
    [is('TextContains', { text: 'urgent' }), 'TextContains("urgent") has no value to compare with'],
    [is('TextStartsWith', { text: '{{content}}', value: '' }), 'has no value to compare with'],
    [is('GreaterThan', { number: 'score', value: 'high' }), '"high" is not one'],
    [is('LessThan', { number: '3', value: 'score' }), 'Write LessThan("score", "3")'],
  ])('with no meaning stops the call: %j', async (condition, message) => {
    expect(await run(condition)).toEqual({ status: 422, error: expect.stringContaining(message) });
  });

  it('with a value that the state lacks does not hold', async () => {
    expect((await run(is('TextContains', { text: '{{content}}', value: '{{keyword}}' }))).steps).toEqual(['a']);
    expect((await run(is('TextContains', { text: '{{content}}', value: 'calm' }))).steps).toEqual(['a', 'taken']);
  });
});
