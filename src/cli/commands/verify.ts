import type { Command } from 'commander';
import { counted } from '../../base/text.js';
import { formatOption, settingsOf, withExamples, withSettings } from '../options.js';
import { print, printJson } from '../output.js';

const WAY_OUT =
  'Remove secrets with "erdo-proxy scrub", and revoke any that were pushed. List a harmless value under redact.allow.';

async function verifyAll(paths: string[], { format }: { format: string }, command: Command): Promise<void> {
  const settings = await settingsOf(command);
  const { redactorFor } = await import('../../app/settings/variables.js');
  const { findingLine, guessLines, verify } = await import('../../review/verify/inspect.js');
  const { cassettes, findings, notices } = verify(paths.length > 0 ? paths : [settings.dir], redactorFor(settings));
  const lines = [
    ...notices,
    ...findings.map(findingLine),
    `${counted(findings.length, 'problem')} in ${counted(cassettes, 'cassette')}.`,
    ...(findings.some(({ rule }) => rule === 'secret') ? [WAY_OUT] : []),
    ...guessLines(findings),
  ];
  if (format === 'json') printJson({ cassettes, findings, ...(notices.length > 0 && { notices }) });
  else print(`${lines.join('\n')}\n`);
  if (findings.length > 0) process.exitCode = 1;
}

export function register(program: Command): void {
  const command = program
    .command('verify')
    .description(
      'Checks cassettes, and fails on a secret, a schema error, merge markers, a broken link or a missing side file.',
    )
    .argument('[path...]', 'cassettes or folders (default: the cassette folder)')
    .addOption(formatOption('text', 'json'))
    .action(verifyAll);
  withExamples(
    withSettings(command, ['dir', 'envFile']),
    'erdo-proxy verify',
    'erdo-proxy verify --env-file .env cassettes/billing.yaml',
  );
}
