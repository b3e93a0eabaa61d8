import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkAgent } from '../../../src/erdo/check/check.js';
import { RULES } from '../../../src/erdo/check/rules.js';
import { parseManifests } from '../../../src/erdo/manifest/document.js';
import { ROOT } from '../../support/cli.js';

const sections = readFileSync(join(ROOT, 'docs/reference/rules.md'), 'utf8')
  .split('\n## ')
  .slice(1)
  .map((section) => [section.split('\n')[0], ...section.split(/```\w*\n/).filter((_, index) => index % 2)]);

test('the rules page has every rule, in order', () => {
  expect(sections.map(([id]) => id)).toEqual(RULES.map(({ id }) => id));
});

// The interop tests run the examples in Python.
test.each(sections.filter(([, code]) => !code.startsWith('from erdo')))(
  'the example of %s gives the finding shown, and none with the rule off',
  (id, yaml, shown) => {
    const agents = parseManifests(yaml, 'agent.yaml');
    const findings = (rules) => agents.flatMap((agent) => checkAgent(agent, { rules }, agents).findings);
    expect(findings().map(({ line, severity, message }) => `${line}: ${severity}: ${message}\n`)).toEqual([shown]);
    expect(findings({ [id]: 'off' })).toEqual([]);
  },
);
