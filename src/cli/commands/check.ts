import { type Command, InvalidArgumentError, Option } from 'commander';
import { findConfig } from '../../app/settings/project.js';
import { InputError } from '../../base/error.js';
import { counted, shellWord } from '../../base/text.js';
import { DEFAULT_MAX_PATHS } from '../../erdo/check/check.js';
import { DEFAULT_TIMEOUT_SECONDS } from '../../erdo/manifest/load.js';
import { Watcher } from '../../erdo/manifest/watch.js';
import { type CheckRun, FORMATS, type RunOptions, runCheck } from '../../erdo/run-check.js';
import { formatOption, settingsOf, withExamples, withSettings } from '../options.js';
import { print, printAside, say } from '../output.js';

type Flags = Omit<RunOptions, 'dir'> & { data?: string; watch?: boolean; config?: string };

const numberUpTo =
  (max: number) =>
  (text: string): number => {
    if (/^\d+(\.\d+)?$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a number from 0 to ${max}.`);
  };

async function checkOnce(paths: string[], flags: Flags, command: Command): Promise<CheckRun> {
  const { python, dir, check } = await settingsOf(command);
  const onRun = (file: string): void => say(`running ${file} to read its agents`);
  const onExport = (file: string): void => say(`wrote ${file}`);
  const onInitData = (file: string, inputs: number): void =>
    say(`wrote ${file} with ${counted(inputs, 'input')}. Put real values in it, then add --data ${shellWord(file)}`);
  const run = await runCheck(paths, { ...flags, python, dir, rules: check.rules, onRun, onExport, onInitData });
  if (run.report !== undefined) print(`${run.report}\n`, flags.format);
  for (const text of run.coverage) (flags.format === 'text' ? print : printAside)(`\n${text}\n`);
  for (const problem of run.problems) say(problem, 'problem');
  return run;
}

async function checkOnChange(paths: string[], flags: Flags, command: Command): Promise<never> {
  const watcher = new Watcher(paths, flags.export);
  watcher.add([flags.data, flags.config ?? findConfig(() => {}) ?? 'erdo-proxy.yaml'].flatMap((file) => file || []));
  for (;;) {
    const run = await checkOnce(paths, flags, command).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
      say(error.message, 'problem');
    });
    watcher.add(run?.files ?? []);
    say('watching for changes. Press Ctrl-C to stop.');
    await watcher.changed();
    if (process.stdout.isTTY) console.clear();
  }
}

export function register(program: Command): void {
  const command = program
    .command('check')
    .alias('test')
    .description(
      'Checks every path and template of Erdo agents, with no network and no LLM call.\n' +
        'A Python file is run, to export its agents; a JSON or YAML manifest is only read.',
    )
    .argument('[path...]', 'manifests, Python files, .prompt files or folders (default: the current folder)')
    .addOption(formatOption(...FORMATS))
    .option('--data <file>', 'test data: one object of inputs, or a list of scenarios')
    .addOption(
      new Option('--init-data <file>', 'write test data to start from, as JSON or YAML').conflicts(['data', 'watch']),
    )
    .option('--strict', 'exit 1 on a warning too')
    .option('-v, --verbose', 'show what each step reads, and its rendered parameters')
    .option('-w, --watch', 'check again whenever a file changes')
    .option('--export <dir>', 'write each manifest into this folder')
    .option('--max-paths <n>', 'how many paths to list; all are checked', numberUpTo(100_000), DEFAULT_MAX_PATHS)
    .option('--timeout <seconds>', 'how long a Python file may run', numberUpTo(3600), DEFAULT_TIMEOUT_SECONDS)
    .option('--coverage', 'show which steps, handlers and paths the tests took')
    .option('--min-coverage <percent>', 'exit 1 when coverage is lower', numberUpTo(100))
    .action(async (paths: string[], flags: Flags) => {
      process.exitCode = (await (flags.watch ? checkOnChange : checkOnce)(paths, flags, command)).status;
    });
  withExamples(
    withSettings(command, ['python', 'dir']),
    'erdo-proxy check agents/ --strict',
    'erdo-proxy check prompts/triage.prompt --init-data data.json',
    'erdo-proxy check agent.py --data scenarios.json --verbose',
    'erdo-proxy check agent.json --format html > agent.html',
  );
}
