import type { JsonPath } from '../../../base/json/path.js';
import { leavesOf, type Test } from '../../manifest/condition.js';
import type { Handler, Step } from '../../manifest/model.js';
import { isNumberType } from '../../manifest/shape.js';
import { splitPath } from '../../template/ast.js';
import { isTemplate } from '../../template/parse.js';
import type { CheckContext } from '../context.js';
import { holds, isNumeric, numberOf } from '../paths/comparisons.js';
import { whyMeaningless } from '../paths/operands.js';
import { aboutMismatch, errorIf, type Report, type Rule, type Severity } from '../rule.js';
import { isOperand, mismatchesOf } from '../state/choices.js';
import type { Read } from '../state/reads.js';
import { swapOf } from '../state/swapped.js';
import { nounFor } from '../state/value-types.js';

const show = (value: unknown): string => JSON.stringify(value);
const isDigits = (value: unknown): boolean => /^\s*-?[\d.]+\s*$/.test(String(value));

type Fault = [severity: Severity, message: string, operand: 'subject' | 'value'];

function inOperands(test: Test, subject: Read | undefined, context: CheckContext): Fault | undefined {
  const { test: type, value } = test;
  const problem = whyMeaningless(test);
  const swapped = subject && swapOf(subject, context);
  if (swapped)
    return [
      errorIf(swapped === 'certain'),
      `The operands of ${type} are swapped. Write ${type}(${show(value)}, ${show(test.subject)}).`,
      'subject',
    ];
  if (problem && subject && typeof value === 'string' && isNumeric(test)) {
    const { origin } = context.names.resolve(subject.site, splitPath(value));
    // Manual mode stops here, but the server may look the word up.
    if (value && (origin.kind !== 'unknown' || context.assumedInputs.has(value)))
      return [
        'warning',
        `${type} compares with the text "${value}", and not with that key. Write "{{${value}}}".`,
        'value',
      ];
  }
  // Erdo's documentation shows `TextContains("word")`, though the SDK takes the word for the thing to test.
  const documented = type === 'TextContains' && value === null && !isTemplate(String(test.subject));
  if (problem) return [errorIf(!documented), problem, value === null || isDigits(test.subject) ? 'subject' : 'value'];
  if (isNumeric(test) && isDigits(test.subject) && isTemplate(String(value))) {
    const side = type === 'GreaterThan' ? 'below' : 'above';
    const advice = `If the operands are swapped, write ${type}(${show(value)}, ${show(test.subject)}).`;
    return ['warning', `This holds when ${value} is ${side} ${test.subject}. ${advice}`, 'subject'];
  }
  return undefined;
}

/** A number is compared with text, or with a limit that its schema puts out of reach. */
function inTypes(test: Test, read: Read, operand: Fault[2]): Fault | undefined {
  const { type, choices, minimum = -Infinity, maximum = Infinity } = read.shape;

  if (isNumeric(test) && type === 'string' && !choices?.every(isDigits)) {
    const advice = choices
      ? `It is one of ${choices.join(', ')}: use TextEquals or IsAny.`
      : 'Make it a number, or use TextEquals.';
    // Other text may hold digits.
    return [
      errorIf(Boolean(choices)),
      `${test.test} compares numbers, but "${read.name}" is a string. ${advice}`,
      operand,
    ];
  }
  const { value } = test;
  if (operand === 'value' || !isNumberType(type) || value === '' || isTemplate(show(value))) return undefined;
  if (test.test === 'TextEquals' && !choices && !Number.isFinite(numberOf(value)))
    return [
      'warning',
      `"${read.name}" is ${nounFor(type)}, so it is never ${show(value)}. Use GreaterThan or LessThan.`,
      'value',
    ];
  if (!isNumeric(test) || holds(test, minimum) !== holds(test, maximum)) return undefined;
  const bounds = [minimum > -Infinity && `at least ${minimum}`, maximum < Infinity && `at most ${maximum}`];
  const result = holds(test, minimum) ? 'always' : 'never';
  const message = `"${read.name}" is ${bounds.filter(Boolean).join(' and ')}, so ${test.test} ${value} ${result} holds. Use a limit on that scale.`;
  return ['warning', message, 'value'];
}

function reportFor(test: Test, step: Step, handler: Handler | undefined, context: CheckContext): Report[] {
  const operandAt = (path: JsonPath, name: Fault[2]): Read | undefined =>
    context.readsAt(path).find((read) => isOperand(read, name));
  const [subject, value] = [operandAt(test.subjectPath, 'subject'), operandAt(test.valuePath, 'value')];
  const fault =
    inOperands(test, subject, context) ??
    (subject && inTypes(test, subject, 'subject')) ??
    (value && inTypes(test, value, 'value'));
  if (!fault) return [];
  const [severity, message, operand] = fault;
  const at = operand === 'subject' ? test.subjectPath : test.valuePath;
  return [{ severity, message, step, handler, at, reference: String([test[operand]].flat()[0] ?? '') || undefined }];
}

export const faultyComparison: Rule = {
  id: 'faulty-comparison',
  summary: 'A comparison lacks its value, has its operands swapped, or compares what can never match.',
  *check(context) {
    for (const step of context.plan.steps) {
      for (const handler of [undefined, ...step.handlers]) {
        const condition = handler ? handler.condition : step.guard;
        for (const leaf of condition ? leavesOf(condition) : [])
          if (leaf.kind === 'test') yield* reportFor(leaf, step, handler, context);
      }
    }
    // A schema's own `enum` is for field-not-in-schema.
    for (const read of context.reads.filter(({ shape }) => !shape.choices || shape.fixed))
      yield* mismatchesOf(read).map((mismatch) => aboutMismatch(read, mismatch, 'it is one of'));
  },
};
