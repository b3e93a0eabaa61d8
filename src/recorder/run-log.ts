import type { Interaction } from '../cassette/types.js';
import type { Exchange, Reply, Request } from '../traffic/http/types.js';
import type { Doubt } from '../traffic/match/doubt.js';
import { withoutLongHistory } from '../traffic/match/history.js';
import { newToolCall } from '../traffic/providers/mcp/tool-use.js';
import { AnswerReader, isPoll } from '../traffic/providers/polls.js';
import { readPrompt } from '../traffic/providers/read.js';
import type { Redactor } from '../traffic/redact/redactor.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';
import { briefOf, KnownCauses, type MissDetails } from './causes/miss.js';
import type { Incoming } from './incoming.js';
import { InexactHits } from './inexact.js';
import type { Delivery } from './mocks/delivery.js';
import { type ModelFacts, modelFacts, withMcpToolCalls } from './model-facts.js';
import type { Log } from './options.js';
import { type Action, type Call, type Miss, noCounts, type Outcome } from './outcome.js';

/** How many different misses, errors and notices are listed. */
const MOST_LISTED = 10_000;

/** One request's line in the log, filled in as things happen. */
export class LogEntry {
  readonly startedAt = performance.now();
  action?: Action;
  status = 0;
  latencyMs = 0;
  fault?: string;
  /** The shared cassette, if the request went there. */
  file?: string;
  /** What played or was made. Its model and tokens are read only when someone asks, to keep replay quick. */
  recording?: Interaction;
  facts?: ModelFacts;
  /** For one call on a two-way connection: the connection's own entry, and the call, with its secrets. */
  on?: { connection: LogEntry; call?: Exchange };

  // Not an object literal: once many of one literal have lasted, V8 makes the rest in old space, where they pile up.
  constructor(
    readonly method: string,
    public url: Sanitised<string>,
    readonly transport: Incoming['transport'],
  ) {}
}

/** What has happened in a run. Everything that enters it is sanitised first. */
export class RunLog {
  /** Those that count towards `--max-requests`. */
  requests = 0;
  tokens = 0;
  private readonly answers = new AnswerReader();
  private readonly counts = noCounts();
  private readonly entries: LogEntry[] = [];
  private readonly misses = new Map<string, Miss>();
  private readonly errors = new Set<string>();
  private readonly notices = new Set<string>();
  private readonly unrecordedTraffic = new Map<string, string>();
  private readonly inexactHits: InexactHits;

  constructor(
    private readonly redactor: Redactor,
    private readonly log: (text: Sanitised<string>, kind: Parameters<Log>[1], miss?: Parameters<Log>[3]) => void,
    private readonly limits: { listedCalls: number; countTokens: boolean; strict: boolean },
    private readonly causes = new KnownCauses(),
  ) {
    this.inexactHits = new InexactHits(redactor);
  }

  get ok(): boolean {
    return this.counts.missed === 0 && this.errors.size === 0;
  }

  /** Whether a mock or a fault has answered, so that a recording may have gone unasked for. */
  get hasMocked(): boolean {
    return this.counts.mocked > 0;
  }

  open(method: string, url: Sanitised<string>, transport: Incoming['transport']): LogEntry {
    const entry = new LogEntry(method, url, transport);
    const { listedCalls } = this.limits;
    if (this.entries.push(entry) > 2 * listedCalls) this.entries.splice(0, listedCalls);
    return entry;
  }

  /** `exchange` gives the model and tokens of a call that has no recording. */
  settle(entry: LogEntry, action: Action, status: number, exchange?: { request: Request; response?: Reply }): void {
    entry.action = action;
    entry.status = status;
    entry.latencyMs += performance.now() - entry.startedAt;
    this.counts[action]++;
    if (exchange) entry.facts = modelFacts(this.answers, exchange.request, exchange.response);
    this.countTokens(entry);
  }

  /** Lists a call on a two-way connection. The counts have the connection, which is one recording. */
  callOn(connection: LogEntry, action: Action, call: Exchange): void {
    const entry = this.open(connection.method, connection.url, connection.transport);
    Object.assign(entry, { action, status: call.response.status, on: { connection, call } });
    // A call that went upstream holds all its events, so it is read at once and let go.
    if (action !== 'replayed') this.factsOf(entry);
    this.countTokens(entry);
  }

  /** For a reply of the proxy's own, which may be delayed or damaged on purpose. */
  settleDelivered(
    entry: LogEntry,
    action: Action,
    { reply, fault, delayMs = 0 }: Delivery,
    exchange?: Sanitised<Exchange>,
  ): void {
    entry.fault = fault;
    entry.latencyMs = delayMs;
    this.settle(entry, action, reply.status, exchange);
  }

