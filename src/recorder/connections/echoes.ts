import { updateAt, valueAt } from '../../base/json/path.js';
import { type Json, sameJson } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { jsonOf } from '../../traffic/connections/api.js';
import { IdPairs } from '../../traffic/connections/ids.js';
import { okReply } from '../../traffic/http/replies.js';
import { addSwaps, echo } from '../../traffic/match/echo.js';
import type { Key } from '../../traffic/match/matcher.js';
import { isWords, mapAsStream } from '../../traffic/messages/two-way.js';
import type { StreamBody, TwoWayMessage } from '../../traffic/messages/types.js';
import { CANCELLED_ID } from '../../traffic/providers/mcp/messages.js';
import type { Recording } from '../playlist.js';
import type { ClientChannel } from './channel.js';

/** No client has more calls open at once. */
const MOST_RPC_IDS = 1000;

/** What this run's client has in place of a recording's ids, masked values and folders. */
export class Echoes {
  readonly ids = new IdPairs();
  private readonly swaps = new Map<string, string>();
  /** The latest first, since a client may use an id again. */
  private readonly rpcIds: Record<'recorded' | 'asked', Json[]> = { recorded: [], asked: [] };
  /** The latest message that was compared, whose paths say how the answer's are to be read. */
  private latest: Recording;

  constructor(
    opening: Recording,
    private readonly channel: ClientChannel,
  ) {
    this.latest = opening;
    addSwaps(this.swaps, opening.key, channel.arrival.parsed.key);
  }

  get swapsRpcIds(): boolean {
    return this.rpcIds.asked.length > 0;
  }

  add(recorded: Recording, asked: Key): void {
    this.latest = recorded;
    addSwaps(this.swaps, recorded.key, asked);
    if (!this.swapsRpcIds && sameJson([...recorded.key.rpcIds], [...asked.rpcIds])) return;
    this.rpcIds.recorded = [...recorded.key.rpcIds, ...this.rpcIds.recorded].slice(0, MOST_RPC_IDS);
    this.rpcIds.asked = [...asked.rpcIds, ...this.rpcIds.asked].slice(0, MOST_RPC_IDS);
  }

  /** A JSON-RPC message, with the recorded id of the call that it cancels. */
  fromClient(message: TwoWayMessage): string {
    const json = this.swapsRpcIds ? jsonOf(message) : undefined;
    const id =
      this.rpcIds.recorded[this.rpcIds.asked.findIndex((one) => sameJson(one, valueAt(json, ...CANCELLED_ID)))];
    return json && id !== undefined ? writeJson(updateAt(json, CANCELLED_ID, () => id)) : message.text;
  }

  applyTo(messages: readonly TwoWayMessage[]): readonly TwoWayMessage[] {
    const isPlain = this.swaps.size === 0 && !this.swapsRpcIds && !this.latest.relocation;
    const echoed = isPlain ? messages : mapAsStream(messages, isWords, (body) => this.inStream(body));
    return echoed.map((message) => {
      const text = this.ids.forClient(message.text);
      return text === message.text ? message : { ...message, text };
    });
  }

  private inStream(body: StreamBody): StreamBody {
    const { interaction, relocation } = this.latest;
    const response = okReply(body);
    const moved = this.channel.parts.playback.folders.replyOf({ request: interaction.request, response }, relocation);
    const { recorded, asked } = this.rpcIds;
    const echoed = echo(moved, { values: [], rpcIds: recorded }, { values: [], rpcIds: asked }, this.swaps);
    return echoed.body.kind === 'stream' ? echoed.body : body;
  }
}
