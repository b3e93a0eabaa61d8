import { parseEmbedded } from '../../base/json/parse.js';
import { valueAt } from '../../base/json/path.js';
import { jsonOf } from '../../traffic/connections/api.js';
import { OrderedScript } from '../../traffic/connections/ordered-script.js';
import { cancelledBy, rpcPartsOf } from '../../traffic/connections/rpc.js';
import { RpcScript } from '../../traffic/connections/rpc-script.js';
import { isClientsEnd, type Script } from '../../traffic/connections/script.js';
import { type StoredMessage, wrapperOf } from '../../traffic/connections/stored.js';
import type { Doubt } from '../../traffic/match/doubt.js';
import { placeOf } from '../../traffic/match/view.js';
import { bytesIn, ClipReader } from '../../traffic/messages/two-way.js';
import type { TwoWayMessage } from '../../traffic/messages/types.js';
import { doubtOfGuess } from '../playback/candidates.js';
import type { Recording } from '../playlist.js';
import type { ParsedRequest } from '../request-reader.js';
import { AudioComparer } from './audio.js';
import type { ClientChannel } from './channel.js';
import { Echoes } from './echoes.js';
import { doubtsOfMapOrder } from './map-order.js';
import type { Expected, RecordedConnection } from './recorded.js';

/** Why a message is not the one that a recording has next: it differs from those `expected`, or else a sentence. */
export type Mismatch = { asked: ParsedRequest; expected: Recording[] } | string;

/** What differs may be half of a secret, so it is not shown. */
export const DIFFERS_IN_PIECES =
  'It and the messages before it hold a secret in pieces, and differ from the recording.';

/** One connection's place in one recording. */
export class Cursor {
  readonly script: Script;
  readonly echoes: Echoes;
  readonly doubts: Doubt[] = [];
  readonly provisional: { place: string; text: string }[] = [];
  readonly presets = new Set<string>();
  /** Whether the last message fitted only with what may be a list in another order. */
  isReordered = false;
  private readonly messages: readonly TwoWayMessage[];
  private readonly audio: AudioComparer;
  private readonly audioSize: number;
  private readonly serversBytes: ClipReader;
  /** Messages that hold pieces of a secret, and their places, until the last piece has come. */
  private pieces: [place: number, message: TwoWayMessage][] = [];

  constructor(
    readonly recorded: RecordedConnection,
    private readonly channel: ClientChannel,
  ) {
    const { messages, clips } = recorded.body;
    this.messages = messages;
    this.script = recorded.dialect.isRpc ? new RpcScript(messages) : new OrderedScript(messages);
    this.echoes = new Echoes(recorded.recording, channel);
    this.audioSize = this.script instanceof OrderedScript ? this.script.audioUpTo(messages.length - 1) : 0;
    this.audio = new AudioComparer(clips.client, this.audioSize, (text, bytes) => this.hearHidden(text, bytes));
    this.serversBytes = new ClipReader(clips.server);
  }

  /** Whether messages have been answered that cannot be compared until the rest of their secret has come. */
  get hasUncomparedPieces(): boolean {
    return this.pieces.length > 0;
  }

  /** Moves past the client's next message. After a mismatch, only a JSON-RPC cursor can go on. */
  hear({ message, bytes }: StoredMessage): Mismatch | undefined {
    const { script } = this;
    this.isReordered = false;
    if (bytes) return script instanceof OrderedScript ? this.hearAudio(script, message, bytes) : 'It is binary data.';
    const [next] = script.expected();
    const recorded = this.messages[next ?? -1];
    if (next === undefined || !recorded) return 'The recording has no more messages from the client.';
    if (message.kind === 'end') {
      return isClientsEnd(recorded) ? this.take(next) : 'The client ended here, and the recording has more from it.';
    }
    if (script instanceof RpcScript) {
      const isSame = message.text === recorded.text && !recorded.kind && !this.echoes.swapsRpcIds;
      return isSame ? this.take(next) : this.hearCall(script, message);
    }
    if (isClientsEnd(recorded)) return 'When it was recorded, the client said no more.';
    if (message.kind !== recorded.kind) return `It was recorded as ${recorded.kind ?? 'text'}.`;
    if (recorded.split) return this.take(next) ?? this.hearPiece(next, message);
    if (this.echoes.ids.fromClient(message.text) === recorded.text) return this.take(next);
    this.pairIds(message, recorded);
    const found = this.compare(this.echoes.ids.fromClient(message.text), this.recorded.at(next));
    if (typeof found !== 'number') return found;
    const doubts = this.channel.isGrpc ? doubtsOfMapOrder(this.channel, recorded, message) : [];
    this.doubts.push(...doubts);
    this.isReordered = doubts.length > 0;
    return this.take(found);
  }

  /** The server's messages that have come due, as this run's client is to get them. */
  *due(): Generator<StoredMessage> {
    const places = this.script.due();
    if (places.length === 0) return;
    for (const message of this.echoes.applyTo(places.flatMap((place) => this.messages[place] ?? []))) {
      const size = bytesIn(message);
      yield { message, bytes: size === undefined ? undefined : this.serversBytes.take(size) };
    }
  }

  private take(place: number): string | undefined {
    const { script, messages } = this;
    const recorded = messages[place];
    if (script instanceof OrderedScript && recorded && script.heard !== script.audioUpTo(place)) {
      const json = jsonOf(recorded);
      const isFree = json && this.recorded.dialect.api?.endsAudio?.(json) === false;
      const counts = `${script.heard} bytes of audio or binary data, and was recorded after ${script.audioUpTo(place)}`;
      if (!isFree) return `It came after ${counts}.`;
    }
    const overtaken = messages[script.take(place) ?? -1];
    if (overtaken) this.doubts.push(doubtOfOrder(overtaken));
    return undefined;
  }

