// Decides which values are too large for the cassette itself.

import { asBuffer } from '../base/bytes.js';
import { shortDigest } from '../base/digest.js';
import { mapChildren } from '../base/json/path.js';
import { type Json, type JsonObject, mappingOf } from '../base/json/value.js';
import { writeJson } from '../base/json/write.js';
import { renameKeys } from './side-files.js';
import { oneLine } from './yaml/emit.js';

const LONGEST_TEXT = 64 * 1024;
/** An embedding of 3,072 floats in base64 still fits. */
const LONGEST_BASE64 = 16 * 1024;
const LONGEST_JSON = 2 ** 20;
const LONGEST_MEDIA = 1024;
const DATA_URL = /^data:[\w.+/=;-]{0,100};base64,/;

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

export class SideFileWriter {
  readonly files = new Map<string, Uint8Array>();
  private readonly references = new Set<Json>();

  add(bytes: Uint8Array, extension = mediaExtension(bytes) ?? 'bin'): string {
    const name = `${shortDigest(bytes)}.${extension}`;
    this.files.set(name, bytes);
    return name;
  }

  /** A reference to a reply's JSON, if it is too long for anyone to read in the cassette. */
  moveOutJson(value: Json, style: string | undefined): JsonObject | undefined {
    const text = writeJson(value, style);
    if (text.length <= LONGEST_JSON) return undefined;
    const reference = oneLine(mappingOf({ $file: this.add(Buffer.from(text), 'json'), as: 'json' }));
    this.references.add(reference);
    return reference;
  }

  /** `value` with its large strings moved out. A real key `$file` gains a `$`. */
  moveOut(value: Json): Json {
    if (typeof value === 'string') return value.length > LONGEST_MEDIA ? this.reference(value) : value;
    if (this.references.has(value)) return value;
    const moved = mapChildren(value, (child) => this.moveOut(child));
    return renameKeys(moved, (key) => `$${key}`);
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
