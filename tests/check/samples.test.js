import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkAgent } from '../../src/check/check.js';
import { parseManifests } from '../../src/manifest/document.js';
import { ROOT } from '../support/cli.js';

// These manifests and their expected findings are model-labelled.
const FIXTURES = join(ROOT, 'tests/fixtures/manifests');
const read = (name) => readFileSync(join(FIXTURES, name), 'utf8');
const essentials = ({ rule, kind = rule, severity, step, field, reference, suggestion }) =>
  JSON.stringify({ kind, severity, step, field, reference, suggestion });

describe.each(readdirSync(FIXTURES).filter((name) => name.endsWith('.expected.json')))('%s', (name) => {
  const expected = JSON.parse(read(name));
  const [agent] = parseManifests(read(expected.manifest), expected.manifest);

  test('has the expected paths', () => {
    const { paths, pathCount } = checkAgent(agent);
    expect(paths).toEqual(expected.paths);
    expect(pathCount).toBe(String(expected.paths?.length ?? 0));
  });

  test.each([
    ['generated', []],
    ['given', [expected.test_data]],
  ])('has the expected findings and no others with %s test data', (_, scenarios) => {
    const { findings } = checkAgent(agent, { scenarios });
    expect(findings.map(essentials).sort()).toEqual(expected.faults.map(essentials).sort());
  });
});
