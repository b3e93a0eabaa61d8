// Peak memory for one large reply, with garbage collected only when Node chooses to.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { check, wireOf } from '../client.js';
import { startOrigin } from '../origin.js';
import { peakMb } from '../processes.js';
import { exchangeOf } from '../workload.js';

const MIB = 120;

export const download = {
  name: 'download',
  work: `A download of ${MIB} MiB`,
  async measure({ servers, size }) {
    const reply = randomBytes(size(MIB) * 2 ** 20);
    const origin = await startOrigin(() => ({ type: 'application/octet-stream', reply }), { pemFile: servers.pemFile });
    const folder = mkdtempSync(join(servers.folder, 'download-'));
    const exchange = exchangeOf('short', 0);
    const isRight = (_, chunks) => Buffer.concat(chunks).equals(reply);
    const peak = async (from) => {
      const server = await servers.start('erdo-proxy', folder, from);
      const most = peakMb(server.launched);
      check({ ...server, isRight }, exchange, await server.first.ask(wireOf(exchange)));
      await server.stop('SIGTERM');
      return { 'erdo-proxy': await most };
    };
    const lines = [
      [`${this.work}, recorded, peak MB`, await peak(origin)],
      [`${this.work}, replayed, peak MB`, await peak()],
    ];
    origin.stop();
    rmSync(folder, { recursive: true });
    return { lines, goals: [] };
  },
};
