import { hash } from 'node:crypto';

/** A name made from content. Cassettes hold these, so it must never change. */
export const shortDigest = (content: string | Uint8Array): string => hash('sha256', content).slice(0, 16);
