import { basename, resolve } from 'node:path';
import type { Settings } from '../../app/settings/table.js';
import { InputError } from '../../base/error.js';
import { counted } from '../../base/text.js';
import { Matcher } from '../../traffic/match/matcher.js';
import { defaultCaDir } from '../../transports/tls/folder.js';
import { type CommandUnderTest, NO_REQUEST, type Replay, replay } from '../chaos/replay.js';
import { ConfigFile } from './config-file.js';
import { type Observation, Observer } from './observer.js';
import { NO_RULES, type Rules, ruleCount, rulesFrom } from './rules.js';
import { WorkTree } from './work-tree.js';

/** Fewer would often see a short list in the recorded order every time. */
const FEWEST_RUNS = 3;
/** They are 26 hours apart, so the local date differs from today's in at least one. */
const ZONES = ['Etc/GMT-14', 'Etc/GMT+12'];

export interface LearnOptions {
  runs: number;
  timeoutSeconds: number;
  dryRun: boolean;
  /** The settings as a new command would read them. */
  reloadSettings(): Promise<Settings>;
  progress(text: string): void;
}

export interface Result {
  file: string;
  /** Those that the last run had. */
  rules: Rules;
  runs: number;
  /** What kept the last run from passing. */
  unsettled: string[];
}

/** The first run is in the user's own conditions. */
function conditionsOf(run: number): Record<string, string> {
  if (run === 1) return {};
  return { TZ: ZONES[run % ZONES.length] ?? '', PYTHONHASHSEED: String(1000 + run) };
}

function inMemory(settings: Settings, { mask, ignore }: Rules): Settings {
  return {
    ...settings,
    mask: [...settings.mask, ...mask.map(({ rule }) => rule)],
    ignore: [...settings.ignore, ...ignore.map(({ rule }) => rule)],
  };
}

/** Throws when more runs could show nothing. */
function checkFirstRun({ report, timedOut, output }: Replay, seen: readonly Observation[], seconds: number): void {
  if (timedOut) throw new InputError(`the command did not end within ${seconds} s. Raise --timeout.`);
  if (seen.some(({ recording }) => recording)) return;
  const [cause] = report.runs.flatMap(({ misses, errors }) => [...misses.map(({ message }) => message), ...errors]);
  if (cause) throw new InputError(`learn needs a recording of this command, and nothing could be replayed.\n${cause}`);
  throw new InputError(`${NO_REQUEST}\n${output}`.trimEnd());
}

function problemsOf({ report, exitCode, timedOut, output }: Replay, seen: readonly Observation[]): string[] {
  const problems = [
    ...seen.flatMap((one) => (one.recording && !one.isHit ? one.describe() : [])),
    ...report.runs.flatMap(({ misses, errors }) => [...misses.map(({ message }) => message), ...errors]),
    ...(report.errors ?? []),
  ];
  if (timedOut) problems.push('The command did not end in time. Raise --timeout.');
  else if (exitCode !== 0) problems.push(`The command failed with status ${exitCode}.\n${output}`.trimEnd());
  return problems;
}

/** Replays the command until a run passes with the rules that the runs before it gave. Undefined when interrupted. */
export async function learn(subject: CommandUnderTest, options: LearnOptions): Promise<Result | undefined> {
  const { settings, signal } = subject;
  const { runs: most, timeoutSeconds, dryRun, progress } = options;
  const config = new ConfigFile(settings.configFile ?? 'erdo-proxy.yaml');
  const ownFiles = { folder: basename(resolve(settings.dir)), config: basename(config.file) };
  const matcher = new Matcher(settings);
  const workTree = new WorkTree([settings.dir, config.file, settings.caDir ?? defaultCaDir()], progress);
  const seen: Observation[][] = [];
  let result: Result | undefined;
  try {
    for (let run = 1; !result; run++) {
      const rules = run === 1 ? NO_RULES : rulesFrom(seen, matcher, ownFiles);
      // The file is written before the proof, because an agent that lists the folder will see it there.
      if (!dryRun) config.write(rules);
      const conditions = conditionsOf(run);
      const changes = Object.entries(conditions).map(([name, value]) => `${name}=${value}`);
      const given = [...changes, ...(ruleCount(rules) > 0 ? [counted(ruleCount(rules), 'new rule')] : [])];
      progress(`Run ${run} of at most ${most}${given.length > 0 ? `, with ${given.join(', ')}` : ''}`);

      const learner = new Observer();
      const current = dryRun || run === 1 ? inMemory(settings, rules) : await options.reloadSettings();
      const variables = { ...subject.variables, ...conditions };
      const putBack = workTree.remember();
      const ended = await replay({ ...subject, settings: current, variables, learner }, timeoutSeconds * 1000);
      putBack?.(!signal.aborted);
      if (signal.aborted) return undefined;

      const observations = learner.observations();
      if (run === 1) checkFirstRun(ended, observations, timeoutSeconds);
      seen.push(observations);
      const hits = observations.filter(({ isHit }) => isHit).length;
      progress(`  ${hits} of ${counted(observations.length, 'request')} matched.`);
      const passed = hits === observations.length && ended.report.exitCode === 0 && !ended.timedOut;
      if (run === most || (passed && run >= FEWEST_RUNS)) {
        result = { file: config.file, rules, runs: run, unsettled: problemsOf(ended, observations) };
      }
    }
    return result;
  } finally {
    workTree.finish();
    if (!result && !dryRun) config.write(NO_RULES);
  }
}
