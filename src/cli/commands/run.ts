import type { Command } from 'commander';
import { requestCount } from '../../report/summary.js';
import { runCommand } from '../../session/child.js';
import { startSession } from '../../session/session.js';
import { formatOption, PROXY_SETTINGS, settingsOf, withExamples, withSettings } from '../options.js';
import { commandAgain, conclude, say } from '../output.js';

/** How long a command that has hit a limit gets to end by itself, and again to end once it is told to. */
const GRACE_MS = 3000;

async function run(argv: string[], { format }: { format: string }, command: Command): Promise<void> {
  const settings = await settingsOf(command);
  const session = await startSession(settings, {
    log: (text, kind) => kind !== 'progress' && say(text, kind),
    command: commandAgain,
  });
  const main = await session.registry.start();
  session.registry.fallback = main.options.id;

  const { child, exit } = runCommand(argv, { ...process.env, ...session.environment(main) });
  main.onLimit = () => {
    main.onLimit = undefined;
    setTimeout(() => child.kill('SIGTERM'), GRACE_MS).unref();
    setTimeout(() => child.kill('SIGKILL'), 2 * GRACE_MS).unref();
  };
  const report = await session.close(await exit);
  if (requestCount(report) === 0) {
    say('No request arrived. If the command made any, it bypassed the proxy: try "erdo-proxy doctor".', 'notice');
  }
  await conclude(report, settings, format);
}

export function register(program: Command): void {
  const command = program
    .command('run')
    .description('run a command behind a private proxy, with its environment set')
    .usage('[options] -- CMD...')
    .argument('<cmd...>', 'the command and its arguments')
    .passThroughOptions()
    .addOption(formatOption('text', 'json'))
    .action(run);
  withSettings(command, PROXY_SETTINGS);
  withExamples(command, 'erdo-proxy run --cassette billing -- python agent.py', 'erdo-proxy run --offline -- npm test');
}
