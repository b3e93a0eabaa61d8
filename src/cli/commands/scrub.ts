import type { Command } from 'commander';
import { counted, printable } from '../../base/text.js';
import type { Scrubbed } from '../../review/verify/scrub.js';
import { formatOption, settingsOf, withExamples, withSettings } from '../options.js';
import { print, printJson } from '../output.js';

interface Options {
  format: string;
  dryRun?: boolean;
}

async function scrubAll(paths: string[], { format, dryRun = false }: Options, command: Command): Promise<void> {
  const settings = await settingsOf(command);
  const { redactorFor } = await import('../../app/settings/variables.js');
  const { findingLine, guessLines } = await import('../../review/verify/inspect.js');
  const { scrub } = await import('../../review/verify/scrub.js');
  const cassettes = await scrub(paths.length > 0 ? paths : [settings.dir], redactorFor(settings), dryRun);

  const verb = dryRun ? 'Would scrub' : 'Scrubbed';
  const linesFor = ({ file, status, findings }: Scrubbed): string[] => [
    ...findings.map(findingLine),
    status === 'broken'
      ? `Left ${printable(file)} as it is. Repair it, then scrub again.`
      : `${verb} ${printable(file)}`,
  ];
  const changed = cassettes.filter(({ status }) => status === 'changed');
  const lines = [
    ...cassettes.filter(({ status }) => status !== 'clean').flatMap(linesFor),
    ...guessLines(cassettes.flatMap(({ findings }) => findings)),
    `${verb} ${changed.length} of ${counted(cassettes.length, 'cassette')}.`,
  ];
  if (format === 'json') printJson({ dryRun, cassettes });
  else print(`${lines.join('\n')}\n`);
  if (cassettes.some(({ status }) => status === 'broken')) process.exitCode = 2;
}

export function register(program: Command): void {
  const command = program
    .command('scrub')
    .description('Removes secrets from existing cassettes, by the rules that are in force now.')
    .argument('[path...]', 'cassettes or folders (default: the cassette folder)')
    .option('--dry-run', 'say what would change, and write nothing')
    .addOption(formatOption('text', 'json'))
    .action(scrubAll);
  withExamples(
    withSettings(command, ['dir', 'envFile']),
    'erdo-proxy scrub --dry-run',
    'erdo-proxy scrub --env-file .env',
  );
}
