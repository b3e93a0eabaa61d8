import { type ChildProcess, spawn } from 'node:child_process';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { codeOf, InputError, messageOf } from '../input/error.js';

const FORWARDED: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR2'];

/** Resolves to the status as a shell would give it. Throws `InputError` when the program cannot be started. */
export function exitOf(child: ChildProcess, event: 'exit' | 'close' = 'exit'): Promise<number> {
  return new Promise((resolve, reject) => {
    child.once(event, (code: number | null, signal: NodeJS.Signals | null) =>
      resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)),
    );
    child.once('error', (error) => {
      const cause = codeOf(error) === 'ENOENT' ? 'it was not found. Check the name and PATH.' : messageOf(error);
      reject(new InputError(`cannot start "${child.spawnfile}": ${cause}`));
    });
  });
}

/** Runs a command with our stdin, stdout, stderr and signals. */
export function runCommand(
  [program = '', ...args]: readonly string[],
  env: NodeJS.ProcessEnv,
): { child: ChildProcess; exit: Promise<number> } {
  const child = spawn(program, args, { env, stdio: 'inherit' });
  const forward = (signal: NodeJS.Signals): void => {
    // A terminal sends its Ctrl-C to the child as well, and a second one makes test runners quit without cleaning up.
    if (!(isatty(0) && (signal === 'SIGINT' || signal === 'SIGQUIT'))) child.kill(signal);
  };
  // The handlers stay after the child has gone, so that a late signal cannot interrupt the cassette's write.
  for (const signal of FORWARDED) process.on(signal, forward);
  return { child, exit: exitOf(child) };
}
