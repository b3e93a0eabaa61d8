import type { Command } from 'commander';
import { fromPlain } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { printable } from '../../base/text.js';
import { type RenderOptions, render } from '../../erdo/render.js';
import { formatOption, withExamples } from '../options.js';
import { print, printAside } from '../output.js';

export function register(program: Command): void {
  const command = program
    .command('render')
    .description("Fills in one template as Erdo's engine would.")
    .argument('[template]', 'the template; quote it for the shell')
    .option('--data <file>', 'the state, as JSON or YAML (default: empty)')
    .option('--file <file>', 'read the template from a file')
    .option('--json', 'the template is a JSON or YAML value: render every string in it')
    .addOption(formatOption('text', 'json'))
    .action((template: string | undefined, options: RenderOptions & { format: string }) => {
      const { output, missing, error, explanation } = render(template, options);
      if (options.format === 'text') {
        const text = typeof output === 'string' ? output : writeJson(output, 'indent-2');
        if (!error)
          print(`${process.stdout.isTTY ? printable(text) : text}\n`, process.stdout.isTTY ? 'text' : 'exact');
        if (missing.length > 0) printAside(printable(`missing: ${missing.join(', ')}\n`));
      } else print(`${writeJson(fromPlain({ output, missing, error: error?.kind ?? null }), 'indent-2')}\n`, 'json');
      if (explanation) printAside(`${printable(explanation)}\n`);
      if (error || missing.length > 0) process.exitCode = 1;
    });
  withExamples(
    command,
    "erdo-proxy render 'Hello {{customer.name}}' --data state.json",
    'erdo-proxy render --file prompts/triage.prompt --data state.yaml --format json',
  );
}
