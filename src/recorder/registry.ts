import { randomUUID } from 'node:crypto';
import { InputError } from '../base/error.js';
import { cassettePath, SHARED_CASSETTE, slug } from '../cassette/store/paths.js';
import { type Formerly, formerCassette, takeOver } from '../cassette/store/take-over.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';
import { ClosedError } from './incoming.js';
import { NO_RUN, type RunContext, type RunOptions } from './options.js';
import type { Outcome } from './outcome.js';
import type { Learner } from './parts.js';
import { CACHE, TEST_RUN } from './policy.js';
import { Run } from './run.js';
import type { SentRequest } from './sent-requests.js';

export const MAX_OPEN_RUNS = 10_000;
const QUIET_MS = 300;
const QUIET_PER_WRITE = 3;

/** Who a request says it belongs to. */
export interface Caller {
  cassette?: string;
  run?: string;
  /** From the `x-erdo-cassette` header, which wins over all else. */
  requested?: string;
}

/** What the starter of a run may choose. The rest comes from the settings. */
export type RunChoices = Partial<Omit<RunOptions, 'agent' | 'offline'>> & {
  /** Until this run ends, it gets the traffic that carries this other run's credentials. */
  credentials?: string;
  /** The files that another recorder kept for the test. */
  formerly?: Formerly;
};

/** A run id covers one `Run` for each cassette that its traffic names. */
interface Group {
  choices: RunChoices & { id: string };
  runs: Map<string, Promise<Run>>;
  /** It was started by a call, not by its first request, so a call will end it too. */
  announced: boolean;
}

export interface RegistrySettings {
  cassette: string;
  /** Fills in what the choices leave open. */
  optionsFor(choices: RunChoices & { id: string; cassette: string }): Promise<RunOptions>;
  /** Whether any cassette is tied to an agent's definition. */
  watchesAgents: boolean;
  learner?: Learner;
}

/** All the runs of one proxy. */
export class Registry {
  /** The run that gets traffic which names none. */
  fallback = NO_RUN;
  /** Set once the proxy is stopping: a request after that must not begin a run that nobody will end. */
  closed = false;
  /** Starts the run that a test has left to be started by its first request, if `id` or its credentials have one. */
  startDeferred?: (id: string) => Promise<unknown> | undefined;
  readonly errors = new Set<string>();
  private readonly noticed = new Set<string>();
  private readonly groups = new Map<string, Group>();
  private readonly pointers = new Map<string, string[]>();
  private readonly live = new Set<Run>();
  /** Runs with no announced end that have recorded something, and the timers that write it. */
  private readonly quietTimers = new Map<Run, NodeJS.Timeout>();
  private readonly ended: Outcome[] = [];
  /** Ids of announced runs that have ended. */
  private readonly over = new Set<string>();
  private readonly ending = new Set<Promise<unknown>>();

  constructor(
    readonly context: RunContext,
    private readonly settings: RegistrySettings,
  ) {}

  /** Throws `InputError` when the cassette is broken or the id is in use. */
  async start({ formerly, ...given }: RunChoices = {}): Promise<Run> {
    const choices = formerly ? await this.withImported(given, formerly) : given;
    const id = choices.id ?? randomUUID().slice(-12);
    if (!/^[\w.-]{1,128}$/.test(id) || id === NO_RUN)
      throw new InputError('a run id is up to 128 letters, digits, ".", "_" and "-".');
    if (this.groups.has(id)) throw new InputError(`the run "${id}" is still open. End it first, or choose another id.`);
    const group = this.addGroup({ ...choices, id }, true);
    try {
      const run = await this.runIn(group, choices.cassette ?? this.settings.cassette);
      if (run.options.mode === 'replay') run.loadCassette();
      if (choices.credentials)
        this.pointers.set(choices.credentials, [...(this.pointers.get(choices.credentials) ?? []), id]);
      return run;
    } catch (error) {
      for (const run of await this.runsOf(group)) this.live.delete(run);
      this.groups.delete(id);
      throw error;
    }
  }

