import type { Session } from '../app/proxy/session.js';
import type { Settings } from '../app/settings/table.js';
import { InputError } from '../base/error.js';
import { didYouMean } from '../base/suggest.js';
import { shellWord } from '../base/text.js';
import { failingOnUnused, type Report, reportOf } from '../recorder/outcome.js';

/** The command line's settings, in camel case. They beat `ERDO_PROXY_*` variables, which beat the config file. */
export interface ProxyOptions extends Partial<Omit<Settings, 'configFile' | 'testRoot'>> {
  config?: string;
  /** Told of each recording, notice and miss. By default nothing is printed. */
  log?: (text: string, kind: 'progress' | 'notice' | 'problem') => void;
}

export interface RunningProxy {
  /** The proxy URL, with the credentials of its run. */
  url: string;
  /** The certificate that clients must trust. */
  caFile: string;
  /** Lay these over a child's environment to send it through the proxy. */
  env: Record<string, string>;
  /** What has happened so far. */
  report(): Report;
  /** Writes the cassettes and stops. With `passed: false` a refresh replaces nothing. */
  close(verdict?: { passed?: boolean }): Promise<Report>;
}

/** The advice in a miss. With no command line to repeat, it names the setting's variable. */
function again(flags: readonly string[]): string {
  const variable = flags.includes('--refresh') ? 'ERDO_PROXY_REFRESH=1' : 'ERDO_PROXY_OFFLINE=0';
  return `run ${shellWord(process.argv[1] ?? 'this')} again with ${variable}, and no "offline" option`;
}

export async function openSession({ log = () => {}, ...given }: ProxyOptions): Promise<Session> {
  const [{ loadSettings, parseSetting }, { DEFAULTS, SETTING_NAMES }, { startSession }] = await Promise.all([
    import('../app/settings/load.js'),
    import('../app/settings/table.js'),
    import('../app/proxy/session.js'),
  ]);
  const known = [...SETTING_NAMES, ...Object.keys(DEFAULTS), 'config'];
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown) throw new InputError(`there is no option "${unknown}".${didYouMean(unknown, known)}`);
  for (const name of SETTING_NAMES) {
    const value: unknown = given[name];
    if (typeof value === 'string') given = { ...given, [name]: parseSetting(name, value, `the option "${name}"`) };
  }
  const settings = await loadSettings(given, process.env, (text) => log(text, 'notice'));
  const listener = given.port !== undefined || given.host !== undefined;
  return startSession(settings, { log: (text, kind) => log(text, kind), command: again, listener, embedded: true });
}

export async function closeSession(session: Session, passed: boolean): Promise<Report> {
  const closed = await session.close(passed ? 0 : 1);
  const report = session.settings.strict ? failingOnUnused(closed) : closed;
  const file = session.settings.report;
  if (file !== undefined) (await import('../app/report/file.js')).writeReport(file, report);
  return report;
}

/** Starts a proxy in this process, with one run, on a free loopback port unless `port` is given. */
export async function startProxy(options: ProxyOptions = {}): Promise<RunningProxy> {
  const session = await openSession(options);
  const { registry } = session;
  const run = await session.startMainRun().catch(async (error: unknown) => {
    await session.close(1);
    throw error;
  });
  let closing: Promise<Report> | undefined;
  return {
    url: session.urlFor(run),
    caFile: session.authority.certFile,
    env: session.environment(run),
    report: () => reportOf(registry.outcomes(), 0, [...registry.errors]),
    close: ({ passed = true } = {}) => (closing ??= closeSession(session, passed)),
  };
}
