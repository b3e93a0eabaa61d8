import { IdPairs } from '../../traffic/connections/ids.js';
import type { LiveMessage } from '../../traffic/connections/live.js';
import { Overlap } from '../../traffic/connections/overlap.js';
import { toLive } from '../../traffic/connections/stored.js';
import { finishedTurnsOf } from '../../traffic/connections/turns.js';
import { EMPTY_BODY, type Header, type Reply } from '../../traffic/http/types.js';
import { passingError } from '../../traffic/providers/passing-errors.js';
import type { Capture } from '../incoming.js';
import type { ClientChannel, Guard, PassedMessage } from './channel.js';
import type { Ends, Head, UpstreamEnd } from './ends.js';
import type { Transcript } from './transcript.js';

/** How long upstream has to answer the set-up again, once it is open, before the new messages go to it anyway. */
const SET_UP_MS = 10_000;

/** A replay that has met a new message, and may record it. */
export interface Handover {
  /** All that has passed so far, the new message last. */
  passed: readonly PassedMessage[];
  /** The client's messages that upstream needs, though a recording has answered them, and those answers. */
  setUp: readonly PassedMessage[];
  /** The client's messages that have no answer yet. */
  unanswered: readonly PassedMessage[];
}

function withText(passed: PassedMessage, change: (text: string) => string): PassedMessage {
  const message = { ...passed.message, text: change(passed.message.text) };
  return message.text === passed.message.text ? passed : { ...passed, message, said: toLive({ ...passed, message }) };
}

/** Joins the client to upstream. With a transcript, each finished turn is in the journal before the client sees it. */
export class Relay {
  private upstream?: UpstreamEnd;
  private head?: Head;
  private trailers?: readonly Header[];
  private hasEnded = false;
  private isSettled = false;
  private outgoing: PassedMessage[] = [];
  private needsCheckpoint = false;
  private readonly ids = new IdPairs();
  private catchingUp?: { overlap: Overlap; held: PassedMessage[]; timer?: NodeJS.Timeout };

  constructor(
    private readonly channel: ClientChannel,
    private readonly capture: Capture,
    private readonly transcript: Transcript | undefined,
    private readonly guard: Guard,
  ) {}

  start(ends: Ends, handover?: Handover): void {
    const { guard } = this;
    this.upstream = ends.dial({
      opened: (head) => guard(() => this.opened(head)),
      said: (said) => guard(() => this.fromUpstream(this.channel.read('server', said))),
      declined: (reply) => guard(() => this.declined(reply)),
      failed: (cause) => guard(() => this.failed(cause)),
    });
    if (handover) this.catchUp(handover);
  }

  said(passed: PassedMessage): void {
    this.transcript?.add(passed.message, passed.bytes);
    if (this.catchingUp) this.catchingUp.held.push(passed);
    else this.passOn(withText(passed, this.ids.fromClient).said);
  }

  passOn(said: LiveMessage): void {
    this.upstream?.send(said);
  }

  /** The channel has closed. */
  end(): void {
    clearTimeout(this.catchingUp?.timer);
    this.upstream?.drop();
    this.settle(this.transcript?.turns.isMidTurn && !this.hasEnded ? 'open' : undefined);
  }

  private catchUp({ passed, setUp, unanswered }: Handover): void {
    for (const { message, bytes } of passed) this.transcript?.add(message, bytes);
    const overlap = new Overlap(this.ids);
    for (const one of setUp) {
      if (one.message.from === 'client') this.passOn(one.said);
      else overlap.had(one);
    }
    this.catchingUp = { overlap, held: [...unanswered] };
    if (overlap.unpaired === 0) this.caughtUp();
  }

  private caughtUp(): void {
    const { overlap, held = [], timer } = this.catchingUp ?? {};
    const { entry, parts } = this.channel;
    clearTimeout(timer);
    this.catchingUp = undefined;
    if (overlap?.differs) {
      parts.runLog.notice(
        `${entry.method} ${entry.url} began with a recording, and upstream now begins differently. To record that too, use --refresh.`,
      );
    }
    for (const passed of held) this.passOn(withText(passed, this.ids.fromClient).said);
  }

