// MCP clients start a server with only a few variables. Where no hook has added ours, a parent process has them.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { InputError, unlessThrown } from '../../base/error.js';
import { processStat } from '../process/child.js';

export interface Ancestor {
  parent: number;
  command: string;
  /** Its ERDO_PROXY_URL when it started. No other variable is kept. */
  proxyUrl?: string;
}

const STARTS_RUNS = /(^|[ /\\])erdo-proxy(\.js)? (run|agent-test|chaos|learn)( |$)/;

function fromProc(pid: number): Ancestor | undefined {
  // The process may be another user's, or have made itself private.
  const read = (file: string): string => unlessThrown(() => readFileSync(`/proc/${pid}/${file}`, 'utf8')) ?? '';
  if (!read('stat')) return undefined;
  const proxyUrl = /(?:^|\0)ERDO_PROXY_URL=([^\0]*)/.exec(read('environ'))?.[1];
  return { parent: processStat(String(pid)).parent, command: read('cmdline').replaceAll('\0', ' '), proxyUrl };
}

/** macOS prints the variables after the command. */
function fromPs(pid: number): Ancestor | undefined {
  const { stdout } = spawnSync('ps', ['-Eww', '-o', 'ppid=,command=', '-p', String(pid)], { encoding: 'utf8' });
  const [, parent, command = ''] = /^\s*(\d+) (.*)/s.exec(stdout ?? '') ?? [];
  const proxyUrl = [...command.matchAll(/ ERDO_PROXY_URL=(\S*)/g)].at(-1)?.[1];
  return parent ? { parent: Number(parent), command, proxyUrl } : undefined;
}

/**
 * The proxy URL of the run that this process is under: its own, or else its nearest ancestor's. An empty one means no
 * run. Throws `InputError` under a run that cannot be found, where the real server must not start.
 */
export function findRun(
  own = process.env.ERDO_PROXY_URL,
  describe = existsSync('/proc/self/stat') ? fromProc : fromPs,
): string | undefined {
  if (own !== undefined) return own || undefined;
  for (let one = describe(process.ppid); one; one = one.parent > 0 ? describe(one.parent) : undefined) {
    if (STARTS_RUNS.test(one.command)) {
      throw new InputError(
        'this is under a run of erdo-proxy, but cannot tell which. Have the MCP client pass ERDO_PROXY_URL on to its servers.',
      );
    }
    if (one.proxyUrl !== undefined) return one.proxyUrl || undefined;
  }
  return undefined;
}
