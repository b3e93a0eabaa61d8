import { type Captured, runCaptured } from '../../app/process/captured.js';
import { startSession } from '../../app/proxy/session.js';
import type { Settings } from '../../app/settings/table.js';
import type { RunOptions } from '../../recorder/options.js';
import type { Report } from '../../recorder/outcome.js';
import type { Learner } from '../../recorder/parts.js';
import type { Injection } from './plan.js';

const SHOWN_LINES = 40;

export const NO_REQUEST = 'the command made no request through the proxy. If it made any, try "erdo-proxy doctor".';

export interface CommandUnderTest {
  argv: readonly string[];
  settings: Settings;
  /** More variables for the command. */
  variables?: Record<string, string>;
  /** The command that records with `flags` added, for the advice in a miss. */
  command(flags: readonly string[]): string;
  signal: AbortSignal;
  learner?: Learner;
}

/** `output` is sanitised, and only its end. */
export type Replay = Captured & { report: Report };

/** Runs the command once behind a proxy of its own, which cannot go upstream or write. */
export async function replay(subject: CommandUnderTest, timeoutMs: number, injection?: Injection): Promise<Replay> {
  const { argv, settings, command, signal, learner } = subject;
  const mode = settings.mode === 'manual' ? 'manual' : 'replay';
  // A test can choose options for its own run, and these must win over them.
  const overrides = (cassette: string): Partial<RunOptions> => ({
    refresh: false,
    prune: false,
    ...(injection?.target.cassette === cassette && { fault: [`${injection.fault}@${injection.target.position}`] }),
  });
  const session = await startSession(
    { ...settings, mode, offline: true, strict: false, reverse: [], fault: [] },
    { log: () => {}, command, overrides, readOnly: true, learner },
  );
  try {
    const main = await session.startMainRun();
    const env = { ...process.env, ...session.environment(main), ...subject.variables };
    const ended = await runCaptured(argv, { env, timeoutMs, signal });
    const output = main.redactor.text(ended.output).trimEnd().split('\n').slice(-SHOWN_LINES).join('\n');
    return { ...ended, output, report: await session.close(ended.exitCode) };
  } catch (error) {
    await session.close(1);
    throw error;
  }
}
