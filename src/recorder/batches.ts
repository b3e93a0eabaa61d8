import { setImmediate } from 'node:timers/promises';
import type { Incoming } from './incoming.js';

/** Larger bodies push the code out of the caches, and are better let go one at a time. */
const LARGEST_BYTES = 16 * 1024;

/**
 * Requests that arrive together are all read before any is answered. They then take each step in turn while its code is
 * in the processor's caches, which is much quicker under load. A lone request waits for no other.
 */
export class Batches {
  /** Settles once the requests that are waiting have gone on. */
  open?: Promise<void>;
  private readonly inUse = new WeakSet<object>();

  /** What a request is to wait for, if anything. A large one opens no batch, but never passes one. */
  join({ transport, connection, bytes }: Incoming): Promise<void> | undefined {
    if (transport !== 'http') return undefined;
    // A client with one request may close its side at once, and Node sends no reply after it has read that.
    if (!this.inUse.has(connection)) return void this.inUse.add(connection);
    if (bytes.length <= LARGEST_BYTES) {
      this.open ??= setImmediate().then(() => {
        this.open = undefined;
      });
    }
    return this.open;
  }
}
