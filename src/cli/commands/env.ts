import { type Command, Option } from 'commander';
import { environmentFor, type ProxyChoice } from '../../app/proxy/running.js';
import { formatEnvironment, SHELLS, type Shell } from '../../clients/shells.js';
import { settingsOf, withExamples, withSettings } from '../options.js';
import { print, printAside } from '../output.js';

const GITHUB_NOTE =
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is GitHub's syntax
  'GitHub does not take NODE_OPTIONS from $GITHUB_ENV. Give a Node step: env: {NODE_OPTIONS: "${{ env.ERDO_NODE_OPTIONS }}"}\n';

async function printEnvironment(
  flags: ProxyChoice & { shell: Shell; format?: Shell },
  command: Command,
): Promise<void> {
  const variables = await environmentFor(await settingsOf(command), flags);
  const shell = flags.format ?? flags.shell;
  print(formatEnvironment(variables, shell), shell);
  if (shell === 'github') printAside(GITHUB_NOTE);
}

export function register(program: Command): void {
  const command = program
    .command('env')
    .description(
      "Prints the variables that send a shell's programs through a running proxy and make them trust its " +
        'certificates.',
    )
    .addOption(new Option('--shell <shell>', 'syntax to print').choices(SHELLS).default('sh'))
    .addOption(new Option('--format <shell>', 'the same as --shell').choices(SHELLS))
    .addOption(
      new Option('--url <url>', 'a proxy elsewhere, such as a sidecar; fetches its CA').conflicts(['host', 'port']),
    )
    .action(printEnvironment);
  withSettings(command, ['host', 'port', 'cassette', 'offline', 'caDir'], {
    host: "the proxy's address",
    port: "the proxy's port",
    offline: 'add dummy API keys, for a proxy that only replays; on when CI is set',
  });
  withExamples(
    command,
    'eval "$(erdo-proxy env)"',
    'erdo-proxy env --shell fish --cassette billing | source',
    'erdo-proxy env --shell github --url http://proxy:8080 >> "$GITHUB_ENV"',
  );
}
