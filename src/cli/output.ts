import { isatty } from 'node:tty';
import { adoptedList } from '../app/report/adopted.js';
import { inexactList, presetsLine, strictFailures, summaryLine } from '../app/report/summary.js';
import type { Settings } from '../app/settings/table.js';
import { printable } from '../base/text.js';
import type { Log } from '../recorder/options.js';
import { failingOnUnused, type Report } from '../recorder/outcome.js';
import { withoutCiCommands } from './ci-commands.js';

const COLOURS = { progress: 2, notice: 33, problem: 31 };
const coloured = isatty(2) && !process.env.NO_COLOR;

/** Formats that people read. The others are data, or commands that we mean. */
const PROSE = ['text', 'markdown'];

/** The one way to stdout. */
export function print(text: string, format = 'text'): void {
  process.stdout.write(PROSE.includes(format) ? withoutCiCommands(text) : text);
}

/** A line of a protocol, which must stay as it is. */
export const printMessage = (line: Buffer): void => void process.stdout.write(Buffer.concat([line, Buffer.from('\n')]));

export const printJson = (value: unknown): void => print(`${JSON.stringify(value, null, 2)}\n`, 'json');

/** The one way to stderr. */
export function printAside(text: string, written?: () => void): void {
  process.stderr.write(withoutCiCommands(text), written);
}

/** A line on stderr. */
export function say(text: string, kind: Parameters<Log>[1] = 'progress'): void {
  const label = coloured ? `\x1b[${COLOURS[kind]}merdo-proxy:\x1b[0m` : 'erdo-proxy:';
  printAside(`${label} ${printable(text)}\n`);
}

/** Prints the summary, writes `--report`, and ends the process with the report's status. */
export async function conclude(lenient: Report, settings: Settings, format: string, showCounts = true): Promise<void> {
  const report = settings.strict ? failingOnUnused(lenient) : lenient;
  const adopted = adoptedList(report);
  if (adopted) say(adopted, 'notice');
  if (showCounts) say(summaryLine(report), report.outcome === 'passed' ? 'progress' : 'problem');
  const presets = presetsLine(report);
  if (presets) say(presets);
  for (const text of inexactList(report)) say(text, settings.strict ? 'problem' : 'notice');
  if (settings.strict) for (const text of strictFailures(report, lenient)) say(text, 'problem');
  if (settings.report !== undefined || format === 'json') {
    const { reportText, writeReport } = await import('../app/report/file.js');
    if (format === 'json') print(reportText(report), format);
    if (settings.report !== undefined) writeReport(settings.report, report);
  }
  exitWhenPrinted(report.exitCode);
}

/** Pipes are written asynchronously, and a tunnel that is still being dialled must not keep the process alive. */
export function exitWhenPrinted(status: number): void {
  process.stdout.write('', () => process.stderr.write('', () => process.exit(status)));
}
