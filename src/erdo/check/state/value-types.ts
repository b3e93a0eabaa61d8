import type { Plain } from '../../../base/json/value.js';
import { isNumberType, type TypeName } from '../../manifest/shape.js';
import { parseTemplate } from '../../template/parse.js';
import { FUNCTIONS, type ResultType } from '../../template/signatures.js';
import { shapeOfValue } from '../outputs.js';
import type { Read } from './reads.js';

/** The type that a parameter has once it is hydrated. */
export interface ValueType {
  type: TypeName;
  /** Set when the template is a single read. With `printed`, the value is turned into text. */
  read?: Read;
  printed?: boolean;
}

const RESULT_TYPES: Record<ResultType, TypeName> = {
  any: 'any',
  // Text that a function builds may be digits or JSON, which the server may accept.
  string: 'any',
  int: 'integer',
  bool: 'boolean',
  list: 'list',
  object: 'object',
};

/** `reads` are what the value reads, if it is a template. */
export function valueTypeOf(value: Plain, reads: readonly Read[]): ValueType {
  if (typeof value !== 'string') return { type: shapeOfValue(value).type };
  const template = parseTemplate(value);
  const [read] = reads;
  if (template.route === 'text')
    return { type: /^\s*([[{]|-?\d[\d.]*\s*$|(true|false)$)/i.test(value) ? 'any' : 'string' };
  if (template.route === 'variable') return { type: read?.shape.type ?? 'any', read };
  if (template.route === 'call') {
    if (template.call.name === 'get' && reads.length === 1) return { type: read?.shape.type ?? 'any', read };
    return { type: RESULT_TYPES[FUNCTIONS.get(template.call.name)?.result ?? 'any'] };
  }
  const { nodes } = template.program;
  const [first] = nodes;
  if (nodes.length === 1 && first?.kind === 'action' && first.pipeline.value.kind === 'field' && reads.length === 1) {
    return { type: 'any', read, printed: true };
  }
  const isProse = first?.kind === 'text' && /^\s*\p{L}/u.test(first.text);
  return { type: isProse ? 'string' : 'any' };
}

const NOUNS: Record<TypeName, string> = {
  any: 'a value',
  string: 'a string',
  integer: 'an integer',
  number: 'a number',
  boolean: 'a boolean',
  list: 'a list',
  object: 'an object',
};

export const nounFor = (type: TypeName): string => NOUNS[type];

/** Whether a value of one type will do where another is wanted. Erdo's own examples pass lists as text. */
export function fits(actual: TypeName, wanted: TypeName): boolean {
  if (actual === 'any' || wanted === 'any' || wanted === 'string') return true;
  return actual === wanted || (isNumberType(actual) && isNumberType(wanted));
}
