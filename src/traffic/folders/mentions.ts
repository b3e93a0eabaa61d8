import { cached } from '../../base/lists.js';
import { isLong } from '../http/packed-body.js';
import type { Request } from '../http/types.js';
import { occurrences } from '../redact/spans.js';
import { textsIn } from './rewrite.js';
import { pathBelow, standsAlone } from './spellings.js';

export interface Mention {
  at: number;
  below: string;
}

/** Where one request names a folder. */
export class Mentions {
  private text?: string;
  private readonly known = new Map<string, Mention[]>();

  constructor(readonly request: Request) {}

  of(spelt: string, folder: string, form: string): Mention[] {
    return cached(this.known, `${form} ${spelt}`, () => {
      const text = this.text ?? textsIn(this.request).join('\n');
      // Each turn of a long conversation would keep a copy of all before it.
      if (!isLong(this.request.body)) this.text = text;
      return (spelt ? occurrences(text, spelt) : [])
        .filter(({ start, end }) => standsAlone(text, start, end, folder, form))
        .map(({ start, end }) => ({ at: start, below: pathBelow(text, end, form) }));
    });
  }
}
