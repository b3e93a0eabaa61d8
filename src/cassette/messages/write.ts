// A connection's messages as a cassette lists them: the client's one by one, and each answer folded like a stream.
import { parseEmbedded } from '../../base/json/parse.js';
import { type Json, mappingOf } from '../../base/json/value.js';
import { detectStyle } from '../../base/json/write.js';
import { okReply } from '../../traffic/http/replies.js';
import { bytesIn, eventsOf, SIDES } from '../../traffic/messages/two-way.js';
import type { MessagesBody, TwoWayMessage } from '../../traffic/messages/types.js';
import { clipName } from '../side-files.js';
import { foldStream } from '../stream/fold.js';
import { oneLine } from '../yaml/emit.js';

const SHORTEST_FOLD = 3;
/** A longer answer is folded in parts, each of which is quick to check. */
const LONGEST_FOLD = 2000;

function single(message: TwoWayMessage): Json {
  const { from, text, kind, split, pause } = message;
  if (kind === 'head') return mappingOf({ head: from });
  if (kind === 'end') return oneLine(mappingOf({ end: from, with: text || undefined }));
  const value = parseEmbedded(text);
  const style = value && detectStyle(value, text);
  const item = mappingOf({
    [from]: value && style ? value : text,
    style: style === 'compact' ? undefined : style,
    binary: kind && true,
    split,
    pause,
  });
  return bytesIn(message) === undefined ? item : oneLine(item);
}

/** A JSON-RPC result is read for what it holds, so it is written out. */
const isFoldable = ({ from, kind, text }: TwoWayMessage): boolean =>
  from === 'server' && kind !== 'head' && kind !== 'end' && !(text.includes('"jsonrpc"') && !text.includes('"method"'));

function runsOf(messages: readonly TwoWayMessage[]): TwoWayMessage[][] {
  const runs: TwoWayMessage[][] = [];
  for (const message of messages) {
    const run = runs.at(-1) ?? [];
    const goesOn = run[0] && isFoldable(run[0]) && isFoldable(message) && run[0].kind === message.kind;
    if (goesOn && run.length < LONGEST_FOLD) run.push(message);
    else runs.push([message]);
  }
  return runs;
}

function folded(run: readonly TwoWayMessage[]): Json {
  const body = eventsOf(run);
  return mappingOf({ binary: run[0]?.kind && true, ...foldStream(okReply(body), body) });
}

export function writeMessages({ messages, clips }: MessagesBody, fold: boolean): Record<string, Json | undefined> {
  const items = runsOf(messages).flatMap((run) =>
    fold && run.length >= SHORTEST_FOLD ? [folded(run)] : run.map(single),
  );
  const files = SIDES.filter((side) => clips[side].length > 0).map((side): [string, Json] => [
    side,
    clips[side].map((clip) => oneLine(mappingOf({ file: clipName(clip), size: clip.size }))),
  ]);
  return { messages: items, bytes: files.length > 0 ? new Map(files) : undefined };
}
