import type { Json } from './value.js';

/** How many characters are read at each end of a string. */
const ENDS = 16;

const mix = (sum: number, next: number): number => (Math.imul(sum, 31) + next) | 0;

/**
 * A number that is the same whenever `sameJson` holds, and costs no more for long strings than for short ones.
 * Different values may share it, so it can only pick a candidate to compare with.
 */
export function sketch(value: Json, start = 0): number {
  let sum = start;
  if (typeof value === 'string') {
    const { length } = value;
    for (let at = 0; at < ENDS && 2 * at < length; at++) {
      sum = mix(mix(sum, value.charCodeAt(at)), value.charCodeAt(length - 1 - at));
    }
    return mix(sum, length);
  }
  if (typeof value !== 'object') return mix(sum, Number(value) | 0);
  // Two loops, since one that takes either kind makes an object for each step.
  if (Array.isArray(value)) for (const item of value) sum = sketch(item, sum);
  else if (value instanceof Map) for (const item of value.values()) sum = sketch(item, sum);
  return mix(sum, 1);
}
