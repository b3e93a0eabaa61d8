import { isPlainObject, type Plain } from '../../base/json/value.js';
import { cached } from '../../base/lists.js';
import { ACTIONS } from '../manifest/actions.js';
import type { Step } from '../manifest/model.js';
import { ANY, responseSchema, type Shape, shapeOfSchema, typeNamed } from '../manifest/shape.js';
import { isTemplate } from '../template/parse.js';

/** Besides its output, what a handler can read of the result that it handles. */
export const RESULT_FIELDS = ['error', 'message', 'status', 'loops'];

/** These declare some fields, but their real output is whatever the callee or the code returns. */
const FREE_FORM = /^(bot\.invoke|codeexec\.|utils\.)/;

/** The shape of a value as written. A template inside it can turn into anything, unless `literal`. */
export function shapeOfValue(value: Plain | undefined, literal = false): Shape {
  if (value === undefined || value === null) return ANY;
  if (Array.isArray(value)) return { type: 'list', example: value };
  if (isPlainObject(value)) {
    const fields = Object.entries(value).map(([name, item]): [string, Shape] => [name, shapeOfValue(item, literal)]);
    return { type: 'object', fields: new Map(fields) };
  }
  if (typeof value === 'string' && !literal && isTemplate(value)) return ANY;
  return { type: Number.isInteger(value) ? 'integer' : typeNamed(typeof value), example: value };
}

function workOut({ action, parameters }: Step): Shape {
  const declared = ACTIONS.get(action)?.output ?? ANY;
  if (action === 'utils.echo' && isPlainObject(parameters.data)) return shapeOfValue(parameters.data);
  if (action === 'utils.parse_json' && Array.isArray(parameters.required_keys)) {
    return {
      type: 'object',
      fields: new Map(parameters.required_keys.map((key) => [String(key).split('.')[0] ?? '', ANY])),
    };
  }
  if (action !== 'llm.message' || !parameters.response_format) return declared;
  const { closed, fields = [] } = shapeOfSchema(responseSchema(parameters.response_format));
  // Only a schema's optional fields deserve a warning, so the action's own fields count as present.
  const standard = [...(declared.fields ?? [])].map(([name, field]) => [name, { ...field, optional: false }] as const);
  return { type: 'object', closed, fields: new Map<string, Shape>([...standard, ...fields]) };
}

const known = new WeakMap<Step, Shape>();

/** The output of one successful run of the step's action. */
export const outputOf = (step: Step): Shape => cached(known, step, () => workOut(step));

/** The fields that the step's response schema adds. */
export function schemaFields(step: Step): string[] {
  return [...(shapeOfSchema(responseSchema(step.parameters.response_format)).fields?.keys() ?? [])];
}

/** Whether the output may well hold fields that nothing declares. */
export function isFreeForm(step: Step): boolean {
  const { fields, closed } = outputOf(step);
  if (closed) return false;
  return !fields?.size || FREE_FORM.test(step.action) || Boolean(step.parameters.response_format);
}

/** Whether `KEY.output.FIELD` is the documentation's way to write `KEY.FIELD`, and not a field of a real `output`. */
export function lacksOutputLevel(step: Step, field: string): boolean {
  if (step.action.startsWith('codeexec.') || step.mode === 'iterate_over') return false;
  const { fields } = outputOf(step);
  if (step.action === 'llm.message' ? schemaFields(step).includes('output') : fields?.has('output')) return false;
  return !isFreeForm(step) || step.action === 'utils.echo' || fields?.has(field) === true;
}

/** Whether only a successful run has this field. Code that fails still has its output and exit code. */
export function isSuccessField(step: Step, field: string): boolean {
  if (RESULT_FIELDS.includes(field) || field === 'output' || step.action === 'codeexec.execute') return false;
  return outputOf(step).fields?.has(field) ?? false;
}
