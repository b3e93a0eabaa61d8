import type { Command } from 'commander';
import { redactorFor } from '../../app/settings/variables.js';
import type { PruneOptions } from '../../review/prune/plan.js';
import { formatPruned } from '../../review/prune/print.js';
import { prune } from '../../review/prune/prune.js';
import { formatOption, settingsOf, withExamples, withSettings } from '../options.js';
import { print, printJson } from '../output.js';

export function register(program: Command): void {
  const command = program
    .command('prune')
    .description(
      'Removes the recordings that passing runs did not use. It reads the files that those runs wrote with --report.',
    )
    .argument('<reports...>', 'the --report files of every test, or of every shard')
    .option('--dry-run', 'say what would be removed, and change nothing')
    .option('--whole-suite', 'the reports cover every test: also remove cassettes that none of them names')
    .option('--allow-stale', 'accept reports that are older than the cassettes or come from another commit')
    .addOption(formatOption('text', 'json'));
  withExamples(
    withSettings(command, ['dir', 'envFile']),
    'erdo-proxy run --report run.json -- npm test && erdo-proxy prune run.json',
    'erdo-proxy prune --dry-run shard-*.json',
  ).action(async (reports: string[], options: PruneOptions & { dryRun?: boolean; format: string }) => {
    const { planPrune } = await import('../../review/prune/plan.js');
    const settings = await settingsOf(command);
    const plan = planPrune(reports, settings.dir, options);
    const pruned = await prune(plan, { dir: settings.dir, redactor: redactorFor(settings) }, options.dryRun ?? false);
    if (options.format === 'json') printJson({ version: 1, ...pruned });
    else print(formatPruned(pruned));
  });
}
