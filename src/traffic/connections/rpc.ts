import { canonical } from '../../base/json/canonical.js';
import { valueAt } from '../../base/json/path.js';
import { type Json, mappingOf } from '../../base/json/value.js';
import { CANCELLED_ID, isCancellation } from '../providers/mcp/messages.js';
import { textAt } from '../providers/pick.js';

/** A batch has the parts of its first member. */
export interface RpcParts {
  method?: string;
  /** As a text that is equal for equal ids. */
  id?: string;
  givenId: Json;
}

export const idKey = (value: Json | undefined): string | undefined =>
  value === undefined || value === null ? undefined : canonical(value);

export function rpcPartsOf(json: Json | undefined): RpcParts {
  const one = Array.isArray(json) ? json[0] : json;
  const givenId = valueAt(one, 'id') ?? null;
  return { method: textAt(one, 'method'), id: idKey(givenId), givenId };
}

/** The id of the call that a message cancels. */
export const cancelledBy = (json: Json | undefined): string | undefined =>
  isCancellation(json) ? idKey(valueAt(json, ...CANCELLED_ID)) : undefined;

export const emptyRpcResult = (id: Json): Json => mappingOf({ jsonrpc: '2.0', id, result: mappingOf({}) });
