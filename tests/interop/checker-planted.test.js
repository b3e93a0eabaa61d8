import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { erdo, folder, ROOT } from '../support/cli.js';

const PLANTED = join(ROOT, 'tests/fixtures/planted');
const read = (...path) => readFileSync(join(...path), 'utf8');
const BY_AGENT = parse(read(PLANTED, 'bugs.yaml'));
const SOUND = Object.keys(BY_AGENT);
const BUGS = SOUND.flatMap((agent) => BY_AGENT[agent].map((bug, index) => ({ ...bug, agent, id: `${agent}${index}` })));
const [, EXAMPLE, SHOWN] = /```python\n(.*?)```\s+```text\n(.*?)\n```/s.exec(read(ROOT, 'docs/reference/rules.md'));

/** Python's logic, used as it may be. */
const HELPERS = `from erdo import Agent, state
from erdo.actions import llm, utils
from erdo.conditions import IsError, IsSuccess

agent = Agent(name="helpers")

def ask(query=None, when=None, **options):
    step = agent.step(llm.message(query=query or f"Say {{{{greeting}}}} to {state.user.name}" " as {name}: {{user.id}}"))
    if when and not options:
        step.on(IsSuccess() & when, utils.write(message="a"))
    step.on(when or IsError(), utils.write(message="b"))
    step.on(options.get("also") or IsError(), utils.write(message="c"))

ask()
ask(state.query, IsSuccess())
user = ask(also=IsSuccess())

def never_called():
    return state.query or IsSuccess() and IsError()
`;

/** An agent's files under the folder `id`, with the bug's edit made in exactly one place. */
function filesOf({ agent, id, bug, from, to }) {
  const files = readdirSync(join(PLANTED, agent)).map((name) => [`${id}/${name}`, read(PLANTED, agent, name)]);
  if (!bug) return files;
  expect(
    files.flatMap(([, text]) => text.split(from).slice(1)),
    bug,
  ).toHaveLength(1);
  return files.map(([name, text]) => [name, text.replace(from, () => to)]);
}

/** The findings in each folder. One file imports all the agents, so that Python starts once. */
async function checkAll(sdk) {
  const copies = [...SOUND.map((agent) => ({ agent, id: agent })), ...BUGS];
  const ids = [...copies.map(({ id }) => id), 'example', 'helpers'];
  const cwd = folder({
    ...Object.fromEntries(copies.flatMap(filesOf)),
    'example/agent.py': EXAMPLE,
    'helpers/agent.py': HELPERS,
    'all.py': `import importlib\nagents = [importlib.import_module(f"{name}.agent").agent for name in ${JSON.stringify(ids)}]\n`,
  });
  const env = { VIRTUAL_ENV: join(ROOT, '.cache/venv', sdk) };
  const { stdout, stderr } = await erdo(['check', 'all.py', '--format', 'json', '--timeout', '100'], { cwd, env });
  expect(stdout, stderr).not.toBe('');
  return new Map(JSON.parse(stdout).agents.map((agent) => [agent.file.split('/')[0], agent.findings]));
}

describe.each(['erdo', 'erdo-latest'])('with the SDK in %s', { timeout: 120_000 }, (sdk) => {
  let checked;
  const findingsIn = async (id) => {
    checked ??= checkAll(sdk);
    return (await checked).get(id);
  };

  test.each([...SOUND, 'helpers'])('finds nothing in the sound %s', async (id) =>
    expect(await findingsIn(id)).toEqual([]),
  );

  test.each(BUGS)('$agent: $bug → $found', async ({ id, found }) => {
    const rules = (await findingsIn(id)).map(({ rule }) => rule);
    if (found) expect(rules).toContain(found);
    else expect(rules).toEqual([]);
  });

  test('shows in each excerpt the name that the finding is about', async () => {
    const named = (await Promise.all(BUGS.map(({ id }) => findingsIn(id)))).flat();
    // Python spells `steps.a.b` as `a.output.b`, and a syntax error may be in braces that the SDK wrote.
    const words = ({ reference }) => reference?.match(/\w+/g) ?? [''];
    expect(named.filter((finding) => !finding.excerpt.text.includes(words(finding).at(-1)))).toEqual([]);
  });

  test('says of the Python example in the rules page what the page shows', async () => {
    const said = (await findingsIn('example')).map(({ line, severity, message }) => `${line}: ${severity}: ${message}`);
    expect(said).toEqual([SHOWN]);
  });
});

test('the manual gives the number found', () => {
  const found = BUGS.filter((bug) => bug.found).length;
  expect(read(ROOT, 'docs/reference/checker.md')).toContain(`${found} of ${BUGS.length} bugs`);
});
