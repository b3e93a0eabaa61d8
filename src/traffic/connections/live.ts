import type { Header } from '../http/types.js';

/** One message as it passes on a two-way connection. */
export type LiveMessage =
  | { kind: 'text'; text: string }
  | { kind: 'binary'; bytes: Buffer }
  /** That side will say no more. `detail` is a WebSocket's close code and reason, or a program's exit code. */
  | { kind: 'end'; detail: string; trailers?: readonly Header[] };
