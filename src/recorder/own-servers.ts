import { cached } from '../base/lists.js';
import type { Doubt } from '../traffic/match/doubt.js';
import type { RunContext } from './options.js';
import type { Destination } from './traffic-rules.js';

const THIS_MACHINE = /^(localhost|.*\.localhost|127(\.\d+){3}|::1|0\.0\.0\.0)$/;

const passThroughAdvice = ({ hostname }: Destination): string =>
  `To let the test reach it, add --passthrough ${hostname.includes(':') ? `'[${hostname}]'` : hostname}.`;

export const doubtOfOwnServer = (destination: Destination): Doubt => ({
  place: `${destination.hostname}:${destination.port}`,
  why: 'the command itself starts this server, so the test may be replaying the very app that it should test.',
  setting: passThroughAdvice(destination),
});

/** Knows the servers that a run's command has started. */
export class OwnServers {
  private readonly ports = new Map<number, boolean>();

  constructor(private readonly context: Pick<RunContext, 'isOwnServer'>) {}

  has({ hostname, port }: Destination): boolean {
    return THIS_MACHINE.test(hostname) && cached(this.ports, port, () => this.context.isOwnServer(port));
  }
}