  /** Only `--adopt` may move what was imported under another name. Other runs play it where it is. */
  private async withImported(choices: RunChoices, formerly: Formerly): Promise<RunChoices> {
    const { cassette: own = this.settings.cassette } = choices;
    if (this.settings.learner?.keep) await takeOver(this.context.dir, own, formerly);
    const former = formerCassette(this.context.dir, own, formerly);
    const isShared = formerly.shared || Boolean(formerly.extras?.length);
    return former ? { ...choices, cassette: former, ...(isShared && { exclusive: false, prune: false }) } : choices;
  }

  /** The run that a request belongs to, begun now if it is new. */
  resolve(caller: Caller): Promise<Run> {
    return this.startDeferred?.(caller.run ?? '')?.then(() => this.runOf(caller)) ?? this.runOf(caller);
  }

  private runOf({ cassette, run, requested }: Caller): Promise<Run> {
    let id = run && run !== NO_RUN ? run : this.fallback;
    const named = id;
    // Pointers can chain: a worker's credentials lead to its test's run, and from there to a block inside the test.
    for (let hops = 0; hops < 16 && this.pointers.has(id); hops++) id = this.pointers.get(id)?.at(-1) ?? id;
    // A straggler must not begin a new run with the default settings: its own may have forbidden upstream.
    if (!this.groups.has(id) && this.over.has(id))
      throw new ClosedError(`the run "${id}" has ended. Start it again with POST /_erdo/runs.`);
    const group = this.groups.get(id) ?? this.addGroup({ id }, false);
    const own = group.choices.cassette;
    // A proxy URL cannot hold every cassette name, so a run that was started with one keeps it.
    const spelt = group.announced && (id !== named || run === id) ? own : (cassette ?? own);
    const name = requested ?? spelt ?? this.settings.cassette;
    const found = this.runIn(group, name);
    return id === NO_RUN && this.settings.watchesAgents ? this.withCurrentAgent(group, name, found) : found;
  }

  /** The cache outlives edits to the agent, so it begins anew when the definition has changed. */
  private async withCurrentAgent(group: Group, cassette: string, found: Promise<Run>): Promise<Run> {
    const [run, { agent }] = await Promise.all([found, this.settings.optionsFor({ id: NO_RUN, cassette })]);
    if (agent?.digest !== run.options.agent?.digest && group.runs.get(cassette) === found) {
      const next = this.finish(run, true).then(() => this.open(group, cassette));
      group.runs.set(cassette, next);
      next.catch(() => group.runs.delete(cassette));
    }
    return this.runIn(group, cassette);
  }

  /** Ends a run on every cassette that it used; its own comes first. Empty when there is no such run. */
  async end(id: string, passed: boolean): Promise<Outcome[]> {
    const group = this.groups.get(id);
    if (!group) return [];
    this.groups.delete(id);
    if (group.announced) this.over.add(id);
    const { credentials = '' } = group.choices;
    const others = this.pointers.get(credentials)?.filter((other) => other !== id) ?? [];
    if (others.length > 0) this.pointers.set(credentials, others);
    else this.pointers.delete(credentials);
    const ending = this.runsOf(group).then((runs) => Promise.all(runs.map((run) => this.finish(run, passed))));
    this.ending.add(ending);
    return ending.finally(() => this.ending.delete(ending));
  }

  /** Ends every run. One that was announced and never ended counts as failed. */
  async endAll(passed: boolean): Promise<Outcome[]> {
    const ends = [...this.groups].map(([id, { announced }]) =>
      this.end(id, passed && (!announced || id === this.fallback)),
    );
    await Promise.all([...ends, ...this.ending]);
    return this.ended;
  }

  /** Writes what runs with no announced end have recorded so far. */
  async flush(file?: string): Promise<void> {
    const due = [...this.quietTimers.keys()].filter((run) => file === undefined || run.file === file);
    await Promise.all(due.map((run) => run.flush()));
  }

  /** Reports a request that failed before it had a run, or through a fault of ours. It fails the whole outcome. */
  fail(text: string): Sanitised<string> {
    const message = this.context.redactor.text(text);
    if (!this.errors.has(message)) this.context.log(message, 'problem');
    if (this.errors.size < 100) this.errors.add(message);
    return message;
  }

