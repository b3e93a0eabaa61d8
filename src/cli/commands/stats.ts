import type { Command } from 'commander';
import { redactorFor } from '../../app/settings/variables.js';
import { loadCassettes } from '../../review/load.js';
import { formatStats } from '../../review/stats/print.js';
import { statsOf } from '../../review/stats/stats.js';
import { formatOption, settingsOf, withExamples, withSettings } from '../options.js';
import { print, printJson } from '../output.js';

export function register(program: Command): void {
  const command = program
    .command('stats')
    .description('Counts the calls, tokens and cost of each cassette and model.')
    .argument('[paths...]', 'cassettes, or folders of them (default: the cassette folder)')
    .addOption(formatOption('text', 'markdown', 'json'));
  withExamples(
    withSettings(command, ['dir', 'envFile']),
    'erdo-proxy stats',
    'erdo-proxy stats cassettes/billing.yaml',
  ).action(async (paths: string[], { format }: { format: 'text' | 'markdown' | 'json' }) => {
    const settings = await settingsOf(command);
    const cassettes = loadCassettes(paths, { dir: settings.dir, redactor: redactorFor(settings) });
    const stats = statsOf(cassettes, settings.prices);
    if (format === 'json') printJson({ version: 1, ...stats });
    else print(formatStats(stats, format));
  });
}
