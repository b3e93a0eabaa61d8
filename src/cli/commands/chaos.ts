import { availableParallelism } from 'node:os';
import { type Command, InvalidArgumentError } from 'commander';
import { interruption } from '../../app/process/captured.js';
import { statusAfter } from '../../app/process/child.js';
import type { SettingName } from '../../app/settings/table.js';
import { InputError } from '../../base/error.js';
import { FAULT_NAMES } from '../../recorder/mocks/fault-spec.js';
import { runExperiment } from '../../testing/chaos/experiment.js';
import { formatChaos, VERDICTS, type Verdict } from '../../testing/chaos/report.js';
import { PerTest } from '../../testing/per-test.js';
import { formatOption, settingsOf, withExamples, withSettings } from '../options.js';
import { print, printJson, say } from '../output.js';
import { recordingCommand, wholeNumber } from '../replaying.js';

/** The settings that bear on an offline replay. */
const SETTINGS: SettingName[] = [
  'dir',
  'cassette',
  'mode',
  'mocks',
  'allowRepeats',
  'pace',
  'mask',
  'matchHeaders',
  'passthrough',
  'ignore',
  'shared',
  'agent',
  'findAgents',
  'python',
  'maxRequests',
  'maxTokens',
  'envFile',
  'caDir',
];

const ACCEPTABLE = VERDICTS.filter((verdict) => verdict !== 'recovered');

interface Options {
  fault?: string[];
  accept?: Verdict[];
  jobs?: number;
  timeout?: number;
  perTest?: boolean;
  format: string;
}

const listed = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(',').map((item) => item.trim()),
];

function verdicts(text: string, earlier?: string[]): string[] {
  const names = listed(text, earlier);
  if (names.every((name) => ACCEPTABLE.some((verdict) => verdict === name))) return names;
  throw new InvalidArgumentError(`Use any of: ${ACCEPTABLE.join(', ')}.`);
}

async function chaos(argv: string[], options: Options, command: Command): Promise<void> {
  const faults = options.fault ?? FAULT_NAMES;
  const settings = await settingsOf(command);
  if (command.getOptionValue('mode') === 'live') throw new InputError('chaos never goes upstream. Drop --mode live.');
  const signal = interruption();
  const recording = recordingCommand(command, SETTINGS, argv);
  const { jobs = availableParallelism(), timeout: timeoutSeconds, accept: accepted = [] } = options;
  const variables = options.perTest ? new PerTest(argv, recording, settings.testRoot).variables : undefined;
  const report = await runExperiment(
    { argv, settings, signal, variables, command: recording },
    { faults, jobs, timeoutSeconds, accepted, progress: say },
  );
  if (!report) {
    process.exitCode = statusAfter(signal.reason);
    return;
  }
  if (options.format === 'json') printJson(report);
  else print(formatChaos(report));
  if (report.outcome === 'failed') process.exitCode = 1;
}

export function register(program: Command): void {
  const command = program
    .command('chaos')
    .description(
      'Replays a command offline many times, each time making one recorded call fail in one way, and shows how ' +
        'the command coped.',
    )
    .usage('[options] -- CMD...')
    .argument('<cmd...>', 'the command and its arguments')
    .passThroughOptions()
    .option('--fault <faults>', `the faults to try; 429@2 picks a call (default: ${FAULT_NAMES.join(', ')})`, listed)
    .option('--accept <verdicts>', `exit 0 despite these: ${ACCEPTABLE.join(', ')}`, verdicts)
    .option('-j, --jobs <n>', 'replays at a time (default: one per core)', wholeNumber)
    .option(
      '--timeout <seconds>',
      'when a replay counts as hung (default: 3 times a replay with no fault, plus 10)',
      wholeNumber,
    )
    .option('--per-test', 'play the cassettes that "run --per-test" recorded')
    .addOption(formatOption('text', 'json'))
    .action(chaos);
  withSettings(command, SETTINGS);
  withExamples(
    command,
    'erdo-proxy chaos --cassette billing -- python agent.py',
    'erdo-proxy chaos --fault 429,cut@2 --accept failed -- node agent.js',
  );
}
