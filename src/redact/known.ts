import { base64Cores } from './encodings.js';
import { MIN_SECRET_LENGTH } from './looks.js';
import type { Span } from './spans.js';

const GRAM = 4;
/** Any eight characters in a row hold one of the four-character samples taken this far apart. */
const STRIDE = MIN_SECRET_LENGTH - GRAM + 1;
const FILTER_BITS = 18;

function sample(text: string, at: number): number {
  const gram =
    text.charCodeAt(at) ^
    (text.charCodeAt(at + 1) << 8) ^
    (text.charCodeAt(at + 2) << 16) ^
    (text.charCodeAt(at + 3) << 24);
  return Math.imul(gram, 0x9e3779b1) >>> (32 - FILTER_BITS);
}

/** The forms that decoding the text would not undo. */
function spellings(value: string): Set<string> {
  const bytes = Buffer.from(value);
  const base64 = [bytes.toString('base64'), ...base64Cores(value)];
  const urlSafe = base64.map((text) => text.replaceAll('+', '-').replaceAll('/', '_'));
  return new Set([value, value.replaceAll(' ', '+'), bytes.toString('latin1'), ...base64, ...urlSafe]);
}

/** The secrets known by value. A search costs the same however many there are. */
export class KnownValues {
  /** What each spelling is, for a report. */
  private kinds = new Map<string, string>();
  /** The lengths of the spellings that end in each eight characters. Keys share their starts, seldom their ends. */
  private lengths = new Map<string, readonly number[]>();
  private filter = new Uint8Array(2 ** (FILTER_BITS - 3));

  copy(): KnownValues {
    const copy = new KnownValues();
    copy.kinds = new Map(this.kinds);
    copy.lengths = new Map(this.lengths);
    copy.filter.set(this.filter);
    return copy;
  }

  kindOf(value: string): string | undefined {
    return this.kinds.get(value);
  }

  add(value: string, kind: string): void {
    for (const spelling of spellings(value)) {
      this.kinds.set(spelling, kind);
      const ending = spelling.slice(-MIN_SECRET_LENGTH);
      const lengths = this.lengths.get(ending) ?? [];
      if (!lengths.includes(spelling.length)) this.lengths.set(ending, [...lengths, spelling.length]);
      for (let at = 0; at < STRIDE; at++) {
        const bit = sample(ending, at);
        this.filter[bit >>> 3] = (this.filter[bit >>> 3] ?? 0) | (1 << (bit & 7));
      }
    }
  }

  find(text: string, spans: Span[]): void {
    if (this.kinds.size === 0) return;
    const { filter } = this;
    for (let at = STRIDE - 1, last = text.length - GRAM; at <= last; at += STRIDE) {
      const bit = sample(text, at);
      if ((filter[bit >>> 3] ?? 0) & (1 << (bit & 7))) this.findAround(text, at, spans);
    }
  }

  private findAround(text: string, at: number, spans: Span[]): void {
    for (let end = at + GRAM; end <= Math.min(at + MIN_SECRET_LENGTH, text.length); end++) {
      for (const length of this.lengths.get(text.slice(end - MIN_SECRET_LENGTH, end)) ?? []) {
        const kind = length <= end && this.kinds.get(text.slice(end - length, end));
        if (kind) spans.push({ start: end - length, end, kind });
      }
    }
  }
}
