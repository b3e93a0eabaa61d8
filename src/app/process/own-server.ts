import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { unlessThrown } from '../../base/error.js';
import { familyOf } from './tree.js';

const LISTENING = '0A';

/** There may be no /proc, or the process has gone or is another user's. */
const attempt = <T>(read: () => T, otherwise: T): T => unlessThrown(read) ?? otherwise;

/** The sockets that listen on `port`, as /proc names them among a process's files. */
function socketsOn(port: number): string[] {
  const rows = ['tcp', 'tcp6'].flatMap((table) =>
    attempt(() => readFileSync(`/proc/net/${table}`, 'latin1'), '').split('\n'),
  );
  return rows.flatMap((row) => {
    const [, address = '', , state, , , , , , inode] = row.trim().split(/\s+/);
    return state === LISTENING && Number.parseInt(address.split(':')[1] ?? '', 16) === port ? `socket:[${inode}]` : [];
  });
}

/** Whether this process, or one that descends from it, listens on `port`. Only Linux can tell. */
export function isOwnServer(port: number): boolean {
  const sockets = socketsOn(port);
  const holdsOne = (pid: number): boolean =>
    attempt(() => readdirSync(`/proc/${pid}/fd`), []).some((file) =>
      sockets.includes(attempt(() => readlinkSync(`/proc/${pid}/fd/${file}`), '')),
    );
  return sockets.length > 0 && [...familyOf([process.pid])].some(holdsOne);
}
