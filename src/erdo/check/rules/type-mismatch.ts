import type { Step } from '../../manifest/model.js';
import { isNumberType } from '../../manifest/shape.js';
import type { CheckContext } from '../context.js';
import { shapeOfValue } from '../outputs.js';
import { aboutRead, errorIf, type Report, type Rule } from '../rule.js';
import type { Read } from '../state/reads.js';
import { type TypedInput, typedInputsOf } from '../state/typed-inputs.js';
import { fits, nounFor } from '../state/value-types.js';

function inInput({ step, path, label, wanted, type, read, printed }: TypedInput): Report | undefined {
  const actual = printed && read ? read.shape.type : type;
  if (fits(actual, wanted)) return undefined;
  // Printed digits become a number, so a string may do; and an object's members may be iterable.
  const mayDo =
    (printed && actual === 'string' && isNumberType(wanted)) || (label === 'iterate_over' && actual === 'object');
  const message = `${label} takes ${nounFor(wanted)}, but ${read ? `"${read.name}"` : 'this'} is ${nounFor(actual)}.`;
  const { reference, words } = read ? aboutRead(read, 'error', message) : {};
  return { severity: errorIf(!mayDo), message, step, at: path, shownAt: read?.site.path, reference, words };
}

function asArgument(read: Read): Report | undefined {
  const { reference, site, shape, origin, name } = read;
  const { expects, callee, use, form } = reference;
  const is = `"${name}" is ${nounFor(shape.type)}`;
  if (use === 'range' && (shape.type === 'string' || shape.type === 'boolean')) {
    return aboutRead(read, 'error', `range takes a list, but ${is}.`);
  }
  if (
    site.test &&
    /Than$/.test(site.test.test) &&
    use === 'value' &&
    ['list', 'object', 'boolean'].includes(shape.type)
  ) {
    return aboutRead(read, errorIf(!site.bare), `${site.test.test} compares single values, but ${is}.`);
  }
  if (!expects) return undefined;
  const wanted = expects === 'int' ? 'integer' : expects;
  const wrong = wanted === 'string' ? shape.type === 'list' || shape.type === 'object' : !fits(shape.type, wanted);
  if (wrong) return aboutRead(read, 'error', `${callee} takes ${nounFor(wanted)}, but ${is}.`);
  if (wanted !== 'integer' || form !== 'field' || site.analysis.route !== 'go' || !isNumberType(shape.type))
    return undefined;
  // A caller's numbers are JSON floats for certain; the server's own may be Go integers.
  const fromJson = origin.kind === 'input' && shape.type === 'number';
  const message = `.Data gives JSON numbers as floats, which ${callee} refuses. Write (get "${name}").`;
  return aboutRead(read, errorIf(fromJson), message);
}

function* inTestData({ agent, scenarios }: CheckContext): Generator<Report> {
  for (const { key, shape, path } of agent.parameters) {
    const types = scenarios.map(
      (scenario) => shapeOfValue(Object.hasOwn(scenario, key) ? scenario[key] : null, true).type,
    );
    const index = types.findIndex((type) => !fits(type, shape.type) || (!fits(shape.type, type) && type !== 'string'));
    const type = types[index];
    if (!type) continue;
    const message = `"${key}" is declared as ${nounFor(shape.type)}, but scenario ${index + 1} of the test data has ${nounFor(type)}.`;
    yield { severity: 'error', message, at: path, reference: key };
  }
}

function withNoList(step: Step): Report | undefined {
  if (step.mode !== 'iterate_over' || step.iterate !== undefined) return undefined;
  const message = 'iterate_over takes a list, but is given none. Name one in "data".';
  return { severity: 'warning', message, step, at: [...step.path, 'execution_mode'] };
}

export const typeMismatch: Rule = {
  id: 'type-mismatch',
  summary: 'A parameter, a function or an iteration is given a value of the wrong type.',
  check: (context) => [
    ...context.plan.steps.flatMap((step) => [...typedInputsOf(step, context)]).flatMap((input) => inInput(input) ?? []),
    ...context.plan.steps.flatMap((step) => withNoList(step) ?? []),
    ...context.reads.flatMap((read) => asArgument(read) ?? []),
    ...inTestData(context),
  ],
};
