// Old recordings are compared with new ones as if they had been made in this run's folders.

import type { Interaction, StoredInteraction } from '../../cassette/types.js';
import { Mentions } from '../../traffic/folders/mentions.js';
import type { Relocation } from '../../traffic/folders/relocation.js';
import type { Reply } from '../../traffic/http/types.js';
import type { RunFolders } from '../run-folders.js';
import type { MergePlan } from './plan.js';

export class RelocatedRecordings {
  private readonly originals = new Map<Interaction, { stored: StoredInteraction; hasMoved: boolean }>();
  private readonly mentions: Mentions[];
  private asked?: Set<string>;

  constructor(
    private readonly folders: RunFolders,
    private readonly given: MergePlan,
  ) {
    this.mentions = given.fresh.map(({ interaction }) => new Mentions(interaction.request));
  }

  /** The plan for merging into recordings that have been relocated. */
  get plan(): MergePlan {
    const base = this.given.base.map((one) => this.relocate(one));
    return { ...this.given, base, hasMoved: (one) => this.hasMoved(one) };
  }

  /** A path that came in pieces is stored whole, so even in the same folders its reply is cut differently. */
  private hasMoved(interaction: Interaction): boolean {
    const original = this.originals.get(interaction);
    return original !== undefined && (original.hasMoved || interaction.response.body !== original.stored.response.body);
  }

  relocate(stored: StoredInteraction): StoredInteraction {
    const relocation = this.folders.relocationOf(stored);
    if (!relocation) return stored;
    this.fit(stored, relocation);
    let reply: Reply | undefined;
    const relocated = {
      ...stored,
      request: relocation.request,
      // A reply's side files are read only when it is needed.
      get response(): Reply {
        reply ??= relocation.reply(stored.response);
        return reply;
      },
    };
    this.originals.set(relocated, { stored, hasMoved: relocation.hasMoved });
    return relocated;
  }

  original(interaction: StoredInteraction): StoredInteraction {
    return this.originals.get(interaction)?.stored ?? interaction;
  }

  /** Stops at a new request that it equals. Failing that, the last one says which of its paths are literal. */
  private fit(stored: Interaction, relocation: Relocation): void {
    if (!relocation.mayFitAnew(this.mentions)) return;
    const { fresh, keyOf } = this.given;
    this.asked ??= new Set(fresh.map(({ interaction }) => keyOf(interaction).masked));
    const { asked } = this;
    const isAsked = (): boolean => asked.has(keyOf({ ...stored, request: relocation.request }).masked);
    if (asked.size === 0 || isAsked()) return;
    for (const mentions of this.mentions) if (relocation.fitTo(mentions) && isAsked()) return;
  }
}
