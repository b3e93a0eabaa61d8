// Which of a cassette's interactions and shared values bear on how a new interaction is written.
import { hash } from 'node:crypto';
import type { Json } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { addToGroup, cached } from '../../base/lists.js';
import { History } from '../continuation/history.js';
import type { Block } from '../previous.js';
import { escaped, namesIn, sharableIn } from '../shared/write.js';
import { SideFileWriter } from '../side-writer.js';
import type { Interaction, StoredInteraction } from '../types.js';
import { writeRequest } from '../write.js';

export interface Item {
  interaction: StoredInteraction;
  stamp: string | undefined;
  /** The shared values that it refers to. */
  names: string[];
  /** Digests of its values that could come to be shared. */
  values: string[];
  parent: Item | undefined;
  firstChild: Item | undefined;
  /** All that `continues` ties it to. They share this. */
  conversation: { turns: Item[]; isStamped?: boolean };
}

const digestOf = (value: Json): string => hash('sha256', writeJson(value), 'base64');

/** Whether a new turn would leave the stamps of the others as they are. Once they are right, each write keeps them so. */
function isStamped(conversation: Item['conversation']): boolean {
  const expected = conversation.turns[0]?.stamp;
  const isRight = ({ parent, firstChild, stamp }: Item): boolean =>
    stamp === (parent && firstChild ? undefined : expected);
  conversation.isStamped ||= expected !== undefined && conversation.turns.every(isRight);
  return conversation.isStamped;
}

/** With the turns that each continues, and those that lead from it to a last turn, whose stamp vouches for it. */
export function withTheirTurns(items: readonly Item[]): Item[] {
  const all = new Set<Item>();
  for (const item of items) {
    if (all.has(item)) continue;
    if (!isStamped(item.conversation)) for (const turn of item.conversation.turns) all.add(turn);
    let last = item;
    while (last.firstChild) last = last.firstChild;
    for (let turn: Item | undefined = last; turn && !all.has(turn); turn = turn.parent) all.add(turn);
  }
  return [...all];
}

export class Links {
  readonly items = new Map<string, Item>();
  private readonly history = new History();
  private readonly namesByValue = new Map<string, string[]>();
  private readonly itemsByValue = new Map<string, Set<Item>>();

  addShared(name: string, value: Json): void {
    addToGroup(this.namesByValue, digestOf(value), name);
  }

  /** Notes how an interaction is written now. New ones must come in the file's order. */
  note(block: Block): Item {
    const { interaction, request, stamp } = block;
    const item = cached(this.items, interaction.id, () => this.newItem(block));
    for (const value of item.values) this.itemsByValue.get(value)?.delete(item);
    Object.assign(item, { stamp, names: namesIn(request), values: sharableIn(request).map(digestOf) });
    for (const value of item.values) cached(this.itemsByValue, value, () => new Set()).add(item);
    return item;
  }

  /** Those that it could continue, were it to stand at the end. */
  near({ request }: Interaction): Item[] {
    return this.history.near(request).flatMap((id) => this.items.get(id) ?? []);
  }

  /** What has one of its long values already. */
  sharingWith({ request }: Interaction): { items: Item[]; names: string[] } {
    const files = new SideFileWriter();
    // A continuation has some of these, and no others.
    const values = sharableIn(escaped(files.moveOut(writeRequest(request, files)))).map(digestOf);
    return {
      items: values.flatMap((value) => [...(this.itemsByValue.get(value) ?? [])]),
      names: values.flatMap((value) => this.namesByValue.get(value) ?? []),
    };
  }

  private newItem({ interaction, continued, stamp }: Block): Item {
    const parent = continued && this.items.get(continued.id);
    const conversation = parent?.conversation ?? { turns: [] };
    const item: Item = { interaction, stamp, names: [], values: [], parent, firstChild: undefined, conversation };
    conversation.turns.push(item);
    if (parent) parent.firstChild ??= item;
    this.history.add(interaction.id, interaction.request, false);
    return item;
  }
}
