// What a write keeps from the file that it replaces: the text of untouched interactions, comments, shared values, and
// the interactions that cannot be used.
import { valueAt } from '../base/json/path.js';
import type { Json } from '../base/json/value.js';
import { type CassetteSource, type Decoded, decodeWithLayout } from './decode.js';
import { type ItemText, Lines, REQUEST_LINE, withKey } from './layout.js';
import type { StoredInteraction, Unusable } from './types.js';

export interface Block extends ItemText {
  interaction: StoredInteraction;
  /** Its request as it is written. */
  request: Json;
  continued: StoredInteraction | undefined;
  /** The ids of all turns that `continues` ties it to. They share this list. */
  conversation: string[];
  stamp: string | undefined;
  /** Format 1 also let a request continue one of another conversation. */
  isFormat1: boolean;
}

export interface SharedBlock extends ItemText {
  value: Json;
}

export interface UnusableBlock extends ItemText, Unusable {
  value: Json;
  /** The id of the usable interaction above it. */
  after: string | undefined;
}

export interface PreviousFile extends Omit<Decoded, 'yaml' | 'items'> {
  source: CassetteSource;
  /** Comments that belong to no interaction. */
  head: string[];
  tail: string[];
  blocks: Map<string, Block>;
  shared: Map<string, SharedBlock>;
  unusable: UnusableBlock[];
}

/** The shared values, and the comments around them above the line `stop`. */
function sharedIn(lines: Lines, list: Json | undefined, stop: number): Pick<PreviousFile, 'shared' | 'head'> {
  const values = Array.isArray(list) ? list : [];
  const above = lines.all.slice(0, stop);
  const key = above.findIndex((line) => line.startsWith('shared:'));
  const limit = key === -1 ? -1 : above.findIndex((line, index) => index > key && /^\w/.test(line));
  const dashes = above.flatMap((line, index) => (index > key && index < limit && line.startsWith('  - ') ? index : []));
  const { start, end, items } = lines.list(dashes.length === values.length ? dashes : [], Math.max(limit, 0));
  const shared = new Map<string, SharedBlock>();
  for (const [index, item] of values.entries()) {
    const block = { comments: [], text: undefined, ...items[index], value: valueAt(item, 'value') ?? null };
    // Two values under one name are both kept, for the interactions that wait on one of them.
    let name = String(valueAt(item, 'name'));
    for (; shared.has(name) && shared.get(name)?.text !== block.text; block.text = undefined) name += '-other';
    shared.set(name, block);
  }
  return { shared, head: [...lines.commentsBetween(0, start), ...lines.commentsBetween(end, stop)] };
}

export function readPrevious(text: string, source: CassetteSource): PreviousFile {
  const { yaml, items: read, ...decoded } = decodeWithLayout(text, source);
  const { version } = decoded;
  const lines = new Lines(text, yaml.comments);
  const { start, end, items } = lines.list(
    read.map(({ line }) => line - 1),
    lines.all.length,
  );
  const blocks = new Map<string, Block>();
  const unusable: UnusableBlock[] = [];
  let after: string | undefined;
  for (const [index, item] of read.entries()) {
    const value = valueAt(yaml.value, 'interactions', index) ?? null;
    const { comments = [], text: found = '' } = items[index] ?? {};
    const own = valueAt(value, 'id') !== undefined && REQUEST_LINE.test(found) ? found : undefined;
    const kept = { comments, text: own && version === 1 ? withKey(own, 'format', '1') : own };
    if ('problem' in item) {
      const marked = version === 1 && value instanceof Map ? new Map([['format', 1], ...value]) : value;
      unusable.push({ ...item, ...kept, value: marked, after });
      continue;
    }
    const [request = null, stamp] = [valueAt(value, 'request'), valueAt(value, 'stamp')];
    const continues = valueAt(request, 'continues');
    const base = continues === undefined ? undefined : blocks.get(String(continues));
    const conversation = base?.conversation ?? [];
    conversation.push(item.id);
    blocks.set(item.id, {
      ...kept,
      interaction: item,
      request,
      continued: base?.interaction,
      conversation,
      stamp: stamp ? String(stamp) : undefined,
      isFormat1: version === 1,
    });
    after = item.id;
  }
  const tail = lines.commentsBetween(end, lines.all.length);
  return {
    ...decoded,
    source,
    blocks,
    unusable,
    tail,
    ...sharedIn(lines, valueAt(yaml.value, 'shared'), start),
  };
}
