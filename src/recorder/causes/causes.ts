// Groups the misses of a whole command by cause, so that one edit over many cassettes is told once.
import { grouped } from '../../base/display.js';
import { groupBy, sum } from '../../base/lists.js';
import { counted, firstFew } from '../../base/text.js';
import { changeIn, type Miss, signatureOf } from './miss.js';

export interface Cause {
  reason: Miss['reason'];
  /** One line: how many missed, and the first difference. */
  summary: string;
  /** Those of its first miss. */
  differences: string[];
  /** Set where the misses differ in the same places, but not in the same way. */
  varies?: true;
  misses: number;
  /** Ids of the runs that had it. Where each test has a run, these are the tests. */
  runs: string[];
  files: string[];
  /** What the recordings in `files` cost, and so about what refreshing only these will. */
  tokens: number;
  /** The first miss in full and, if there were more, how many. */
  message: string;
  waysOut: string[];
}

/** As much of a run's outcome as is needed here. */
interface RunWithMisses {
  run: string;
  file: string;
  misses: readonly Miss[];
  calls: readonly { inputTokens?: number; outputTokens?: number; action: string }[];
  recordedTokens?: number;
}

interface Member {
  miss: Miss;
  run: RunWithMisses;
}

type Group = { members: Member[]; varies?: true };

/** An edit that has less than this share of the misses in its place may be one value of something that varies. */
const RARE = 1 / 4;
const FEWEST_VARIANTS = 3;
const MOST_NAMED = 2;
const FREE_WAYS = [
  ['adopt', 'Keep the replies, if the change is harmless: --adopt. It costs nothing.'],
  ['learn', 'Mask it, if it varies from run to run: erdo-proxy learn [--per-test] -- CMD. It costs nothing.'],
] as const;

function groupsOf(members: readonly Member[]): Group[] {
  const signed = members.map((member) => ({ ...member, ...signatureOf(member.miss) }));
  return [...groupBy(signed, ({ place }) => place).values()].flatMap((inPlace): Group[] => {
    const byEdit = [...groupBy(inPlace, ({ edit }) => edit).values()];
    const rare = byEdit.filter(({ length }) => length < inPlace.length * RARE);
    if (rare.length < FEWEST_VARIANTS) return byEdit.map((same) => ({ members: same }));
    const common = byEdit.filter(({ length }) => length >= inPlace.length * RARE);
    return [...common.map((same) => ({ members: same })), { members: rare.flat(), varies: true }];
  });
}

/** A run that missed stopped early, so its cassette says what it costs. Runs may share a cassette. */
function costOf(runs: readonly RunWithMisses[]): number {
  const ofCalls = ({ calls }: RunWithMisses): number =>
    sum(calls, ({ action, inputTokens = 0, outputTokens = 0 }) =>
      action === 'mocked' ? 0 : inputTokens + outputTokens,
    );
  return sum([...groupBy(runs, ({ file }) => file).values()], (onFile) => {
    return onFile.find((run) => run.recordedTokens !== undefined)?.recordedTokens ?? sum(onFile, ofCalls);
  });
}

const inTokens = (count: number): string => `${grouped(count)} tokens`;

/** They name flags and repeat no command line, which only the run that saw its secrets could sanitise. */
function waysOut({ reason, differences = [], ruledOut = [] }: Miss, wholeCost: number): string[] {
  const cost = wholeCost > 0 ? ` The whole command cost ${inTokens(wholeCost)} when it was recorded.` : '';
  const refresh = `Ask again: --refresh, in place of --offline.${cost}`;
  const record = 'Record only what is missing: --no-offline.';
  if (reason === 'unmocked') return [];
  if (reason === 'agent-changed') return [refresh];
  if (reason === 'used-up') return ['Play the last reply again: --allow-repeats.', record];
  if (differences.length === 0) return [record];
  return [refresh, ...FREE_WAYS.flatMap(([way, text]) => (ruledOut.includes(way) ? [] : text))];
}

function describe({ members, varies }: Group, first: Miss, wholeCost: number): Cause {
  const runs = [...new Set(members.map(({ run }) => run.run))];
  const files = [...new Set(members.map(({ run }) => run.file))];
  const tokens = costOf(members.map(({ run }) => run));
  const who = runs.length > 1 ? counted(runs.length, 'test') : counted(members.length, 'request');
  const heading = `${who} missed ${varies ? 'in the same place, in different ways' : 'for one cause'}`;
  const cost = tokens > 0 ? ` (${inTokens(tokens)})` : '';
  const lines = [
    `${heading}. The first:`,
    ...first.message.split('\n'),
    `${files.length > 1 ? 'Cassettes' : 'Cassette'}${cost}: ${firstFew(files, MOST_NAMED)}`,
  ];
  return {
    reason: first.reason,
    summary: `${heading}: ${changeIn(first)}`,
    differences: first.differences ?? [],
    ...(varies && { varies }),
    misses: members.length,
    runs,
    files,
    tokens,
    message: members.length > 1 ? lines.join('\n  ') : first.message,
    waysOut: waysOut(first, wholeCost),
  };
}

export function causesOf(runs: readonly RunWithMisses[]): Cause[] {
  const wholeCost = costOf(runs);
  return groupsOf(runs.flatMap((run) => run.misses.map((miss) => ({ miss, run }))))
    .sort((a, b) => b.members.length - a.members.length)
    .flatMap((group) => (group.members[0] ? describe(group, group.members[0].miss, wholeCost) : []));
}
