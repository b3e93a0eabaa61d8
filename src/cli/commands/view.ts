import type { Command } from 'commander';
import { redactorFor } from '../../app/settings/variables.js';
import { InputError } from '../../base/error.js';
import { counted, printable } from '../../base/text.js';
import { eachCassette } from '../../review/load.js';
import { viewPage } from '../../review/view/page.js';
import { writeView } from '../../review/view/write.js';
import { settingsOf, withExamples, withSettings } from '../options.js';
import { print, printAside } from '../output.js';

export function register(program: Command): void {
  const command = program
    .command('view')
    .description('Writes an HTML page that shows each recorded conversation as a timeline.')
    .argument('[paths...]', 'cassettes, or folders of them (default: the cassette folder)')
    .option('--out <file>', 'the page to write, or - for stdout', 'cassettes.html');
  withSettings(command, ['dir', 'envFile']);
  withExamples(command, 'erdo-proxy view', 'erdo-proxy view cassettes/billing.yaml --out billing.html').action(
    async (paths: string[], { out }: { out: string }) => {
      // `--out cassettes/*.yaml` would otherwise overwrite the first of them.
      if (/\.ya?ml$/i.test(out)) throw new InputError('--out names a YAML file. Name an HTML file.', { file: out });
      const settings = await settingsOf(command);
      const cassettes = eachCassette(paths, { dir: settings.dir, redactor: redactorFor(settings) });
      if (out === '-') return print(viewPage(cassettes).text, 'html');
      const { count, folder } = writeView(out, cassettes);
      const beside = folder ? ` It is large, so it needs ${printable(folder)} beside it.` : '';
      printAside(`Wrote ${printable(out)} with ${counted(count, 'cassette')}.${beside}\n`);
    },
  );
}
