// Ids in messages. They are swapped in the text, as whole values under a name that ends in "id", so layout stays.
import { differences } from '../../base/json/diff.js';
import type { Json } from '../../base/json/value.js';

const ID_MEMBER = /("(?:\w*_)?id"\s*:\s*"|"\w+Id"\s*:\s*")([^"\\]+)(?=")/g;
const ID_NAME = /(^|_)id$|\wId$/;
const CLOCK_NAME = /(^|_)(at|created|timestamp)$|\wAt$/;

export const withoutIds = (text: string): string => text.replace(ID_MEMBER, '$1');

/** The ids that one party knows by other names than the client does. */
export class IdPairs {
  private readonly ofClient = new Map<string, string>();
  private readonly ofOther = new Map<string, string>();

  /** An id that is paired already keeps its pair. */
  add(client: string, other: string): void {
    if (client === other || this.ofClient.has(other) || this.ofOther.has(client)) return;
    this.ofClient.set(other, client);
    this.ofOther.set(client, other);
  }

  readonly forClient = (text: string): string => swapped(text, this.ofClient);
  readonly fromClient = (text: string): string => swapped(text, this.ofOther);

  /** Pairs the ids of two versions of one message. Returns whether they say the same but for ids and clocks. */
  learn(seenByClient: Json, other: Json): boolean {
    let isSame = true;
    for (const { path, before, after } of differences(seenByClient, other)) {
      const name = String(path.at(-1));
      if (ID_NAME.test(name) && typeof before === 'string' && typeof after === 'string') this.add(before, after);
      else isSame &&= CLOCK_NAME.test(name);
    }
    return isSame;
  }
}

export const differOnlyInIds = (a: Json, b: Json): boolean => new IdPairs().learn(a, b);

function swapped(text: string, swaps: ReadonlyMap<string, string>): string {
  return swaps.size === 0 ? text : text.replace(ID_MEMBER, (_, name, id) => name + (swaps.get(id) ?? id));
}
