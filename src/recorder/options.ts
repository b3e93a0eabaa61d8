import type { Cassette } from '../cassette/types.js';
import type { Folders } from '../traffic/folders/folders.js';
import type { Matcher } from '../traffic/match/matcher.js';
import type { HeaderPolicy } from '../traffic/redact/header-policy.js';
import type { Redactor } from '../traffic/redact/redactor.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';
import type { Batches } from './batches.js';
import type { KnownCauses } from './causes/miss.js';
import type { Mocks } from './mocks/types.js';
import type { Mode } from './mode.js';
import type { Protocol } from './protocol.js';
import type { SharedProgress } from './shared/progress.js';
import type { TrafficRules } from './traffic-rules.js';

/** The run id of traffic that names no run. A proxy URL needs some password, so it is also spelt there. */
export const NO_RUN = '-';

/** What can differ from one run to the next. */
export interface RunOptions {
  cassette: string;
  id: string;
  /** The cassette belongs to this one test, so a refresh also drops what the test no longer asks for. */
  exclusive: boolean;
  /** The running test, where the cassette is one that other tests may use too. */
  test?: string;
  /** A test may ask what it has sent. */
  keepsRequests?: boolean;
  /** `learn` has no way to run this test, so it is not advised. */
  cannotLearn?: boolean;
  mode: Mode;
  offline: boolean;
  refresh: boolean;
  prune: boolean;
  recordErrors: boolean;
  allowRepeats: boolean;
  mocks?: Mocks;
  fault: readonly string[];
  agent?: Cassette['agent'];
  /** The client's project, home and temporary folders, as far as they are known. */
  folders?: Folders;
  maxRequests?: number;
  maxTokens?: number;
  /** The command that runs this again with upstream allowed and `flags` added. */
  command(flags: readonly string[]): string;
}

/** `progress` is routine; the other two need the user's attention. A miss says whether its cause has been met before. */
export type Log = (
  text: Sanitised<string>,
  kind: 'progress' | 'notice' | 'problem',
  run?: string,
  miss?: 'first' | 'again',
) => void;

/** What all the runs of one proxy share. */
export interface RunContext {
  batches?: Batches;
  dir: string;
  /** The config file in force, for advice. */
  configFile?: string;
  rules: TrafficRules;
  shared: SharedProgress;
  causes: KnownCauses;
  matcher: Matcher;
  headers: HeaderPolicy;
  /** Each run works with a fork of it. */
  redactor: Redactor;
  protocol?: Protocol;
  log: Log;
  strict: boolean;
  /** A miss prints every difference, and not only the first few. */
  allDifferences?: boolean;
  /** Under `match-credentials`: the name of each variable, by a value that it alone holds. */
  credentialNames?: ReadonlyMap<string, string>;
  /** Whether the command itself listens on this port of this machine. */
  isOwnServer(port: number): boolean;
  /** Someone will read every call. Otherwise a long-lived listener keeps only those that tell something. */
  keepCalls: boolean;
}
