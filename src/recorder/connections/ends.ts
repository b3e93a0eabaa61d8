// The two ends of a two-way connection. A transport supplies both, and the run says what passes between them.
import type { LiveMessage } from '../../traffic/connections/live.js';
import type { Failure, Header, Reply } from '../../traffic/http/types.js';
import type { Side } from '../../traffic/messages/types.js';
import type { Sanitised } from '../../traffic/redact/sanitised.js';

export type Head = Pick<Reply, 'status' | 'headers'>;

export interface Problem {
  code: 'erdo_replay_miss' | 'erdo_limit' | 'erdo_refused' | 'erdo_upstream_error';
  message: Sanitised<string>;
}

/** Each method must do no harm once the client has gone. */
export interface ClientEnd {
  /** Called once, before any `send`. */
  open(head: Head): void;
  /** What is relayed unchanged is the very object that the transport gave, so it may carry the original bytes. */
  send(said: LiveMessage): void;
  /** In place of `open`: an ordinary reply, and then the end. */
  decline(reply: Reply): void;
  /** Ends the connection with the transport's own kind of error, whether or not it has been opened. */
  fail(problem: Problem): void;
  /** Hangs up with no goodbye. */
  drop(): void;
}

export interface UpstreamEnd {
  /** May be called before upstream has opened. */
  send(said: LiveMessage): void;
  /** Hangs up, after passing on an `end` that has been sent. */
  drop(): void;
}

/** What a transport tells of upstream. None is called before `dial` has returned. */
export interface UpstreamEvents {
  opened(head: Head): void;
  /** Its `end` is the last. */
  said(said: LiveMessage): void;
  /** It gave an ordinary reply, and did not open. */
  declined(reply: Reply): void;
  /** It could not be reached, or broke off. */
  failed(cause: string, failure?: Failure): void;
}

/** For a transport that can write one message as more than one text, as gRPC does by name and by number. */
export interface Spelling {
  /** Headers to store with the reply, which say how the messages so far are spelt. */
  notes(): Header[];
  /** Called before a replay's first message, with the reply headers of each recording that may play. */
  learn(recorded: readonly (readonly Header[])[]): void;
  /** Spells a recording's messages as this connection does. Throws `InputError` for one that it could not send. */
  respeller(recorded: readonly Header[]): (from: Side, text: string) => string;
}

export interface Ends {
  client: ClientEnd;
  spelling?: Spelling;
  /** Reaches for upstream. A replay never calls it, unless it may record and meets a new message. */
  dial(events: UpstreamEvents): UpstreamEnd;
}

/** What a transport tells of the client. */
export interface Connection {
  said(said: LiveMessage): void;
  /** It sent what cannot be read, or a message past the limit. The run fails, and the client is told through `fail`. */
  broke(cause: string): void;
  /** Its side has closed, however that came about. It may be called more than once. */
  left(): void;
}

/** A run's instruction for a two-way request that it has neither refused nor missed at once. */
export interface Connect {
  kind: 'connect';
  connect(ends: Ends): Connection;
}
