import { hash } from 'node:crypto';
import { parseEmbedded } from '../../base/json/parse.js';
import type { Json } from '../../base/json/value.js';
import { addToGroup } from '../../base/lists.js';
import { withBytes } from '../messages/two-way.js';
import { textAt } from '../providers/pick.js';
import { differOnlyInIds, type IdPairs } from './ids.js';
import { rpcPartsOf } from './rpc.js';
import type { StoredMessage } from './stored.js';

/** Audio and binary data count too, by their digest. */
function contentOf({ message, bytes }: StoredMessage): Json {
  const text = bytes ? withBytes(message.text, hash('sha256', bytes, 'base64')) : message.text;
  return parseEmbedded(text) ?? text;
}

function kindOf(value: Json): string {
  if (!(value instanceof Map)) return '';
  const { method, id } = value.has('jsonrpc') ? rpcPartsOf(value) : { method: undefined, id: undefined };
  return method ?? id ?? textAt(value, 'type') ?? value.keys().next().value ?? '';
}

/** What a client has had from one source, when another recording or upstream takes over and says it again. */
export class Overlap {
  /** Whether the second source has said anything differently, ids and clocks aside. */
  differs = false;
  /** How many of the messages that the client has had are not paired yet. */
  unpaired = 0;
  private readonly byKind = new Map<string, Json[]>();

  constructor(private readonly ids: IdPairs) {}

  had(message: StoredMessage): void {
    const value = contentOf(message);
    addToGroup(this.byKind, kindOf(value), value);
    this.unpaired++;
  }

  /** Whether the client has had a message of this kind, which this one is then taken to be. */
  covers(message: StoredMessage): boolean {
    const value = contentOf(message);
    const group = this.byKind.get(kindOf(value));
    const had = group?.shift();
    if (had !== undefined) this.unpaired--;
    if (group && (had === undefined || !this.ids.learn(had, value))) this.differs = true;
    return group !== undefined;
  }

  /** Whether the client has had this very message, which the first source gave a little earlier. */
  repeats(message: StoredMessage): boolean {
    const value = this.unpaired > 0 ? contentOf(message) : undefined;
    const had = value === undefined ? undefined : this.byKind.get(kindOf(value))?.[0];
    return had !== undefined && value !== undefined && differOnlyInIds(had, value) && this.covers(message);
  }
}
