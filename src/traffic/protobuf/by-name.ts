// A message with a schema, as JSON whose keys are field names. What the schema does not fit stays under its number.
import { isUtf8 } from 'node:buffer';
import type { Json, JsonObject } from '../../base/json/value.js';
import { scalarText } from '../../base/json/write.js';
import { cached } from '../../base/lists.js';
import { type NumberReader, RAW, writeByNumber, writeDelimited, writeNumbered } from './by-number.js';
import { SCALARS, type Scalar, scalarNamed } from './scalars.js';
import type { Field, Type, Types } from './schema.js';
import { WELL_KNOWN } from './well-known.js';
import { DELIMITED, delimited, ProtobufError, unpack, type WireField, type WireValue, writeMessage } from './wire.js';

const ANY = 'google.protobuf.Any';
/** Beside the fields of the message that an `Any` holds. */
const TYPE_URL = '@type';

const typeInUrl = (url: string): string => url.slice(url.lastIndexOf('/') + 1);
const scalarOf = (types: Types, type: string): Scalar | undefined =>
  types.get(type)?.isEnum ? SCALARS.int32 : scalarNamed(type);
const named = (type: Type | undefined, name: Json): Field | undefined =>
  [...(type?.fields.values() ?? [])].find((field) => field.name === name);

/** Reads one whole message, and adds each field that it names to `used`. Methods give undefined for what does not fit. */
export class NameReader {
  constructor(
    private readonly types: Types,
    private readonly numbers: NumberReader,
    private readonly used: Types = new Map(),
  ) {}

  whole(bytes: Buffer, type: string): JsonObject {
    return this.message(bytes, type, 0) ?? this.numbers.whole(bytes);
  }

  private use(name: string, number?: number): Field | undefined {
    const type = this.types.get(name);
    if (!type) return undefined;
    const used = cached(this.used, name, (): Type => ({ isEnum: type.isEnum, fields: new Map() }));
    const field = number === undefined ? undefined : type.fields.get(number);
    if (field) used.fields.set(field.number, field);
    return field;
  }

  private message(bytes: Buffer, type: string, depth: number): JsonObject | undefined {
    const message = this.types.has(type) ? this.numbers.open(bytes, depth) : undefined;
    if (!message) return undefined;
    this.use(type);
    const object: JsonObject = new Map();
    for (const [number, values] of message.fields) {
      const field = this.use(type, number);
      const value = field && this.field(field, values, depth);
      if (field && value !== undefined) object.set(field.name, value);
      else object.set(String(number), this.numbers.field(values, depth));
    }
    return object;
  }

  private field({ label, type }: Field, given: readonly WireValue[], depth: number): Json | undefined {
    if (!label && given.length > 1) return undefined;
    const items: Json[] = [];
    for (const one of given) {
      const values = label ? this.unpacked(one, type) : [one];
      if (!values) return undefined;
      for (const value of values) {
        const item = this.value(type, value, depth);
        if (item === undefined) return undefined;
        items.push(item);
      }
    }
    return label === 'map' ? this.map(items, type) : label ? items : items[0];
  }

  private unpacked(value: WireValue, type: string): WireValue[] | undefined {
    const scalar = scalarOf(this.types, type);
    if (!scalar || value.wire !== DELIMITED) return [value];
    const values = unpack(value.bytes, scalar.wire, this.numbers.left);
    this.numbers.left -= values?.length ?? 0;
    return values;
  }

  /** Some writers leave out a key or a value that is its type's default. Of a repeated key, the last counts. */
  private map(entries: readonly Json[], type: string): Json | undefined {
    const map: JsonObject = new Map();
    for (const entry of entries as JsonObject[]) {
      const [key, value] = [1, 2].map((number) => {
        const field = this.use(type, number);
        return field && (entry.has(field.name) ? entry.get(field.name) : this.defaultOf(field.type));
      });
      const hasOthers = [...entry.keys()].some((name) => name !== 'key' && name !== 'value');
      if (key === undefined || value === undefined || hasOthers) return undefined;
      map.set(scalarText(key), value);
    }
    return map;
  }

  private defaultOf(type: string): Json | undefined {
    const scalar = scalarOf(this.types, type);
    return this.value(type, scalar ? { wire: scalar.wire, bytes: scalar.write(0) } : delimited(Buffer.alloc(0)), 0);
  }

  private value(type: string, { wire, bytes }: WireValue, depth: number): Json | undefined {
    const scalar = scalarOf(this.types, type);
    if (wire !== (scalar?.wire ?? DELIMITED)) return undefined;
    if (scalar) {
      const value = scalar.read(bytes);
      return this.use(type, Number(value))?.name ?? value;
    }
    if (type === 'string') return isUtf8(bytes) ? bytes.toString() : undefined;
    if (type === 'bytes') return this.numbers.delimited(bytes, depth + 1);
    const message = this.message(bytes, type, depth + 1);
    if (message && type === ANY) return this.opened(message, depth + 1) ?? message;
    const spelling = WELL_KNOWN.get(type);
    return message && spelling ? spelling.plain(message) : message;
  }

  private opened(any: JsonObject, depth: number): JsonObject | undefined {
    const url = any.get('type_url');
    if (typeof url !== 'string' || any.size !== (any.has('value') ? 2 : 1)) return undefined;
    const held = this.message(writeDelimited(any.get('value') ?? ''), typeInUrl(url), depth);
    return held && new Map([[TYPE_URL, url], ...held]);
  }
}

function writeValue(types: Types, type: string, value: Json): WireValue {
  const scalar = scalarOf(types, type);
  // An enum's name that is not known was redacted.
  const isName = types.get(type)?.isEnum && typeof value === 'string';
  const plain = isName ? (named(types.get(type), value)?.number ?? 0) : value;
  if (scalar) return { wire: scalar.wire, bytes: scalar.write(plain) };
  if (type === 'string' || type === 'bytes') {
    return delimited(value instanceof Map ? writeDelimited(value) : Buffer.from(scalarText(value)));
  }
  const message = WELL_KNOWN.get(type)?.message(value) ?? value;
  if (!(message instanceof Map)) throw new ProtobufError(`${scalarText(value).slice(0, 40)} is not a ${type}`);
  const url = message.get(TYPE_URL);
  if (typeof url !== 'string') return delimited(writeByName(message, type, types));
  const held = writeByName(new Map([...message].filter(([key]) => key !== TYPE_URL)), typeInUrl(url), types);
  return delimited(
    writeMessage([Buffer.from(url), held].map((bytes, at) => ({ number: at + 1, ...delimited(bytes) }))),
  );
}

function writeField(types: Types, { number, label, type }: Field, value: Json): WireField[] {
  const items =
    label === 'map' && value instanceof Map
      ? [...value].map(([key, item]): Json => new Map(Object.entries({ key, value: item })))
      : label && Array.isArray(value)
        ? value
        : [value];
  const values = items.map((item) => writeValue(types, type, item));
  // Every reader takes a list of numbers packed, whatever the schema says.
  const isPacked = label !== undefined && scalarOf(types, type) !== undefined;
  return (isPacked ? [delimited(Buffer.concat(values.map(({ bytes }) => bytes)))] : values).map((one) => ({
    number,
    ...one,
  }));
}

/** Throws `ProtobufError` for JSON that stands for no message of this type. */
export function writeByName(message: JsonObject, type: string, types: Types): Buffer {
  if (message.has(RAW)) return writeByNumber(message);
  return writeMessage(
    [...message].flatMap(([key, value]) => {
      const field = named(types.get(type), key);
      return field ? writeField(types, field, value) : writeNumbered(key, value);
    }),
  );
}
