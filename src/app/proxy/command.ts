import type { Environment } from '../../clients/variables.js';
import type { Report } from '../../recorder/outcome.js';
import type { Run } from '../../recorder/run.js';
import { exitOf, launchAttached } from '../process/child.js';
import { stopTree } from '../process/tree.js';
import type { Session } from './session.js';

/** How long a command that has hit a limit gets to end by itself, and again to end once it is told to. */
const GRACE_MS = 3000;

/** Runs a command with its traffic in `run`, then closes the session. `perTest` has the variables for `--per-test`. */
export async function runCommand(argv: string[], session: Session, run: Run, perTest?: Environment): Promise<Report> {
  const child = launchAttached(argv, { ...process.env, ...session.environment(run), ...perTest });
  run.onLimit = () => {
    run.onLimit = undefined;
    const timer = setTimeout(() => child.pid && stopTree(child.pid, GRACE_MS), GRACE_MS).unref();
    child.once('exit', () => clearTimeout(timer));
  };
  const [exitCode] = await Promise.all([exitOf(child), session.proxy.warmUp({ control: perTest !== undefined })]);
  return session.close(exitCode);
}
