// A message with no schema, as JSON whose keys are field numbers. Whatever is guessed, writing gives the same bytes back.
import { isUtf8 } from 'node:buffer';
import { isNumber, type Json, type JsonObject, RawNumber } from '../../base/json/value.js';
import { scalarText } from '../../base/json/write.js';
import { SCALARS, scalarNamed } from './scalars.js';
import {
  DELIMITED,
  delimited,
  FIXED32,
  fieldNumber,
  ProtobufError,
  readMessage,
  VARINT,
  type WireField,
  type WireMessage,
  type WireValue,
  writeMessage,
} from './wire.js';

/** Deeper messages, and values past this count, are kept as bytes. */
const MAX_DEPTH = 64;
const MAX_VALUES = 1_000_000;

/** The only key of a whole message that is not protobuf, such as JSON from a client with a codec of its own. */
export const RAW = '@raw';

/** The keys under which entries stand that were taken for a map's, with text keys and with whole numbers. */
export const GUESSED_MAPS = ['map', 'int_map'];

const NEWLINE = 0x0a;
const isControl = (byte: number): boolean => byte < 0x20 && byte !== NEWLINE && byte !== 0x0d && byte !== 0x09;
const tagged = (kind: string, value: Json): JsonObject => new Map([[kind, value]]);

/** A few control characters, such as a terminal's colours, leave it text. */
function isMostlyText(bytes: Buffer): boolean {
  return !bytes.includes(0) && bytes.reduce((count, byte) => count + Number(isControl(byte)), 0) * 4 <= bytes.length;
}

/** Whole numbers read as floats that are tiny or huge. */
function fixedValue({ wire, bytes }: WireValue): Json {
  const [float, whole] = wire === FIXED32 ? (['float', 'fixed32'] as const) : (['double', 'fixed64'] as const);
  const value = SCALARS[float].read(bytes);
  const isPlausible = typeof value === 'number' && (value === 0 || Math.abs(Math.log10(Math.abs(value))) < 15);
  return isPlausible ? tagged(float, value) : tagged(whole, SCALARS[whole].read(bytes));
}

/** On the wire a map is a list of messages, each with a key in field 1 and a value in field 2. */
function guessMap(items: readonly Json[]): Json | undefined {
  const entries: JsonObject = new Map();
  const hasTextKeys = items[0] instanceof Map && typeof items[0].get('1') === 'string';
  for (const item of items) {
    if (!(item instanceof Map) || !/^1(,2)?$/.test([...item.keys()].join())) return undefined;
    const [key = null, value = null] = item.values();
    if (!(hasTextKeys ? typeof key === 'string' : isNumber(key)) || Array.isArray(value)) return undefined;
    entries.set(scalarText(key), value);
  }
  const isMap = entries.size === items.length && [...entries.values()].some((value) => value !== null);
  return isMap ? tagged(hasTextKeys ? 'map' : 'int_map', entries) : undefined;
}

/** Reads one whole message. */
export class NumberReader {
  /** How many more values may be read. */
  left = MAX_VALUES;

  /** Some text reads as a message too. `holdsSecret` keeps a secret from being cut into fields. */
  constructor(private readonly holdsSecret: (text: string) => boolean = () => false) {}

  whole(bytes: Buffer): JsonObject {
    const message = this.open(bytes, 0);
    return message?.exact ? this.fields(message, 0) : tagged(RAW, this.delimited(bytes, 0));
  }

  open(bytes: Buffer, depth: number): WireMessage | undefined {
    const message = depth < MAX_DEPTH ? readMessage(bytes, this.left) : undefined;
    this.left -= message?.count ?? 0;
    return message;
  }

  /** All the values of one field. */
  field(values: readonly WireValue[], depth: number): Json {
    const items = values.map((value) => {
      if (value.wire === DELIMITED) return this.delimited(value.bytes, depth + 1);
      return value.wire === VARINT ? SCALARS.int64.read(value.bytes) : fixedValue(value);
    });
    return items.length === 1 ? (items[0] as Json) : (guessMap(items) ?? items);
  }

  /** Text, a message or other bytes: the wire does not say which. */
  delimited(bytes: Buffer, depth: number): Json {
    const message = bytes.length > 0 ? this.open(bytes, depth) : undefined;
    const isUnicode = isUtf8(bytes);
    if (isUnicode && !bytes.some(isControl)) {
      return message?.exact && this.isMessageOfText(bytes, message) ? this.fields(message, depth) : bytes.toString();
    }
    if (message?.exact) return this.fields(message, depth);
    // Bytes keep their length when they are redacted, so a message that is kept as bytes still parses.
    const isText = isUnicode && !message && depth < MAX_DEPTH && this.left > 0 && isMostlyText(bytes);
    return isText ? bytes.toString() : tagged('bytes', bytes.toString('base64'));
  }

  private fields({ fields }: WireMessage, depth: number): JsonObject {
    return new Map([...fields].map(([number, values]) => [String(number), this.field(values, depth)]));
  }

  /** A tag and a length can both be printable: field 1 is a line feed. Few texts start with their own length. */
  private isMessageOfText(bytes: Buffer, { fields }: WireMessage): boolean {
    const values = [...fields.values()].flat();
    if (bytes[0] !== NEWLINE && values.some(({ wire }) => wire !== DELIMITED)) return false;
    return values.some((value) => this.holdsSecret(value.bytes.toString())) || !this.holdsSecret(bytes.toString());
  }
}

function writeValue(value: Json): WireValue {
  if (typeof value === 'string') return delimited(Buffer.from(value));
  if (!(value instanceof Map)) return { wire: VARINT, bytes: SCALARS.int64.write(value) };
  const [[kind, inner] = ['', null]] = value;
  if (kind === 'bytes') return delimited(Buffer.from(scalarText(inner), 'base64'));
  const scalar = scalarNamed(kind);
  return scalar ? { wire: scalar.wire, bytes: scalar.write(inner) } : delimited(writeByNumber(value));
}

/** The bytes that `NumberReader.delimited` read. */
export const writeDelimited = (value: Json): Buffer => writeValue(value).bytes;

function entriesOf(value: Json): Json[] | undefined {
  const [[kind, entries] = ['', null]] = value instanceof Map ? value : [];
  if (!GUESSED_MAPS.includes(kind) || !(entries instanceof Map)) return undefined;
  return [...entries].map(([key, item]) => {
    const entry = tagged('1', kind === 'map' ? key : new RawNumber(key));
    return item === null ? entry : entry.set('2', item);
  });
}

export function writeNumbered(key: string, value: Json): WireField[] {
  const number = fieldNumber(key);
  if (number === undefined) throw new ProtobufError(`the number of the field "${key}" is not known`);
  const items = Array.isArray(value) ? value : (entriesOf(value) ?? [value]);
  return items.map((item) => ({ number, ...writeValue(item) }));
}

export function writeByNumber(message: JsonObject): Buffer {
  const raw = message.get(RAW);
  if (raw !== undefined) return writeDelimited(raw);
  return writeMessage([...message].flatMap(([key, value]) => writeNumbered(key, value)));
}
