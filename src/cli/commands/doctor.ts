import { Argument, type Command } from 'commander';
import { examine } from '../../clients/doctor/examine.js';
import { type Finding, formatFinding, formatVerdict } from '../../clients/doctor/finding.js';
import { RUNTIMES, type Runtime } from '../../clients/doctor/probes.js';
import { formatOption, settingsOf, withExamples, withSettings } from '../options.js';
import { print, printJson } from '../output.js';

const ALL = Object.keys(RUNTIMES) as Runtime[];

async function doctor(runtimes: Runtime[], flags: { url?: string; format: string }, command: Command): Promise<void> {
  const findings: Finding[] = [];
  for await (const finding of examine(runtimes.length > 0 ? runtimes : ALL, flags.url, await settingsOf(command))) {
    findings.push(finding);
    if (flags.format === 'text') print(formatFinding(finding));
  }
  const ok = findings.every(({ status }) => status !== 'failed');
  if (flags.format === 'json') printJson({ ok, findings });
  else print(formatVerdict(findings));
  if (!ok) process.exitCode = 1;
}

export function register(program: Command): void {
  const command = program
    .command('doctor')
    .description(
      'Checks that each installed language sends its requests through the proxy and trusts its certificate ' +
        'authority (CA), and says what to fix.',
    )
    .addArgument(new Argument('[runtime...]', 'test only these').choices(ALL))
    .option('--url <url>', 'check this shell against the proxy there')
    .addOption(formatOption('text', 'json'))
    .action(doctor);
  withSettings(command, ['caDir', 'python']);
  withExamples(command, 'erdo-proxy doctor', 'erdo-proxy doctor python --python .venv/bin/python');
}
