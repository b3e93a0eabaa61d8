import { writeJson } from '../../base/json/write.js';
import { jsonOf } from '../../traffic/connections/api.js';
import type { Overlap } from '../../traffic/connections/overlap.js';
import { emptyRpcResult, rpcPartsOf } from '../../traffic/connections/rpc.js';
import { type StoredMessage, toLive } from '../../traffic/connections/stored.js';
import { isWords } from '../../traffic/messages/two-way.js';
import type { TwoWayMessage } from '../../traffic/messages/types.js';
import { mayHoldGuessedMap } from '../../traffic/protobuf/map-order.js';
import { EARLIER_MESSAGES } from '../../traffic/redact/redactor.js';
import { isOnline } from '../decision.js';
import type { Candidates } from '../playback/candidates.js';
import type { ClientChannel, Guard, PassedMessage } from './channel.js';
import { Cursor, DIFFERS_IN_PIECES } from './cursor.js';
import { type Attempt, explainMessage, explainSilence, type MessageMiss } from './explain.js';
import { handoverOf } from './handover.js';
import { RecordedConnection } from './recorded.js';
import type { Handover } from './relay.js';
import { noteDoubts, noteUse, noteWait } from './report.js';
import { type Retraced, retrace, SWITCHED } from './retrace.js';

/** How long a client that has spoken and got no answer may stay silent, beyond twice any pause that was recorded. */
const PATIENCE_MS = 10_000;

/** grpc-js cancels a call by ending its messages and then resetting it, so an early end may turn out to be that. */
const CANCEL_MS = 250;

/** Replays a connection. It follows the first recording that is free, and changes to another if the client does. */
export class Player {
  private cursor?: Cursor;
  /** All that has passed, for as long as another recording or upstream might take over. */
  private passed?: PassedMessage[];
  private overlap?: Overlap;
  /** The client's latest messages in words, in case a secret is cut across them. */
  private readonly recent: TwoWayMessage[] = [];
  private count = 0;
  /** This connection has said all of its recording's part, so no other may play it. */
  private hasClaimed = false;
  private hasMissed = false;
  private silence?: NodeJS.Timeout;
  private heardAt = performance.now();

  constructor(
    private readonly channel: ClientChannel,
    private readonly candidates: Candidates,
    private readonly guard: Guard,
    private readonly handOver: (handover: Handover) => void,
  ) {
    if (candidates.sequence.length > 1 || isOnline(channel.parts.options)) this.passed = [];
  }

  start(): void {
    this.channel.spelling?.learn(this.candidates.sequence.map(({ interaction }) => interaction.response.headers));
    const [first] = this.free();
    if (!first) return;
    this.follow(new Cursor(first, this.channel));
    if (!this.channel.isGrpc) this.open();
    this.release();
  }

  said(passed: PassedMessage): void {
    const { channel } = this;
    this.count++;
    if (passed.said.kind !== 'end') this.heardAt = performance.now();
    this.passed?.push(passed);
    if (isWords(passed.message) && this.recent.push(passed.message) > EARLIER_MESSAGES) this.recent.shift();
    const own = this.cursor && this.isFree(this.cursor.recorded) ? this.cursor : undefined;
    const mismatch = own?.hear(passed);
    const fits = own && mismatch === undefined;
    // What was taken for a map may be a list, so a recording that has it in this order comes first.
    const mayBeBetter = fits ? own.isReordered : channel.isGrpc && mayHoldGuessedMap(passed.message.text);
    if (mayBeBetter && this.changedRecording([], true)) return;
    if (fits) return void this.release();
    if (passed.said.kind === 'end' && !channel.isGrpc)
      return void channel.send(channel.read('server', { kind: 'end', detail: '' }));
    if (this.answeredPing(passed)) return;
    const attempts: Attempt[] = own && mismatch ? [{ recorded: own.recorded, reached: this.count - 1, mismatch }] : [];
    if (this.changedRecording(attempts)) return;
    const giveUp = (): void => this.handOverOrMiss(passed, attempts);
    if (passed.said.kind !== 'end') return void giveUp();
    clearTimeout(this.silence);
    this.silence = setTimeout(() => this.guard(giveUp), CANCEL_MS);
  }

