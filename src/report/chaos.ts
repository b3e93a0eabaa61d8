import pc from 'picocolors';
import { counted, printable } from '../input/text.js';

/** From best to worst. `not-reached`: the replay never got to the fault, so it shows nothing. */
export const VERDICTS = ['recovered', 'failed', 'hung', 'left-recording', 'not-reached'] as const;

export type Verdict = (typeof VERDICTS)[number];

/** A call of the baseline replay. */
export interface ChaosCall {
  /** Its place in the run, from 1. */
  position: number;
  method: string;
  url: string;
  /** The recording that played. */
  id?: string;
}

/** One replay with one fault on one call. */
export interface Trial {
  call: number;
  fault: string;
  verdict: Verdict;
  /** Null when a signal ended the command. */
  exitCode: number | null;
  durationMs: number;
  /** The first miss, or the end of what the command printed, sanitised. Absent when it recovered. */
  detail?: string;
}

/** What `chaos --format json` prints. */
export interface ChaosReport {
  version: 1;
  outcome: 'passed' | 'failed';
  timeoutSeconds: number;
  faults: string[];
  counts: Record<Verdict, number>;
  calls: ChaosCall[];
  /** A fault that does not apply to a call has no trial. */
  trials: Trial[];
}

const LOOKS: Record<Verdict, { label: string; paint: (text: string) => string }> = {
  recovered: { label: 'recovered', paint: pc.green },
  failed: { label: 'failed', paint: pc.red },
  hung: { label: 'hung', paint: pc.magenta },
  'left-recording': { label: 'left the recording', paint: pc.yellow },
  'not-reached': { label: 'not reached', paint: pc.dim },
};

const MAX_REASON = 100;

export const verdictLabel = (verdict: Verdict): string => LOOKS[verdict].label;

/** The line that most likely says why: a stack trace ends with its error in Python, and starts with it in Node. */
function reasonOf({ verdict, detail = '' }: Trial): string {
  if (verdict === 'recovered' || verdict === 'hung') return '';
  const lines = detail.split('\n').filter((line) => line.trim());
  const errors = lines.filter((line) => /^(E +)?[\w.]*(Error|Exception)\b.*:|^panic:/.test(line.slice(0, 200)));
  const reason = printable((verdict === 'failed' ? (errors.at(-1) ?? lines.at(-1)) : lines[0])?.trim() ?? '');
  return reason.length > MAX_REASON ? `${reason.slice(0, MAX_REASON - 3)}...` : reason;
}

/** One row per trial under a heading per call, which stays readable however many faults there are. */
export function formatChaos({ calls, trials, counts, faults }: ChaosReport): string {
  const faultWidth = Math.max(...faults.map((fault) => fault.length));
  const verdictWidth = Math.max(...trials.map(({ verdict }) => verdictLabel(verdict).length));
  const row = (trial: Trial): string => {
    const { label, paint } = LOOKS[trial.verdict];
    const gap = ' '.repeat(verdictWidth - label.length);
    return `  ${trial.fault.padEnd(faultWidth)}  ${paint(label)}${gap}  ${reasonOf(trial)}`.trimEnd();
  };
  const sections = calls.flatMap(({ position, method, url, id }) => {
    const rows = trials.filter((trial) => trial.call === position).map(row);
    const heading = pc.bold(printable(`Call ${position}: ${method} ${url}${id ? ` (${id})` : ''}`));
    return rows.length > 0 ? [heading, ...rows, ''] : [];
  });
  const totals = VERDICTS.filter((verdict) => counts[verdict] > 0).map(
    (verdict) => `${counts[verdict]} ${verdictLabel(verdict)}`,
  );
  return `${[...sections, `${counted(trials.length, 'replay')}: ${totals.join(', ')}`].join('\n')}\n`;
}
