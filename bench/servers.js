// How each server is started, and what counts as a right reply from it.
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { fileURLToPath } from 'node:url';
import { connect } from './client.js';
import { AIMOCK, MITMDUMP, PYTHON } from './peers/install.js';
import { BenchError, BIN, finish, freePort, launch } from './processes.js';
import { DELTA_LENGTH, HOST } from './workload.js';

const LIMIT = fileURLToPath(new URL('limit.cjs', import.meta.url));
/** Its quickest settings for replay. With these it never dials upstream for a replay, not even for a miss. */
const MITMPROXY_OPTIONS = `connection_strategy=lazy upstream_cert=false server_replay_reuse=true server_replay_extra=404
  server_replay_refresh=false flow_detail=0`.split(/\s+/);
/** By default it would hold a stream back until its end. */
const MITMPROXY_RECORDING = ['server_replay_extra=forward', 'stream_large_bodies=1', 'store_streamed_bodies=true'];

export const hasSameBytes = ({ reply }, chunks) => Buffer.concat(chunks).toString() === reply;

/** aimock writes its own reply around the recorded answer. */
function hasSameAnswer({ answer, events }, chunks) {
  const text = Buffer.concat(chunks).toString();
  if (!events) return JSON.parse(text).choices[0].message.content === answer;
  const deltas = text.match(/(?<=^data: )\{.*/gm).map((data) => JSON.parse(data).choices[0]?.delta.content ?? '');
  return deltas.join('') === answer;
}

/** The servers of one benchmark run, with their certificates in `folder`. */
export class Servers {
  constructor(folder) {
    this.folder = folder;
    this.caDir = join(folder, 'ca');
    this.caFile = join(this.caDir, 'ca.pem');
    this.mitmDir = join(folder, 'mitmproxy');
  }

  /** Makes each CA, so that no measurement includes that. The limit and the origin borrow erdo-proxy's certificate. */
  async prepare(peers) {
    mkdirSync(this.folder, { recursive: true });
    await finish(this.erdoCommand('run', '--offline', '--', process.execPath, '-e', ''), { cwd: this.folder });
    this.trust = createSecureContext({ ca: readFileSync(this.caFile) });
    await (await this.start('erdo-proxy', 'cassettes')).stop();
    this.pemFile = join(this.caDir, 'leaves', readdirSync(join(this.caDir, 'leaves'))[0]);
    if (!peers.includes('mitmproxy')) return;
    const mitmCa = join(this.mitmDir, 'mitmproxy-ca-cert.pem');
    if (!existsSync(mitmCa)) {
      const make = `from mitmproxy.certs import CertStore; import sys; CertStore.from_store(sys.argv[1], 'mitmproxy', 2048)`;
      await finish([PYTHON, '-c', make, this.mitmDir]);
    }
    this.mitmTrust = createSecureContext({ ca: readFileSync(mitmCa) });
  }

  erdoCommand(command, ...args) {
    return [process.execPath, BIN, command, '--ca-dir', this.caDir, ...args];
  }

  /** The flags that send erdo-proxy to a stand-in origin. */
  erdoUpstream({ port }) {
    return ['--upstream-ca', this.caFile, '--connect-to', `${HOST}=127.0.0.1:${port}`];
  }

  /** Replays from `recordings`, or with `origin` records into them. */
  describe(name, port, recordings, origin) {
    const [tunnel, node] = [`${HOST}:443`, process.execPath];
    if (name === 'limit') return { tunnel, trust: this.trust, argv: [node, LIMIT, port, this.pemFile, recordings] };
    if (name === 'erdo-proxy') {
      const flags = origin ? this.erdoUpstream(origin) : ['--offline'];
      const isRight = (exchange, chunks) =>
        hasSameBytes(exchange, chunks) && (origin || chunks.length === (exchange.events?.length ?? 1));
      const argv = this.erdoCommand('listen', '--port', port, '--dir', recordings, ...flags);
      return { tunnel, trust: this.trust, argv, isRight };
    }
    if (name === 'mitmproxy') {
      const options = [...MITMPROXY_OPTIONS, `confdir=${this.mitmDir}`];
      if (origin) options.push(`ssl_verify_upstream_trusted_ca=${this.caFile}`, ...MITMPROXY_RECORDING);
      const settings = [...new Map(options.map((option) => [option.split('=')[0], option])).values()];
      const flags = ['-q', '--listen-host', '127.0.0.1', '-p', port, origin ? '-w' : '-S', recordings];
      const argv = [MITMDUMP, ...flags, ...settings.flatMap((option) => ['--set', option])];
      return { tunnel: origin ? `127.0.0.1:${origin.port}` : tunnel, trust: this.mitmTrust, argv };
    }
    const flags = ['--host', '127.0.0.1', '--port', port, '--log-level', 'silent', '--chunk-size', `${DELTA_LENGTH}`];
    if (origin) flags.push('--record', '--provider-openai', `http://127.0.0.1:${origin.port}`);
    return { argv: [node, AIMOCK, ...flags, '--fixtures', recordings], isRight: hasSameAnswer };
  }

  /** Resolves once the server has taken a connection, which is left open as `first`. */
  async start(name, recordings, origin) {
    const port = await freePort();
    const { argv, ...access } = this.describe(name, String(port), recordings, origin);
    const launched = launch(argv, { cwd: this.folder });
    const { child, startedAt, stop } = launched;
    const server = { name, port, isRight: hasSameBytes, ...access, pid: child.pid, startedAt, stop, launched };
    for (;;) {
      try {
        return { ...server, first: await connect(server) };
      } catch (error) {
        const starting = error.code === 'ECONNREFUSED' && child.exitCode === null;
        if (!starting || performance.now() - startedAt > 120_000)
          throw new BenchError(`${name} did not start: ${error.message}\n${launched.output}`);
        await sleep(1);
      }
    }
  }
}
