import { asBuffer } from '../base/bytes.js';
import { shortDigest } from '../base/digest.js';
import { InputError } from '../base/error.js';
import { parseJson } from '../base/json/parse.js';
import { mapChildren } from '../base/json/path.js';
import type { Json } from '../base/json/value.js';
import { clipOf } from '../traffic/messages/two-way.js';
import type { Clip } from '../traffic/messages/types.js';
import { keyRenamer } from './dollar-keys.js';
import type { Field } from './field.js';

export const SIDE_FILE_NAME = /^[0-9a-f]{16}\.[a-z0-9]{1,8}$/;

/** Every word in `text` that could name a side file. */
export const sideFileNamesIn = (text: string): string[] =>
  text.match(/(?<=file"?: ?["']?)[0-9a-f]{16}\.[a-z0-9]{1,8}/g) ?? [];

const LFS_POINTER = 'version https://git-lfs.';

export const clipName = (clip: Clip): string => `${clip.digest()}.raw`;

export const renameKeys = keyRenamer(/^\$+file$/);

/** Undoes what git and editors do to line ends, a file's last line and its start. The name proves the result right. */
function asRecorded(bytes: Buffer, name: string): Buffer | undefined {
  if (name.startsWith(shortDigest(bytes))) return bytes;
  const text = bytes.toString('latin1').replace(/^\xef\xbb\xbf/, '');
  const unix = text.replaceAll('\r\n', '\n');
  for (const version of new Set([text, unix, unix.replaceAll('\n', '\r\n')])) {
    const cut = version.slice(0, version.endsWith('\r\n') ? -2 : version.endsWith('\n') ? -1 : undefined);
    for (const candidate of new Set([version, cut, `${version}\n`, `${version}\r\n`])) {
      const repaired = Buffer.from(candidate, 'latin1');
      if (name.startsWith(shortDigest(repaired))) return repaired;
    }
  }
  return undefined;
}

const isLfsPointer = (bytes: Buffer): boolean => bytes.toString('latin1', 0, LFS_POINTER.length) === LFS_POINTER;

export const isEdited = (bytes: Buffer, name: string): boolean => !isLfsPointer(bytes) && !asRecorded(bytes, name);

export class SideFileReader {
  /** How many references have been followed. */
  uses = 0;
  private readonly texts = new Map<string, string>();

  constructor(
    private readonly read: (name: string) => Uint8Array,
    private readonly sizeOf?: (name: string) => number,
  ) {}

  private nameIn(field: Field): string {
    this.uses++;
    return field.matching(SIDE_FILE_NAME, 'the name of a side file, such as 0123456789abcdef.png, with no folder');
  }

  bytes(field: Field): Buffer {
    const name = this.nameIn(field);
    const bytes = asBuffer(this.read(name));
    const recorded = asRecorded(bytes, name);
    if (!recorded && isLfsPointer(bytes)) {
      field.fail(`the side file ${name} is only a Git LFS pointer. Run "git lfs pull".`);
    }
    return recorded ?? bytes;
  }

  /** Its file is read only when its bytes are wanted, and is not kept. */
  clip(field: Field, size: number): Clip {
    this.uses++;
    const name = field.matching(/^[0-9a-f]{16}\.raw$/, 'the name of a side file, such as 0123456789abcdef.raw');
    const read = (): Buffer => {
      const stored = asBuffer(this.read(name));
      const bytes = stored.length === size ? stored : (asRecorded(stored, name) ?? stored);
      if (bytes.length === size) return bytes;
      const way = isLfsPointer(bytes) ? 'Run "git lfs pull".' : 'Restore it, or re-record with --refresh.';
      throw new InputError(`the side file ${name} has ${bytes.length} bytes, and its cassette says ${size}. ${way}`);
    };
    return { ...clipOf(size, read, name.slice(0, 16)), isWhole: () => this.sizeOf?.(name) === size };
  }

  /** `field` with each reference replaced by the string that it stands for. */
  moveIn(field: Field): Field {
    const { value } = field;
    if (value instanceof Map && value.has('$file'))
      return field.holding(value.get('as') === 'json' ? this.json(field) : this.text(field));
    if (!(value instanceof Map || Array.isArray(value))) return field;
    const items = Array.isArray(value) ? field.items() : undefined;
    const moved = mapChildren(
      value,
      (_, key) => this.moveIn(items?.[Number(key)] ?? field.get(String(key))).value ?? null,
    );
    return field.holding(renameKeys(moved, (key) => key.slice(1)));
  }

  private json(reference: Field): Json {
    reference.mapping(['$file', 'as']);
    const file = reference.get('$file');
    const text = this.bytes(file).toString();
    // A reply's structure is checked before its side files are read, with nothing in their place.
    const value = text === '' ? null : parseJson(text);
    return value === undefined
      ? file.fail(`the side file ${file.text()} is not JSON. Restore it, or re-record with --refresh.`)
      : value;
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
