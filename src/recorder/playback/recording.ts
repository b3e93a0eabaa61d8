import type { Interaction } from '../../cassette/types.js';
import type { Relocation } from '../../traffic/folders/relocation.js';
import type { Request } from '../../traffic/http/types.js';
import type { Key } from '../../traffic/match/matcher.js';
import type { Sanitised } from '../../traffic/redact/sanitised.js';

/** A stored request under today's rules, and in this run's folders. */
export interface Prepared {
  request: Sanitised<Request>;
  key: Key;
  relocation?: Relocation;
}

/** An interaction that a run may play. Its request is prepared when first needed, as most of a long history's never are. */
export class Recording {
  played = false;
  /** When it last played, by the clock of the run's `Writes`, and how often it has played again. */
  playedAt = -1;
  repeats = 0;
  /** Worked out when first needed. */
  grantsToken?: boolean;

  /** `position` is its place in the cassette, from 0. `historyLength` is the matcher's. */
  constructor(
    public interaction: Interaction & { line?: number },
    readonly position: number,
    readonly historyLength: number,
    private state: Prepared | ((interaction: Interaction) => Prepared),
  ) {}

  get prepared(): Prepared {
    if (typeof this.state === 'function') this.state = this.state(this.interaction);
    return this.state;
  }

  get request(): Sanitised<Request> {
    return this.prepared.request;
  }

  get key(): Key {
    return this.prepared.key;
  }

  get relocation(): Relocation | undefined {
    return this.prepared.relocation;
  }
}
