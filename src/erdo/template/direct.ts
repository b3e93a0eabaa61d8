import type { Expression, FunctionCall } from './ast.js';
import type { Budget } from './budget.js';
import { toText } from './format.js';
import { apply } from './functions/apply.js';
import type { Context } from './functions/context.js';
import { parseIntText } from './literals.js';
import { FUNCTIONS, type ParameterType, parameterAt, takesText } from './signatures.js';
import { lookUp, truncated, type Value, whole } from './value.js';

type Surroundings = Omit<Context, 'data'>;

/** Unlike a Go template, a call converts what it can. */
function converted(value: Value, type: ParameterType, budget: Budget): Value | undefined {
  if (type === 'int') return typeof value === 'string' ? parseIntText(value) : truncated(value);
  if (type === 'list') return Array.isArray(value) ? value : [];
  if (!takesText(type)) return value;
  budget.spendOn(value);
  return toText(value);
}

function argumentValue(argument: Expression, context: Surroundings, isOnly: boolean): Value | undefined {
  if (argument.kind === 'literal') return argument.value;
  if (argument.kind === 'field') {
    const [root, ...path] = argument.names;
    const value = root === 'Data' ? lookUp(context.state, path) : null;
    if (value === undefined && !argument.optional) context.report(path.join('.'));
    return whole(value) ?? null;
  }
  if (argument.kind !== 'call') return undefined;
  const value = callDirectly(argument, context);
  // An only argument takes the outer call with it if it fails or gives null. Among others, one that fails is its text.
  if (isOnly) return value ?? undefined;
  return value === undefined ? argument.written : value;
}

/**
 * Runs a string that is one call. Undefined means that the call cannot be made, so it is run as a Go template.
 * The arguments have been evaluated even then, so a counter among them counts twice.
 */
export function callDirectly(call: FunctionCall, context: Surroundings): Value | undefined {
  const values = call.args.map((argument) => argumentValue(argument, context, call.args.length === 1));
  const signature = FUNCTIONS.get(call.name);
  if (!signature || call.doomed) return undefined;
  const args = values.map((value, index) =>
    value === undefined ? undefined : converted(value, parameterAt(signature, index), context.budget),
  );
  return args.every((value) => value !== undefined) ? apply(call.name, signature, args, context) : undefined;
}
