/** What the proxy did with one request. `refused`: a limit or a guard stopped it. */
export type Action = 'replayed' | 'recorded' | 'unstored' | 'forwarded' | 'mocked' | 'ignored' | 'missed' | 'refused';

export interface Call {
  method: string;
  url: string;
  action: Action;
  status: number;
  /** The recording that played, or that this call became. */
  id?: string;
  model?: string;
  inputTokens?: number;
  outputTokens?: number;
  latencyMs: number;
  /** The fault that was injected. */
  fault?: string;
}

export interface Miss {
  reason: 'no-cassette' | 'no-match' | 'line-endings' | 'used-up' | 'agent-changed' | 'unmocked';
  method: string;
  url: string;
  message: string;
}

/** How one run went on one cassette. All text in it has been sanitised. */
export interface Outcome {
  cassette: string;
  /** The cassette's path, as the `dir` setting spells it. */
  file: string;
  run: string;
  /** False after a miss, a refusal, a failed write or a refresh that could not take effect. */
  ok: boolean;
  counts: Record<Action | 'unused', number>;
  /** Ids of the recordings that played or were made. */
  used: string[];
  unused: string[];
  calls: Call[];
  misses: Miss[];
  /** Why the run is not ok, misses aside. */
  errors: string[];
  notices: string[];
}

/** What `--report` writes and `--format json` prints. */
export interface Report {
  version: 1;
  outcome: 'passed' | 'failed';
  exitCode: number;
  /** True when only some of the tests were asked for, so what is unused here may be used elsewhere. */
  partial?: boolean;
  /** `[index, count]`, from 1, when this is one shard of several. */
  shard?: [number, number];
  git?: { revision: string; dirty: boolean };
  counts: Outcome['counts'];
  runs: Outcome[];
}
