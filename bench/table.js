// The results as Markdown.
import { availableParallelism, cpus, totalmem, type } from 'node:os';
import { versionOf } from './peers/install.js';

const line = (cells) => `| ${cells.join(' | ')} |`;

function figure(value) {
  if (value === undefined) return '–';
  return value.toLocaleString('en-US', { maximumFractionDigits: value < 10 ? 2 : 0 });
}

function verdict({ reached }) {
  if (reached === undefined) return 'not measured';
  return reached ? 'reached' : '**not reached**';
}

export function tablesOf(results, tools) {
  const peers = tools.slice(2).map((peer) => `, ${peer} ${versionOf(peer)}`);
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  const goalLine = (work, goal) =>
    line([goal.work ?? work, goal.against, goal.measured ?? '–', goal.target, verdict(goal)]);
  return [
    `Measured on ${machine}, ${type()}, Node ${process.versions.node}${peers.join('')}.`,
    '',
    line(['Work', ...tools]),
    line(['---', ...tools.map(() => '--:')]),
    ...results.flatMap(({ lines }) =>
      lines.map(([label, figures]) => line([label, ...tools.map((tool) => figure(figures[tool]))])),
    ),
    '',
    line(['Work', 'Against', 'Ratio', 'Target', 'Verdict']),
    line(['---', '---', '--:', '---', '---']),
    ...results.flatMap(({ work, goals }) => goals.map((goal) => goalLine(work, goal))),
    '',
  ].join('\n');
}
