import type { Command } from 'commander';
import type { Settings } from '../../app/settings/table.js';
import { headerPolicyFor, redactorFor } from '../../app/settings/variables.js';
import { InputError } from '../../base/error.js';
import { addToGroup } from '../../base/lists.js';
import { counted, printable, shellWord } from '../../base/text.js';
import type { Replacement } from '../../cassette/import/address.js';
import { type Imported, importFiles } from '../../cassette/store/import.js';
import { type PlannedImport, planImport } from '../../cassette/store/import-plan.js';
import { formatOption, givenFlags, settingsOf, withExamples, withSettings } from '../options.js';
import { print, printJson, say } from '../output.js';

interface Flags {
  force?: boolean;
  replace?: Replacement[];
  format: 'text' | 'json';
}

type Warned = Pick<Imported, 'file' | 'warnings'>;

function addReplacement(text: string, earlier: Replacement[] = []): Replacement[] {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InputError("--replace takes OLD=NEW, such as '<API_HOST>=api.example.com'.");
  return [...earlier, [text.slice(0, equals), text.slice(equals + 1)]];
}

/** A filter of the old recorder leaves the same trace in every file, so each warning is said once. */
function sayWarnings(warned: readonly Warned[]): void {
  const files = new Map<string, string[]>();
  for (const { file, warnings } of warned) for (const warning of warnings) addToGroup(files, warning, file);
  for (const [warning, all] of files) {
    const others = new Set(all).size - 1;
    say(`${all[0]}${others > 0 ? ` and ${counted(others, 'more file')}` : ''}: ${warning}`, 'notice');
  }
}

function nextCommand(done: readonly PlannedImport[], command: Command): string | undefined {
  const run = ['erdo-proxy', 'run', ...givenFlags(command, ['dir', 'config', 'envFile'])].map(shellWord).join(' ');
  if (done.some(({ found, ofTest }) => found && ofTest))
    return `${run} --per-test --adopt -- pytest --disable-recording`;
  const name = done[0]?.cassettes[0];
  return name && `${run} --cassette ${shellWord(name)} --adopt -- CMD`;
}

function sayWhatNoTestFinds(done: readonly PlannedImport[], { dir }: Settings): void {
  if (done.some(({ found, ofTest }) => ofTest && !found))
    say(
      'A file that is named keeps its name. For each pytest test to find its own, name the folder instead.',
      'notice',
    );
  const [first, ...others] = done.filter(({ found, ofTest }) => found && !ofTest);
  if (!first || !done.some(({ found, ofTest }) => found && ofTest)) return;
  const more = others.length > 0 ? ` and ${counted(others.length, 'more file')}` : '';
  const marker = `@pytest.mark.erdo_proxy(cassette=${JSON.stringify(first.cassettes[0])})`;
  say(`No test was found for ${first.file}${more}. A test can name its cassette in ${dir}: ${marker}`, 'notice');
}

async function importAll(paths: string[], { force = false, replace = [], format }: Flags, command: Command) {
  const settings = await settingsOf(command);
  const rules = { redactor: redactorFor(settings), headers: headerPolicyFor(settings), replacements: replace };
  const plan = planImport(paths, settings.testRoot ?? '.');
  const imported: Imported[] = [];
  const done: PlannedImport[] = [];
  const failed: { file: string; error: string }[] = [];
  const skipped: string[] = [];
  const leftOut: Warned[] = [];
  for await (const [planned, result] of importFiles(plan, settings.dir, rules, force)) {
    if ('skipped' in result) {
      skipped.push(planned.file);
      if (result.why) leftOut.push({ file: planned.file, warnings: [result.why] });
    } else if ('error' in result) {
      failed.push({ file: planned.file, ...result });
      say(result.error, 'problem');
    } else {
      done.push(planned);
      imported.push(...result.imported);
      const progress = planned.found ? `[${done.length + failed.length + skipped.length}/${plan.length}] ` : '';
      for (const { file, cassette, interactions } of format === 'text' ? result.imported : [])
        print(`${progress}${printable(`${file} -> ${cassette}`)} (${counted(interactions, 'interaction')})\n`);
    }
  }
  sayWarnings([...imported, ...leftOut]);
  const total = done.length + failed.length + leftOut.length;
  if (total === 0) {
    const kinds = '.yaml, .yml, .json, .har or .toml, gzipped or not';
    throw new InputError(
      `no other recorder's files are in ${paths.join(', ')}. Name a folder that has some (${kinds}), or a file.`,
    );
  }
  const next = nextCommand(done, command);
  if (format === 'json') printJson({ imported, failed, skipped, next });
  sayWhatNoTestFinds(done, settings);
  const unrelated = skipped.length - leftOut.length;
  const others = unrelated > 0 ? ` Passed over ${counted(unrelated, 'file')} that no other recorder wrote.` : '';
  if (plan.length > 1) say(`imported ${done.length} of ${counted(total, 'file')}.${others}`);
  if (next) say(`Next, replay them and adopt the requests that have changed since they were recorded:\n  ${next}`);
  if (failed.length > 0 || done.length === 0) process.exitCode = 2;
}

export function register(program: Command): void {
  const command = program
    .command('import')
    .description(
      'Converts recordings from vcrpy, VCR, go-vcr, cassetter and HAR files into cassettes, and removes their ' +
        'secrets. The originals are not changed.',
    )
    .argument('<path...>', 'recordings, or folders to look for them in')
    .option('--force', 'replace cassettes that exist')
    .option('--replace <old=new>', 'put a value in place of a placeholder in URLs (repeatable)', addReplacement)
    .addOption(formatOption('text', 'json'))
    .action(importAll);
  withSettings(command, ['dir', 'keepHeaders', 'matchHeaders', 'envFile']);
  withExamples(
    command,
    'erdo-proxy import tests',
    "erdo-proxy import spec/vcr/chat.yml --replace '<API_HOST>=api.example.com'",
  );
}