  /** Leaves the latest call out of the list, though not out of the counts. */
  unlist(entry: LogEntry): void {
    if (this.entries.at(-1) === entry) this.entries.pop();
  }

  miss(
    { method, url }: LogEntry,
    reason: Miss['reason'],
    text: string,
    { differences = [], ruledOut = [] }: MissDetails = {},
  ): Sanitised<string> {
    const message = this.redactor.text(text);
    if (this.misses.has(message)) return message;
    const miss: Miss = { reason, method, url, message, differences, ...(ruledOut.length > 0 && { ruledOut }) };
    if (!this.causes.add(miss)) miss.brief = briefOf(miss);
    this.log(message, 'problem', miss.brief ? 'again' : 'first');
    if (this.misses.size < MOST_LISTED) this.misses.set(message, miss);
    return message;
  }

  /** Fails the run. */
  error(text: string): Sanitised<string> {
    return this.once(this.errors, text, 'problem');
  }

  notice(text: string): Sanitised<string> {
    return this.once(this.notices, text, 'notice');
  }

  /** A notice of traffic that no recording will answer, though nobody asked for that. It fails a strict run. */
  unrecorded(text: string, fingerprint?: string): Sanitised<string> {
    const message = this.notice(text);
    if (this.unrecordedTraffic.size < MOST_LISTED) this.unrecordedTraffic.set(fingerprint ?? message, message);
    return message;
  }

  /** A retry has been recorded, which makes up for the tries that were not. */
  recordedAfterAll(fingerprint: string): void {
    this.unrecordedTraffic.delete(fingerprint);
  }

  /** Returns the hit's message if it is a new one. */
  inexact(entry: LogEntry, doubt: Doubt): string | undefined {
    return this.inexactHits.add(entry, doubt)?.message;
  }

  provisional(entry: LogEntry, place: string, text: string, rerecord: string): void {
    this.inexactHits.addProvisional(entry, place, text, rerecord);
  }

  /** Once no more requests can come, a hit that is still provisional fails the run. */
  close(): void {
    for (const failure of this.inexactHits.unconfirmed()) this.error(failure);
  }

  progress(text: string): void {
    this.log(this.redactor.text(text), 'progress');
  }

  summary(): Pick<Outcome, 'ok' | 'counts' | 'calls' | 'misses' | 'inexact' | 'errors' | 'notices'> {
    const calls = this.entries.flatMap((entry): Call | [] => {
      const { method, url, transport, action, status, latencyMs, fault, recording, file } = entry;
      if (!action) return [];
      const timing = { latencyMs: Math.round(latencyMs * 10) / 10, fault };
      return {
        method,
        url,
        ...(transport !== 'http' && { transport }),
        action,
        status,
        id: (entry.on?.connection.recording ?? recording)?.id,
        ...(file && { file }),
        ...this.factsOf(entry),
        ...timing,
      };
    });
    // Only now, since a later request can show that a value in them is a secret.
    const misses = [...this.misses.values()].map((miss) => ({
      ...miss,
      differences: miss.differences?.map((line) => this.redactor.text(line)),
    }));
    const [inexact, notices] = [this.inexactHits.all, [...this.notices]];
    const unsure = this.limits.strict
      ? [...inexact.map(({ message }) => message), ...this.unrecordedTraffic.values()]
      : [];
    const strictErrors = unsure.map((text) => `--strict: ${text}`);
    const errors = [...new Set([...this.errors, ...this.inexactHits.unconfirmed(), ...strictErrors])];
    return {
      ok: this.ok && errors.length === 0,
      counts: { ...this.counts },
      calls: withMcpToolCalls(calls),
      misses,
      inexact,
      errors,
      notices,
    };
  }

  private countTokens(entry: LogEntry): void {
    if (!this.limits.countTokens) return;
    const { inputTokens = 0, outputTokens = 0 } = this.factsOf(entry);
    this.tokens += inputTokens + outputTokens;
  }

  private factsOf(entry: LogEntry): ModelFacts {
    const exchange = entry.on?.call ?? entry.recording;
    if (entry.on) entry.on.call = undefined;
    if (
      !entry.facts &&
      exchange &&
      (entry.on ||
        readPrompt(withoutLongHistory(exchange.request)) ||
        isPoll(exchange.request) ||
        newToolCall(exchange.request))
    ) {
      const { request, response } = exchange;
      const clean = this.redactor.exchange({ request, response });
      entry.facts = modelFacts(this.answers, clean.request, clean.response);
    }
    return entry.facts ?? {};
  }

  private once(list: Set<string>, text: string, kind: 'notice' | 'problem'): Sanitised<string> {
    const message = this.redactor.text(text);
    if (!list.has(message)) this.log(message, kind);
    if (list.size < MOST_LISTED) list.add(message);
    return message;
  }
}
