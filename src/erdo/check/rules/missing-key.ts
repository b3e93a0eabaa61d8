import { closest } from '../../../base/suggest.js';
import { BUILT_IN_STATE } from '../../manifest/actions.js';
import { FUNCTIONS } from '../../template/signatures.js';
import type { CheckContext } from '../context.js';
import { aboutRead, errorIf, noSuchFieldText, type Report, type Rule, severityOfUnknown, whyUnseen } from '../rule.js';
import { availabilityOf } from '../state/availability.js';
import type { UnknownField } from '../state/descend.js';
import type { Unknown } from '../state/guesses.js';
import { type Read, valuesAt } from '../state/reads.js';

function garbled(read: Read): Report {
  const message = `The engine reads this whole string as the one key "${read.name}". Put text before the first variable, or a space between them.`;
  return { ...aboutRead(read, 'error', message), words: [read.site.text] };
}

function unprovided(read: Read, unknown: Unknown, { names, agent }: CheckContext): Report | undefined {
  const { name, suggestion, doubt } = unknown;
  if (FUNCTIONS.get(name)?.parameters.length === 0 && read.reference.form === 'lookup' && !read.site.bare) {
    const message = `Amid other text, {{${name}}} is a state key and not the function. Write {{(${name})}}.`;
    return aboutRead(read, errorIf(doubt !== 'much'), message);
  }
  const severity = severityOfUnknown(read, unknown);
  if (!severity) return undefined;
  if (agent.isFragment)
    return aboutRead(read, severity, `"${read.name}" is not in the test data.${whyUnseen(read)}`, suggestion);
  const source = suggestion ? undefined : names.guesses.stepWithField(name);
  const remedy = source
    ? ` Read steps.${source.name}.${name}, or merge that field with output_behaviour.`
    : ' Declare it, or write it with a "?" if it may be absent.';
  const message = `"${name}" is not a parameter, and no step writes it.${whyUnseen(read)}${suggestion ? '' : remedy}`;
  return aboutRead(read, severity, message, suggestion);
}

/** A field of something that has none, or of `system`, whose fields are all known. */
function noSuchField(read: Read, { name, index, parent, inSchema }: UnknownField): Report | undefined {
  const path = read.reference.path.slice(0, index).join('.');
  if (parent === BUILT_IN_STATE.get('system')) {
    const fields = [...(parent.fields?.keys() ?? [])];
    const suggestion = closest(name, fields);
    if (read.tolerant && !suggestion) return undefined;
    const message = `system has no "${name}".${suggestion ? '' : ` It has ${fields.join(', ')}.`}`;
    return aboutRead(read, errorIf(suggestion !== undefined && !read.tolerant), message, suggestion);
  }
  if (parent.type === 'object' || !(inSchema || read.origin.kind === 'input')) return undefined;
  const message = noSuchFieldText(path, name, parent);
  return aboutRead(read, errorIf(!read.tolerant), message);
}

/** An output or a merged key that some step writes, but only after it is read. */
function notYetWritten(read: Read, context: CheckContext): Report | undefined {
  const { origin, site, reference, tolerant } = read;
  if (origin.kind !== 'written' || !context.plan.valid) return undefined;
  if (!origin.writers.some((writer) => context.ancestry.precedes(writer, site.step))) return undefined;
  // With no declared inputs, the caller may pass in a key that a step later overwrites.
  if (!context.names.knowsInputs && origin.key.startsWith('root.')) return undefined;
  const availability = availabilityOf(read, context);
  const always = !reference.conditional && !site.step.parent && !site.step.guard && !site.handler;
  if (availability === 'later' && always && !tolerant) {
    return aboutRead(read, 'error', `"${read.name}" is not there the first time round. Write it with a "?".`);
  }
  if (availability !== 'never') return undefined;
  const writers = origin.writers.slice(0, 3).map(({ name }) => name);
  const message = `"${read.name}" comes from ${writers.join(' or ')}, which has not succeeded on any path that gets here.`;
  return aboutRead(read, errorIf(!tolerant && !site.bare), message + whyUnseen(read));
}

function notInTestData(read: Read, { scenarios }: CheckContext): Report | undefined {
  const { origin, site, reference } = read;
  if (origin.kind !== 'input' || read.tolerant || read.tested || (site.bare && site.test)) return undefined;
  const [root = ''] = origin.path;
  // A declared parameter that a scenario leaves out gets a generated value.
  const relevant = scenarios.filter((scenario) => !origin.parameter || Object.hasOwn(scenario, root));
  const nullFails = site.analysis.route === 'variable';
  const lacking = relevant.filter((scenario) =>
    valuesAt(scenario, origin.path).some((value) => value === undefined || (value === null && nullFails)),
  );
  const [first] = lacking;
  const branches = reference.conditional && reference.use !== 'range' && !origin.path.includes('*');
  const avoidable = branches || site.step.parent !== undefined || site.step.guard !== undefined;
  if (!first || (avoidable && lacking.length < relevant.length)) return undefined;
  const [parent] = valuesAt(first, origin.path.slice(0, -1));
  const suggestion = closest(origin.path.at(-1) ?? '', typeof parent === 'object' && parent ? Object.keys(parent) : []);
  const where = scenarios.length > 1 ? `scenario ${scenarios.indexOf(first) + 1} of the test data` : 'the test data';
  const message = `"${read.name}" is not in ${where}.${whyUnseen(read)}`;
  return aboutRead(read, errorIf(!branches || suggestion !== undefined), message, suggestion);
}

function reportFor(read: Read, context: CheckContext): Report | undefined {
  const { origin, gap } = read;
  if (/\}\}|\)s/.test(read.name) && read.site.analysis.route === 'variable') return garbled(read);
  if (origin.kind === 'unknown') return origin.meant === 'key' ? unprovided(read, origin, context) : undefined;
  return gap ? noSuchField(read, gap) : (notYetWritten(read, context) ?? notInTestData(read, context));
}

export const missingKey: Rule = {
  id: 'missing-key',
  summary: 'A template reads a key that is not in the state.',
  check: (context) => context.reads.flatMap((read) => reportFor(read, context) ?? []),
};
