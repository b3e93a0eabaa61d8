import { procedureOf } from '../traffic/conversations/text.js';
import { EMPTY_BODY, type Reply } from '../traffic/http/types.js';
import { echo } from '../traffic/match/echo.js';
import { isSubscription } from '../traffic/providers/mcp/messages.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';
import { canAdopt } from './adopt/scope.js';
import type { Arrival } from './arrival.js';
import { recordReply, watchReply } from './capture.js';
import type { MissDetails } from './causes/miss.js';
import type { ConnectDecision } from './connections/connection.js';
import type { Decision } from './decision.js';
import { errorReply } from './error-reply.js';
import { failAs } from './failures.js';
import type { Capture, Forward, Incoming, Instruction } from './incoming.js';
import type { MissExplainer } from './misses.js';
import type { MockBook } from './mocks/book.js';
import type { Delivery } from './mocks/delivery.js';
import { damagesReply } from './mocks/fault-spec.js';
import { applyFault } from './mocks/faults.js';
import type { Miss } from './outcome.js';
import type { RunParts } from './parts.js';
import type { Hit } from './playback/hit.js';
import { withUnexpiredToken } from './playback/tokens.js';
import type { LogEntry } from './run-log.js';
import type { Telemetry } from './traffic-rules.js';

const localReply = ({ status = 200, json }: Partial<Telemetry> = {}): Reply =>
  json === undefined
    ? { status, headers: [], body: EMPTY_BODY }
    : { status, headers: [['content-type', 'application/json']], body: { kind: 'text', text: json } };

const answer = (delivery: Delivery): Instruction => ({ kind: 'answer', delivery });

/** Carries out a run's decisions, and enters each in its log. */
export class Actions {
  private book?: MockBook;
  private explainer?: MissExplainer;

  constructor(private readonly parts: RunParts) {}

  carryOut(decision: Decision, arrival: Arrival, entry: LogEntry): Instruction | Promise<Instruction> {
    const { parts } = this;
    switch (decision.kind) {
      case 'ignore':
        parts.runLog.settle(entry, 'ignored', decision.telemetry?.status ?? 200);
        return answer({ reply: localReply(decision.telemetry) });
      case 'refuse':
        return this.refuse(arrival, entry, 'erdo_refused', decision.cause, decision.status);
      case 'stop':
        return this.refuse(arrival, entry, 'erdo_limit', decision.cause);
      case 'fault':
        return this.mocked(arrival, entry, applyFault(decision.fault, arrival.parsed.live));
      case 'mock':
        return this.mock(arrival, entry);
      case 'replay':
        parts.learner?.saw(arrival.parsed, parts, decision.hit);
        return answer(this.replay(arrival, entry, decision.hit));
      case 'renew':
        return this.renew(arrival, entry, decision.hit);
      case 'follow':
        return this.connect(decision, arrival, entry);
      case 'forward':
        if (arrival.incoming.transport !== 'http') return this.connect(decision, arrival, entry);
        return this.forward(arrival, entry, watchReply(parts, arrival, entry), false);
      case 'record':
        if (arrival.incoming.transport !== 'http') return this.connect(decision, arrival, entry);
        return this.record(arrival, entry, decision.refresh);
      case 'miss':
        parts.learner?.saw(arrival.parsed, parts);
        return this.explainMiss(arrival, entry);
    }
  }

  private refuse({ incoming }: Arrival, entry: LogEntry, code: string, cause: string, status = 400): Instruction {
    const { runLog } = this.parts;
    runLog.settle(entry, 'refused', status);
    const message = runLog.error(`Refused ${entry.method} ${entry.url}: ${cause}`);
    return this.answerWithError(incoming, status, code, message);
  }

  private answerWithError(incoming: Incoming, status: number, code: string, message: Sanitised<string>): Instruction {
    const inSession = this.parts.playback.mcpSessions.failed(incoming, { code, message });
    return answer({ reply: inSession ?? errorReply(status, code, message, incoming) });
  }

