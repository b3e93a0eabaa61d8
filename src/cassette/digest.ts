// Short names worked out from content, so that two branches choose the same one only for the same thing.
import { createHash } from 'node:crypto';
import { shortCanonical } from '../base/json/canonical.js';
import { bodyBytes } from '../traffic/http/body.js';
import type { Body, Exchange } from '../traffic/http/types.js';

/** No vowels, so that a tag spells no word, and nothing that looks like another character. */
const LETTERS = 'bcdfghjkmnpqrstvwxz';
const CHARACTERS = `${LETTERS}23456789`;

/** Starts with a letter, so that YAML never reads it as a number. */
function tagOf(text: string, length: number): string {
  const bytes = createHash('sha256').update(text).digest().subarray(0, length);
  return Array.from(bytes, (byte, index) => CHARACTERS[byte % (index === 0 ? LETTERS : CHARACTERS).length]).join('');
}

/** The first tag of `text` that is free. */
export function freeTag(text: string, length: number, isTaken: (tag: string) => boolean): string {
  for (let attempt = 0; ; attempt++) {
    const tag = tagOf(`${attempt} ${text}`, length);
    if (!isTaken(tag)) return tag;
  }
}

const content = (body: Body): string | Buffer => (body.kind === 'json' ? shortCanonical(body.value) : bodyBytes(body));

export function digestOf(exchanges: readonly Exchange[]): string {
  const hash = createHash('sha256');
  for (const { request, response } of exchanges) {
    const head = [request.method, request.url, request.headers, response.status, response.headers, response.ended];
    hash.update(JSON.stringify(head)).update(content(request.body)).update(content(response.body));
  }
  return hash.digest('hex');
}
