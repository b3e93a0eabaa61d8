import { someString } from '../../base/json/long-lists.js';
import { bodyBytes } from '../http/body.js';
import type { Request } from '../http/types.js';
import { base64Cores } from './encodings.js';

declare const brand: unique symbol;
type Brand = { readonly [brand]: true };

/** Has been through the redactor, which alone makes one. Only such a value may enter a journal, a log or a report. */
export type Sanitised<T> = T & Brand & (T extends Request ? { url: Brand } : unknown);

/** Stands for every secret. No encoding of URLs, JSON or YAML changes it. */
export const PLACEHOLDER = 'erdo-redacted';

const SPELLINGS = [PLACEHOLDER, 'erdo%2Dredacted', 'erdo%2dredacted', ...base64Cores(PLACEHOLDER)];

export const holdsPlaceholder = (text: string): boolean => SPELLINGS.some((spelling) => text.includes(spelling));

const inJson = someString(holdsPlaceholder);

/** True when a live request holds the placeholder anywhere, plain or in base64 (as in Basic auth). */
export function carriesPlaceholder({ url, headers, body }: Request): boolean {
  if (holdsPlaceholder(url) || headers.some(([, value]) => holdsPlaceholder(value))) return true;
  if (body.kind === 'json') return inJson(body.value);
  const bytes = bodyBytes(body);
  return SPELLINGS.some((spelling) => bytes.includes(spelling));
}
