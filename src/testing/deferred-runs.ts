// Most tests of a suite make no request, and starting and ending a run for each would take longer than they do.
// So for a test with no cassette, the pytest plug-in only leaves its `POST /_erdo/runs` in a file. The first request
// under its credentials takes that file away and starts the run. If the file is still there at the test's end, the
// plug-in removes it. Both steps are atomic, so exactly one side gets it.
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../base/error.js';
import type { Registry } from '../recorder/registry.js';

/** A deferred run's id begins with the credentials that it is for, which also name its file. */
const CREDENTIALS = /^[\da-f]{12}/;

function take(file: string): Buffer | undefined {
  try {
    renameSync(file, `${file}.taken`);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
  return readFileSync(`${file}.taken`);
}

export function startDeferredRuns(registry: Registry, folder: string): void {
  const starting = new Map<string, Promise<unknown>>();
  const start = async (request: Buffer, file: string): Promise<unknown> => {
    try {
      const { parseRunRequest } = await import('../transports/control/run-request.js');
      return await registry.start(parseRunRequest(request));
    } catch (error) {
      // It waits again, so that each request of its test is refused, and none of a later test.
      renameSync(`${file}.taken`, file);
      throw error;
    } finally {
      starting.delete(file);
    }
  };
  registry.startDeferred = (id) => {
    const [credentials] = CREDENTIALS.exec(id) ?? [];
    if (!credentials) return undefined;
    const file = join(folder, credentials);
    const request = take(file);
    if (request) starting.set(file, start(request, file));
    return starting.get(file);
  };
}
