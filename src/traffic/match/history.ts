import { isLongList } from '../../base/json/long-lists.js';
import type { Json } from '../../base/json/value.js';
import type { Request } from '../http/types.js';

/** The members at the top of a request that hold a conversation. */
export const HISTORY_NAMES: readonly string[] = ['messages', 'input', 'contents'];

export interface LongHistory {
  name: string;
  items: Json[];
}

/** Undefined for all but the later turns of a long conversation. */
export function longHistoryOf({ body }: Request): LongHistory | undefined {
  if (body.kind !== 'json' || !(body.value instanceof Map)) return undefined;
  for (const name of HISTORY_NAMES) {
    const items = body.value.get(name);
    if (isLongList(items)) return { name, items };
  }
  return undefined;
}

/** The request with only the newest message of a long history: enough to tell its API and its model. */
export function withoutLongHistory(request: Request): Request {
  const [history, { body }] = [longHistoryOf(request), request];
  if (!history || body.kind !== 'json' || !(body.value instanceof Map)) return request;
  return { ...request, body: { ...body, value: new Map(body.value).set(history.name, history.items.slice(-1)) } };
}