  /** Reports traffic outside any run that went unrecorded, though nobody asked for that. It fails a strict proxy. */
  unrecorded(text: string): void {
    const { strict, redactor, log } = this.context;
    if (strict) this.fail(`--strict: ${text}`);
    else if (!this.noticed.has(text)) log(redactor.text(text), 'notice');
    if (this.noticed.size < 1000) this.noticed.add(text);
  }

  /** Of ended runs and, so far, of open ones. */
  outcomes(id?: string): Outcome[] {
    const open = [...this.live]
      .filter(({ options }) => id === undefined || options.id === id)
      .map((run) => run.outcome());
    if (id === undefined) return [...this.ended, ...open];
    return open.length > 0 ? open : this.ended.filter(({ run }) => run === id);
  }

  /** What an open run of a test has sent. Undefined when there is no such run. */
  requests(id: string): SentRequest[] | undefined {
    const runs = [...this.live].filter(({ options }) => options.id === id && options.keepsRequests);
    return runs.length > 0 ? runs.flatMap((run) => run.sent?.list(run.redactor) ?? []) : undefined;
  }

  get openRuns(): RunOptions[] {
    return [...this.live].map(({ options }) => options);
  }

  private addGroup(choices: Group['choices'], announced: boolean): Group {
    this.checkRoom();
    const group = { choices, runs: new Map(), announced };
    this.groups.set(choices.id, group);
    return group;
  }

  private checkRoom(): void {
    if (this.closed) throw new ClosedError('the proxy is stopping.');
    if (Math.max(this.live.size, this.groups.size) < MAX_OPEN_RUNS) return;
    throw new InputError(`${MAX_OPEN_RUNS} runs are open, which is the limit. End some with DELETE /_erdo/runs/ID.`);
  }

  private runIn(group: Group, cassette: string): Promise<Run> {
    const known = group.runs.get(cassette);
    if (known) return known;
    if (group.runs.size > 0) this.checkRoom();
    const run = this.open(group, cassette);
    group.runs.set(cassette, run);
    run.catch(() => group.runs.delete(cassette));
    return run;
  }

  private async open({ choices, announced }: Group, cassette: string): Promise<Run> {
    const options = await this.settings.optionsFor({ ...choices, cassette });
    // A run that happens to have the shared cassette's name still gets a file of its own.
    if (cassette === SHARED_CASSETTE) options.cassette = slug(cassette);
    if (this.quietTimers.size > 0) await this.flush(cassettePath(this.context.dir, options.cassette));
    const run = new Run(options, this.context, choices.id === NO_RUN ? CACHE : TEST_RUN, this.settings.learner);
    this.live.add(run);
    if (announced) return run;
    let quietMs = QUIET_MS;
    const write = async (): Promise<void> => {
      const [timer, startedAt] = [this.quietTimers.get(run), performance.now()];
      await run.flush();
      // A large cassette is slow to write and to read again, and must not be rewritten between every two requests.
      quietMs = Math.max(QUIET_MS, QUIET_PER_WRITE * (performance.now() - startedAt));
      if (this.quietTimers.get(run) === timer) this.quietTimers.delete(run);
    };
    run.onRecorded = () => {
      clearTimeout(this.quietTimers.get(run));
      this.quietTimers.set(run, setTimeout(write, quietMs));
    };
    return run;
  }

  private async runsOf(group: Group): Promise<Run[]> {
    const results = await Promise.allSettled(group.runs.values());
    return results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  }

  private async finish(run: Run, passed: boolean): Promise<Outcome> {
    const outcome = await run.end(passed);
    clearTimeout(this.quietTimers.get(run));
    this.quietTimers.delete(run);
    this.live.delete(run);
    // `prune` needs to see these, since each may have kept a recording from being asked for.
    const notable = outcome.calls.filter(({ action, fault }) => fault || action === 'mocked' || action === 'unstored');
    this.ended.push(this.context.keepCalls ? outcome : { ...outcome, calls: notable });
    return outcome;
  }
}
