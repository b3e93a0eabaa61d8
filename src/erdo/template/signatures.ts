import { counted } from '../../base/text.js';

/**
 * `path` is a state path given as a string. `field` names a field of each element of the preceding path. `bound` is
 * an integer or a path to one, `target` a path if it is text and else the value itself, and `counter` a root key that the call writes.
 */
export type ParameterType = 'any' | 'string' | 'int' | 'list' | 'path' | 'field' | 'bound' | 'target' | 'counter';
export type ResultType = 'any' | 'string' | 'int' | 'bool' | 'list' | 'object';

export interface Signature {
  /** As the user writes them, without `$.Data $.MissingKeys`. */
  parameters: readonly ParameterType[];
  /** The last parameter may be left out or repeated. */
  variadic?: boolean;
  result: ResultType;
  /** `state` functions take `$.Data $.MissingKeys` after their parameters; only a Go template knows a `builtin`. */
  family: 'plain' | 'state' | 'builtin';
  /** What the function needs to find at its paths. */
  expects?: 'list' | 'object';
  /** An absent path is normal use and is never reported. */
  tolerant?: boolean;
  /** Changes the state at its first argument. */
  writes?: boolean;
}

const family =
  (name: Signature['family']) =>
  (parameters: ParameterType[], result: ResultType, more: Partial<Signature> = {}): Signature => ({
    parameters,
    result,
    family: name,
    ...more,
  });
const [plain, state, builtin] = [family('plain'), family('state'), family('builtin')];
const variadic = { variadic: true };
const ofList = { expects: 'list' } as const;
const ofObject = { expects: 'object' } as const;

const TABLE = {
  toJSON: plain(['any'], 'string'),
  toString: plain(['any'], 'string'),
  nilToEmptyString: plain(['any'], 'string'),
  len: plain(['any'], 'int'),
  add: plain(['int', 'int'], 'int'),
  sub: plain(['any', 'any'], 'int'),
  gt: plain(['int', 'int'], 'bool'),
  lt: plain(['int', 'int'], 'bool'),
  eq: plain(['any'], 'bool', variadic),
  ne: plain(['any'], 'bool', variadic),
  and: plain(['any'], 'any', variadic),
  or: plain(['any'], 'any', variadic),
  not: plain(['any'], 'bool'),
  truthyValue: plain(['any'], 'bool'),
  truthy: plain(['path', 'any'], 'bool', { tolerant: true }),
  truncateString: plain(['any', 'int'], 'string'),
  regexReplace: plain(['string', 'string', 'any'], 'string'),
  startsWith: plain(['any', 'string'], 'bool'),
  endsWith: plain(['any', 'string'], 'bool'),
  has: plain(['any', 'any'], 'bool'),
  list: plain(['any'], 'list', variadic),
  prepend: plain(['any', 'list'], 'list'),
  mergeRaw: plain(['list', 'list'], 'list'),
  dict: plain(['any'], 'object', variadic),
  now: plain([], 'string'),
  genUUID: plain([], 'string'),
  generateUUID: plain([], 'string'),
  noop: plain([], 'string'),

  get: state(['path'], 'any'),
  coalesce: state(['target', 'any'], 'any', { tolerant: true }),
  coalescelist: state(['path'], 'list', ofList),
  slice: state(['path', 'bound', 'bound'], 'list', ofList),
  sliceEnd: state(['path', 'int'], 'list', ofList),
  sliceEndKeepFirstUserMessage: state(['path', 'int'], 'list', ofList),
  getAtIndex: state(['path', 'bound'], 'any', ofList),
  extractSlice: state(['path', 'field'], 'list', ofList),
  flattenField: state(['path', 'field'], 'list', ofList),
  dedupeBy: state(['path', 'field'], 'list', ofList),
  filter: state(['path', 'field', 'string', 'any'], 'list', ofList),
  find: state(['path', 'field', 'target'], 'any', ofList),
  findByValue: state(['path', 'field', 'any'], 'any', ofList),
  merge: state(['path', 'path'], 'list', ofList),
  concat: state(['string', 'path', 'field'], 'string', ofList),
  addkey: state(['path', 'string', 'any'], 'object', ofObject),
  addkeytoall: state(['path', 'string', 'any'], 'list', ofList),
  removekey: state(['path', 'string'], 'object', { ...ofObject, writes: true }),
  mapToDict: state(['path', 'string'], 'list', { ...ofList, tolerant: true }),
  mapToArray: state(['path'], 'list', { ...ofObject, tolerant: true }),
  incrementCounter: state(['counter'], 'int', { writes: true }),
  incrementCounterBy: state(['counter', 'int'], 'int', { writes: true }),
  getOrOriginal: state(['path', 'any'], 'any'),

  call: builtin(['any', 'any'], 'any', variadic),
  ge: builtin(['any', 'any'], 'bool'),
  le: builtin(['any', 'any'], 'bool'),
  html: builtin(['any'], 'string', variadic),
  js: builtin(['any'], 'string', variadic),
  urlquery: builtin(['any'], 'string', variadic),
  index: builtin(['any', 'any'], 'any', variadic),
  print: builtin(['any'], 'string', variadic),
  println: builtin(['any'], 'string', variadic),
  printf: builtin(['string', 'any'], 'string', variadic),
};

export type FunctionName = keyof typeof TABLE;

/** Erdo's 51 functions, and those of Go's built-ins that they do not replace. */
export const FUNCTIONS: ReadonlyMap<string, Signature> = new Map(Object.entries(TABLE));

/** The type of the argument at `index`; the state and the missing-key list are `any`. */
export function parameterAt({ parameters, variadic }: Signature, index: number): ParameterType {
  return parameters[index] ?? (variadic ? parameters.at(-1) : undefined) ?? 'any';
}

export function takesText(type: ParameterType): boolean {
  return type === 'string' || type === 'path' || type === 'field' || type === 'counter';
}

const MAX_ARGUMENTS = 10_000;

/** Why `name` cannot be called with `count` written arguments, if it cannot. */
export function arityProblem(
  name: string,
  signature: Signature,
  count: number,
  getsState: boolean,
): string | undefined {
  if (count > MAX_ARGUMENTS) return `a call has more than ${MAX_ARGUMENTS} arguments`;
  const wanted = signature.parameters.length - (signature.variadic ? 1 : 0);
  const most = signature.variadic ? Infinity : wanted + (signature.family === 'state' ? 2 : 0);
  if (count < wanted || count > most) {
    return `${name} takes ${signature.variadic ? 'at least ' : ''}${counted(wanted, 'argument')}, not ${count}`;
  }
  if (signature.family !== 'state' || getsState || count === most) return undefined;
  const rest = count === wanted ? '$.Data $.MissingKeys' : '$.MissingKeys';
  return `${name} is not given the state here. Write "${rest}" after its arguments`;
}