  private handOverOrMiss(passed: PassedMessage, attempts: Attempt[]): void {
    const { channel } = this;
    const handover = isOnline(channel.parts.options) && this.passed ? handoverOf(this.passed, channel) : undefined;
    if (handover && !this.hasMissed) {
      const hasAnswered = handover.passed.some(({ message }) => message.from === 'server');
      if (this.cursor && hasAnswered) noteDoubts(channel, this.cursor, this.candidates);
      this.letGo();
      return void this.handOver(handover);
    }
    const isPiece =
      isWords(passed.message) &&
      channel.parts.redactor.messages(channel.arrival.parsed.request, this.recent).at(-1)?.split;
    const shown = isPiece ? attempts.map((attempt) => ({ ...attempt, mismatch: DIFFERS_IN_PIECES })) : attempts;
    this.miss(explainMessage(channel, this.count, shown, this.usedUp(passed)), passed);
  }

  /** The channel has closed. */
  end(): void {
    const { channel } = this;
    if (this.cursor && !this.cursor.script.isComplete() && !this.hasMissed) this.preferComplete();
    const { cursor, hasClaimed } = this;
    this.letGo();
    if (!channel.entry.action) channel.parts.runLog.settle(channel.entry, 'replayed', channel.head?.status ?? 0);
    if (!cursor) return;
    noteUse(channel, cursor);
    if (this.hasMissed) return;
    noteDoubts(channel, cursor, this.candidates);
    if (hasClaimed) channel.parts.playback.played(cursor.recorded.recording, channel.arrival.parsed, channel.entry);
    noteWait(channel, cursor, performance.now() - this.heardAt);
  }

  private isFree({ recording }: RecordedConnection): boolean {
    const isOwn = this.hasClaimed && recording === this.cursor?.recorded.recording;
    return !recording.played || isOwn || recording.interaction.reusable || this.channel.parts.options.allowRepeats;
  }

  private all(): RecordedConnection[] {
    const { parts, spelling } = this.channel;
    return this.candidates.sequence.map((recording) => RecordedConnection.of(recording, parts, spelling));
  }

  /** The other recordings that may play, those that nobody has touched first. */
  private free(): RecordedConnection[] {
    const rank = ({ recording, followers }: RecordedConnection): number =>
      recording.played ? 2 : Math.min(followers, 1);
    const others = this.all().filter((one) => one !== this.cursor?.recorded && this.isFree(one));
    return others.sort((a, b) => rank(a) - rank(b));
  }

  private follow(cursor: Cursor): void {
    this.letGo();
    this.cursor = cursor;
    cursor.recorded.followers++;
  }

  private letGo(): void {
    clearTimeout(this.silence);
    if (!this.cursor) return;
    const { recorded } = this.cursor;
    recorded.followers--;
    if (this.hasClaimed) recorded.recording.played = false;
    [this.cursor, this.hasClaimed, this.silence] = [undefined, false, undefined];
  }

  private open(): void {
    const { status, headers } = this.cursor?.recorded.recording.interaction.response ?? { status: 200, headers: [] };
    this.channel.open({ status, headers });
  }

  private release(earlier: Iterable<StoredMessage> = []): void {
    const { cursor, channel } = this;
    if (!cursor) return;
    const { recording } = cursor.recorded;
    if (!this.hasClaimed && cursor.script.isComplete()) [this.hasClaimed, recording.played] = [true, true];
    for (const parted of earlier) this.send(parted, cursor);
    for (const parted of cursor.due()) if (!this.overlap?.repeats(parted)) this.send(parted, cursor);
    if (this.cursor !== cursor) return;
    if (this.hasClaimed && recording.interaction.response.ended === 'cut') {
      channel.client.drop();
      return void channel.close();
    }
    this.watchSilence(cursor);
  }

