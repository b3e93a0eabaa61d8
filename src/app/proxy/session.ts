import { parseUserDocument } from '../../base/document.js';
import { readBytes, readText } from '../../base/read.js';
import { recoverJournals } from '../../cassette/store/recovery.js';
import { clientEnvironment } from '../../clients/environment.js';
import { reachableAs } from '../../clients/remote.js';
import { setupScript } from '../../clients/setup-script.js';
import { trustAdvice } from '../../clients/trust-advice.js';
import { erdoProtocol } from '../../erdo/invoke/protocol.js';
import { Batches } from '../../recorder/batches.js';
import { KnownCauses } from '../../recorder/causes/miss.js';
import { FaultPlan } from '../../recorder/mocks/faults.js';
import type { Mocks } from '../../recorder/mocks/types.js';
import type { Log, RunOptions } from '../../recorder/options.js';
import { type Report, reportOf } from '../../recorder/outcome.js';
import { Registry, type RegistrySettings, type RunChoices } from '../../recorder/registry.js';
import type { Run } from '../../recorder/run.js';
import { SharedProgress } from '../../recorder/shared/progress.js';
import { TrafficRules } from '../../recorder/traffic-rules.js';
import { Matcher } from '../../traffic/match/matcher.js';
import type { Methods } from '../../traffic/protobuf/schema.js';
import { proxyUrlFor } from '../../transports/control/proxy-url.js';
import { ProxyServer } from '../../transports/server.js';
import { Authority } from '../../transports/tls/authority.js';
import { isOwnServer } from '../process/own-server.js';
import { ownFolders, projectFolder } from '../settings/folders.js';
import type { Settings } from '../settings/table.js';
import { credentialNamesFor, headerPolicyFor, readEnvFile, redactorFor } from '../settings/variables.js';
import { recordedSignIns } from './sign-ins.js';

export interface SessionOptions {
  log: Log;
  /** The command that runs the same again with upstream allowed and `flags` added, for the advice in a miss. */
  command: RunOptions['command'];
  /** Listens where the settings say. Otherwise the proxy is private: a free port on loopback. */
  listener?: boolean;
  /** Options that win over all others for a run on this cassette. */
  overrides?(cassette: string): Partial<RunOptions>;
  /** Leaves the journals of dead runs where they are. */
  readOnly?: boolean;
  learner?: RegistrySettings['learner'];
  /** It runs inside a test's process, where a request must wait for no timer: the test may have faked them. */
  embedded?: boolean;
}

export async function readMocks(file: string): Promise<Mocks> {
  const { parseMocks } = await import('../../recorder/mocks/schema.js');
  return parseMocks(parseUserDocument(readText(file), file));
}

async function readMethods(file: string): Promise<Methods> {
  const { readDescriptorSet } = await import('../../traffic/protobuf/descriptors.js');
  return readDescriptorSet(readBytes(file), file);
}

/** The file of the agent that this cassette is tied to, if the settings name one. */
async function definitionFor(cassette: string, { agent, agents }: Settings): Promise<string | undefined> {
  const globs = Object.entries(agents);
  if (agent !== undefined || globs.length === 0) return agent;
  const { default: picomatch } = await import('picomatch');
  return globs.find(([glob]) => glob === cassette || picomatch.isMatch(cassette, glob, { dot: true }))?.[1];
}

/** A proxy put together from the settings, with its runs. */
export class Session {
  constructor(
    readonly settings: Settings,
    readonly registry: Registry,
    readonly authority: Authority,
    readonly proxy: ProxyServer,
  ) {}

  /** The proxy's address, without credentials. */
  get origin(): string {
    const { host } = this.settings;
    return `http://${host === 'localhost' ? '127.0.0.1' : reachableAs(host)}:${this.proxy.port}`;
  }

  /** Starts the run that also gets the traffic that names no run. */
  async startMainRun(choices?: RunChoices): Promise<Run> {
    const run = await this.registry.start(choices);
    this.registry.fallback = run.options.id;
    return run;
  }

  /** The URL that sends a client's traffic to `run`. */
  urlFor(run?: Run): string {
    return proxyUrlFor(this.origin, run?.options.cassette, run?.options.id, true);
  }

