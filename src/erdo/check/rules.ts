import type { Rule } from './rule.js';
import { bareWord } from './rules/bare-word.js';
import { dependencyCycle } from './rules/dependency-cycle.js';
import { duplicateKey } from './rules/duplicate-key.js';
import { faultyComparison } from './rules/faulty-comparison.js';
import { fieldNotInSchema } from './rules/field-not-in-schema.js';
import { foreignSyntax } from './rules/foreign-syntax.js';
import { invokeParameters } from './rules/invoke-parameters.js';
import { missingFile } from './rules/missing-file.js';
import { missingKey } from './rules/missing-key.js';
import { missingParameter } from './rules/missing-parameter.js';
import { optionalParameterReadAsRequired } from './rules/optional-parameter-read-as-required.js';
import { pythonLogic } from './rules/python-logic.js';
import { stepNotADependency } from './rules/step-not-a-dependency.js';
import { stringifiedValue } from './rules/stringified-value.js';
import { successOutputInErrorHandler } from './rules/success-output-in-error-handler.js';
import { templateFailure } from './rules/template-failure.js';
import { templateSyntax } from './rules/template-syntax.js';
import { textAsPath } from './rules/text-as-path.js';
import { typeMismatch } from './rules/type-mismatch.js';
import { unboundedRetry } from './rules/unbounded-retry.js';
import { unknownAction } from './rules/unknown-action.js';
import { unknownCondition } from './rules/unknown-condition.js';
import { unknownDependency } from './rules/unknown-dependency.js';
import { unknownField } from './rules/unknown-field.js';
import { unknownJumpTarget } from './rules/unknown-jump-target.js';
import { unknownOption } from './rules/unknown-option.js';
import { unknownParameter } from './rules/unknown-parameter.js';
import { unknownStep } from './rules/unknown-step.js';
import { unlikelyInput } from './rules/unlikely-input.js';
import { unreachableHandler } from './rules/unreachable-handler.js';
import { unreachableStep } from './rules/unreachable-step.js';
import { valueOnSomePaths } from './rules/value-on-some-paths.js';
import { wrongIteration } from './rules/wrong-iteration.js';

/** Every rule. To add one, write its file, list it here and give it an example in docs/reference/rules.md. */
export const RULES: readonly Rule[] = [
  templateSyntax,
  templateFailure,
  foreignSyntax,
  missingKey,
  unlikelyInput,
  unknownStep,
  fieldNotInSchema,
  unknownField,
  stepNotADependency,
  successOutputInErrorHandler,
  optionalParameterReadAsRequired,
  valueOnSomePaths,
  typeMismatch,
  faultyComparison,
  pythonLogic,
  wrongIteration,
  stringifiedValue,
  bareWord,
  textAsPath,
  dependencyCycle,
  unknownDependency,
  unknownJumpTarget,
  duplicateKey,
  unreachableHandler,
  unreachableStep,
  unboundedRetry,
  unknownAction,
  unknownParameter,
  missingParameter,
  unknownOption,
  unknownCondition,
  invokeParameters,
  missingFile,
];
