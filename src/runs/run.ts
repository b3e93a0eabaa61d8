import { BodyError } from '../exchange/limits.js';
import type { Reply } from '../exchange/types.js';
import { InputError } from '../input/error.js';
import { JsonDepthError } from '../json/parse.js';
import { echo } from '../match/echo.js';
import type { MockBook } from '../mocks/book.js';
import type { Delivery } from '../mocks/delivery.js';
import { damagesReply, type Fault, replacesReply } from '../mocks/fault-spec.js';
import { applyFault, FaultPlan } from '../mocks/faults.js';
import { lacksRealSecret } from '../redact/places.js';
import { grantsToken } from '../redact/redactor.js';
import { cassettePath } from '../store/paths.js';
import { type RunParts, record, watch } from './capture.js';
import { ClosedError, type Decision, EMPTY_SUCCESS, errorReply, type Forward, type Incoming } from './decision.js';
import { Asked, Intake } from './intake.js';
import { type Entry, Ledger } from './ledger.js';
import type { MissExplainer } from './misses.js';
import type { RunContext, RunOptions } from './options.js';
import type { Miss, Outcome } from './outcome.js';
import type { Recording } from './playlist.js';
import type { Handling } from './protocol.js';
import { Recorder } from './recorder.js';
import { Shelf } from './shelf.js';

/** After this many replays of one GET's only recording, the client is probably waiting for it to change. */
const LIKELY_POLL = 10;

/** One request and all that the run knows about it. */
interface Call {
  asked: Asked;
  entry: Entry;
  handling?: Handling;
  fault?: Fault;
}

/** One pass of one command or test over a cassette. */
export class Run {
  readonly parts: RunParts;
  /** Called when a limit on requests or tokens has stopped the run. */
  onLimit?: () => void;
  private readonly intake: Intake;
  private readonly faults: FaultPlan;
  private readonly open = new Set<() => void>();
  private ended = false;
  private book?: MockBook;
  private explainer?: MissExplainer;

  constructor(
    readonly options: RunOptions,
    context: RunContext,
  ) {
    const redactor = context.redactor.fork();
    const limits = { endless: options.cache, countTokens: options.maxTokens !== undefined };
    const ledger = new Ledger(redactor, (text, kind) => context.log(text, kind, options.id), limits);
    const shelf = new Shelf(
      cassettePath(context.dir, options.cassette),
      options,
      context,
      redactor,
      () => recorder.unwritten,
    );
    const recorder: Recorder = new Recorder(shelf, options, context, redactor, ledger);
    this.parts = { options, context, redactor, ledger, shelf, recorder };
    this.intake = new Intake(context, redactor, () => shelf.opened?.playlist);
    this.faults = new FaultPlan(options.fault);
  }

  /** Never rejects for a fault of the request or of the user's files: those become a refusal. */
  async handle(incoming: Incoming): Promise<Decision> {
    const { context, ledger, redactor } = this.parts;
    let entry: Entry | undefined;
    try {
      let asked = this.intake.read(incoming);
      entry = ledger.open(incoming.method, asked.facts.url);
      const fault = this.faults.next();
      const handling = context.protocol?.handles(incoming.method, incoming.url)
        ? await context.protocol.inspect(asked.live)
        : undefined;
      if (handling) asked = new Asked(this.intake, incoming, undefined, handling.request);
      return await this.decide({ asked, entry, handling, fault });
    } catch (error) {
      if (error instanceof ClosedError) throw error;
      if (!(error instanceof InputError || error instanceof BodyError || error instanceof JsonDepthError)) throw error;
      entry ??= ledger.open(incoming.method, redactor.text(incoming.url));
      return this.refuse(entry, 'erdo_refused', error.message);
    }
  }

