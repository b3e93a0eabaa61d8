import type { Command } from 'commander';
import { interruption } from '../../app/process/captured.js';
import { statusAfter } from '../../app/process/child.js';
import { loadSettings } from '../../app/settings/load.js';
import type { SettingName } from '../../app/settings/table.js';
import { InputError } from '../../base/error.js';
import { counted } from '../../base/text.js';
import { rulesAsYaml } from '../../testing/learn/config-file.js';
import { learn, type Result } from '../../testing/learn/learn.js';
import { ruleCount } from '../../testing/learn/rules.js';
import { PerTest } from '../../testing/per-test.js';
import { settingFlags, settingsOf, withExamples, withSettings } from '../options.js';
import { print, say } from '../output.js';
import { recordingCommand, wholeNumber } from '../replaying.js';

/** The settings that bear on an offline replay. */
const SETTINGS: SettingName[] = [
  'dir',
  'cassette',
  'allowRepeats',
  'mask',
  'presets',
  'literalPaths',
  'matchHeaders',
  'matchCredentials',
  'passthrough',
  'ignore',
  'shared',
  'agent',
  'findAgents',
  'python',
  'envFile',
  'caDir',
];

const MOST_SHOWN = 10;
const WHY_UNSETTLED = `A difference gets no rule if it is the same in every replay and looks like an edit, or if it is
  in words, an amount, or the shape of the request. Undo the edit, re-record with --refresh, or write a mask yourself.`;

const ABOUT_FILES = `
It pays for nothing and changes no cassette, but the command really runs, tools and all.
In a git repository, changes to files under the current folder are undone after each run,
whoever made them, so do not edit meanwhile. Both versions are kept in a temporary folder,
and a change that the runs do not repeat is given back at the end. Ignored files, nested
repositories and commits are not undone.`;

interface Options {
  runs: number;
  timeout: number;
  dryRun?: boolean;
  perTest?: boolean;
}

function printResult({ file, rules, runs, unsettled }: Result, dryRun: boolean): void {
  print(rulesAsYaml(rules));
  const count = ruleCount(rules);
  const added = `${dryRun ? 'Would add' : 'Added'} ${counted(count, 'rule')} to ${file}.`;
  if (unsettled.length === 0) {
    say(count > 0 ? `${added} Run ${runs} passed with no miss.` : `Nothing to learn: run ${runs} passed with no miss.`);
    return;
  }
  for (const text of unsettled.slice(0, MOST_SHOWN)) say(`Not settled: ${text}`, 'problem');
  if (unsettled.length > MOST_SHOWN) say(`Not settled: ${unsettled.length - MOST_SHOWN} more.`, 'problem');
  say(`${count > 0 ? added : 'No rule was added.'} Run ${runs} did not pass.\n  ${WHY_UNSETTLED}`, 'problem');
  process.exitCode = 1;
}

async function action(argv: string[], options: Options, command: Command): Promise<void> {
  const { runs, timeout: timeoutSeconds, dryRun = false } = options;
  if (runs < 2) throw new InputError('learn needs one run to look and one to prove. Give --runs 2 or more.');
  const settings = await settingsOf(command);
  if (settings.mode === 'manual') throw new InputError('learn replays cassettes, and manual mode has none. Drop it.');
  const signal = interruption();
  const recording = recordingCommand(command, SETTINGS, argv);
  const variables = options.perTest ? new PerTest(argv, recording, settings.testRoot).variables : undefined;
  const result = await learn(
    { argv, settings, signal, variables, command: recording },
    { runs, timeoutSeconds, dryRun, progress: say, reloadSettings: () => loadSettings(settingFlags(command)) },
  );
  if (result) printResult(result, dryRun);
  else process.exitCode = statusAfter(signal.reason);
}

export function register(program: Command): void {
  const command = program
    .command('learn')
    .description(
      'Replays a command offline a few times to find the values that change on every run, such as clocks and ' +
        'random ids. It writes rules to erdo-proxy.yaml that leave them out of matching.',
    )
    .usage('[options] -- CMD...')
    .argument('<cmd...>', 'the command and its arguments, unchanged since it was recorded')
    .passThroughOptions()
    .option('--dry-run', 'print the rules and leave the config file alone; the command still runs')
    .option('--runs <n>', 'run the command at most this often', wholeNumber, 5)
    .option('--timeout <seconds>', 'how long one run may take', wholeNumber, 600)
    .option('--per-test', 'play the cassettes that "run --per-test" recorded')
    .action(action);
  withSettings(command, SETTINGS);
  command.addHelpText('after', ABOUT_FILES);
  withExamples(command, 'erdo-proxy learn -- python agent.py', 'erdo-proxy learn --dry-run --per-test -- pytest');
}