  /** The place of the first of `expected` that `text` matches and that `isFree`. */
  private compare(text: string, { playlist, places }: Expected, isFree = (_: number) => true): number | Mismatch {
    const asked = this.channel.parse(this.recorded.opening, text);
    const free = (recording: Recording): boolean => isFree(places[recording.position] ?? -1);
    const { sequence, unknowns = [] } = playlist.match(asked);
    const found = sequence.find(free) ?? playlist.allMasked(asked).find(free);
    if (!found && sequence.length > 0) return `It was recorded ${sequence.length > 1 ? 'less often' : 'only once'}.`;
    if (!found) return { asked, expected: playlist.recordings.filter(free) };
    this.doubts.push(...asked.guesses.map(doubtOfGuess));
    this.provisional.push(...unknowns.map(({ path, text }) => ({ place: placeOf({ path }), text })));
    for (const name of asked.key.presets ?? []) this.presets.add(name);
    this.echoes.add(found, asked.key);
    return places[found.position] ?? -1;
  }

  private hearCall(script: RpcScript, message: TwoWayMessage): Mismatch | undefined {
    const text = this.echoes.fromClient(message);
    const cancelled = text.includes('cancelled') ? cancelledBy(parseEmbedded(text)) : undefined;
    const fits = (place: number): boolean =>
      script.expects(place) &&
      (!cancelled || cancelled === cancelledBy(parseEmbedded(this.messages[place]?.text ?? '')));
    // A client that is shutting down may or may not get round to ending a subscription.
    if (cancelled && ![...script.expected()].some(fits))
      return script.subscriptions.has(cancelled) ? undefined : 'It cancels a call that was not cancelled then.';
    const found = this.compare(text, this.recorded.all(), fits);
    if (typeof found === 'number') return this.take(found);
    const [split] = [...script.expected()].filter((place) => this.messages[place]?.split);
    const methodOf = (one?: TwoWayMessage): string | undefined => one && rpcPartsOf(jsonOf(one)).method;
    if (split === undefined || methodOf(message) !== methodOf(this.messages[split])) return found;
    const recorded = this.recorded.at(split).playlist.recordings[0];
    if (recorded) this.echoes.add(recorded, this.channel.parse(this.recorded.opening, message.text).key);
    return this.take(split) ?? this.hearPiece(split, message);
  }

  private hearAudio(script: OrderedScript, message: TwoWayMessage, bytes: Buffer): Mismatch | undefined {
    if (message.kind && this.audioSize === 0) return 'It is binary data, and the recording has none from the client.';
    const place = script.audioCarrier;
    const carrier = this.messages[place ?? -1];
    if (place !== undefined && carrier && wrapperOf(carrier) !== wrapperOf(message)) {
      const found = this.compare(wrapperOf(message), this.recorded.at(place, wrapperOf(carrier)));
      if (typeof found !== 'number') return found;
    }
    const problem = this.audio.compare(bytes);
    if (problem) return `Its ${message.kind ? 'binary data' : 'audio'} has changed: ${problem}.`;
    script.takeAudio(Math.min(bytes.length, this.audioSize - script.heard));
    return undefined;
  }

  /** `text` stands in `bytes` where the recording had a secret. Unless its place gives it away, it may be anything. */
  private hearHidden(text: string, bytes: Buffer): void {
    const { redactor } = this.channel.parts;
    const secrets = redactor
      .secretsFoundBy((scanner) => scanner.overwritten(bytes))
      .filter(({ value }) => value === text);
    if (secrets.length === 0) this.provisional.push({ place: 'its binary data', text });
    this.doubts.push(...redactor.guessesAmong(secrets).map(doubtOfGuess));
  }

  /** The pieces are compared once all have come, and can be redacted together as they were when recorded. */
  private hearPiece(place: number, message: TwoWayMessage): Mismatch | undefined {
    this.pieces.push([place, message]);
    const [next] = this.script.expected();
    if (this.messages[next ?? -1]?.split) return undefined;
    const { pieces } = this;
    this.pieces = [];
    const clean = this.channel.parts.redactor.messages(
      this.recorded.opening,
      pieces.map(([, one]) => one),
    );
    const isFault = (found: number | Mismatch): found is Mismatch => typeof found !== 'number';
    const fault = pieces
      .map(([at], index) => this.compare(clean[index]?.text ?? '', this.recorded.at(at)))
      .find(isFault);
    return fault && DIFFERS_IN_PIECES;
  }

  private pairIds(message: TwoWayMessage, recorded: TwoWayMessage): void {
    const { api } = this.recorded.dialect;
    const [now, then] = api?.idsAt ? [parseEmbedded(message.text), parseEmbedded(recorded.text)] : [];
    for (const path of (now && api?.idsAt?.(now)) ?? []) {
      const [sent, stored] = [valueAt(now, ...path), valueAt(then, ...path)];
      if (typeof sent === 'string' && typeof stored === 'string') this.echoes.ids.add(sent, stored);
    }
  }
}

const doubtOfOrder = (overtaken: TwoWayMessage): Doubt => ({
  place: `the call ${rpcPartsOf(jsonOf(overtaken)).method}`,
  why: 'it had been answered before a later call was recorded, and this run made that later call first.',
  setting: 'If the order of these calls has changed for good, re-record with --refresh.',
});
