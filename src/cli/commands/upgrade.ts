import type { Command } from 'commander';
import { counted, printable } from '../../base/text.js';
import { settingsOf, withExamples, withSettings } from '../options.js';
import { print } from '../output.js';

async function upgradeAll(paths: string[], _options: unknown, command: Command): Promise<void> {
  const { dir } = await settingsOf(command);
  const { findCassettes } = await import('../../cassette/store/paths.js');
  const { revisionOf, updateCassette } = await import('../../cassette/store/cassettes.js');
  const files = findCassettes(paths.length > 0 ? paths : [dir]);
  let upgraded = 0;
  for (const file of files) {
    const before = revisionOf(file);
    await updateCassette(file, (cassette) => cassette, { upgrade: true });
    if (revisionOf(file) === before) continue;
    upgraded++;
    print(`Upgraded ${printable(file)}\n`);
  }
  print(`Upgraded ${upgraded} of ${counted(files.length, 'cassette')}.\n`);
}

export function register(program: Command): void {
  const command = program
    .command('upgrade')
    .description('Rewrites cassettes of an older format in the newest one, without recording anything.')
    .argument('[path...]', 'cassettes or folders (default: the cassette folder)')
    .action(upgradeAll);
  withExamples(withSettings(command, ['dir']), 'erdo-proxy upgrade');
}
