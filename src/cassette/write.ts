// One interaction as the mapping that a cassette holds.
import type { Reply, Request } from '../exchange/types.js';
import type { JsonObject } from '../json/value.js';
import { writeBody } from './body.js';
import type { Continuation } from './continuation/history.js';
import { mappingOf } from './field.js';
import { writeHeaders, writePairs } from './pairs.js';
import { samePairs } from './same.js';
import type { SideFileWriter } from './side-files.js';
import { foldStream } from './stream/fold.js';

export function writeRequest({ method, url, headers, body }: Request, files: SideFileWriter): JsonObject {
  return mappingOf({ method, url, headers: writeHeaders(headers), ...writeBody(body, files), style: undefined });
}

export function writeContinuation({ method, url, headers }: Request, { id, base, changes }: Continuation): JsonObject {
  const { remove, set, append } = changes;
  return mappingOf({
    continues: id,
    method: method === base.method ? undefined : method,
    url: url === base.url ? undefined : url,
    headers: samePairs(headers, base.headers) ? undefined : writePairs(headers),
    remove: remove.length > 0 ? remove : undefined,
    set: set.length > 0 ? new Map(set) : undefined,
    append: append.length > 0 ? new Map(append) : undefined,
  });
}

export function writeReply(reply: Reply, files: SideFileWriter, fold: boolean): JsonObject {
  const { status, headers, body, ended } = reply;
  const isStream = body.kind === 'stream' || body.kind === 'frames';
  return mappingOf({
    status,
    headers: writeHeaders(headers),
    ended,
    ...(fold && isStream ? foldStream(reply, body) : writeBody(body, files)),
  });
}
