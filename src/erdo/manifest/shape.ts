import { isPlainObject, type Plain } from '../../base/json/value.js';

export type TypeName = 'any' | 'string' | 'integer' | 'number' | 'boolean' | 'list' | 'object';

/** What is known about a value before the agent runs. */
export interface Shape {
  type: TypeName;
  fields?: ReadonlyMap<string, Shape>;
  /** True when it has no fields but `fields`. Otherwise it may have more. */
  closed?: boolean;
  /** `fields` are only some of many, so another is no surprise. */
  partial?: boolean;
  /** Its parent may lack it. */
  optional?: boolean;
  items?: Shape;
  /** A value that it can have: a literal, or a schema's first `enum` member. */
  example?: Plain;
  /** A schema's `enum`. */
  choices?: Plain[];
  /** The `choices` are Erdo's own, and not a schema's. */
  fixed?: boolean;
  minimum?: number;
  maximum?: number;
}

export const ANY: Shape = { type: 'any' };

export const isNumberType = (type: TypeName): boolean => type === 'integer' || type === 'number';

/** Fields from a list such as `content tool_calls?:list`. A field with no type is a string. */
export function fieldsOf(list: string, nested: Record<string, Shape> = {}): Map<string, Shape> {
  const entries = (list.match(/\S+/g) ?? []).map((entry): [string, Shape] => {
    const [name = '', type = 'string'] = entry.split(':');
    return [name.replace('?', ''), { type: type as TypeName, optional: name.endsWith('?') }];
  });
  return new Map([...entries, ...Object.entries(nested)]);
}

export function objectOf(list: string, nested?: Record<string, Shape>): Shape {
  return { type: 'object', fields: fieldsOf(list, nested) };
}

export function oneOf(choices: string): Shape {
  return { type: 'string', choices: choices.split(' '), fixed: true };
}

export function listOf(items: Shape): Shape {
  return { type: 'list', items };
}

export const PARAMETER_TYPES = ['string', 'integer', 'float', 'bool', 'json'];

const TYPE_NAMES = new Map<unknown, TypeName>([
  ['string', 'string'],
  ['integer', 'integer'],
  ['float', 'number'],
  ['number', 'number'],
  ['bool', 'boolean'],
  ['boolean', 'boolean'],
  ['array', 'list'],
  ['object', 'object'],
]);

/** A parameter definition's or JSON Schema's `type`. */
export function typeNamed(name: unknown): TypeName {
  return TYPE_NAMES.get(typeof name === 'string' ? name.toLowerCase() : name) ?? 'any';
}

const COMBINATORS = ['anyOf', 'oneOf', 'allOf', '$ref', 'patternProperties'];

/** A model answers with only the properties that a schema lists, unless the schema allows more. */
export function shapeOfSchema(schema: Plain | undefined): Shape {
  if (!isPlainObject(schema) || COMBINATORS.some((key) => key in schema)) return ANY;
  const { properties, required, additionalProperties } = schema;
  if (isPlainObject(properties)) {
    const needed = new Set(Array.isArray(required) ? required : Object.keys(properties));
    const fields = Object.entries(properties).map(([name, property]): [string, Shape] => [
      name,
      { ...shapeOfSchema(property), optional: !needed.has(name) },
    ]);
    const closed = fields.length > 0 && !additionalProperties;
    return { type: 'object', fields: new Map(fields), closed, partial: !closed };
  }
  const type = typeNamed(schema.type);
  if (type === 'list') return listOf(shapeOfSchema(schema.items));
  const choices = Array.isArray(schema.enum) ? schema.enum : undefined;
  const [minimum, maximum] = [schema.minimum, schema.maximum].map((end) => (typeof end === 'number' ? end : undefined));
  return { type, example: choices?.[0], choices, minimum, maximum };
}

/** The JSON Schema in an `llm.message`'s `response_format`, wherever Erdo's examples put it. */
export function responseSchema(format: Plain | undefined): Plain | undefined {
  if (!isPlainObject(format)) return undefined;
  return isPlainObject(format.properties)
    ? format
    : responseSchema(format.Schema ?? format.schema ?? format.json_schema);
}
