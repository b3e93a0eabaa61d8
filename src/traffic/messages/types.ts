/** Text, or bytes where they are not text. */
export type Content = string | Buffer;

export type Side = 'client' | 'server';

export interface Message {
  /** Exactly as sent, framing included, so joining the messages gives the body. */
  wire: Content;
}

export interface StreamBody {
  kind: 'stream';
  framing: 'sse' | 'ndjson' | 'chunks' | 'frames' | 'events';
  /** The last may be unfinished. */
  messages: readonly Message[];
}

/** What a message says, without its framing. */
export interface Payload {
  name?: string;
  headers?: ReadonlyMap<string, string>;
  data?: Content;
}

/** How a stream marks where its messages end. */
export interface Framing {
  /** How a whole message ends. Absent where messages state their length. */
  end?: RegExp;
  /** `pieces` are the body as it arrived. */
  split(body: Content, pieces: readonly Uint8Array[]): Content[];
  read(wire: Content): Payload;
  withData(wire: Content, data: Content): Content;
  /** Changes all that a message holds besides its data. */
  mapMetadata?(wire: Content, change: (content: Content) => Content): Content;
}

/** A stretch of one side's audio or binary data. It stays on disk until it is wanted. */
export interface Clip {
  size: number;
  read: () => Buffer;
  /** Equal for equal bytes. */
  digest(): string;
  /** For one in a side file: whether that has the right size, which is known without reading it. */
  isWhole?(): boolean;
}

export interface TwoWayMessage {
  from: Side;
  /** Audio and binary data are in the side's clips, and `erdo-bytes-N` stands for the next N bytes of them. */
  text: string;
  /** `binary`: sent as such. `head`: the server's headers came here. `end`: `text` is how that side ended. */
  kind?: 'binary' | 'head' | 'end';
  /** It holds a piece of a secret that goes on in another message, so it cannot be compared alone. */
  split?: true;
  /** For how many seconds the client was silent before it, if that was long and it had no answer yet. */
  pause?: number;
}

/** All that both sides said on a two-way connection, in order. */
export interface MessagesBody {
  kind: 'messages';
  messages: readonly TwoWayMessage[];
  clips: Record<Side, readonly Clip[]>;
}
