// A descriptor set, as `protoc --descriptor_set_out` and `buf build` write it. Load this only when there is one.
import { fromBinary } from '@bufbuild/protobuf';
import {
  type DescriptorProto,
  type EnumDescriptorProto,
  type FieldDescriptorProto,
  FieldDescriptorProto_Label,
  FieldDescriptorProto_Type,
  type FileDescriptorProto,
  FileDescriptorSetSchema,
} from '@bufbuild/protobuf/wkt';
import { InputError, unlessThrown } from '../../base/error.js';
import type { Field, Methods, Schema, Types } from './schema.js';

const HOW = 'Make one with: protoc --include_imports --descriptor_set_out=api.binpb api.proto';

const within = (scope: string, name: string): string => (scope ? `${scope}.${name}` : name);
const fullName = (reference: string): string => reference.replace(/^\./, '');

function fieldOf({ number, name, label, type, typeName }: FieldDescriptorProto, maps: readonly string[]): Field {
  const typed = fullName(typeName) || (FieldDescriptorProto_Type[type] ?? '').toLowerCase();
  const isList = label === FieldDescriptorProto_Label.REPEATED;
  return { number, name, type: typed, label: isList ? (maps.includes(typed) ? 'map' : 'repeated') : undefined };
}

function addTypes(types: Types, scope: string, messages: DescriptorProto[], enums: EnumDescriptorProto[]): void {
  const add = (name: string, isEnum: boolean, fields: Field[]) =>
    types.set(name, { isEnum, fields: new Map(fields.map((field) => [field.number, field])) });
  for (const { name, value } of enums) {
    const values = value.map((one) => ({ number: one.number, name: one.name, type: '' }));
    // Of two names for one number, the first is the usual one.
    add(within(scope, name), true, values.reverse());
  }
  for (const { name, field, nestedType, enumType } of messages) {
    const full = within(scope, name);
    const maps = nestedType.filter(({ options }) => options?.mapEntry).map((entry) => within(full, entry.name));
    const fields = field.map((one) => fieldOf(one, maps));
    add(full, false, fields);
    addTypes(types, full, nestedType, enumType);
  }
}

function filesIn(bytes: Uint8Array, file: string): FileDescriptorProto[] {
  const files = unlessThrown(() => fromBinary(FileDescriptorSetSchema, bytes).file) ?? [];
  if (files.length === 0) throw new InputError(`this is not a descriptor set. ${HOW}`, { file });
  const missing = files
    .flatMap(({ dependency }) => dependency)
    .find((path) => !files.some(({ name }) => name === path));
  if (missing) throw new InputError(`this descriptor set lacks ${missing}, which it imports. ${HOW}`, { file });
  return files;
}

/** Throws `InputError` for bytes that are no whole descriptor set. */
export function readDescriptorSet(bytes: Uint8Array, file: string): Methods {
  const [types, methods]: [Types, Map<string, Schema>] = [new Map(), new Map()];
  for (const { package: scope, messageType, enumType, service } of filesIn(bytes, file)) {
    addTypes(types, scope, messageType, enumType);
    for (const { name, method } of service) {
      for (const one of method) {
        const schema = { request: fullName(one.inputType), reply: fullName(one.outputType), types };
        methods.set(`/${within(scope, name)}/${one.name}`, schema);
      }
    }
  }
  if (methods.size === 0)
    throw new InputError('this descriptor set has no service. Include the file that defines it.', { file });
  return methods;
}
