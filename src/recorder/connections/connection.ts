// Puts a two-way connection together: the client's channel, and whoever answers it.
import { InputError, messageOf } from '../../base/error.js';
import type { LiveMessage } from '../../traffic/connections/live.js';
import type { Arrival } from '../arrival.js';
import { recordReply, watchReply } from '../capture.js';
import { type Decision, limitReached } from '../decision.js';
import type { Capture } from '../incoming.js';
import type { RunParts } from '../parts.js';
import type { LogEntry } from '../run-log.js';
import { ClientChannel, type Guard } from './channel.js';
import type { Connect, Connection, Ends } from './ends.js';
import { Player } from './player.js';
import { type Handover, Relay } from './relay.js';
import { Transcript } from './transcript.js';

/** A clock decides when a client sends one, and no server answers it. */
const KEEP_ALIVE = /^\{\s*"type"\s*:\s*"keep[-_]?alive"\s*\}$/i;

export type ConnectDecision = Extract<Decision, { kind: 'follow' | 'forward' | 'record' }>;

class OpenConnection implements Connection {
  private readonly channel: ClientChannel;
  private readonly release: () => void;
  private answerer?: Player | Relay;
  private isClosed = false;

  constructor(
    private readonly parts: RunParts,
    arrival: Arrival,
    entry: LogEntry,
    private readonly ends: Ends,
  ) {
    this.channel = new ClientChannel(parts, arrival, entry, ends.client, () => this.left(), ends.spelling);
    this.release = parts.life.hold(() => {
      this.left();
      ends.client.drop();
    });
  }

  start(decision: ConnectDecision, capture?: Capture): void {
    const { channel, parts } = this;
    if (this.isClosed) return void capture?.lost(0, 'the run had ended.');
    this.guard(() => {
      if (decision.kind !== 'follow') return capture && this.relay(capture, decision.kind === 'record');
      const handOver = (handover: Handover): void =>
        this.relay(recordReply(parts, channel.arrival, channel.entry, false), true, handover);
      const player = new Player(channel, decision.candidates, this.guard, handOver);
      this.answerer = player;
      player.start();
    });
  }

  said(said: LiveMessage): void {
    this.guard(() => {
      const { channel, answerer } = this;
      if (said.kind === 'text' && said.text.length < 40 && KEEP_ALIVE.test(said.text)) {
        return answerer instanceof Relay ? answerer.passOn(said) : undefined;
      }
      const passed = channel.read('client', said);
      const limit = channel.calls.beginsTurn(passed.message) && limitReached(this.parts);
      if (limit) {
        channel.refuse('erdo_limit', limit);
        return this.parts.life.stop();
      }
      channel.calls.pass(passed.message, channel.dialect);
      answerer?.said(passed);
    });
  }

  broke(cause: string): void {
    this.guard(() => this.channel.refuse('erdo_refused', cause));
  }

  left(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    // Unset only while the constructor runs, for a run that has ended.
    this.release?.();
    try {
      this.channel.calls.end();
      this.answerer?.end();
    } catch (error) {
      this.parts.runLog.error(causeOf(error));
    }
  }

  private readonly guard: Guard = (work) => {
    try {
      if (!this.isClosed) work();
    } catch (error) {
      this.channel.refuse('erdo_refused', causeOf(error));
    }
  };

  private relay(capture: Capture, records: boolean, handover?: Handover): void {
    const { channel } = this;
    channel.calls.action = records ? 'recorded' : 'forwarded';
    const relay = new Relay(channel, capture, records ? new Transcript(channel) : undefined, this.guard);
    this.answerer = relay;
    relay.start(this.ends, handover);
  }
}

const causeOf = (error: unknown): string =>
  error instanceof InputError ? error.message : `erdo-proxy failed on a connection: ${messageOf(error)}`;

/** Throws `InputError` first if a recording could not be kept. */
export function connectAs(decision: ConnectDecision, parts: RunParts, arrival: Arrival, entry: LogEntry): Connect {
  let capture: Capture | undefined;
  if (decision.kind === 'record') capture = recordReply(parts, arrival, entry, decision.refresh);
  else if (decision.kind === 'forward') capture = watchReply(parts, arrival, entry);
  return {
    kind: 'connect',
    connect(ends) {
      const connection = new OpenConnection(parts, arrival, entry, ends);
      connection.start(decision, capture);
      return connection;
    },
  };
}
