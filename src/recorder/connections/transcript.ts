import { InputError } from '../../base/error.js';
import type { Spool } from '../../cassette/store/spool.js';
import { wrapperOf } from '../../traffic/connections/stored.js';
import { TurnTracker } from '../../traffic/connections/turns.js';
import { CONNECTION_LIMITS } from '../../traffic/http/limits.js';
import { bytesIn, isWords, withSize } from '../../traffic/messages/two-way.js';
import type { MessagesBody, Side, TwoWayMessage } from '../../traffic/messages/types.js';
import type { ClientChannel } from './channel.js';
import { messageRequest } from './messages.js';

/** A shorter silence is well within what a replay waits for anyway. */
const SHORTEST_PAUSE_MS = 5000;

/** All that has been said on a connection that is being recorded, with its secrets. */
export class Transcript {
  readonly turns = new TurnTracker();
  private readonly messages: TwoWayMessage[] = [];
  private readonly spools: Partial<Record<Side, Spool>> = {};
  /** How many messages have been handed out, and so may no longer change. */
  private fixed = 0;
  private textLength = 0;
  private byteCount = 0;
  private lastAt = 0;

  constructor(private readonly channel: ClientChannel) {}

  get hasClientMessages(): boolean {
    return this.messages.some(({ from }) => from === 'client');
  }

  /** Returns whether the message finishes a turn. Throws `InputError` past a limit, or if the disk refuses. */
  add(given: TwoWayMessage, bytes?: Buffer): boolean {
    const { parts, arrival, dialect } = this.channel;
    const { from } = given;
    this.checkLimits(given, bytes);
    if (bytes) {
      this.spools[from] ??= parts.recorder.spool();
      this.spools[from].add(bytes);
    }
    // A key that it gives away may come back in the answer, or in a message of ours.
    if (from === 'client' && isWords(given)) parts.redactor.learn(messageRequest(arrival.parsed.request, given.text));
    const message = this.withPause(given);
    const finishesTurn = this.turns.pass(message, dialect);
    if (from === 'client' ? !this.joinedAudio(message) : finishesTurn || !this.putBeforeAudio(message)) {
      this.messages.push(message);
    }
    return finishesTurn;
  }

  /** Notes that the server's headers have come. */
  opened(): void {
    if (this.channel.isGrpc) this.messages.push({ from: 'server', text: '', kind: 'head' });
  }

  /** What it returns goes on growing. */
  body(): MessagesBody {
    this.fixed = this.messages.length;
    const clips = { client: this.spools.client?.clips() ?? [], server: this.spools.server?.clips() ?? [] };
    return { kind: 'messages', messages: this.messages, clips };
  }

  private checkLimits({ text }: TwoWayMessage, bytes?: Buffer): void {
    this.textLength += text.length;
    this.byteCount += bytes?.length ?? 0;
    const { messages, textMiB, bytesMiB } = CONNECTION_LIMITS;
    const passed =
      (this.messages.length >= messages && `${messages} messages`) ||
      (this.textLength > textMiB * 2 ** 20 && `${textMiB} MiB of text`) ||
      (this.byteCount > bytesMiB * 2 ** 20 && `${bytesMiB} MiB of audio and binary data`);
    if (!passed) return;
    const wayOut = 'Its finished turns are kept. Use several connections, or --passthrough for this host.';
    throw new InputError(`the connection has passed the limit of ${passed}. ${wayOut}`);
  }

  private withPause(message: TwoWayMessage): TwoWayMessage {
    const silence = performance.now() - this.lastAt;
    this.lastAt += silence;
    const isPause = silence >= SHORTEST_PAUSE_MS && message.from === 'client' && message.kind !== 'end';
    return isPause && this.messages.at(-1)?.from === 'client'
      ? { ...message, pause: Math.ceil(silence / 1000) }
      : message;
  }

  /** The client's last message, if it is audio and may still change. */
  private get openAudio(): TwoWayMessage | undefined {
    const last = this.messages.length > this.fixed ? this.messages.at(-1) : undefined;
    return last?.from === 'client' && bytesIn(last) !== undefined ? last : undefined;
  }

  /** How a client cuts its audio does not count, so pieces in a row are stored as one. */
  private joinedAudio(message: TwoWayMessage): boolean {
    const [last, size] = [this.openAudio, bytesIn(message)];
    if (!last || size === undefined || message.pause || wrapperOf(last) !== wrapperOf(message)) return false;
    this.messages[this.messages.length - 1] = { ...last, text: withSize(last.text, (bytesIn(last) ?? 0) + size) };
    return true;
  }

  /** A microphone runs on while the answer streams. Its audio is moved past the answer's pieces, so that they fold. */
  private putBeforeAudio(message: TwoWayMessage): boolean {
    const isPiece = (one: TwoWayMessage | undefined): boolean =>
      one?.from === 'server' && this.channel.dialect.api?.piece?.test(one.text) === true;
    if (!this.openAudio || !isPiece(message) || !isPiece(this.messages.at(-2))) return false;
    this.messages.splice(-1, 0, message);
    return true;
  }
}
