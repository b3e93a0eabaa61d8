import type { Command } from 'commander';
import { redactorFor } from '../../app/settings/variables.js';
import { type DiffOptions, diff } from '../../review/diff/diff.js';
import { BEHAVIOURS, type Behaviour, parseBehaviours } from '../../review/diff/kinds.js';
import { formatOption, settingsOf, withExamples, withSettings } from '../options.js';
import { print } from '../output.js';

interface Options {
  format: DiffOptions['format'];
  color?: boolean;
  exitCode?: boolean;
  exitOn?: Behaviour[];
  all?: boolean;
  masks: boolean;
}

/** Git's pager shows colours, though it is no terminal. */
function wantsColour({ NO_COLOR, TERM, GIT_PAGER_IN_USE } = process.env): boolean {
  return !NO_COLOR && TERM !== 'dumb' && Boolean(process.stdout.isTTY || GIT_PAGER_IN_USE);
}

export function register(program: Command): void {
  const command = program
    .command('diff')
    .description(
      'Shows what changed in the cassettes since a git revision: prompts, tool calls, answers and tokens. It ' +
        'also compares two cassettes, or the reports of two runs.',
    )
    .usage('[options] [REV | OLD NEW]')
    .argument(
      '[sides...]',
      'a revision to compare the work tree with (default: HEAD), or two files, folders or revisions',
    )
    .addOption(formatOption('text', 'markdown', 'json', 'html'))
    .option('--exit-code', 'exit 1 if anything changed')
    .option(
      '--exit-on <kinds>',
      `exit 1 only if the agent acts differently: behaviour, or some of ${BEHAVIOURS.join(', ')}`,
      (text, earlier: Behaviour[] = []) => [...earlier, ...parseBehaviours(text)],
    )
    .option('--all', 'list the reworded answers, and all else that a long diff only counts')
    .option('--no-masks', 'show what the masks hide')
    .option('--color', 'colour the text even in a pipe')
    .option('--no-color', 'never colour the text');
  withExamples(
    withSettings(command, ['dir', 'envFile', 'mask', 'presets']),
    'erdo-proxy diff',
    'erdo-proxy diff --exit-on behaviour',
    'erdo-proxy diff origin/main...HEAD --format markdown',
    'erdo-proxy diff old.yaml new.yaml --format html > diff.html',
    'erdo-proxy diff baseline.json candidate.json',
  ).action(async (sides: string[], { format, color = wantsColour(), exitCode, exitOn, all, masks }: Options) => {
    const settings = await settingsOf(command);
    const options = {
      dir: settings.dir,
      redactor: redactorFor(settings),
      format,
      coloured: color,
      presets: settings.presets,
      mask: masks ? settings.mask : [],
      all,
      exitOn,
    };
    const { text, changed } = await diff(sides, options);
    print(text, format);
    if ((exitCode || exitOn) && changed) process.exitCode = 1;
  });
}