  /** The one decision: what becomes of a request. */
  private decide(call: Call): Decision | Promise<Decision> {
    const { options, shelf } = this.parts;
    const mode = call.handling?.mode ?? options.mode;
    const online = !options.offline && options.mode !== 'manual';

    if (this.ended) throw new ClosedError(`the run "${options.id}" has ended.`);
    const limit = this.limitReached();
    if (limit) return this.refuse(call.entry, 'erdo_limit', limit);
    if (call.fault && replacesReply(call.fault))
      return this.deliver(call, 'mocked', applyFault(call.fault, call.asked.live));
    if (mode === 'manual') return this.mock(call);
    if (mode === 'live' && online) return this.forward(call);

    shelf.followFile();
    const askAgain = online && call.handling?.refresh === true;
    const recording = askAgain ? undefined : shelf.find(call.asked, online);
    if (recording && online && this.needsRealToken(call, recording)) return this.renewToken(call, recording);
    if (recording) return this.replay(call, recording);
    return online ? this.forward(call, { refresh: askAgain || shelf.refreshing }) : this.explainMiss(call);
  }

  private limitReached(): string | undefined {
    const { ledger, options } = this.parts;
    const { maxRequests = Number.POSITIVE_INFINITY, maxTokens = Number.POSITIVE_INFINITY } = options;
    const tooMany = ++ledger.requests > maxRequests;
    if (!tooMany && ledger.tokens < maxTokens) return undefined;
    this.onLimit?.();
    const reached = tooMany
      ? `--max-requests ${maxRequests}`
      : `--max-tokens ${maxTokens}, having used ${ledger.tokens}`;
    return `the run has reached ${reached}. Look for a runaway loop, or raise the limit.`;
  }

  private deliver({ entry, asked }: Call, action: 'mocked' | 'replayed', delivery: Delivery): Delivery {
    entry.fault = delivery.fault;
    entry.latencyMs = delivery.delayMs ?? 0;
    const { ledger, redactor } = this.parts;
    const exchange =
      action === 'mocked' ? redactor.exchange({ request: asked.request, response: delivery.reply }) : undefined;
    ledger.settle(entry, action, delivery.reply.status, exchange);
    return delivery;
  }

  private replay(call: Call, recording: Recording): Delivery {
    const { asked, entry, fault, handling } = call;
    const { ledger, shelf, options } = this.parts;
    const reply = echo(recording.interaction.response, recording.key, asked.facts.key);
    const delivery = fault ? applyFault(fault, asked.live, reply) : { reply };
    // A damaged reply leaves its recording for the retry.
    const turn = fault && delivery.fault && damagesReply(fault) ? 0 : shelf.played(recording);
    if (
      turn === LIKELY_POLL &&
      options.cache &&
      entry.method === 'GET' &&
      shelf.playlist.sequence(asked).length === 1
    ) {
      ledger.notice(
        `GET ${entry.url} keeps getting its one recorded reply. If it is a poll, record it under "erdo-proxy run".`,
      );
    }
    if (reply.ended === 'open' && entry.method !== 'GET') {
      ledger.notice(
        `${entry.method} ${entry.url} replays held open: the client left it early when it was recorded. For the whole reply, use --refresh.`,
      );
    }
    entry.recording = recording.interaction;
    this.observer(handling)?.(reply);
    return this.deliver(call, 'replayed', delivery);
  }

  /** Goes upstream, and records the reply if `recording` says how. */
  private forward({ asked, entry, handling, fault }: Call, recording?: { refresh: boolean }): Decision {
    if (lacksRealSecret(asked.live)) {
      const problem = 'it carries a placeholder from a replayed reply where upstream needs the real secret.';
      return this.refuse(
        entry,
        'erdo_refused',
        `${problem} Re-record with --refresh: ${this.options.command(['--refresh'])}`,
      );
    }
    if (fault && damagesReply(fault))
      this.parts.ledger.notice(`The fault ${fault.name} was skipped: it applies to replayed and mocked replies.`);
    if (fault?.kind === 'delay') entry.fault = fault.name;
    const observe = this.observer(handling);
    return {
      capture: recording
        ? record(this.parts, asked, entry, recording.refresh, observe)
        : watch(this.parts, asked, entry, observe),
      body: handling?.upstreamBody?.(recording?.refresh ?? false),
      delayMs: fault?.kind === 'delay' ? fault.ms : undefined,
    };
  }

