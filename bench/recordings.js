// The same exchanges in each tool's format. They are made when first needed, and kept for later runs.
import { hash } from 'node:crypto';
import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load } from './client.js';
import { answering, startOrigin } from './origin.js';
import { PYTHON } from './peers/install.js';
import { finish, progress } from './processes.js';
import { exchangesOf, HOST, PATH } from './workload.js';

const CONVERT = fileURLToPath(new URL('peers/convert.py', import.meta.url));
const ENDINGS = { limit: '.json', aimock: '.json', plain: '.json', vcrpy: '.yaml' };

export const URL_OF_CHAT = `https://${HOST}${PATH}`;

export class Recordings {
  constructor(servers) {
    this.servers = servers;
  }

  /** The file or folder from which `tool` replays the first `count` exchanges of a kind. */
  async of(tool, kind, count) {
    const path = join(this.servers.folder, `${kind}-${count}-${tool}${ENDINGS[tool] ?? ''}`);
    if (existsSync(path)) return path;
    progress(`making ${count} ${kind} recordings for ${tool}`);
    const unfinished = `${path}.part`;
    rmSync(unfinished, { recursive: true, force: true });
    if (tool === 'mitmproxy' || tool === 'vcrpy') {
      await finish([PYTHON, CONVERT, tool, await this.of('plain', kind, count), URL_OF_CHAT, unfinished]);
    } else if (tool === 'erdo-proxy') await this.record(exchangesOf(kind, count), unfinished);
    else writeFileSync(unfinished, JSON.stringify(asJson(tool, exchangesOf(kind, count))));
    renameSync(unfinished, path);
    return path;
  }

  /** erdo-proxy records its own cassettes, as it would for a user. */
  async record(exchanges, dir) {
    const origin = await startOrigin(answering(exchanges), { pemFile: this.servers.pemFile });
    const server = await this.servers.start('erdo-proxy', dir, origin);
    await load(server, exchanges);
    await server.stop('SIGTERM');
    origin.stop();
  }
}

function asJson(tool, exchanges) {
  if (tool === 'plain') return exchanges.map(({ request, type, reply }) => ({ request, type, reply }));
  if (tool === 'limit')
    return exchanges.map(({ request, type, reply }) => [hash('sha256', request, 'base64'), type, reply]);
  const fixture = ({ question, answer }) => ({ match: { userMessage: question }, response: { content: answer } });
  return { fixtures: exchanges.map(fixture) };
}
