// A cassette's text: each interaction as it stood before, or written anew.
import { unlessBadInput } from '../base/error.js';
import { type Json, mappingOf } from '../base/json/value.js';
import { groupBy } from '../base/lists.js';
import { History } from './continuation/history.js';
import { FORMAT_VERSION } from './decode.js';
import { ITEM_MARGIN, type ItemText, withKey } from './layout.js';
import { writeMarks } from './marks.js';
import type { Block, PreviousFile, UnusableBlock } from './previous.js';
import { sameInteraction, sameRequest } from './same.js';
import { escaped, namesIn, share } from './shared/write.js';
import type { SideFileWriter } from './side-writer.js';
import { newStamp, type Stampable, stampsFor } from './stamps.js';
import type { Cassette, Interaction } from './types.js';
import { writeContinuation, writeReply, writeRequest } from './write.js';
import { emitYaml } from './yaml/emit.js';
import { stringOnOneLine } from './yaml/scalars.js';

/** It also makes git stop at what an older erdo-proxy appended on another branch, whose links have no stamps. */
const UPGRADED = '# Upgraded from format 1.';

export interface Form {
  /** Untouched interactions keep the text that they had. */
  keepsText: boolean;
  /** Requests continue others and share values, and streams are folded. */
  compact: boolean;
}

interface Draft extends Omit<Stampable, 'text'> {
  interaction: Interaction;
  request: Json;
  kept: string | undefined;
}

function isUnchanged(block: Block | undefined, interaction: Interaction): boolean {
  if (!block) return false;
  // A lost side file must not stop a new recording from replacing the old one.
  return (
    block.interaction === interaction ||
    (unlessBadInput(() => sameInteraction(block.interaction, interaction)) ?? false)
  );
}

const itemText = (value: Json, old?: ItemText): string =>
  [...(old?.comments ?? []).map((comment) => ITEM_MARGIN + comment), emitYaml([value], ITEM_MARGIN)].join('\n');

interface Top extends Pick<Cassette, 'agent'> {
  head: readonly string[];
  ids: readonly string[];
  shared: readonly string[];
}

/** A cassette's text as far as the colon of `interactions:`. */
export function textAbove({ head, agent, ids, shared }: Top): string {
  // Two branches that both record against an agent conflict here, since one of them may have changed the agent.
  const about = agent && mappingOf({ name: agent.name, digest: agent.digest, stamp: newStamp(ids.join()) });
  return [
    ...head,
    emitYaml(mappingOf({ version: FORMAT_VERSION, agent: about })),
    ...(shared.length > 0 ? [`shared:\n${shared.join('\n\n')}\n`] : []),
    'interactions:',
  ].join('\n');
}

export class Composer {
  constructor(
    private readonly form: Form,
    private readonly files: SideFileWriter,
    private readonly previous?: PreviousFile,
  ) {}

  text({ agent, interactions }: Cassette<Interaction>, ids: readonly string[]): string {
    const { previous } = this;
    const drafts = this.drafts(interactions, ids);
    const known = new Map([...(previous?.shared ?? [])].map(([name, { value }]) => [name, value]));
    const { requests, values } = share(this.form.compact ? drafts : [], known);
    const items = drafts.map((draft, index) => ({ ...draft, ...this.written(draft, requests[index]) }));
    const stamps = stampsFor(items);
    const texts = new Map(items.map(({ id, text }) => [id, withKey(text, 'stamp', stamps.get(id))]));
    const used = [...items.map(({ request }) => request), ...(previous?.unusable ?? []).map(({ value }) => value)];
    const shared = this.shared(used.flatMap(namesIn), values);
    const list = this.withUnusable(texts);
    const top = textAbove({ head: previous?.head ?? [], agent, ids, shared });
    return [
      list.length > 0 ? `${top}\n${list.join('\n\n')}` : `${top} []`,
      ...(previous?.tail ?? []),
      ...(previous?.version === 1 && !previous.tail.includes(UPGRADED) ? [UPGRADED] : []),
      '',
    ].join('\n');
  }

  private drafts(interactions: readonly Interaction[], ids: readonly string[]): Draft[] {
    const { form, files } = this;
    const above = new Map<string | undefined, Draft>();
    const history = new History();
    return interactions.map((interaction, index) => {
      const id = ids[index] ?? '';
      const block = this.previous?.blocks.get(id);
      const unchanged = isUnchanged(block, interaction);
      const [was, is] = [block?.continued, above.get(block?.continued?.id)?.interaction];
      let kept =
        form.keepsText && unchanged && (!was || (is && sameRequest(was.request, is.request))) ? block?.text : undefined;
      const isInDoubt = block?.isFormat1 && was !== undefined;
      const next = history.add(id, interaction.request, form.compact && (kept === undefined || isInDoubt === true));
      if (isInDoubt && next?.id !== was.id) kept = undefined;
      const anew = (): Json =>
        escaped(
          files.moveOut(next ? writeContinuation(interaction.request, next) : writeRequest(interaction.request, files)),
        );
      const [request, continues] = block && kept !== undefined ? [block.request, was?.id] : [anew(), next?.id];
      const conversation = above.get(continues)?.conversation ?? id;
      const draft = { id, interaction, block, unchanged, kept, request, continues, conversation };
      above.set(id, draft);
      return draft;
    });
  }

  /** A kept text gives way when a value in it has come to be shared. */
  private written(draft: Draft, request = draft.request): { request: Json; text: string } {
    const { id, interaction, block, kept } = draft;
    if (kept !== undefined && request === draft.request) return { request, text: kept };
    const response = this.files.moveOut(writeReply(interaction.response, this.files, this.form.compact));
    return { request, text: itemText(mappingOf({ id, ...writeMarks(interaction), request, response }), block) };
  }

  /** In the order of first use, so that an edited value stays where it was. */
  private shared(names: readonly string[], values: ReadonlyMap<string, Json>): string[] {
    const old = this.previous?.shared ?? new Map<string, ItemText>();
    const wanted = new Set(names);
    if (this.previous?.unusable.length) for (const name of old.keys()) wanted.add(name);
    const order = [...old.keys()];
    return [...wanted].flatMap((name, index) => {
      const value = values.get(name);
      if (value === undefined) return [];
      const replaced = order[index] !== undefined && !wanted.has(order[index]) ? old.get(order[index]) : undefined;
      const kept = this.form.keepsText ? old.get(name)?.text : undefined;
      return kept ?? itemText(mappingOf({ name, value }), old.get(name) ?? replaced);
    });
  }

  /** They are marked, because a later write could mend a link by chance and so give them another meaning. */
  private withUnusable(texts: ReadonlyMap<string, string>): string[] {
    const marked = (block: UnusableBlock): string => {
      const { text, value, problem } = block;
      const members = value instanceof Map ? value : new Map<string, Json>();
      const reason = members.get('unusable') ?? problem;
      if (text === undefined || !this.form.keepsText)
        return itemText(new Map([...members, ['unusable', reason]]), block);
      return members.get('unusable') ? text : withKey(text, 'unusable', stringOnOneLine(problem, false));
    };
    const byPlace = groupBy(this.previous?.unusable ?? [], ({ after }) => (texts.has(after ?? '') ? after : undefined));
    const after = (id?: string): string[] => byPlace.get(id)?.map(marked) ?? [];
    return [...after(), ...[...texts].flatMap(([id, text]) => [text, ...after(id)])];
  }
}
