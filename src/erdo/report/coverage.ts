import type { Coverage, Tally } from '../coverage/coverage.js';
import { oneLine } from './text.js';

const share = ({ taken, untaken }: Tally): string => `${taken.length}/${taken.length + untaken.length}`;

function named(label: string, names: readonly string[]): string[] {
  return names.length > 0 ? [`  ${label}:`, ...names.map((name) => `    ${name}`)] : [];
}

export function coverageText({ agent, percent, steps, handlers, paths }: Coverage): string {
  const shares = `steps ${share(steps)}, handlers ${share(handlers)}, paths ${paths.taken.length}/${paths.total}`;
  const unlisted = BigInt(paths.total) - BigInt(paths.taken.length + paths.untaken.length);
  const lines = [
    `Coverage of ${agent}: ${percent}% (${shares})`,
    ...(steps.taken.length === 0
      ? ['  No test has run this version of the agent. Run the tests with --agent and the same --dir.']
      : []),
    ...named('Paths taken', paths.taken),
    ...named('Steps that no test took', steps.untaken),
    ...named('Handlers that no test took', handlers.untaken),
    ...named('Paths that no test took', unlisted > 0n ? [...paths.untaken, `and ${unlisted} more`] : paths.untaken),
  ];
  return lines.map(oneLine).join('\n');
}

/** A line for each agent that is below `minimum` per cent. */
export function shortfalls(coverages: readonly Coverage[], minimum: number): string[] {
  return coverages
    .filter(({ percent }) => percent < minimum)
    .map(({ agent, percent }) => oneLine(`Coverage of ${agent} is ${percent}%, below --min-coverage ${minimum}.`));
}