  private needsRealToken({ asked }: Call, recording: Recording): boolean {
    recording.grantsToken ??= grantsToken(recording.interaction.response);
    return recording.grantsToken && !lacksRealSecret(asked.live);
  }

  /** Later requests may go live, and a placeholder would be no use to them. */
  private renewToken(call: Call, recording: Recording): Forward {
    this.parts.shelf.played(recording);
    const fallback = (): Delivery => this.replay(call, recording);
    return { capture: watch(this.parts, call.asked, call.entry), fallback };
  }

  private async mock(call: Call): Promise<Delivery> {
    const { asked, handling, fault } = call;
    const { MockBook } = await import('../mocks/book.js');
    const own = await handling?.answer?.(this.options.mocks);
    this.book ??= new MockBook(this.options.mocks ?? new Map());
    const answer = own ?? this.book.answerWith(fault, asked.request);
    if ('unmocked' in answer) return this.miss(call, 'unmocked', answer.unmocked);
    return this.deliver(
      call,
      'mocked',
      own && fault && !answer.fault ? applyFault(fault, asked.live, answer.reply) : answer,
    );
  }

  private async explainMiss(call: Call): Promise<Delivery> {
    const { MissExplainer } = await import('./misses.js');
    this.explainer ??= new MissExplainer(this.parts.shelf, this.options, this.parts.context);
    const { reason, text } = this.explainer.explain(call.asked);
    return this.miss(call, reason, text);
  }

  private miss({ entry, asked }: Call, reason: Miss['reason'], text: string): Delivery {
    const { ledger } = this.parts;
    ledger.settle(entry, 'missed', 400, asked);
    return { reply: errorReply(400, 'erdo_replay_miss', ledger.miss(entry, reason, text), entry.url) };
  }

  private refuse(entry: Entry, code: string, cause: string, status = 400): Delivery {
    const { ledger } = this.parts;
    ledger.settle(entry, 'refused', status);
    return {
      reply: errorReply(status, code, ledger.error(`Refused ${entry.method} ${entry.url}: ${cause}`), entry.url),
    };
  }

  private observer(handling?: Handling): ((reply: Reply) => void) | undefined {
    if (!handling?.observe) return undefined;
    return async (reply) => {
      try {
        await handling.observe?.(reply);
      } catch (error) {
        this.parts.ledger.notice(String(error));
      }
    };
  }

  /** Refuses a request that the proxy could not take in at all, and fails the run. */
  turnAway(method: string, url: string, status: number, cause: string): Reply {
    return this.refuse(this.parts.ledger.open(method, this.parts.redactor.text(url)), 'erdo_refused', cause, status)
      .reply;
  }

  ignore(method: string, url: string): Reply {
    const { ledger, redactor } = this.parts;
    ledger.settle(ledger.open(method, redactor.text(url)), 'ignored', EMPTY_SUCCESS.status);
    return EMPTY_SUCCESS;
  }

  /** Has `close` called if the run ends first. Call the result once there is nothing left to close. */
  hold(close: () => void): () => void {
    if (this.ended) close();
    else this.open.add(close);
    return () => this.open.delete(close);
  }

  /** Closes what is still open and writes the cassette. `passed` is the command's or the test's own verdict. */
  async end(passed: boolean): Promise<Outcome> {
    this.ended = true;
    for (const close of [...this.open]) close();
    await this.parts.recorder.commit(passed);
    return this.outcome();
  }

  outcome(): Outcome {
    const { ledger, shelf, recorder, options } = this.parts;
    const used = new Set([...shelf.used, ...recorder.written]);
    const ids = shelf.opened?.cassette?.interactions.map(({ id }) => id) ?? [];
    const unused = ids.filter((id) => !used.has(id) && !recorder.dropped.has(id));
    const { ok, counts, ...rest } = ledger.summary();
    const identity = { cassette: options.cassette, file: shelf.file, run: options.id };
    return { ...identity, ok, counts: { ...counts, unused: unused.length }, used: [...used], unused, ...rest };
  }
}
