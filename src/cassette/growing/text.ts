// A cassette's bytes, and where each interaction stands in them.
import { sum } from '../../base/lists.js';
import type { StoredInteraction } from '../types.js';

const BETWEEN_ITEMS = '\n\n';
const SPARE = 1.25;

/** `start` is counted in bytes from the first item, and `index` in items. */
interface Place {
  interaction: StoredInteraction;
  index: number;
  start: number;
  size: number;
  rows: number;
  /** How many lines of comments stand above its dash. */
  above: number;
}

/** New text for an interaction. One that is new itself goes `after` an old one. */
export interface Edit {
  interaction: StoredInteraction;
  text: string;
  after?: StoredInteraction;
}

const rowsIn = (text: string): number => text.split('\n').length;

const measured = (text: string): Pick<Place, 'size' | 'rows' | 'above'> => ({
  size: Buffer.byteLength(text),
  rows: rowsIn(text),
  above: rowsIn(text.slice(0, text.search(/^ {2}- /m))) - 1,
});

export class CassetteText {
  /** They stay as they are until the next edit but one. */
  bytes: Buffer;
  /** Two buffers take turns. A new one for each write would have the whole heap collected every few writes. */
  private memory: [current: Buffer, other: Buffer];
  private readonly list: Place[] = [];
  private readonly places = new Map<StoredInteraction, Place>();
  private topSize: number;
  private topRows: number;

  /** `top` is all that stands before the first of `items`. */
  constructor(bytes: Buffer, top: string, items: readonly Edit[]) {
    [this.bytes, this.memory] = [bytes, [bytes, Buffer.alloc(0)]];
    [this.topSize, this.topRows] = [Buffer.byteLength(top), rowsIn(top)];
    for (const item of items) this.list.push(this.newPlace(item));
    this.renumber(0);
  }

  get interactions(): StoredInteraction[] {
    return this.list.map(({ interaction }) => interaction);
  }

  textOf(interaction: StoredInteraction): string {
    const { start, size } = this.placeOf(interaction);
    return this.bytes.toString('utf8', this.topSize + start, this.topSize + start + size);
  }

  /** Also sets each interaction's line. `edits` are in the order of the result, and `topFor` is asked once it is known. */
  edit(edits: readonly Edit[], topFor: () => string | undefined): void {
    const pieces: Buffer[] = [];
    let from = this.topSize;
    for (const { interaction, text, after } of edits) {
      const { start, size } = this.placeOf(after ?? interaction);
      const at = this.topSize + start + (after ? size : 0);
      pieces.push(this.bytes.subarray(from, at), Buffer.from(after ? BETWEEN_ITEMS + text : text));
      from = this.topSize + start + size;
    }
    pieces.push(this.bytes.subarray(from));
    let first = this.list.length;
    for (const edit of edits.toReversed()) {
      const place = this.placeOf(edit.after ?? edit.interaction);
      if (edit.after) this.list.splice(place.index + 1, 0, this.newPlace(edit));
      else Object.assign(place, measured(edit.text));
      first = place.index;
    }
    const top = topFor();
    const topBytes = top === undefined ? this.bytes.subarray(0, this.topSize) : Buffer.from(top);
    if (top !== undefined) [this.topSize, this.topRows, first] = [topBytes.length, rowsIn(top), 0];
    this.renumber(first);
    this.fill([topBytes, ...pieces]);
  }

  private placeOf(interaction: StoredInteraction): Place {
    return this.places.get(interaction) as Place;
  }

  private newPlace({ interaction, text }: Edit): Place {
    const place = { interaction, index: 0, start: 0, ...measured(text) };
    this.places.set(interaction, place);
    return place;
  }

  private renumber(first: number): void {
    for (let index = first; index < this.list.length; index++) {
      const place = this.list[index] as Place;
      const last = index > 0 ? this.list[index - 1] : undefined;
      place.index = index;
      place.start = last ? last.start + last.size + BETWEEN_ITEMS.length : 0;
      place.interaction.line = place.above + (last ? last.interaction.line - last.above + last.rows + 1 : this.topRows);
    }
  }

  private fill(pieces: readonly Buffer[]): void {
    const size = sum(pieces, ({ length }) => length);
    const [current, other] = this.memory;
    const target = other.length >= size ? other : Buffer.allocUnsafeSlow(Math.ceil(size * SPARE));
    let at = 0;
    for (const piece of pieces) at += piece.copy(target, at);
    [this.bytes, this.memory] = [target.subarray(0, size), [target, current]];
  }
}
