import { InputError } from '../../base/error.js';
import { NO_REPLY, type Reply, type Request } from '../../traffic/http/types.js';
import { mockedError } from '../../traffic/providers/mocks.js';
import { breakJson, breakToolArguments, cutShort } from './damage.js';
import type { Delivery } from './delivery.js';
import { type Fault, parseFault } from './fault-spec.js';

export { damagesReply, type Fault, replacesReply } from './fault-spec.js';

/** A fault and the requests that get it, counted from 1. */
interface Planned {
  fault: Fault;
  first: number;
  last: number;
}

function parsePlanned(spec: string): Planned {
  const [, name = '', where] = /^([^@]*)(?:@(.*))?$/s.exec(spec) ?? [];
  const fault = parseFault(name);
  if (where === undefined) return { fault, first: 1, last: Infinity };
  const [, from, dash, to] = /^(\d+)(?:(-)(\d+)?)?$/.exec(where) ?? [];
  const first = Number(from);
  const last = dash ? Number(to ?? Infinity) : first;
  if (first >= 1 && last >= first) return { fault, first, last };
  throw new InputError(
    `the fault "${spec}" names no request. Requests count from 1: write ${name}@2, ${name}@2-4 or ${name}@2-, ` +
      `or ${name} alone for every request.`,
  );
}

/** Which request of a run gets which fault. */
export class FaultPlan {
  readonly active: boolean;
  private readonly planned: Planned[];
  private seen = 0;

  constructor(specs: readonly string[]) {
    // The narrowest comes first, so that `delay,429@2` still gives the second request its 429.
    this.planned = specs.map(parsePlanned).sort((a, b) => a.last - a.first - (b.last - b.first) || b.first - a.first);
    this.active = this.planned.length > 0;
  }

  /** The fault for the next request. */
  get upcoming(): Fault | undefined {
    const position = this.seen + 1;
    return this.planned.find(({ first, last }) => first <= position && position <= last)?.fault;
  }

  /** Call it once per request, in order of arrival. */
  next(): Fault | undefined {
    const { upcoming } = this;
    this.seen++;
    return upcoming;
  }
}

const DAMAGE = { cut: cutShort, 'malformed-json': breakJson, 'malformed-tool-args': breakToolArguments };

/**
 * `reply` is needed unless the fault replaces it. Where there is nothing for the fault to damage, such as no tool
 * call, the reply is delivered intact and the delivery names no fault.
 */
export function applyFault(fault: Fault, request: Request, reply: Reply = NO_REPLY): Delivery {
  switch (fault.kind) {
    case 'status': {
      const error = mockedError(request, fault.status, `erdo-proxy injected this ${fault.status}.`);
      const wait = fault.retryAfter === undefined ? [] : [['retry-after', String(fault.retryAfter)] as const];
      return { reply: { ...error, headers: [...error.headers, ...wait] }, fault: fault.name };
    }
    case 'hang':
    case 'reset':
      return { reply: NO_REPLY, abort: fault.kind, fault: fault.name };
    case 'delay':
      return { reply, delayMs: fault.ms, fault: fault.name };
    default: {
      const damaged = DAMAGE[fault.kind](reply, request);
      return damaged ? { reply: damaged, fault: fault.name } : { reply };
    }
  }
}
