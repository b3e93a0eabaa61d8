import type { Command } from 'commander';
import { withExamples } from '../options.js';
import { say } from '../output.js';

async function merge(base: string, ours: string, theirs: string, path?: string): Promise<void> {
  const { mergeFiles } = await import('../../review/merge/driver.js');
  const conflicts = mergeFiles({ base, ours, theirs }, path);
  if (conflicts.length === 0) return;
  for (const conflict of conflicts) say(`Conflict in ${path ?? 'a cassette'}: ${conflict}.`, 'problem');
  say('Keep the same side at each marker of a conversation, then record the tests that miss.', 'problem');
  process.exitCode = 1;
}

export function register(program: Command): void {
  const command = program
    .command('merge')
    .description("Merges two branches' versions of a cassette. Git calls it once it is set up as a merge driver.")
    .argument('<base>', 'the version that both began from')
    .argument('<ours>', 'one version, which the result replaces')
    .argument('<theirs>', 'the other version')
    .argument('[path]', "the cassette's own path, for messages and side files")
    .action(merge);
  withExamples(
    command,
    "git config merge.erdo.driver 'erdo-proxy merge %O %A %B %P'",
    "echo 'cassettes/**/*.yaml merge=erdo' >> .gitattributes",
  );
}
