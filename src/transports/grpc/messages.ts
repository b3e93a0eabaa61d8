// One call's messages, between gRPC's frames and what a run reads.
import type { LiveMessage } from '../../traffic/connections/live.js';
import type { Header } from '../../traffic/http/types.js';
import type { Side } from '../../traffic/messages/types.js';
import { NumberReader } from '../../traffic/protobuf/by-number.js';
import { Codec } from '../../traffic/protobuf/codec.js';
import type { Schema } from '../../traffic/protobuf/schema.js';
import { type Frame, frame } from './framing.js';
import { readable } from './metadata.js';

export class CallMessages {
  readonly codec: Codec;
  /** What is relayed goes on as it came. */
  private readonly originals = new WeakMap<LiveMessage, Frame>();

  constructor(
    schema: Schema | undefined,
    private readonly holdsSecret: (text: string) => boolean,
  ) {
    this.codec = new Codec(schema, holdsSecret);
  }

  said(from: Side, given: Frame): LiveMessage {
    const said: LiveMessage = { kind: 'text', text: this.codec.read(from, given.message) };
    this.originals.set(said, given);
    return said;
  }

  /** Never compressed. */
  framed(from: Side, said: Exclude<LiveMessage, { kind: 'end' }>): Buffer {
    return frame(
      this.originals.get(said)?.message ?? (said.kind === 'text' ? this.codec.write(from, said.text) : said.bytes),
    );
  }

  /** A message's frame as it came, still compressed. */
  wire(said: LiveMessage): Buffer | undefined {
    return this.originals.get(said)?.wire;
  }

  metadata(headers: readonly Header[]): Header[] {
    return readable(headers, () => new NumberReader(this.holdsSecret));
  }
}
