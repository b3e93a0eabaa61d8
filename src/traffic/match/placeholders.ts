// A recording has a placeholder where its request had a secret. A replay may have a dummy there, or nothing, or a
// secret that the run does not know yet. Such a pair has two fingerprints, so it is compared here.
import { fromBase64 } from '../../base/bytes.js';
import { differences } from '../../base/json/diff.js';
import { someString } from '../../base/json/long-lists.js';
import type { JsonPath } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { isDummy, MIN_SECRET_LENGTH } from '../redact/looks.js';
import { isCredentialName } from '../redact/names.js';
import { PLACEHOLDER } from '../redact/sanitised.js';
import type { View } from './view.js';

/** Text that stands where the recording has a placeholder, and is not known to be a secret or a dummy. Never show it. */
export interface Unknown {
  path: JsonPath;
  text: string;
}

/** How an unset variable prints in Python and JavaScript. */
export const UNSET = ['', 'None', 'undefined', 'null'];
const WORD = /[\w.-]{1,200}/y;
export const DATA_URL = /^data:[^,]{0,200};base64,/;
const LONGEST_SECRET = 500;
const WORDS_IN_A_PASSPHRASE = 6;
/** Ways of lining up one text that are followed at once. A text that repeats itself could have very many. */
const MOST_ALIGNMENTS = 8;

/** Text that could never turn out to be a credential is a plain difference, which a miss can show. */
function couldBeCredential(text: string, shortest: number): boolean {
  if (text.length < shortest || text.length > LONGEST_SECRET || /^\s|\s$|\n/.test(text)) return false;
  const words = text.split(' ');
  return words.length <= WORDS_IN_A_PASSPHRASE && !text.includes(PLACEHOLDER) && !isDummy(words[0] ?? '');
}

/** The fewest unknown texts with which `redacted` becomes `other`, besides dummies. Undefined if there is no way. */
function unknownsIn(
  redacted: string,
  other: string,
  dummies: readonly string[],
  shortest: number,
): string[] | undefined {
  const [first = '', ...pieces] = redacted.split(PLACEHOLDER);
  if (pieces.length === 0 || !other.startsWith(first)) return undefined;
  let alignments = new Map<number, string[]>([[first.length, []]]);
  for (const [index, piece] of pieces.entries()) {
    const next = new Map<number, string[]>();
    const reach = (end: number, unknowns: string[]): void => {
      const [at, best] = [end + piece.length, next.get(end + piece.length)];
      if (other.startsWith(piece, end) && (!best || unknowns.length < best.length)) next.set(at, unknowns);
    };
    for (const [at, unknowns] of [...alignments].slice(0, MOST_ALIGNMENTS)) {
      WORD.lastIndex = at;
      const word = (WORD.exec(other)?.[0] ?? '').replace(/\.+$/, '');
      for (const filler of [PLACEHOLDER, ...UNSET, ...dummies, isDummy(word) ? word : '']) {
        if (other.startsWith(filler, at)) reach(at + filler.length, unknowns);
      }
      const isLast = index === pieces.length - 1;
      const end = isLast ? other.length - piece.length : other.indexOf(piece, at + Math.max(1, shortest));
      const text = other.slice(at, Math.max(at, end));
      if (couldBeCredential(text, shortest)) reach(end, [...unknowns, text]);
    }
    alignments = next;
  }
  return alignments.get(other.length);
}

function unknownsInBase64(redacted: string, other: string, dummies: readonly string[]): string[] | undefined {
  const start = DATA_URL.exec(redacted)?.[0] ?? '';
  if (!other.startsWith(start)) return undefined;
  const [was, is] = [redacted, other].map((text) => fromBase64(text.slice(start.length))?.toString('latin1'));
  return was && is ? unknownsIn(was, is, dummies, 1) : undefined;
}

/** Undefined unless the two differ only where one has a placeholder. Only the recording's may stand for unknown text. */
export function unknownsOppositePlaceholders(
  recorded: View,
  sent: View,
  { dummies, isFormat1 }: { dummies: readonly string[]; isFormat1?: boolean },
): Unknown[] | undefined {
  const fill = (redacted: Json | undefined, other: Json | undefined, shortest: number): string[] | undefined => {
    if (typeof redacted !== 'string') return undefined;
    if (other === null || other === undefined) return redacted === PLACEHOLDER ? [] : undefined;
    if (typeof other !== 'string') return undefined;
    // Format 1 replaced whatever stood under a name like `password`, whole sentences too.
    const anything = shortest === 1 && redacted === PLACEHOLDER ? [other] : undefined;
    const found = unknownsIn(redacted, other, dummies, shortest) ?? anything;
    // It also put its placeholders into base64, which today's rules may leave as it is.
    return found ?? (shortest === 1 ? unknownsInBase64(redacted, other, dummies) : undefined);
  };
  const unknowns: Unknown[] = [];
  for (const { path, before, after } of differences(recorded, sent)) {
    // Format 1 also made 0 of any number under a name like `password`.
    if (isFormat1 && before === 0 && typeof after === 'number' && isCredentialName(String(path.at(-1)))) {
      unknowns.push({ path, text: String(after) });
      continue;
    }
    const texts =
      fill(after, before, Number.POSITIVE_INFINITY) ?? fill(before, after, isFormat1 ? 1 : MIN_SECRET_LENGTH);
    if (!texts) return undefined;
    unknowns.push(...texts.map((text) => ({ path, text })));
  }
  return unknowns;
}

export const holdsPlaceholder = someString((text) => text.includes(PLACEHOLDER));
