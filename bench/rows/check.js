// `erdo-proxy check`, from start to exit.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { atMost } from '../goals.js';
import { BenchError, BIN, finish, inTurns } from '../processes.js';

/** A chain in which each step reads the one before. Every other step has a handler that may run, doubling the paths. */
function manifestOf(count) {
  const steps = Array.from({ length: count }, (_, index) => {
    const earlier = index > 0 ? `{{steps.search_${index - 1}.results}}` : '{{topic}}';
    const large = { type: 'GreaterThan', leaf: { number: `{{limit_${index}}}`, value: '3' } };
    const handler = {
      type: 'intermediate',
      if_conditions: { type: 'And', conditions: [{ type: 'IsSuccess', leaf: {} }, large] },
      steps: [
        { key: `note_${index}`, action_type: 'utils.write', parameters: { message: 'Found much on {{topic}}.' } },
      ],
    };
    return {
      key: `search_${index}`,
      action_type: 'websearch.search',
      parameters: { query: `{{if .Data.topic}}More on {{topic}}{{end}}, given ${earlier}` },
      depends_on: index > 0 ? [`search_${index - 1}`] : [],
      result_handlers: index % 2 ? [handler] : [],
    };
  });
  const limits = steps.flatMap((_, index) => (index % 2 ? { key: `limit_${index}`, type: 'integer' } : []));
  const parameter_definitions = [{ key: 'topic', type: 'string' }, ...limits].map((one) => ({
    ...one,
    is_required: true,
  }));
  return JSON.stringify({ bot: { name: 'research', key: 'acme.research' }, parameter_definitions, steps }, null, 2);
}

function checking(folder, count) {
  const file = join(folder, `steps-${count}.json`);
  writeFileSync(file, manifestOf(count));
  return async () => {
    const { ms, output } = await finish([process.execPath, BIN, 'check', '--strict', file], { cwd: folder });
    if (!/ paths/.test(output)) throw new BenchError(`check counted no paths:\n${output}`);
    return ms;
  };
}

export const checker = {
  name: 'check',
  work: '`check`',
  async measure({ servers: { folder }, rounds, size }) {
    const { empty, small, medium, large } = await inTurns(rounds(11), {
      empty: async () => (await finish([process.execPath, '-e', '0'])).ms,
      small: checking(folder, 10),
      medium: checking(folder, 200),
      large: checking(folder, size(2000)),
    });
    return {
      lines: [
        ['`check`, 10 steps, ms (limit: empty Node)', { 'erdo-proxy': small, limit: empty }],
        ['`check`, 200 steps and 2^100 paths, ms', { 'erdo-proxy': medium }],
        ['`check`, 2,000 steps, ms', { 'erdo-proxy': large }],
      ],
      goals: [
        { ...atMost(4, small, empty, 'empty Node'), work: '`check`, 10 steps' },
        { ...atMost(3, medium, small, '10 steps'), work: '`check`, 200 steps' },
        { ...atMost(15, large, medium, '200 steps'), work: '`check`, 2,000 steps' },
      ],
    };
  },
};
