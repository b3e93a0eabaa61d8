// Adds to a cassette without going over what else it holds. The ordinary encoder is given an excerpt, of all that the
// new interactions could continue or share a value with, and its result is put back in place.
import { unlessBadInput } from '../../base/error.js';
import { decodeText } from '../../base/text.js';
import { Composer, textAbove } from '../compose.js';
import { MAX_COPIED_ITEMS } from '../continuation/apply.js';
import type { CassetteSource } from '../decode.js';
import { type EncodedCassette, encodeOver } from '../encode.js';
import { idsFor } from '../ids.js';
import { type PreviousFile, readPrevious } from '../previous.js';
import { SideFileWriter } from '../side-writer.js';
import type { Cassette, Storable, StoredInteraction } from '../types.js';
import { type Item, Links, withTheirTurns } from './links.js';
import { CassetteText, type Edit } from './text.js';

/** A comment that would belong to the next item, if one came to stand there. */
const LOOSE_COMMENT = /\n {0,2}#.*$/;

export interface Addition {
  interaction: Storable;
  /** The nearest old interaction above it. */
  after: StoredInteraction;
}

export interface Grown extends Pick<EncodedCassette, 'sideFiles' | 'clips'> {
  /** Each addition as the text has it. */
  stored: StoredInteraction[];
}

/** Whether writing it again would change nothing, wherever new items came to stand. */
function isSettled(file: PreviousFile, bytes: Buffer): boolean {
  const { cassette, blocks, shared, unusable, isUsualYaml } = file;
  if (!isUsualYaml) return false;
  if (unusable.length > 0 || [...shared.values()].some(({ comments }) => comments.length > 0)) return false;
  if (blocks.size === 0 || LOOSE_COMMENT.test([...blocks.values()].at(-1)?.text ?? '')) return false;
  if ([...blocks.values(), ...shared.values()].some(({ text }) => text === undefined)) return false;
  const composer = new Composer({ keepsText: true, compact: true }, new SideFileWriter(), file);
  return unlessBadInput(() => bytes.equals(Buffer.from(composer.text(cassette, [...blocks.keys()])))) ?? false;
}

/** `unwritten` is emptied: a reply that is wanted later finds its side files in their folder. */
function readBeforeWriting(text: string, unwritten: Map<string, Uint8Array>, source: CassetteSource): PreviousFile {
  const readSideFile = (name: string): Uint8Array => unwritten.get(name) ?? source.readSideFile(name);
  const file = readPrevious(text, { ...source, readSideFile });
  unwritten.clear();
  return file;
}

export class GrowingCassette {
  cassette: Cassette;
  /** How much text the interactions that were added keep in memory, since each was read from its excerpt. */
  retained = 0;
  private readonly source: CassetteSource;
  private readonly head: string[];
  private readonly links = new Links();
  private readonly text: CassetteText;
  /** The text of each shared value, in the file's order. */
  private shared = new Map<string, string>();
  /** The reader's limit is for the whole file, so no excerpt shows that it has been passed. */
  private copied: number;

  /** Undefined for a file that only a whole write can add to, as after some edits by hand. It keeps and reuses `bytes`. */
  static open(bytes: Buffer, source: CassetteSource): GrowingCassette | undefined {
    const file = readPrevious(decodeText(bytes, source.file), source);
    return isSettled(file, bytes) ? new GrowingCassette(file, bytes) : undefined;
  }

  private constructor(file: PreviousFile, bytes: Buffer) {
    [this.cassette, this.source, this.head] = [file.cassette, file.source, file.head];
    this.copied = file.copied;
    const items = this.take(file);
    this.text = new CassetteText(bytes, this.top(), items);
  }

  get bytes(): Buffer {
    return this.text.bytes;
  }