  /** The variables that send a process through `run`, to be laid over ours. Those of `--env-file` are included. */
  environment(run?: Run): Record<string, string> {
    const fromFile = Object.entries(readEnvFile(this.settings)).filter(([name]) => process.env[name] === undefined);
    const added = Object.fromEntries(fromFile) as Record<string, string>;
    const { offline, mode, cassette } = run?.options ?? this.settings;
    const { certFile: caFile, dir: stateDir } = this.authority;
    const options = { proxyUrl: this.urlFor(run), caFile, stateDir, offline: offline || mode === 'manual' };
    const recorded = () => recordedSignIns(this.settings.dir, cassette);
    return { ...added, ...clientEnvironment({ ...options, recorded, base: { ...process.env, ...added } }) };
  }

  /** Ends every run, writes the cassettes and stops listening. `exitCode` is that of the command, if there was one. */
  async close(exitCode = 0): Promise<Report> {
    this.proxy.stopAccepting();
    this.registry.closed = true;
    const outcomes = await this.registry.endAll(exitCode === 0);
    await this.proxy.close();
    return reportOf(outcomes, exitCode, [...this.registry.errors]);
  }
}

/** The runs of a proxy, without its sockets. Throws `InputError` for settings that cannot work. */
export async function registryFor(
  settings: Settings,
  { log, command, listener = false, overrides, readOnly, learner: watcher, embedded }: SessionOptions,
): Promise<Registry> {
  const { dir, offline, mode, refresh, prune, recordErrors, allowRepeats, fault, maxRequests, maxTokens } = settings;
  const redactor = redactorFor(settings);
  const matcher = new Matcher(settings);
  const headers = headerPolicyFor(settings);
  const mocks = settings.mocks === undefined ? undefined : await readMocks(settings.mocks);
  const project = settings.findAgents ? () => projectFolder(settings) : undefined;
  const protocol = erdoProtocol({ ...settings, project }, (text) => log(redactor.text(text), 'notice'));
  // A mistyped fault is an error now, not at the first request.
  new FaultPlan(fault);

  const usual = { mode, refresh, prune, recordErrors, allowRepeats, fault, maxRequests, maxTokens, mocks, command };
  // A listener's clients may be anywhere, so there only a run can say what its folders are.
  const folders = listener ? undefined : ownFolders(settings);
  const optionsFor: RegistrySettings['optionsFor'] = async ({ credentials: _, ...choices }) => {
    const chosen = { ...usual, exclusive: false, ...choices };
    const definition = await definitionFor(chosen.cassette, settings);
    return {
      ...chosen,
      test: chosen.test && redactor.text(chosen.test),
      folders: settings.literalPaths ? undefined : (choices.folders ?? folders),
      offline,
      refresh: chosen.refresh && !offline,
      agent: definition === undefined ? undefined : await protocol.stamp(definition),
      ...overrides?.(chosen.cassette),
    };
  };
  const keepCalls = !listener || settings.report !== undefined;
  const rules = new TrafficRules(settings);
  const credentialNames = credentialNamesFor(settings);
  const context = {
    credentialNames,
    isOwnServer,
    dir,
    rules,
    batches: embedded ? undefined : new Batches(),
    shared: new SharedProgress(),
    causes: new KnownCauses(),
    matcher,
    headers,
    redactor,
    protocol,
    log,
    keepCalls,
    strict: settings.strict,
    allDifferences: settings.allDifferences,
    configFile: settings.configFile,
  };
  const watchesAgents = settings.agent !== undefined || Object.keys(settings.agents).length > 0;
  const adopts = settings.adopt && !readOnly;
  const learner = watcher ?? (adopts ? new (await import('../../recorder/adopt/adopter.js')).Adopter() : undefined);
  return new Registry(context, { cassette: settings.cassette, optionsFor, watchesAgents, learner });
}

/** Throws `InputError` for settings that cannot work. */
export async function startSession(given: Settings, options: SessionOptions): Promise<Session> {
  const settings = options.listener ? given : { ...given, host: '127.0.0.1', port: 0, allow: [] };
  const registry = await registryFor(settings, options);
  const { dir, log, redactor } = registry.context;
  const authority = await Authority.open(settings.caDir);
  const methods = settings.descriptorSet === undefined ? undefined : await readMethods(settings.descriptorSet);
  const proxy = new ProxyServer({ ...settings, methods }, registry, authority, {
    trustAdvice,
    setupScript: (script) =>
      setupScript({ ...script, recorded: () => recordedSignIns(settings.dir, settings.cassette) }),
  });
  for (const message of options.readOnly ? [] : await recoverJournals(dir)) log(redactor.text(message), 'notice');
  // A private proxy does this later, while its command is starting.
  if (options.listener && !settings.offline) await proxy.warmUp();
  await proxy.listen();
  return new Session(settings, registry, authority, proxy);
}
