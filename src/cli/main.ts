import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { codeOf, InputError } from '../base/error.js';
import { printable } from '../base/text.js';
import { ABOUT, COMMANDS } from './help.js';
import { withExamples } from './options.js';
import { printAside } from './output.js';

const ALIASES: Record<string, string> = { test: 'check' };

/** With no command named, the flags are the listener's. */
function withCommand(args: string[]): string[] {
  const [first = '--port'] = args;
  return first.startsWith('-') && !/^(-h|--help|-V|--version)$/.test(first) ? ['listen', ...args] : args;
}

/** Only the command that was asked for is loaded; help and a mistyped name need them all. */
function commandsFor([first = '']: string[]): typeof COMMANDS {
  const asked = COMMANDS.find(({ name }) => name === (ALIASES[first] ?? first));
  return asked ? [asked] : COMMANDS;
}

async function main(args: string[]): Promise<void> {
  const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')) as {
    version: string;
  };
  const program = new Command('erdo-proxy')
    .description(ABOUT)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .commandsGroup('Help:')
    .helpCommand('help [command]', "show a command's flags, with examples")
    .version(version)
    .enablePositionalOptions()
    .showHelpAfterError('Add --help to see the usage.')
    .configureOutput({ writeErr: printAside })
    .exitOverride();
  withExamples(
    program,
    'erdo-proxy run -- python agent.py            # record, and from then on replay',
    'erdo-proxy run --offline -- python agent.py  # only replay',
    'erdo-proxy run --refresh -- python agent.py  # record again',
    'erdo-proxy diff                              # see what changed',
  );
  for (const { name, summary, heading } of commandsFor(args)) {
    const { register }: { register(program: Command): void } = await import(`./commands/${name}.ts`);
    register(program);
    program.commands.at(-1)?.summary(summary).helpGroup(heading);
  }
  await program.parseAsync(args, { from: 'user' });
}

// A reader such as `head` may close the pipe early, which is not an error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') process.exitCode = 2;
  });
}

main(withCommand(process.argv.slice(2))).catch((error: unknown) => {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : 2);
  if (!(error instanceof InputError)) throw error;
  printAside(`erdo-proxy: ${printable(error.message)}\n`, () => process.exit(2));
});
