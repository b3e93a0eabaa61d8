import type { Json } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { type Dialect, dialectOf, jsonOf } from '../../traffic/connections/api.js';
import type { LiveMessage } from '../../traffic/connections/live.js';
import { rpcPartsOf } from '../../traffic/connections/rpc.js';
import { type StoredMessage, toStored } from '../../traffic/connections/stored.js';
import type { Request } from '../../traffic/http/types.js';
import type { Side } from '../../traffic/messages/types.js';
import { rpcError } from '../../traffic/providers/mcp/messages.js';
import type { Arrival } from '../arrival.js';
import type { RunParts } from '../parts.js';
import type { ParsedRequest } from '../request-reader.js';
import type { LogEntry } from '../run-log.js';
import { CallLog } from './calls.js';
import type { ClientEnd, Head, Problem, Spelling } from './ends.js';
import { messageRequest } from './messages.js';

/** A message both as it passes and as it would be stored. */
export interface PassedMessage extends StoredMessage {
  said: LiveMessage;
}

/** Runs what an event sets off, so that a fault ends its connection and not the proxy. */
export type Guard = (work: () => void) => void;

/** One client's connection to a run, whoever is answering it. */
export class ClientChannel {
  dialect: Dialect;
  readonly calls: CallLog;
  /** What the client was opened with. */
  head?: Head;
  private parsed?: { text: string; url: string; request: ParsedRequest };
  private hasSpoken = false;
  /** The ids of the JSON-RPC calls that have no answer yet. */
  private readonly openCalls = new Map<string, Json>();

  constructor(
    readonly parts: RunParts,
    readonly arrival: Arrival,
    readonly entry: LogEntry,
    readonly client: ClientEnd,
    /** Nothing more is to pass either way. */
    readonly close: () => void,
    readonly spelling?: Spelling,
  ) {
    this.dialect = dialectOf(arrival.incoming.url, undefined);
    this.calls = new CallLog(parts, arrival.parsed.request, entry);
  }

  /** Only in gRPC is the end of the client's messages a part of what it asks. */
  get isGrpc(): boolean {
    return this.arrival.incoming.transport === 'grpc';
  }

  read(from: Side, said: LiveMessage): PassedMessage {
    if (from === 'client' && !this.hasSpoken) {
      this.hasSpoken = true;
      this.dialect = dialectOf(this.arrival.incoming.url, toStored(from, said, undefined).message);
    }
    const { message, bytes } = toStored(from, said, this.dialect.api);
    if (from === 'client' && this.dialect.isRpc) {
      const { method, id, givenId } = rpcPartsOf(jsonOf(message));
      if (method && id) this.openCalls.set(id, givenId);
    }
    return { message, bytes, said };
  }

  /** A message as a request. Each recording that is tried asks for the same one. */
  parse(opening: Request, text: string): ParsedRequest {
    if (this.parsed?.text !== text || this.parsed.url !== opening.url) {
      this.parsed = { text, url: opening.url, request: this.arrival.parsed.withRequest(messageRequest(opening, text)) };
    }
    return this.parsed.request;
  }

  open(head: Head): void {
    if (this.head) return;
    this.head = head;
    this.client.open(head);
  }

  send({ message, said }: PassedMessage): void {
    if (this.dialect.isRpc) {
      const { method, id } = rpcPartsOf(jsonOf(message));
      if (!method && id) this.openCalls.delete(id);
    }
    this.calls.pass(message, this.dialect);
    this.client.send(said);
    if (said.kind === 'end') this.close();
  }

  /** Whether this is a JSON-RPC call that still has no answer. */
  isOpenCall({ message }: PassedMessage): boolean {
    const { method, id = '' } = rpcPartsOf(jsonOf(message));
    return method !== undefined && this.openCalls.has(id);
  }

  /** Answers one JSON-RPC call with an error, or else every call that is open. */
  failCalls({ code, message }: Problem, call?: PassedMessage): void {
    const only = call && rpcPartsOf(jsonOf(call.message)).id;
    for (const [tag, id] of this.openCalls) {
      if (call && tag !== only) continue;
      this.openCalls.delete(tag);
      this.client.send({ kind: 'text', text: writeJson(rpcError(id, code, message)) });
    }
  }

  /** Tells the client in its API's own way, then in its transport's, and closes. */
  fail(problem: Problem): void {
    const error = this.head && this.dialect.api?.error?.(problem.code, problem.message);
    if (error) this.client.send({ kind: 'text', text: writeJson(error) });
    if (this.head) this.failCalls(problem);
    this.client.fail(problem);
    this.close();
  }

  /** Fails the run too. */
  refuse(code: Problem['code'], cause: string): void {
    const { method, url } = this.entry;
    this.fail({ code, message: this.parts.runLog.error(`Refused a message on ${method} ${url}: ${cause}`) });
  }
}
