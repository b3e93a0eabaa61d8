// What `run --per-test` tells the plug-ins in its child. The pytest plug-in reads the same variable.

export const PER_TEST = 'ERDO_PROXY_PER_TEST';

export interface PerTestPlan {
  /** Test files are named from here, so a cassette's name does not depend on the runner's idea of its root. */
  root: string;
  /** Where the commands in a miss's advice will be typed. */
  cwd: string;
  /** The file that plug-ins append `Note` lines to. */
  notes: string;
  /** The folder for runs that start at their first request. Absent where the proxy does not look there. */
  deferred?: string;
  /** The child's command line. */
  argv: readonly string[];
  /** Our own command line up to the child's, as it would be for recording and for re-recording. */
  record: string;
  refresh: string;
  /** A test that is skipped or fails as expected counts as passed, so that its requests are adopted. */
  excusesSkips: boolean;
}

/** A plug-in notes `begin` when it loads, `whole` if it ran all its tests, and `unfinished` for a run that stopped early. */
export type Note = 'begin' | 'whole' | `unfinished ${string}`;