  private replay(arrival: Arrival, entry: LogEntry, hit: Hit): Delivery {
    const { recording, provisional = [] } = hit;
    const { parsed, fault } = arrival;
    const { runLog, playback, options } = this.parts;
    const relocated = playback.folders.replyOf(recording.interaction, recording.relocation);
    const reply = echo(withUnexpiredToken(relocated), recording.key, parsed.key, hit.swaps);
    // Assigned and not spread, which is slow enough to show on every replay.
    const delivery: Delivery = { reply, replayed: true };
    if (reply.failure) Object.assign(delivery, failAs(reply.failure, arrival, this.parts));
    if (fault) Object.assign(delivery, applyFault(fault, parsed.live, delivery.reply));
    entry.recording = recording.interaction;
    // What stood opposite a placeholder may be a secret, and may be in the URL.
    if (provisional.length > 0) entry.url = recording.request.url;
    for (const { place, text } of provisional) runLog.provisional(entry, place, text, options.command(['--refresh']));
    playback.noteDoubts(hit, entry);
    runLog.settleDelivered(entry, 'replayed', delivery);
    // A damaged reply leaves its recording for the retry.
    if (!(fault && delivery.fault && damagesReply(fault))) {
      playback.played(recording, parsed, entry);
      delivery.pieces = playback.mcpSessions.play(hit, parsed, reply);
    }
    if (reply.failure === 'unanswered') {
      runLog.notice(`${entry.method} ${entry.url} gets no reply until the client gives up, as when it was recorded.`);
    } else if (reply.ended === 'open' && entry.method !== 'GET' && !isSubscription(procedureOf(recording.request))) {
      runLog.notice(
        `${entry.method} ${entry.url} replays held open: the client left it early when it was recorded. For the whole reply, use --refresh.`,
      );
    }
    arrival.observe(reply, runLog);
    return delivery;
  }

  private async connect(way: ConnectDecision, arrival: Arrival, entry: LogEntry): Promise<Instruction> {
    const { connectAs } = await import('./connections/connection.js');
    return connectAs(way, this.parts, arrival, entry);
  }

  private renew(arrival: Arrival, entry: LogEntry, hit: Hit): Instruction {
    this.parts.playback.played(hit.recording, arrival.parsed, entry);
    const failed = (): Delivery => this.replay(arrival, entry, hit);
    const started = (status: number): Delivery | undefined => (status >= 400 ? failed() : undefined);
    return { kind: 'forward', capture: { ...watchReply(this.parts, arrival, entry), started, failed } };
  }

  /** A download is asked for whole: a 304 would be of no use to a client with an empty cache. */
  private record(arrival: Arrival, entry: LogEntry, refresh: boolean): Forward {
    const forward = this.forward(arrival, entry, recordReply(this.parts, arrival, entry, refresh), refresh);
    const { destination, headers } = arrival.incoming;
    if (!this.parts.context.rules.downloadOf(destination)) return forward;
    return { ...forward, headers: headers.filter(([name]) => name !== 'if-none-match') };
  }

  private forward({ handling, fault }: Arrival, entry: LogEntry, capture: Capture, refresh: boolean): Forward {
    const { runLog } = this.parts;
    if (fault && damagesReply(fault)) {
      runLog.notice(`The fault ${fault.name} was skipped: it applies to replayed and mocked replies.`);
    }
    const delay = fault?.kind === 'delay' ? fault : undefined;
    entry.fault = delay?.name;
    return { kind: 'forward', capture, body: handling?.upstreamBody?.(refresh), delayMs: delay?.ms };
  }

  private async mock(arrival: Arrival, entry: LogEntry): Promise<Instruction> {
    const { parsed, handling, fault } = arrival;
    const { mocks } = this.parts.options;
    const { MockBook } = await import('./mocks/book.js');
    const own = await handling?.answer?.(mocks);
    this.book ??= new MockBook(mocks ?? new Map());
    const given = own ?? this.book.answerWith(fault, parsed.request);
    if ('unmocked' in given) return this.miss(arrival, entry, 'unmocked', given.unmocked);
    return this.mocked(
      arrival,
      entry,
      own && fault && !given.fault ? applyFault(fault, parsed.live, given.reply) : given,
    );
  }

  private mocked({ parsed }: Arrival, entry: LogEntry, delivery: Delivery): Instruction {
    const { runLog, redactor } = this.parts;
    const exchange = redactor.exchange({ request: parsed.request, response: delivery.reply });
    runLog.settleDelivered(entry, 'mocked', delivery, exchange);
    return answer(delivery);
  }

  private async explainMiss(arrival: Arrival, entry: LogEntry): Promise<Instruction> {
    const { MissExplainer } = await import('./misses.js');
    const { playback, options, context, redactor } = this.parts;
    this.explainer ??= new MissExplainer(playback, options, context, redactor);
    const { reason, text, url, differences } = this.explainer.explain(arrival.parsed);
    entry.url = url;
    const whyNot = this.parts.learner?.whyNot?.(arrival.parsed, this.parts);
    const ruledOut: Miss['ruledOut'] = [];
    if (whyNot || !canAdopt(options)) ruledOut.push('adopt');
    if (options.cannotLearn) ruledOut.push('learn');
    return this.miss(arrival, entry, reason, whyNot ? `${text}\n  ${whyNot}` : text, { differences, ruledOut });
  }

  private miss(
    { incoming, parsed }: Arrival,
    entry: LogEntry,
    reason: Miss['reason'],
    text: string,
    details?: MissDetails,
  ): Instruction {
    const { runLog } = this.parts;
    runLog.settle(entry, 'missed', 400, parsed);
    return this.answerWithError(incoming, 400, 'erdo_replay_miss', runLog.miss(entry, reason, text, details));
  }
}