  /**
   * Becomes what `encodeCassette` would make of it with `additions`, which are in the file's order. Where it cannot be
   * sure of that, it stays as it is and gives undefined.
   */
  grow(additions: readonly Addition[]): Grown | undefined {
    const excerpt = this.excerptFor(additions);
    if (!excerpt) return undefined;
    const ids = idsFor(
      additions.map(({ interaction }) => interaction),
      this.links.items.keys(),
    );
    const placed = [
      ...excerpt.cassette.interactions.map((interaction) => ({ interaction, line: this.lineOf(interaction) })),
      ...additions.map(({ interaction, after }, at) => ({
        interaction: { ...interaction, id: ids[at] ?? '' },
        line: after.line,
      })),
    ];
    const interactions = placed.sort((a, b) => a.line - b.line).map(({ interaction }) => interaction);
    const { text, sideFiles, clips } = encodeOver({ interactions }, excerpt);
    const result = readBeforeWriting(text, new Map(sideFiles), this.source);
    const newNames = [...result.shared.keys()].filter((name) => !excerpt.shared.has(name));
    const copied = this.copied + result.copied - excerpt.copied;
    if (newNames.some((name) => this.shared.has(name)) || copied > MAX_COPIED_ITEMS) return undefined;

    this.copied = copied;
    const afters = new Map(ids.map((id, at) => [id, additions[at]?.after]));
    const edits = this.take(result).map((edit) => ({ ...edit, after: afters.get(edit.interaction.id) }));
    const last = this.cassette.interactions.at(-1);
    // Shared values stand in the order of first use, and an agent's stamp follows the ids.
    const mayReorder = ({ interaction, after = last }: Edit): boolean =>
      after !== last && this.itemOf(interaction).names.length > 0;
    const changesTop = newNames.length > 0 || edits.some(mayReorder) || this.cassette.agent !== undefined;
    this.text.edit(edits, () => {
      this.cassette = { ...this.cassette, interactions: this.text.interactions };
      return changesTop ? this.top() : undefined;
    });
    this.retained += text.length;
    return { sideFiles, clips, stored: edits.flatMap(({ interaction, after }) => (after ? interaction : [])) };
  }

  private itemOf({ id }: StoredInteraction): Item {
    return this.links.items.get(id) as Item;
  }

  private lineOf(copy: StoredInteraction): number {
    return this.itemOf(copy).interaction.line;
  }

  private excerptFor(additions: readonly Addition[]): PreviousFile | undefined {
    const near = additions.map(({ interaction }) => this.links.near(interaction));
    const isBelow = (items: Item[], at: number): boolean =>
      items.some(({ interaction }) => interaction.line > (additions[at]?.after.line ?? 0));
    if (near.some(isBelow)) return undefined;
    const sharing = additions.map(({ interaction }) => this.links.sharingWith(interaction));
    const items = withTheirTurns([...near.flat(), ...sharing.flatMap(({ items }) => items)]);
    const wanted = new Set([...items, ...sharing].flatMap(({ names }) => names));
    const shared = [...this.shared].flatMap(([name, text]) => (wanted.has(name) ? text : []));
    const interactions = items.map(({ interaction }) => interaction).sort((a, b) => a.line - b.line);
    const list = interactions.map((one) => `\n${this.text.textOf(one)}\n`).join('') || ' []\n';
    return readPrevious(textAbove({ head: [], ids: [], shared }) + list, this.source);
  }

  /** Notes how `file` has each of its items and shared values. */
  private take({ blocks, shared }: PreviousFile): Edit[] {
    for (const [name, { text = '', value }] of shared) {
      if (this.shared.has(name)) continue;
      this.links.addShared(name, value);
      this.shared.set(name, text);
    }
    return [...blocks.values()].map((block) => ({
      interaction: this.links.note(block).interaction,
      text: block.text ?? '',
    }));
  }

  private top(): string {
    const { agent, interactions } = this.cassette;
    const names = new Set(interactions.flatMap((one) => this.itemOf(one).names));
    this.shared = new Map([...names].map((name) => [name, this.shared.get(name) ?? '']));
    const ids = interactions.map(({ id }) => id);
    return `${textAbove({ head: this.head, agent, ids, shared: [...this.shared.values()] })}\n`;
  }
}
