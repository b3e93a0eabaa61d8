// Large values live beside the cassette, in files named by their content. `{$file: NAME}` stands for one.
import { createHash } from 'node:crypto';
import { asBuffer } from '../exchange/bytes.js';
import { mapChildren } from '../json/path.js';
import type { Json, JsonObject } from '../json/value.js';
import { type Field, mappingOf } from './field.js';
import { oneLine } from './yaml/emit.js';

export const SIDE_FILE_NAME = /^[0-9a-f]{16}\.[a-z0-9]{1,8}$/;

const LONGEST_TEXT = 64 * 1024;
/** An embedding of 3,072 floats in base64 still fits. */
const LONGEST_BASE64 = 16 * 1024;
const LONGEST_MEDIA = 1024;
const DATA_URL = /^data:[\w.+/=;-]{0,100};base64,/;
const REFERENCE_KEY = /^\$+file$/;

const SIGNATURES = Object.entries({
  png: /^\x89PNG/,
  jpg: /^\xff\xd8\xff/,
  gif: /^GIF8[79]a/,
  webp: /^RIFF.{4}WEBP/s,
  wav: /^RIFF.{4}WAVE/s,
  pdf: /^%PDF-/,
  mp3: /^ID3/,
  ogg: /^OggS/,
  mp4: /^.{4}ftyp/s,
});

function mediaExtension(bytes: Uint8Array): string | undefined {
  const start = asBuffer(bytes).toString('latin1', 0, 12);
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

const hashOf = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex').slice(0, 16);

function renameKeys(value: JsonObject, rename: (key: string) => string): JsonObject {
  for (const key of value.keys()) {
    if (key[0] !== '$' || !REFERENCE_KEY.test(key)) continue;
    return new Map([...value].map(([name, item]) => [REFERENCE_KEY.test(name) ? rename(name) : name, item]));
  }
  return value;
}

export class SideFileWriter {
  readonly files = new Map<string, Uint8Array>();

  add(bytes: Uint8Array, extension = mediaExtension(bytes) ?? 'bin'): string {
    const name = `${hashOf(bytes)}.${extension}`;
    this.files.set(name, bytes);
    return name;
  }

  /** `value` with its large strings moved out. A real key `$file` gains a `$`. */
  moveOut(value: Json): Json {
    if (typeof value === 'string') return value.length > LONGEST_MEDIA ? this.reference(value) : value;
    const moved = mapChildren(value, (child) => this.moveOut(child));
    return moved instanceof Map ? renameKeys(moved, (key) => `$${key}`) : moved;
  }

  private reference(text: string): Json {
    const prefix = DATA_URL.exec(text)?.[0];
    const encoded = text.slice(prefix?.length);
    const bytes = Buffer.from(encoded, 'base64');
    const worthAFile = prefix || encoded.length > LONGEST_BASE64 || mediaExtension(bytes);
    // A run of letters is valid base64 too, but is better kept as the text that it is.
    const looksEncoded = prefix || (/[A-Z]/.test(encoded) && /[a-z]/.test(encoded));
    if (worthAFile && looksEncoded && bytes.toString('base64') === encoded) {
      return oneLine(mappingOf({ $file: this.add(bytes), as: 'base64', prefix }));
    }
    if (text.length <= LONGEST_TEXT || /\p{Surrogate}/u.test(text)) return text;
    return oneLine(mappingOf({ $file: this.add(Buffer.from(text), 'txt') }));
  }
}

/** Git may have changed a text file's line ends. The name says what they were. */
function withRecordedLineEnds(bytes: Buffer, name: string): Buffer {
  if (name.startsWith(hashOf(bytes))) return bytes;
  const unix = bytes.toString('latin1').replaceAll('\r\n', '\n');
  const versions = [unix, unix.replaceAll('\n', '\r\n')].map((text) => Buffer.from(text, 'latin1'));
  return versions.find((version) => name.startsWith(hashOf(version))) ?? bytes;
}

export class SideFileReader {
  /** How many references have been followed. */
  uses = 0;
  private readonly texts = new Map<string, string>();

  constructor(private readonly read: (name: string) => Uint8Array) {}

  private nameIn(field: Field): string {
    this.uses++;
    return field.matching(SIDE_FILE_NAME, 'the name of a side file, such as 0123456789abcdef.png, with no folder');
  }

  bytes(field: Field): Buffer {
    const name = this.nameIn(field);
    const bytes = asBuffer(this.read(name));
    return bytes.includes(0x0a) && !bytes.includes(0) ? withRecordedLineEnds(bytes, name) : bytes;
  }

  /** `field` with each reference replaced by the string that it stands for. */
  moveIn(field: Field): Field {
    const { value } = field;
    if (value instanceof Map && value.has('$file')) return field.holding(this.text(field));
    if (!(value instanceof Map || Array.isArray(value))) return field;
    const items = Array.isArray(value) ? field.items() : undefined;
    const moved = mapChildren(
      value,
      (_, key) => this.moveIn(items?.[Number(key)] ?? field.get(String(key))).value ?? null,
    );
    return field.holding(moved instanceof Map ? renameKeys(moved, (key) => key.slice(1)) : moved);
  }

  private text(reference: Field): string {
    reference.mapping(['$file', 'as', 'prefix']);
    const [file, as, prefix] = [reference.get('$file'), reference.get('as'), reference.get('prefix')];
    const encoding = as.given ? as.choice('base64') : 'utf8';
    const key = `${this.nameIn(file)} ${encoding}`;
    const text = this.texts.get(key) ?? this.bytes(file).toString(encoding);
    this.texts.set(key, text);
    return (prefix.given ? prefix.text() : '') + text;
  }
}
