import type { Command } from 'commander';
import { serverName } from '../../app/mcp/server-name.js';
import { wrapServer } from '../../app/mcp/wrap.js';
import { withExamples } from '../options.js';
import { exitWhenPrinted, printMessage, say } from '../output.js';

async function mcp(argv: string[], options: { name?: string }): Promise<void> {
  const name = serverName(argv, options.name);
  exitWhenPrinted(await wrapServer(argv, { name, output: printMessage, say: (text) => say(text, 'problem') }));
}

export function register(program: Command): void {
  const command = program
    .command('mcp')
    .description(
      'Goes in front of the command of an MCP server that uses stdio. Under "erdo-proxy run" the server is ' +
        'recorded, and a replay does not start it. At other times it is simply started.',
    )
    .usage('[options] -- SERVER...')
    .argument('<server...>', "the server's command and its arguments")
    .passThroughOptions()
    .option('--name <name>', "its name in the cassette (default: its program's or package's)")
    .action(mcp);
  withExamples(
    command,
    'erdo-proxy mcp -- python server.py',
    'erdo-proxy mcp --name files -- npx -y @modelcontextprotocol/server-filesystem .',
  );
}
