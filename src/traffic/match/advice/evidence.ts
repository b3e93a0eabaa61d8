// What a cassette and the requests sent so far show about a value or a rule.
import { parseEmbedded } from '../../../base/json/parse.js';
import type { JsonPath } from '../../../base/json/path.js';
import type { Json } from '../../../base/json/value.js';
import { scalarText } from '../../../base/json/write.js';
import { cached } from '../../../base/lists.js';
import { Needles } from '../../../base/needles.js';
import { bodyBytes } from '../../http/body.js';
import type { Reply } from '../../http/types.js';
import { readAnswer } from '../../providers/read.js';
import { HISTORY_NAMES } from '../history.js';
import { Masks } from '../masks.js';
import type { MaskRule } from '../rules.js';
import type { View } from '../view.js';
import type { Site } from './changes.js';

interface Text {
  path: JsonPath;
  text: string;
}

/** The values that a rule hides, for each request. */
export interface Hidden {
  recorded: string[][];
  sent: string[][];
}

const textsByView = new WeakMap<View, Text[]>();
/** Each miss of a run tries much the same rules on the same recordings. */
const hiddenByView = new WeakMap<View, Map<string, string[]>>();
const textByReply = new WeakMap<Reply, string>();

function* textsIn(given: Json, path: JsonPath): Generator<Text> {
  const value = (typeof given === 'string' && parseEmbedded(given)) || given;
  if (value instanceof Map || Array.isArray(value)) {
    for (const [step, child] of value.entries()) yield* textsIn(child, [...path, step]);
  } else yield { path, text: scalarText(value).replaceAll('\r\n', '\n') };
}

const textsOf = (view: View): Text[] => cached(textsByView, view, () => [...textsIn(view, [])]);

/** A model's answer is read whole, since a stream splits values. */
const replyText = (reply: Reply): string =>
  cached(textByReply, reply, () => {
    const answer = readAnswer(reply);
    const said = [answer?.text, ...(answer?.toolCalls.map((call) => scalarText(call.arguments)) ?? [])];
    // The server's own clock is no echo of the request's.
    const headers = reply.headers.flatMap(([name, value]) => (name === 'date' ? [] : value));
    return [...headers, bodyBytes(reply.body).toString(), ...said].join('\n');
  });

/** Which message of its history a text is in, and -1 for any other text. */
const messageOf = ({ path: [part, name, index] }: Text): number =>
  part === 'json' && HISTORY_NAMES.includes(String(name)) && typeof index === 'number' ? index : -1;

interface Recorded {
  view: View;
  /** The view is a later turn's, and this one has only so many of its messages. */
  upTo?: number;
  reply?: Reply;
}

interface Holders {
  recordings: Recorded[];
  sent: View[];
}

/** So few values are found sooner one by one. */
const FEW_VALUES = 32;

const isInReply = ({ reply }: Recorded, value: string): boolean =>
  reply !== undefined && replyText(reply).includes(value);

export class Evidence {
  private readonly holders = new Map<string, Holders>();
  private readonly hiddenByRule = new Map<string, Hidden>();
  private readonly firstMessages = new Map<View, Map<string, number>>();
  /** Between them they have all that any recorded request has. */
  private readonly views: readonly View[];

  constructor(
    private readonly recordings: readonly Recorded[],
    private readonly sent: readonly View[],
  ) {
    this.views = recordings.filter(({ upTo }) => upTo === undefined).map(({ view }) => view);
  }

  /** For many values that are about to be asked after, one pass over everything finds where each of them is. */
  lookFor(values: readonly string[]): void {
    const wanted = values.filter((value) => !this.holders.has(value));
    if (wanted.length <= FEW_VALUES) return;
    const [needles, known, byView] = [new Needles(wanted), new Map<string, string[]>(), new Map<View, string[]>()];
    for (const value of wanted) this.holders.set(value, { recordings: [], sent: [] });
    const foundIn = (text: string): string[] => cached(known, text, () => [...needles.foundIn(text)]);
    const holdersIn = (view: View, reply?: Reply): Holders[] => {
      const inView = cached(byView, view, () => [...new Set(textsOf(view).flatMap(({ text }) => foundIn(text)))]);
      const found = new Set([...inView, ...(reply ? needles.foundIn(replyText(reply)) : [])]);
      return [...found].flatMap((value) => this.holders.get(value) ?? []);
    };
    for (const one of this.recordings)
      for (const { recordings } of holdersIn(one.view, one.reply)) recordings.push(one);
    for (const view of this.sent) for (const { sent } of holdersIn(view)) sent.push(view);
  }

  isRecorded(value: string): boolean {
    return this.among(value).some((one) => (one.upTo === undefined && this.holds(one, value)) || isInReply(one, value));
  }

  wasSent(value: string): boolean {
    return (this.holders.get(value)?.sent ?? this.sent).some((view) => this.holds({ view }, value));
  }

  /** A reply had it before any request did, so a replay hands out the same value again. */
  cameFromServer(value: string): boolean {
    const recordings = this.among(value);
    const reply = recordings.findIndex((one) => isInReply(one, value));
    return reply !== -1 && !recordings.slice(0, reply + 1).some((one) => this.holds(one, value));
  }

  /** The reply to a request that has it has it too. */
  isRepeatedInReply(value: string): boolean {
    return this.among(value).some((one) => one.reply && this.holds(one, value) && isInReply(one, value));
  }

  /** Everywhere that a recorded request has this value. */
  *sitesOf(value: string): Generator<{ site: Site; view: View }> {
    for (const { view, upTo } of this.among(value)) {
      if (upTo !== undefined) continue;
      for (const { path, text } of textsOf(view)) {
        for (let start = text.indexOf(value); start !== -1; start = text.indexOf(value, start + value.length)) {
          const splitsNumber = (at: number): boolean => at > 0 && /^\d\d$/.test(text.slice(at - 1, at + 1));
          if (!splitsNumber(start) && !splitsNumber(start + value.length))
            yield { site: { path, text, start, value }, view };
        }
      }
    }
  }

  hiddenBy(rule: MaskRule): Hidden {
    const name = JSON.stringify(rule);
    return cached(this.hiddenByRule, name, () => {
      const masks = new Masks([{ ...rule, echo: true }, 'line-endings']);
      const values = (view: View): string[] => {
        const known = cached(hiddenByView, view, () => new Map<string, string[]>());
        return cached(known, name, () => masks.apply(view).values.map(({ text }) => text));
      };
      return { recorded: this.views.map(values), sent: this.sent.map(values) };
    });
  }

  private holds({ view, upTo = Number.POSITIVE_INFINITY }: Recorded, value: string): boolean {
    const firstMessage = (): number =>
      textsOf(view).reduce(
        (first, one) => (one.text.includes(value) ? Math.min(first, messageOf(one)) : first),
        Number.POSITIVE_INFINITY,
      );
    const known = cached(this.firstMessages, view, () => new Map<string, number>());
    return cached(known, value, firstMessage) < upTo;
  }

  /** At least the recordings that have the value. */
  private among(value: string): readonly Recorded[] {
    return this.holders.get(value)?.recordings ?? this.recordings;
  }
}
