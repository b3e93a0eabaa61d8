import { expect, test } from 'vitest';
import { erdo, ROOT } from '../support/cli.js';
import { blocksOf, readPage } from './support.js';

const shown = (start) => blocksOf('README.md').find(({ text }) => text.startsWith(start)).text;

test("the README's cassette is lines of the demo's first recording, in their order and nesting", () => {
  const [, first] = readPage('cassettes/demo.yaml').split('  - id: ');
  let rest = first.split('\n');
  for (const line of shown('request:').trimEnd().split('\n')) {
    expect(rest).toContain(`    ${line}`);
    rest = rest.slice(rest.indexOf(`    ${line}`) + 1);
  }
});

test("the README's miss is what the demo's agent gets for another question", async () => {
  const agent = ['node', 'examples/demo/agent.js', 'Where is my order A-7?'];
  const { stderr } = await erdo(['run', '--offline', '--cassette', 'demo', '--', ...agent], { cwd: ROOT });
  expect(stderr).toContain(shown('No recording'));
});
