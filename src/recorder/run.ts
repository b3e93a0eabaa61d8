import { InputError } from '../base/error.js';
import { JsonDepthError } from '../base/json/parse.js';
import { BodyError } from '../traffic/http/limits.js';
import { EMPTY_BODY } from '../traffic/http/types.js';
import type { Redactor } from '../traffic/redact/redactor.js';
import { Actions } from './actions.js';
import { Arrival } from './arrival.js';
import { type Decision, decide } from './decision.js';
import { ClosedError, type Incoming, type Instruction } from './incoming.js';
import { FaultPlan } from './mocks/faults.js';
import { tokensOf } from './model-facts.js';
import type { RunContext, RunOptions } from './options.js';
import { type Outcome, withAdopted } from './outcome.js';
import type { Learner, RunLife, RunParts } from './parts.js';
import type { RunPolicy } from './policy.js';
import { Recorder } from './recorder.js';
import { type ParsedRequest, RequestReader } from './request-reader.js';
import { type LogEntry, RunLog } from './run-log.js';
import { SentRequests } from './sent-requests.js';
import { SharedCassette } from './shared/cassette.js';

const USES_CASSETTE = new Set<Decision['kind']>(['replay', 'renew', 'record', 'miss']);

/** How many of a run's new recordings are compared with those that it left unplayed. */
const MOST_COMPARED = 8;

function isUsersFault(error: unknown): error is Error {
  if (error instanceof InputError) return !(error instanceof ClosedError);
  return error instanceof BodyError || error instanceof JsonDepthError;
}

/** One pass of one command or test over a cassette. */
export class Run {
  /** Called when a limit on requests or tokens has stopped the run. */
  onLimit?: () => void;
  /** Called after each recording. */
  onRecorded?: () => void;
  readonly sent?: SentRequests;
  private readonly parts: RunParts;
  private readonly reader: RequestReader;
  private readonly actions: Actions;
  private readonly faults: FaultPlan;
  private readonly open = new Set<() => void>();
  private readonly presets = new Set<string>();
  private shared?: SharedCassette;
  private readonly recordedAnew: ParsedRequest[] = [];
  private ended = false;

  constructor(
    readonly options: RunOptions,
    context: RunContext,
    policy: RunPolicy,
    learner?: Learner,
  ) {
    const redactor = context.redactor.fork();
    const limits = {
      listedCalls: policy.listedCalls,
      countTokens: options.maxTokens !== undefined,
      strict: context.strict,
    };
    const runLog = new RunLog(
      redactor,
      (text, kind, miss) => context.log(text, kind, options.id, miss),
      limits,
      context.causes,
    );
    const playback = policy.playback({ options, context, redactor, runLog, unwritten: () => recorder.unwritten });
    const recorder: Recorder = new Recorder(playback, options, context, policy, redactor, runLog);
    recorder.onRecorded = () => this.onRecorded?.();
    const life: RunLife = {
      hold: (close) => this.hold(close),
      stop: () => this.onLimit?.(),
      usePresets: (names) => {
        for (const name of names) this.presets.add(name);
      },
    };
    this.parts = { options, context, policy, redactor, runLog, playback, recorder, life, learner };
    this.reader = new RequestReader(context, redactor);
    this.actions = new Actions(this.parts);
    if (options.keepsRequests) this.sent = new SentRequests();
    this.faults = new FaultPlan(options.fault);
  }

  get file(): string {
    return this.parts.playback.file;
  }

  /** Throws `InputError` for a cassette that is broken, which otherwise shows only at the first request. */
  loadCassette(): void {
    this.parts.playback.load();
  }

  /** It knows every secret that the run has seen, so the command's output should go through it. */
  get redactor(): Redactor {
    return this.parts.redactor;
  }

  /** Never rejects for a fault of the request or of the user's files: those become a refusal. */
  async handle(incoming: Incoming): Promise<Instruction> {
    const { context, playback } = this.parts;
    await context.batches?.join(incoming);
    const arrival = new Arrival(incoming, this.reader);
    let entry: LogEntry | undefined;
    let shared: SharedCassette | undefined;
    try {
      if (context.protocol?.handles(incoming.method, incoming.url)) {
        arrival.handleAs(await context.protocol.inspect(arrival.parsed.live));
      }
      playback.prepare();
      shared = this.sharedFor(arrival);
      const sameFetch = (): Promise<void> | undefined => shared && context.shared.fetchOf(arrival.parsed.key.masked);
      while (sameFetch()) await sameFetch();
      if (this.ended) throw new ClosedError(`the run "${this.options.id}" has ended.`);
      shared?.parts.playback.prepare();
      if (incoming.transport === 'http') arrival.fault = this.faults.upcoming;
      const decision = decide(arrival, shared?.parts ?? this.parts);
      entry = this.enter(arrival, decision);
      if (shared && USES_CASSETTE.has(decision.kind)) {
        entry.file = shared.parts.playback.file;
        playback.leftToShared.add(arrival.parsed.key.masked);
      }
      return await (shared?.actions ?? this.actions).carryOut(decision, arrival, entry);
    } catch (error) {
      if (!isUsersFault(error)) throw error;
      const refusal: Decision = { kind: 'refuse', cause: error.message };
      return this.actions.carryOut(refusal, arrival, entry ?? this.enter(arrival, refusal));
    }
  }

