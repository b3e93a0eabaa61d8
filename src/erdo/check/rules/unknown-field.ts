import { closest } from '../../../base/suggest.js';
import { BUILT_IN_STATE } from '../../manifest/actions.js';
import type { Shape } from '../../manifest/shape.js';
import type { CheckContext } from '../context.js';
import { isFreeForm, outputOf, RESULT_FIELDS } from '../outputs.js';
import { whyMeaningless } from '../paths/operands.js';
import { aboutRead, noSuchFieldText, type Report, type Rule } from '../rule.js';
import type { UnknownField } from '../state/descend.js';
import { type Read, stepReadBy } from '../state/reads.js';
import { iterationsAround } from '../state/scope.js';
import { swapOf } from '../state/swapped.js';

const NO_LEVEL = 'A step\'s fields are directly under its key, with no "output" in between.';

const listed = ({ fields }: Shape): string => ` It has ${[...(fields?.keys() ?? [])].slice(0, 12).join(', ')}.`;

/** Erdo's documentation writes `KEY.output.FIELD`, but the state has no such level. */
function extraOutputLevel(read: Read): Report | undefined {
  const { extraLevel, reference } = read;
  if (extraLevel === undefined) return undefined;
  return aboutRead(read, 'warning', NO_LEVEL, reference.path.toSpliced(extraLevel, 1).join('.'));
}

function undeclared(read: Read, { name, index, parent, inSchema }: UnknownField): Report | undefined {
  const { origin, reference, extraLevel } = read;
  if (parent.closed || origin.kind === 'input' || parent === BUILT_IN_STATE.get('system')) return undefined;
  const path = reference.path.filter((_, at) => at < index && at !== extraLevel).join('.');
  if (parent.type !== 'object') {
    const message = noSuchFieldText(path, name, parent);
    return inSchema ? undefined : aboutRead(read, 'warning', message);
  }
  const step = stepReadBy(read);
  const isOutput = step !== undefined && parent === outputOf(step);
  // Whatever another agent or some code returns may be close to a declared name by chance.
  if (isOutput && (/^(bot\.invoke|codeexec\.)/.test(step.action) || [...RESULT_FIELDS, 'output'].includes(name)))
    return undefined;
  const suggestion = closest(name, parent.fields?.keys() ?? []);
  const isOpen = parent.partial || (isOutput && isFreeForm(step) && step.action !== 'utils.echo');
  if (!suggestion && isOpen) return undefined;
  const more = (suggestion ? '' : listed(parent)) + (extraLevel === undefined ? '' : ` ${NO_LEVEL}`);
  return aboutRead(read, 'warning', `${path} is not known to have a field "${name}".${more}`, suggestion);
}

/** `LessThan("count", "1")` on a step whose action gives no such field. */
function untestable(read: Read, context: CheckContext): Report | undefined {
  const { origin, site, name } = read;
  if (origin.kind !== 'unknown' || origin.suggestion || origin.meant !== 'key' || !site.bare || !site.handler)
    return undefined;
  const { step, test } = site;
  if (isFreeForm(step) || iterationsAround(site).length > 0 || context.assumedInputs.has(origin.name)) return undefined;
  if (!test || whyMeaningless(test) || swapOf(read, context)) return undefined;
  const advice = step.action === 'llm.message' ? ' Ask for it in a response_format.' : listed(outputOf(step));
  return aboutRead(read, 'warning', `${step.name} is not known to have a field "${name}" to test.${advice}`);
}

export const unknownField: Rule = {
  id: 'unknown-field',
  summary: "A template or a condition reads a field that an action's output is not known to have.",
  check: (context) =>
    context.reads.flatMap(
      (read) => (read.gap ? undeclared(read, read.gap) : (extraOutputLevel(read) ?? untestable(read, context))) ?? [],
    ),
};
