import { valueAt } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { addToGroup } from '../../base/lists.js';
import type { TwoWayMessage } from '../messages/types.js';
import { isSubscription, PROGRESS_TOKEN, SUBSCRIPTION_ID } from '../providers/mcp/messages.js';
import { has } from '../providers/pick.js';
import { jsonOf } from './api.js';
import { cancelledBy, idKey, type RpcParts, rpcPartsOf } from './rpc.js';
import { isClientsEnd, type Script } from './script.js';

/** These neither change nor show anything that another call could change. */
const IN_ANY_ORDER = /\/list$|^(ping|initialize|server\/discover|prompts\/get)$|^(logging|completion)\//;

interface RpcCall {
  index: number;
  /** What the client said while this call was open, other than further calls. */
  meanwhile: number[];
  progress?: string;
  answeredAt: number;
  hasOrder: boolean;
  /** It stays open, and the server's messages name it where they belong to it. */
  isSubscription: boolean;
  isCancelled?: boolean;
}

/** The open call that a server's message answers, or reports the progress of. */
function callOf(json: Json | undefined, open: ReadonlyMap<string | undefined, RpcCall>): RpcCall | undefined {
  const { method, id } = rpcPartsOf(json);
  const progress = idKey(valueAt(json, 'params', 'progressToken'));
  if (!method) return open.get(id);
  return progress === undefined ? undefined : [...open.values()].find((call) => call.progress === progress);
}

/** Calls come in any order. Each of the server's messages waits only for what it may depend on. */
export class RpcScript implements Script {
  private readonly untaken = new Set<number>();
  private readonly pings = new Set<number>();
  private readonly calls = new Map<number, RpcCall>();
  /** For each message of the server's that is not due yet, the client's that it still waits for. */
  private readonly waits = new Map<number, Set<number>>();
  private readonly dependents = new Map<number, number[]>();
  /** The answers to calls that the client has made, until they are due. */
  private readonly owed = new Set<number>();
  private readonly untakenInOrder = new Set<RpcCall>();
  /** The ids of the calls that begin one. */
  readonly subscriptions = new Set<string>();
  private ready: number[] = [];

  constructor(private readonly messages: readonly TwoWayMessage[]) {
    const open = new Map<string | undefined, RpcCall>();
    /** What a message that belongs to no call waits for: all that led to the one before it. */
    let latest: number[] = [];
    for (const [index, message] of messages.entries()) {
      const json = jsonOf(message);
      if (message.from === 'client') {
        this.addClients(index, json, open);
        if (!this.pings.has(index)) latest = [index];
        continue;
      }
      const { method, id } = rpcPartsOf(json);
      const subscription = open.get(idKey(valueAt(json, 'params', '_meta', SUBSCRIPTION_ID)));
      const own = method?.endsWith('/acknowledged') ? subscription : callOf(json, open);
      const working = [...open.values()].filter((call) => !call.isSubscription && !call.isCancelled);
      const causes = (own ? [own] : working).flatMap((call) => [call.index, ...call.meanwhile]);
      const waits = message.kind === 'end' ? [...this.untaken] : causes.length > 0 ? causes : [...latest];
      if (subscription) waits.push(subscription.index);
      // A server that is shut down closes what is still open.
      const isClosing = own && !method && (own.isSubscription || has(json, 'error'));
      if (isClosing) waits.push(...latest.filter((one) => isClientsEnd(messages[one])));
      this.addServers(index, own ? waits : waits.filter((one) => !this.pings.has(one)));
      if (own && !method) {
        own.answeredAt = index;
        open.delete(id);
      }
    }
  }

  private addClients(index: number, json: Json | undefined, open: Map<string | undefined, RpcCall>): void {
    const { method, id } = rpcPartsOf(json);
    this.untaken.add(index);
    if (method === 'ping') this.pings.add(index);
    if (method && id !== undefined) {
      const call = {
        index,
        meanwhile: [],
        progress: idKey(valueAt(json, ...PROGRESS_TOKEN)),
        answeredAt: Infinity,
        hasOrder: !IN_ANY_ORDER.test(method),
        isSubscription: isSubscription(method),
      };
      open.set(id, call);
      if (call.isSubscription) this.subscriptions.add(id);
      this.calls.set(index, call);
      if (call.hasOrder) this.untakenInOrder.add(call);
    } else if (method === 'notifications/cancelled') {
      const call = open.get(cancelledBy(json));
      call?.meanwhile.push(index);
      if (call) call.isCancelled = true;
    } else if (!method && json !== undefined) {
      for (const call of open.values()) if (!call.isSubscription && !call.isCancelled) call.meanwhile.push(index);
    }
  }

  private addServers(index: number, waits: readonly number[]): void {
    if (waits.length === 0) return void this.ready.push(index);
    this.waits.set(index, new Set(waits));
    for (const wait of waits) addToGroup(this.dependents, wait, index);
  }

  expected(): Iterable<number> {
    return this.untaken;
  }

  expects(index: number): boolean {
    return this.untaken.has(index);
  }

  take(index: number): number | undefined {
    this.untaken.delete(index);
    const call = this.calls.get(index);
    if (call && this.waits.has(call.answeredAt)) this.owed.add(call.answeredAt);
    for (const dependent of this.dependents.get(index) ?? []) {
      const waits = this.waits.get(dependent);
      if (!waits?.delete(index) || waits.size > 0) continue;
      this.waits.delete(dependent);
      this.owed.delete(dependent);
      this.ready.push(dependent);
    }
    if (!call || !this.untakenInOrder.delete(call)) return undefined;
    for (const earlier of this.untakenInOrder) {
      if (earlier.index > index) break;
      if (earlier.answeredAt < index) return earlier.index;
    }
    return undefined;
  }

  due(): number[] {
    const due = this.ready.sort((a, b) => a - b);
    this.ready = [];
    return due;
  }

  /** An answer that the server asked the client for may take a person any time, so it is not awaited. */
  awaited(): number | undefined {
    for (const answer of this.owed) {
      for (const wait of this.waits.get(answer) ?? []) if (!this.hasBeenAskedFor(wait)) return wait;
    }
    return undefined;
  }

  private hasBeenAskedFor(index: number): boolean {
    const partsAt = (at: number): RpcParts => rpcPartsOf(this.messages[at] && jsonOf(this.messages[at]));
    const { method, id } = partsAt(index);
    if (method) return method === 'notifications/cancelled';
    const asks = ({ from }: TwoWayMessage, at: number): boolean =>
      at < index && from === 'server' && partsAt(at).method !== undefined && partsAt(at).id === id;
    return !this.waits.has(this.messages.findLastIndex(asks));
  }

  isComplete(): boolean {
    for (const index of this.untaken) if (!this.pings.has(index) && !isClientsEnd(this.messages[index])) return false;
    return true;
  }
}
