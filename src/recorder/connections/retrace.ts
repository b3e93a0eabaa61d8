// Whether another recording fits all that a client has said so far.
import { Overlap } from '../../traffic/connections/overlap.js';
import type { StoredMessage } from '../../traffic/connections/stored.js';
import type { Doubt } from '../../traffic/match/doubt.js';
import type { ClientChannel } from './channel.js';
import { Cursor } from './cursor.js';
import type { Attempt } from './explain.js';
import type { RecordedConnection } from './recorded.js';

export const SWITCHED: Doubt = {
  place: 'its first messages',
  why: 'they had been answered from another recording that begins alike, whose answers differ.',
  setting: 'Give each test its own cassette (--per-test), or make the connections in their recorded order.',
};

export interface Retraced {
  cursor: Cursor;
  overlap: Overlap;
  /** What this recording has before the client's latest message, and the client has not had. */
  unsent: StoredMessage[];
}

export function retrace(
  recorded: RecordedConnection,
  channel: ClientChannel,
  passed: readonly StoredMessage[],
): Retraced | Attempt {
  const cursor = new Cursor(recorded, channel);
  const overlap = new Overlap(cursor.echoes.ids);
  for (const one of passed) if (one.message.from === 'server') overlap.had(one);
  const unsent: StoredMessage[] = [];
  for (const [reached, one] of passed.filter(({ message }) => message.from === 'client').entries()) {
    for (const due of cursor.due()) if (due.message.kind === 'head' || !overlap.covers(due)) unsent.push(due);
    const mismatch = cursor.hear(one);
    if (mismatch) return { recorded, reached, mismatch };
  }
  return { cursor, overlap, unsent };
}
