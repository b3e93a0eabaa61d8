// gRPC's messages in an HTTP/2 stream: a flag for compression, a length in four bytes, then that many bytes.
import { gunzipSync, inflateSync } from 'node:zlib';
import { codeOf } from '../../base/error.js';
import { BodyError, MAX_MESSAGE_BYTES, OVER_MESSAGE_LIMIT } from '../../traffic/http/limits.js';

const HEAD_BYTES = 5;
const DECODERS = new Map([
  ['gzip', gunzipSync],
  ['deflate', inflateSync],
]);

export const ACCEPTED_ENCODINGS = ['identity', ...DECODERS.keys()].join();

const unreadable = (cause: string): BodyError => new BodyError(`${cause}. To let it through, use --passthrough.`);
const tooLarge = (): BodyError => unreadable(`a message is ${OVER_MESSAGE_LIMIT}`);

/** Never compressed, which is right under any `grpc-encoding`. */
export function frame(message: Buffer): Buffer {
  const head = Buffer.alloc(HEAD_BYTES);
  head.writeUInt32BE(message.length, 1);
  return Buffer.concat([head, message]);
}

export interface Frame {
  /** Decompressed. */
  message: Buffer;
  /** As it came. */
  wire: Buffer;
}

/** Cuts one side of a call into messages. It throws `BodyError` as soon as a head shows that one cannot be read. */
export class FrameReader {
  private pieces: Buffer[] = [];
  private size = 0;
  private needed = HEAD_BYTES;

  constructor(private readonly encoding = 'identity') {}

  *push(piece: Buffer): Generator<Frame> {
    this.pieces.push(piece);
    this.size += piece.length;
    while (this.size >= this.needed) {
      const bytes = this.pieces.length === 1 ? (this.pieces[0] as Buffer) : Buffer.concat(this.pieces);
      const [flag, length] = [bytes.readUInt8(), bytes.readUInt32BE(1)];
      if (flag > 1) throw unreadable('the stream does not hold gRPC messages');
      if (length > MAX_MESSAGE_BYTES) throw tooLarge();
      const end = HEAD_BYTES + length;
      if (this.size < end) {
        [this.pieces, this.needed] = [[bytes], end];
        return;
      }
      [this.pieces, this.size, this.needed] = [
        end < this.size ? [bytes.subarray(end)] : [],
        this.size - end,
        HEAD_BYTES,
      ];
      const content = bytes.subarray(HEAD_BYTES, end);
      yield { message: flag === 1 ? this.decompress(content) : content, wire: bytes.subarray(0, end) };
    }
  }

  end(): void {
    if (this.size > 0) throw unreadable('the stream ends inside a message');
  }

  private decompress(bytes: Buffer): Buffer {
    const decode = DECODERS.get(this.encoding);
    const named = JSON.stringify(this.encoding.slice(0, 40));
    if (!decode) throw unreadable(`a message is compressed as ${named}, and only gzip and deflate can be read`);
    try {
      return decode(bytes, { maxOutputLength: MAX_MESSAGE_BYTES });
    } catch (error) {
      throw codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : unreadable(`a message is not valid ${named}`);
    }
  }
}
