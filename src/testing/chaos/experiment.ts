import { InputError } from '../../base/error.js';
import { counted } from '../../base/text.js';
import { FaultPlan } from '../../recorder/mocks/faults.js';
import { inParallel } from '../parallel.js';
import { countedCalls, planInjections } from './plan.js';
import { type CommandUnderTest, NO_REQUEST, type Replay, replay } from './replay.js';
import { type ChaosReport, type Trial, VERDICTS, type Verdict, verdictLabel } from './report.js';
import { endingOf, judge } from './verdict.js';

const BASELINE_SECONDS = 600;
/** Room for a `retry-after` and a few rounds of back-off. */
const SPARE_SECONDS = 10;
/** Replays run side by side, and so more slowly than the baseline. */
const SLOWDOWN = 3;

export interface Experiment {
  faults: readonly string[];
  jobs: number;
  timeoutSeconds?: number;
  /** Verdicts besides `recovered` that pass. */
  accepted: readonly Verdict[];
  progress(text: string): void;
}

/** Faults show nothing about a command that does not pass without them. */
function checkBaseline(baseline: Replay, seconds: number): void {
  const { verdict, detail = '' } = endingOf(baseline);
  const problems: Partial<Record<Verdict, string>> = {
    hung: `did not end within ${seconds} s. Raise --timeout.`,
    'left-recording': 'made a request that has no answer.',
    failed: `failed with status ${baseline.report.exitCode}. Make it pass first.`,
  };
  if (problems[verdict]) throw new InputError(`with no fault, the command ${problems[verdict]}\n${detail}`.trimEnd());
  if (baseline.report.runs.flatMap(countedCalls).length === 0) throw new InputError(NO_REQUEST);
}

/** Replays the command once with no fault, then once per call and fault. Undefined when it was interrupted. */
export async function runExperiment(
  subject: CommandUnderTest,
  experiment: Experiment,
): Promise<ChaosReport | undefined> {
  const { faults, jobs, accepted, progress } = experiment;
  // A mistyped fault is an error now, not after the baseline.
  new FaultPlan(faults);
  const baselineSeconds = experiment.timeoutSeconds ?? BASELINE_SECONDS;
  const baseline = await replay(subject, baselineSeconds * 1000);
  if (subject.signal.aborted) return undefined;
  checkBaseline(baseline, baselineSeconds);

  const injections = planInjections(baseline.report.runs, faults);
  const timeoutSeconds =
    experiment.timeoutSeconds ?? Math.ceil((SLOWDOWN * baseline.durationMs) / 1000) + SPARE_SECONDS;
  progress(
    `The baseline passed. Trying ${counted(injections.length, 'fault')}, ${jobs} at a time, for up to ${timeoutSeconds} s each.`,
  );
  const untried = faults.filter((fault) => planInjections(baseline.report.runs, [fault]).length === 0);
  if (untried.length > 0 && injections.length > 0) progress(`No call can take ${untried.join(' or ')}.`);

  const results: (Trial | undefined)[] = [];
  let done = 0;
  await inParallel([...injections.entries()], jobs, subject.signal, async ([index, injection]) => {
    const { target, fault } = injection;
    const ended = await replay(subject, timeoutSeconds * 1000, injection);
    if (subject.signal.aborted) return;
    const { exitCode, durationMs } = ended;
    const judgement = judge(injection, ended, baseline);
    results[index] = judgement && { call: target, fault, ...judgement, exitCode, durationMs };
    const said = judgement ? verdictLabel(judgement.verdict) : 'does not apply';
    progress(`[${++done}/${injections.length}] ${fault}@${target.position}: ${said}`);
  });
  if (subject.signal.aborted) return undefined;

  const trials = results.flatMap((trial) => trial ?? []);
  if (trials.length === 0) throw new InputError(`no call can take ${faults.join(' or ')}. Choose another --fault.`);
  const counts = Object.fromEntries(
    VERDICTS.map((name) => [name, trials.filter(({ verdict }) => verdict === name).length]),
  ) as ChaosReport['counts'];
  const passed = trials.every(({ verdict }) => verdict === 'recovered' || accepted.includes(verdict));
  return { version: 1, outcome: passed ? 'passed' : 'failed', timeoutSeconds, counts, trials };
}