  private opened(head: Head): void {
    if (!this.channel.head) this.transcript?.opened();
    this.channel.open(head);
    this.head = this.channel.head;
    if (this.catchingUp) this.catchingUp.timer = setTimeout(() => this.guard(() => this.caughtUp()), SET_UP_MS);
  }

  private fromUpstream(given: PassedMessage): void {
    if (given.said.kind !== 'end' && this.catchingUp?.overlap.covers(given)) {
      if (this.catchingUp.overlap.unpaired === 0) this.caughtUp();
      return;
    }
    const passed = withText(given, this.ids.forClient);
    if (this.transcript?.add(passed.message, passed.bytes)) this.needsCheckpoint = true;
    if (passed.said.kind === 'end') [this.hasEnded, this.trailers] = [true, passed.said.trailers];
    // Messages that arrive together share one entry in the journal.
    if (this.outgoing.push(passed) === 1) queueMicrotask(() => this.guard(() => this.flush()));
  }

  private flush(): void {
    const { outgoing, head, transcript } = this;
    this.outgoing = [];
    if (this.hasEnded) this.settle();
    else if (this.needsCheckpoint && head && transcript)
      this.capture.checkpoint?.({ ...this.withNotes(head), body: transcript.body() });
    this.needsCheckpoint = false;
    for (const passed of outgoing) this.channel.send(passed);
  }

  /** A head that a recording opened with has that recording's notes. */
  private withNotes(head: Head): Head {
    const notes = this.channel.spelling?.notes() ?? [];
    const others = head.headers.filter(([name]) => !notes.some(([noted]) => noted === name));
    return { ...head, headers: [...others, ...notes] };
  }

  private declined(reply: Reply): void {
    if (this.channel.head) return void this.failed(`upstream answered ${reply.status}`);
    this.isSettled = true;
    this.capture.finished(reply);
    this.channel.client.decline(reply);
    this.channel.close();
  }

  private failed(cause: string): void {
    const { channel } = this;
    this.flush();
    if (this.head) {
      this.settle('cut', cause);
      channel.client.drop();
      return void channel.close();
    }
    this.isSettled = true;
    const { reply } = this.capture.failed(`upstream failed: ${cause}`);
    if (channel.head)
      return void channel.fail({ code: 'erdo_upstream_error', message: channel.parts.redactor.text(cause) });
    channel.client.decline(reply);
    channel.close();
  }

  private settle(ended?: Reply['ended'], cause = ''): void {
    if (this.isSettled) return;
    this.isSettled = true;
    const { capture, transcript, trailers } = this;
    const { arrival, entry, parts } = this.channel;
    const { recordErrors } = parts.options;
    const asked = transcript?.hasClientMessages;
    // A gRPC call that timed out has no head, and is known by its messages like any other.
    const head = this.head ?? (asked && recordErrors ? { status: 200, headers: [] } : undefined);
    if (!head) return void capture.lost(0, 'the client left before upstream had answered.');
    if (!transcript) return void capture.finished({ ...head, body: EMPTY_BODY });
    const response: Reply = {
      ...this.withNotes(head),
      body: transcript.body(),
      ...(ended && { ended }),
      ...(trailers && { trailers }),
    };
    const { request } = arrival.parsed;
    const isCutShort = ended === 'cut' && transcript.turns.isMidTurn;
    const why = isCutShort ? `upstream broke off: ${cause.replace(/\.$/, '')}` : passingError(response, request);
    if (!why || recordErrors) return void capture.finished(response);
    const finished = finishedTurnsOf({ request, response });
    const advice = 'Add --record-errors to store such replies.';
    if (!finished) return void capture.lost(head.status, `${why}. ${advice}`);
    capture.finished(finished.response);
    parts.runLog.unrecorded(`Only the finished turns of ${entry.method} ${entry.url} were stored: ${why}. ${advice}`);
  }
}
