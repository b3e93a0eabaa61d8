import { availableParallelism } from 'node:os';
import { isatty } from 'node:tty';
import { type Command, InvalidArgumentError } from 'commander';
import { requestCount } from '../../app/report/summary.js';
import { messageOf } from '../../base/error.js';
import { writeOutput } from '../../base/folders.js';
import { printable, shellWord } from '../../base/text.js';
import { type AgentTestOptions, runAgentTests } from '../../testing/runner/agent-tests.js';
import { junitText } from '../../testing/runner/junit.js';
import { progressText, resultsText, type TestResult } from '../../testing/runner/results.js';
import { formatOption, givenFlags, PROXY_SETTINGS, settingsOf, withExamples, withSettings } from '../options.js';
import { conclude, print, printAside, say } from '../output.js';

type Options = Omit<AgentTestOptions, 'log' | 'command' | 'progress'> & { junit?: string; format: string };

const MOST_JOBS = 256;
const SETTINGS = PROXY_SETTINGS.filter((name) => name !== 'cassette');

function parseJobs(text: string): number {
  if (text === 'auto') return availableParallelism();
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_JOBS) return Number(text);
  throw new InvalidArgumentError(`Give a number from 1 to ${MOST_JOBS}.`);
}

function parseSeconds(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number of seconds, or 0 for no limit.');
}

function parseShard(text: string): [number, number] {
  const [, index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text)?.map(Number) ?? [];
  if (index >= 1 && index <= count) return [index, count];
  throw new InvalidArgumentError('Give I/N with I from 1 to N, such as 2/4.');
}

function parsePattern(text: string): RegExp {
  try {
    return new RegExp(text, 'i');
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}.`);
  }
}

/** The command for one test, with the flags that were given and that change what a recording is. */
function commandFor(command: Command, selector: string, flags: readonly string[]): string {
  const names = [...SETTINGS, 'config', 'timeout'].filter((name) => !/^(offline|refresh|report|fault)$/.test(name));
  const upstream = flags.length > 0 ? flags : ['--no-offline'];
  return ['erdo-proxy', 'agent-test', selector, ...upstream, ...givenFlags(command, names)].map(shellWord).join(' ');
}

/** A line for each test as it ends, unless it repeats a miss. On a terminal, a running count stands below. */
function progress(total: number, verbose = false): (result?: TestResult) => void {
  const live = isatty(2) && process.env.TERM !== 'dumb';
  let done = 0;
  return (result) => {
    const line = result && (verbose || !result.missedAgain) ? progressText(result, live && !process.env.NO_COLOR) : '';
    if (result) done++;
    printAside(live ? `\r\x1b[K${line}${done < total ? `${done} of ${total} done ` : ''}` : line);
  };
}

async function agentTest(paths: string[], options: Options, command: Command): Promise<void> {
  const startedAt = performance.now();
  const settings = await settingsOf(command);
  const { tests, causes, listed, interrupted, report } = await runAgentTests(paths, settings, {
    ...options,
    // What happens in a run is shown with its test.
    log: (text, kind, run) => run === undefined && kind !== 'progress' && say(text, kind),
    command: (selector, flags) => commandFor(command, selector, flags),
    progress: (total) => progress(total, options.verbose),
  });
  if (interrupted) say('Interrupted. What was recorded is kept.', 'notice');
  if (options.format === 'text' && listed) print(printable(listed.map((id) => `${id}\n`).join('')));
  if (options.format === 'text' && tests.length > 0) {
    print(resultsText(tests, causes, (performance.now() - startedAt) / 1000, options.verbose));
  }
  if (options.junit !== undefined) writeOutput(options.junit, junitText(tests, causes));
  const outcome = report(settings.report !== undefined || options.format === 'json');
  // Listing imports the test files, and an import can send a request.
  await conclude(outcome, settings, options.format, !listed || requestCount(outcome) > 0);
}

export function register(program: Command): void {
  const command = program
    .command('agent-test')
    .description(
      'Runs the Python, JavaScript and TypeScript functions named agent_test_*, several at once. Each has a ' +
        'cassette of its own.',
    )
    .argument('[paths...]', 'folders, files or FILE::TEST (default: this folder)')
    .option('-j, --jobs <n>', 'how many tests run at once', parseJobs, availableParallelism())
    .option('-k, --filter <pattern>', 'only tests whose FILE::TEST matches this regular expression', parsePattern)
    .option('--shard <i/n>', 'only this share of the tests, such as 2/4', parseShard)
    .option('--timeout <seconds>', 'end a test, and all it started, after this long; 0 is never', parseSeconds, 300)
    .option('--isolate', 'start a new process for each test')
    .option('--list', 'name the tests and run none')
    .option('-v, --verbose', 'show what passing tests print, and every test that shares a miss')
    .option('--junit <file>', 'write the results as JUnit XML')
    .addOption(formatOption('text', 'json'))
    .action(agentTest);
  withExamples(
    withSettings(command, SETTINGS),
    'erdo-proxy agent-test tests -j 20',
    'erdo-proxy agent-test tests/billing.py::agent_test_refund --refresh',
    'erdo-proxy agent-test --offline --shard 2/4 --junit results.xml',
  );
}