  /** The shared cassette, for a request that belongs there. A cassette that has such a recording itself keeps playing it. */
  private sharedFor(arrival: Arrival): SharedCassette | undefined {
    const { context, options, playback } = this.parts;
    const { transport, destination } = arrival.incoming;
    if (!context.rules.shares(destination) || transport !== 'http' || options.mode !== 'replay') return undefined;
    // A protocol's request, such as an invocation, depends on the agent that the run's cassette is tied to.
    if (arrival.handling || playback.candidates(arrival.parsed).sequence.length > 0) return undefined;
    this.shared ??= new SharedCassette(this.parts);
    return this.shared;
  }

  /** Counts a request that has been decided, and opens its line in the log. */
  private enter(arrival: Arrival, decision: Decision): LogEntry {
    const { kind } = decision;
    this.parts.life.usePresets(this.presetsOf(arrival, decision));
    const { runLog, redactor } = this.parts;
    const { transport, method, url, headers } = arrival.incoming;
    if (kind !== 'ignore') runLog.requests++;
    if (kind !== 'ignore' && transport === 'http') this.faults.next();
    if (kind === 'stop') this.onLimit?.();
    if (kind === 'record') this.reader.shareBodies();
    if (kind === 'record' && transport === 'http' && !decision.refresh && this.recordedAnew.length < MOST_COMPARED)
      this.recordedAnew.push(arrival.parsed);
    if (kind !== 'ignore' && kind !== 'refuse' && kind !== 'stop') {
      this.sent?.add(arrival.parsed);
      return runLog.open(method, arrival.parsed.url, transport);
    }
    // The body may be unreadable, but a key in a header can be in the URL as well.
    redactor.learn({ method, url, headers, body: EMPTY_BODY });
    return runLog.open(method, redactor.text(url), transport);
  }

  /** The presets that had a say in the decision. */
  private presetsOf(arrival: Arrival, decision: Decision): readonly string[] {
    if (decision.kind === 'ignore') return decision.telemetry ? [decision.telemetry.preset] : [];
    if (decision.kind === 'refuse' || decision.kind === 'stop' || decision.kind === 'forward') return [];
    const download = this.parts.context.rules.downloadOf(arrival.incoming.destination);
    return download ? [download] : (arrival.parsed.key.presets ?? []);
  }

  /** Has `close` called if the run ends first. Call the result once there is nothing left to close. */
  hold(close: () => void): () => void {
    if (this.ended) close();
    else this.open.add(close);
    return () => this.open.delete(close);
  }

  /** Writes what is certain already, for a run whose end may be a long way off. */
  flush(): Promise<void> {
    return this.parts.recorder.flush();
  }

  /** Closes what is still open and writes the cassette. `passed` is the command's or the test's own verdict. */
  async end(passed: boolean): Promise<Outcome> {
    // A request that came before the end still belongs to the run.
    await this.parts.context.batches?.open;
    this.ended = true;
    for (const close of [...this.open]) close();
    this.parts.runLog.close();
    const adopted = await this.parts.learner?.keep?.(this.parts, passed);
    if (this.parts.learner && !adopted) return this.outcome();
    await this.shared?.end(passed);
    await this.parts.recorder.commit(passed, this.shared?.parts.recorder.gotEveryAnswer);
    await this.noteRecordedAgain();
    return withAdopted(this.outcome(), adopted);
  }

  private async noteRecordedAgain(): Promise<void> {
    if (this.recordedAnew.length === 0) return;
    const { playback, context, runLog } = this.parts;
    const recordings = playback.loaded?.playlist?.recordings ?? [];
    const unplayed = recordings.filter(({ played, interaction }) => !played && interaction.line !== undefined);
    if (unplayed.length === 0) return;
    const { recordedAgainNotice } = await import('./near-recordings.js');
    const requests = this.recordedAnew.map(({ request }) => request);
    const notice = recordedAgainNotice(requests, unplayed, context.matcher);
    if (notice) runLog.notice(notice);
  }

  outcome(): Outcome {
    const { runLog, playback, recorder, options } = this.parts;
    const used = new Set([...playback.used, ...recorder.written]);
    const unused = (playback.loaded?.cassette?.interactions ?? [])
      .filter((one) => !used.has(one.id) && !recorder.dropped.has(one.id) && !playback.belongsInShared(one))
      .flatMap((interaction) => (playback.isTelemetry(interaction) ? [] : interaction.id));
    const presets = this.presets.size > 0 ? { presets: [...this.presets].sort() } : {};
    const { ok, counts, ...rest } = runLog.summary();
    const identity = { cassette: options.cassette, file: playback.file, run: options.id };
    return {
      ...identity,
      ok,
      counts: { ...counts, unused: unused.length },
      used: [...used],
      unused,
      ...rest,
      ...presets,
      ...(counts.missed > 0 && { recordedTokens: tokensOf(playback.loaded?.cassette?.interactions ?? []) }),
    };
  }
}
