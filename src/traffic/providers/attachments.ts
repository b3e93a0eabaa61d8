import { asBuffer } from '../../base/bytes.js';
import { shortDigest } from '../../base/digest.js';
import { valueAt } from '../../base/json/path.js';
import type { Json, JsonObject } from '../../base/json/value.js';
import { textAt } from './pick.js';
import type { Attachment } from './types.js';

const KIND = /image|screenshot|audio|video|document|file|upload|resource|inline_?data|b64_json/i;
/** Members that wrap the rest, where a part has no `type` or names one after it. */
const WRAPPER = /^((image|audio|video|document)(_url)?|input_audio|file|(inline|file)(Data|_data)|resource|b64_json)$/;
const DATA = ['data', 'bytes', 'blob', 'file_data', 'b64_json'];
const ADDRESS = ['url', 'uri', 'fileUri', 'file_uri', 'file_url', 'image_url', 'document_url', 'file_id'];
const TYPE = ['media_type', 'mimeType', 'mime_type'];
const NAME = ['filename', 'displayName', 'display_name', 'document_name', 'title', 'name'];

const DOCUMENT_TYPES = new Map(
  Object.entries({
    pdf: 'application/pdf',
    txt: 'text/plain',
    csv: 'text/csv',
    md: 'text/markdown',
    html: 'text/html',
  }),
);

const SIGNATURES: readonly (readonly [start: RegExp, type: string])[] = [
  [/^\x89PNG/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8[79]a/, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
  [/^RIFF.{4}WAVE/s, 'audio/wav'],
  [/^(ID3|\xff[\xf2\xf3\xfb])/, 'audio/mpeg'],
  [/^OggS/, 'audio/ogg'],
  [/^fLaC/, 'audio/flac'],
  [/^%PDF-/, 'application/pdf'],
];

function sizeText(size: number): string {
  if (size < 1000) return `${size} B`;
  return size < 999_950 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

/** What people want to know of it: `image/png, chart.png, 12.3 kB`. */
export function attachmentFacts({ type, name, size, address }: Omit<Attachment, 'label'>): string {
  return [type, name, size === undefined ? address : sizeText(size)].filter(Boolean).join(', ');
}

/** `content` is bytes or base64. Where `type` is no exact media type, the first bytes may tell one. */
export function attached(content: Uint8Array | string, type = 'file', name?: string): Attachment {
  // Base64 is kept as it is, because every later request of a conversation shares that one string.
  const bytes = () => (typeof content === 'string' ? Buffer.from(content, 'base64') : asBuffer(content));
  const all = bytes();
  const start = all.toString('latin1', 0, 12);
  const isExact = type.includes('/') && !type.endsWith('octet-stream');
  const told = isExact ? type : (SIGNATURES.find(([signature]) => signature.test(start))?.[1] ?? type);
  const facts = { type: told, ...(name && { name }), size: all.length };
  return { ...facts, label: `[${attachmentFacts(facts)}, ${shortDigest(all).slice(0, 12)}]`, bytes };
}

function fromDataUrl(url: string, name: string | undefined): Attachment | undefined {
  const [head, type, base64] = /^data:([^,]{0,200}?)(;base64)?,/.exec(url) ?? [];
  if (!head) return undefined;
  const content = url.slice(head.length);
  const unescaped = () =>
    content.replace(/(%[\da-f]{2})+/gi, (run) => `${Buffer.from(run.replaceAll('%', ''), 'hex')}`);
  return attached(base64 ? content : Buffer.from(unescaped()), type || undefined, name);
}

/** Bedrock and OpenAI's sound give a `format`, such as `png`, in place of a media type. */
function typeOfFormat(medium: string, format: string | undefined): string {
  if (!format || format.includes('/')) return format ?? medium;
  return /image|audio|video/.test(medium) ? `${medium}/${format}` : (DOCUMENT_TYPES.get(format) ?? format);
}

function read(part: JsonObject): Attachment | undefined {
  const wrapper = [...part.keys()].find((key) => WRAPPER.test(key) && part.get(key));
  const kind = textAt(part, 'type') ?? wrapper ?? '';
  if (!KIND.test(kind)) return undefined;
  const inner = wrapper === undefined ? part : part.get(wrapper);
  const source = valueAt(inner, 'source');
  const layers = [valueAt(source, 's3Location'), source, inner, part];
  const find = (keys: string[]) => layers.flatMap((layer) => keys.map((key) => textAt(layer, key))).find(Boolean);
  const medium = /image|audio|video|document/.exec(kind)?.[0] ?? 'file';
  const [type, name] = [find(TYPE) ?? typeOfFormat(medium, find(['format'])), find(NAME)];
  const given = find(DATA) ?? find(ADDRESS) ?? (typeof inner === 'string' ? inner : undefined);
  if (given === undefined) return undefined;
  if (textAt(source, 'type') === 'text') return attached(Buffer.from(given), type, name);
  const address = find(DATA) === undefined || /^https?:\/\/\S+$/.test(given) ? given : undefined;
  const isBase64 = given !== find(ADDRESS) && /^[\w+/=\r\n-]+$/.test(given.slice(0, 200));
  const held = fromDataUrl(given, name) ?? (isBase64 ? attached(given, type, name) : undefined);
  if (held || !address) return held;
  const facts = { type, ...(name && { name }), address };
  return { ...facts, label: `[${attachmentFacts(facts)}]` };
}

const known = new WeakMap<JsonObject, Attachment>();

/** The image, sound or file that a part of a message holds or points to. */
export function attachmentOf(part: Json): Attachment | undefined {
  if (!(part instanceof Map)) return undefined;
  const attachment = known.get(part) ?? read(part);
  if (attachment) known.set(part, attachment);
  return attachment;
}
