import { grouped } from '../../base/display.js';
import { markdownText } from '../../base/markdown.js';
import { counted, printable } from '../../base/text.js';
import { tableAs } from '../table.js';
import type { Row, Stats } from './stats.js';

function dollars({ cost, unpriced, uncounted }: Row): string {
  if (cost === null) return '-';
  const amount = cost > 0 && cost < 0.0001 ? cost.toFixed(6) : cost.toFixed(cost < 1 ? 4 : 2);
  return `${unpriced.length + uncounted > 0 ? '≥ ' : ''}$${amount}`;
}

export function formatStats({ cassettes, models, total }: Stats, format: 'text' | 'markdown'): string {
  const heads = ['calls', 'input', 'cached', 'output', 'cost'];
  const figures = (row: Row) => [...[row.calls, row.input, row.cachedInput, row.output].map(grouped), dollars(row)];
  const byCassette = [
    ['cassette', 'models', ...heads],
    ...cassettes.map((row) => [row.name, row.models.join(', '), ...figures(row)]),
    ['total', '', ...figures(total)],
  ];
  const byModel = [['model', ...heads], ...models.map((row) => [row.name, ...figures(row)])];
  const notes = [
    total.unpriced.length > 0 && `No price for ${total.unpriced.join(', ')}. Add one under "prices" in the config.`,
    total.uncounted > 0 && `${counted(total.uncounted, 'model call')} gave no token counts.`,
  ].flatMap((note) => (note ? (format === 'text' ? printable : markdownText)(note) : []));
  const tables = [tableAs(format, { rows: byCassette, firstNumeric: 2 })];
  if (models.length > 1) tables.push(tableAs(format, { rows: byModel, firstNumeric: 1 }));
  return `${[...tables, ...notes].join('\n\n')}\n`;
}
