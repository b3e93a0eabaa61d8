import { BIN, erdo, folder, start } from '../support/cli.js';

/** The listener on a free port, in a folder of its own. */
export async function startListener(flags = [], cwd = folder()) {
  const { waitFor, child, done } = start(process.execPath, [BIN, '--port', '0', ...flags], { cwd });
  const [, port] = await waitFor(/(?:127\.0\.0\.1|localhost):(\d+)/);
  const stop = () => child.kill('SIGTERM') && done;
  return { port, url: `http://127.0.0.1:${port}`, cwd, waitFor, stop };
}

/** What `erdo-proxy env` would set. */
export async function variablesFor(...flags) {
  const { status, stdout, stderr } = await erdo(['env', '--format', 'json', ...flags], { cwd: folder() });
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}
