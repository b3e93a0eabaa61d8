import { isLongList } from '../../base/json/long-lists.js';
import { Packed } from '../../base/json/packed.js';
import type { Body } from './types.js';

const packedBodies = new WeakSet<Body>();

/** Whether a JSON body has a long list among its members. */
export function isLong(body: Body): boolean {
  if (packedBodies.has(body)) return true;
  if (body.kind !== 'json' || !(body.value instanceof Map)) return false;
  for (const member of body.value.values()) if (isLongList(member)) return true;
  return false;
}

/** For a body that will be kept: makes one with a long history take little memory. It reads as before. */
export function pack<T extends Body>(body: T): T {
  if (packedBodies.has(body) || body.kind !== 'json' || !(body.value instanceof Map) || !isLong(body)) return body;
  const packed = new Packed(body.value);
  packedBodies.add(body);
  return Object.defineProperty(body, 'value', { enumerable: true, get: () => packed.value });
}
