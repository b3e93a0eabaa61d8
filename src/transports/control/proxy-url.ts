import { percentEscape } from '../../base/text.js';
import { NO_RUN } from '../../recorder/options.js';

const escaped = (name: string): string => name.toWellFormed().replace(/[^\w.-]/gu, percentEscape);

/**
 * The proxy URL that names a cassette and a run. Some clients mishandle escapes there, so when a run that has been
 * started knows its cassette anyway, the name is only a label.
 */
export function proxyUrlFor(origin: string, cassette?: string, run?: string, started = false): string {
  if (cassette === undefined && run === undefined) return origin;
  const user = started ? (cassette ?? '').replace(/[^\w.-]/g, '_').slice(0, 100) : escaped(cassette ?? '');
  return origin.replace('//', `//${user}:${escaped(run ?? NO_RUN)}@`);
}
