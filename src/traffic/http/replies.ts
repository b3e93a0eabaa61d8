// Replies that the proxy makes up.
import { fromPlain } from '../../base/json/value.js';
import type { Body, Header, Reply } from './types.js';

export const okReply = (body: Body): Reply => ({ status: 200, headers: [], body });

export function jsonReply(value: unknown, status = 200, headers: readonly Header[] = []): Reply {
  return {
    status,
    headers: [['content-type', 'application/json'], ...headers],
    body: { kind: 'json', value: fromPlain(value) },
  };
}
