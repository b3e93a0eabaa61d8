import type { Cassette } from '../cassette/types.js';
import type { Protocol } from '../runs/protocol.js';
import type { Settings } from '../settings/table.js';

/** What a session needs to know about the agents under test. */
export interface Agents {
  protocol?: Protocol;
  /** The definition that this cassette is tied to, if the settings name one. */
  stampFor(cassette: string): Promise<Cassette['agent']>;
}

export function agentsOf(_settings: Settings): Agents {
  return { stampFor: async () => undefined };
}
