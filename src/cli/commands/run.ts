import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { commandAgain } from '../../app/process/command-line.js';
import { runCommand } from '../../app/proxy/command.js';
import { startSession } from '../../app/proxy/session.js';
import { causeList, requestCount } from '../../app/report/summary.js';
import { DEFAULTS } from '../../app/settings/table.js';
import { cassetteName, findCassettes } from '../../cassette/store/paths.js';
import { PerTest } from '../../testing/per-test.js';
import { formatOption, PROXY_SETTINGS, settingsOf, withExamples, withSettings } from '../options.js';
import { conclude, say } from '../output.js';

const NO_PLUG_IN = `--per-test met no pytest or vitest, jest or node:test, so one cassette was used. The last three need one line of set-up:
  vitest     setupFiles: ['erdo-proxy/vitest']
  jest       testEnvironment: 'erdo-proxy/jest'
  node:test  node --import erdo-proxy/node-test --test`;

const NO_REQUEST =
  'No request arrived. If the command made any, --passthrough traffic aside, it bypassed the proxy: try "erdo-proxy doctor".';

const FAILED_FIRST =
  'No request arrived before the command failed, so start with its own error. An SDK that finds no credentials stops that early.';

const KEYLESS = ' To replay without a key, add --offline.';

/** Whoever forgot `--per-test` has been told to record, and so to pay for, what is recorded already. */
function sayIfRecordedPerTest(dir: string): void {
  const names = existsSync(dir) ? findCassettes([dir]).map((file) => cassetteName(dir, file)) : [];
  const nested = names.find((name) => name.includes('/'));
  if (nested) say(`There are other cassettes, such as ${nested}. If you recorded with --per-test, add it.`, 'notice');
}

async function run(argv: string[], options: { format: string; perTest?: boolean }, command: Command): Promise<void> {
  const settings = await settingsOf(command);
  const told = new Set<string>();
  const session = await startSession(settings, {
    log(text, kind, _run, miss) {
      // A test runner shows each miss with its test, so there they all wait for the end.
      if (kind === 'progress' || miss === 'again' || (miss && options.perTest)) return;
      if (miss) told.add(text);
      say(text, kind);
    },
    command: commandAgain,
  });
  const perTest = options.perTest
    ? new PerTest(argv, commandAgain, settings.testRoot, settings.adopt && !settings.prune)
    : undefined;
  perTest?.serve(session.registry);
  const main = await session.startMainRun(perTest ? { prune: false } : {});
  const whole = await runCommand(argv, session, main, perTest?.variables);
  const report = perTest?.amend(whole) ?? whole;
  if (perTest && report === whole) say(NO_PLUG_IN, 'notice');
  if (requestCount(report) === 0) {
    say(report.exitCode ? FAILED_FIRST + (settings.offline ? '' : KEYLESS) : NO_REQUEST, 'notice');
  }
  for (const text of causeList(report.causes?.filter(({ message }) => !told.has(message)) ?? [])) say(text, 'problem');
  const choseNone = !perTest && settings.cassette === DEFAULTS.cassette;
  if (choseNone && report.causes?.some(({ reason }) => reason === 'no-cassette')) sayIfRecordedPerTest(settings.dir);
  await conclude(report, settings, options.format);
}

export function register(program: Command): void {
  const command = program
    .command('run')
    .description(
      'Runs a command behind a private proxy. A request that is in the cassette gets its recorded reply. Any ' +
        'other is sent on and recorded, or with --offline it fails, which is called a miss.',
    )
    .usage('[options] -- CMD...')
    .argument('<cmd...>', 'the command and its arguments')
    .passThroughOptions()
    .option('--per-test', 'give each pytest, vitest, jest or node:test test its own cassette')
    .addOption(formatOption('text', 'json'))
    .action(run);
  withSettings(command, PROXY_SETTINGS);
  withExamples(
    command,
    'erdo-proxy run --cassette billing -- python agent.py',
    'erdo-proxy run --offline -- npm test',
    'erdo-proxy run --per-test -- pytest -n 4',
  );
}