  private send({ message, bytes }: StoredMessage, { recorded }: Cursor): void {
    if (!this.channel.head) this.open();
    if (message.kind === 'head') return;
    const said = toLive({ message, bytes });
    if (said.kind === 'end') said.trailers = recorded.recording.interaction.response.trailers;
    const passed = { message, bytes, said };
    this.passed?.push(passed);
    this.channel.send(passed);
  }

  private watchSilence({ script, recorded }: Cursor): void {
    clearTimeout(this.silence);
    const awaited = script.awaited();
    if (awaited === undefined) return;
    const patience = PATIENCE_MS + 2000 * (recorded.body.messages[awaited]?.pause ?? 0);
    const giveUp = (): void => this.miss(explainSilence(this.channel, recorded, awaited, patience));
    this.silence = setTimeout(() => this.guard(giveUp), patience);
  }

  /** A clock decides how often a client pings. */
  private answeredPing(passed: PassedMessage): boolean {
    const { method, givenId } = rpcPartsOf(this.channel.dialect.isRpc ? jsonOf(passed.message) : undefined);
    if (method !== 'ping') return false;
    this.passed?.pop();
    this.channel.send(this.channel.read('server', { kind: 'text', text: writeJson(emptyRpcResult(givenId)) }));
    return true;
  }

  /** Each of the other free recordings, taken through all that has passed. */
  private *others(): Generator<Retraced | Attempt> {
    if (this.passed) for (const recorded of this.free()) yield retrace(recorded, this.channel, this.passed);
  }

  /** Adds to `attempts` each recording that does not fit. */
  private changedRecording(attempts: Attempt[], inOrder = false): boolean {
    for (const other of this.others()) {
      if ('mismatch' in other) {
        attempts.push(other);
        continue;
      }
      const { cursor, overlap, unsent } = other;
      if (inOrder && cursor.isReordered) continue;
      this.follow(cursor);
      const due = [...cursor.due()].filter((one) => !overlap.repeats(one));
      if (overlap.differs || overlap.unpaired > 0) cursor.doubts.push(SWITCHED);
      this.overlap = overlap.differs ? undefined : overlap;
      this.release([...unsent, ...due]);
      return true;
    }
    return false;
  }

  /** A client that left early may have said all of a shorter recording. */
  private preferComplete(): void {
    for (const other of this.others()) {
      if ('mismatch' in other || !other.cursor.script.isComplete()) continue;
      const { cursor, overlap } = other;
      for (const due of cursor.due()) overlap.covers(due);
      if (overlap.differs) cursor.doubts.push(SWITCHED);
      this.follow(cursor);
      this.hasClaimed = true;
      return;
    }
  }

  /** A recording that fits, and has played already. */
  private usedUp(latest: PassedMessage): RecordedConnection | undefined {
    const passed = this.passed ?? (this.count === 1 ? [latest] : undefined);
    return passed && this.all().find((one) => !this.isFree(one) && 'cursor' in retrace(one, this.channel, passed));
  }

  private miss({ reason, text, differences }: MessageMiss, about?: PassedMessage): void {
    const { channel } = this;
    const { runLog } = channel.parts;
    const entry = this.hasMissed
      ? runLog.open(channel.entry.method, channel.entry.url, channel.entry.transport)
      : channel.entry;
    this.hasMissed = true;
    runLog.settle(entry, 'missed', 400);
    const message = runLog.miss(entry, reason, text, { differences, ruledOut: ['adopt', 'learn'] });
    const problem = { code: 'erdo_replay_miss', message } as const;
    if (!channel.dialect.isRpc || !this.cursor) return void channel.fail(problem);
    // The session's other calls go on. A changed answer to the server's question fails the calls that wait for it.
    if (about) this.passed?.pop();
    const isOwnMatter = about && rpcPartsOf(jsonOf(about.message)).method !== undefined;
    channel.failCalls(problem, isOwnMatter ? about : undefined);
  }
}
