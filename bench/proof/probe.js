// Loaded into the proxy under test, to tell the parent process what it holds.
import { readdirSync, readFileSync } from 'node:fs';

const MIB = 2 ** 20;

/** On Linux, maxRSS starts from the size of the parent at the fork. */
function peakKiB() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
}

process.on('message', () => {
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  process.send({
    held: (heapUsed + external) / MIB,
    resident: rss / MIB,
    peak: peakKiB() / 1024,
    handles: readdirSync('/dev/fd').length,
  });
});
// The proxy must not outlive a proof that was interrupted.
process.on('disconnect', () => process.exit(1));
process.channel.unref();
