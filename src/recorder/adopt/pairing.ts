// Which recording a changed request is the same turn of. In doubt it is none.

import { fingerprintOf } from '../../base/json/canonical.js';
import { scalarText } from '../../base/json/write.js';
import { cached, groupBy } from '../../base/lists.js';
import { isConnection } from '../../traffic/connections/api.js';
import { type Turn, takesUpAnswer, thread } from '../../traffic/conversations/turns.js';
import { headerValue } from '../../traffic/http/headers.js';
import type { Request } from '../../traffic/http/types.js';
import { headerIdentity, satisfies } from '../../traffic/match/headers.js';
import type { Matcher } from '../../traffic/match/matcher.js';
import { PLACEHOLDER, type Sanitised } from '../../traffic/redact/sanitised.js';
import type { RunParts } from '../parts.js';
import { byAgent } from '../playback/agent.js';
import type { Recording } from '../playlist.js';
import { withReadableReply } from '../refresh/readable.js';
import type { ParsedRequest } from '../request-reader.js';
import { filledUrl, leavesOf, type Outline, outlineOf } from './outline.js';
import { isRewording, wordsIn } from './rewording.js';

/** To be told from a rival, a request has this share of what only its own recording says, and lacks as much of the rival's. */
const CLEAR_SHARE = 0.75;

/** `reworded`: the user's own words have changed, and not only what stands around them. */
export type Paired = { recording: Recording; reworded: boolean } | { refusal: string };

function isEditOf(old: Outline, now: Outline): boolean {
  // Other text in place of a redacted value is refused later, with its own reason.
  const masked = new Set([...old.masked, ...now.masked, ...wordsIn(PLACEHOLDER)]);
  const isAlike = (text: (said: string[]) => string): boolean => isRewording(text(old.said), text(now.said), masked);
  // A long history would hide that the last question is another.
  return isAlike((said) => said.join(' ')) && (!now.prompt || isAlike((said) => said.at(-1) ?? ''));
}

/** For a request that asks no model, fields may come or go as long as the others keep their values. */
function saysTheSame(old: Outline, now: Outline): boolean {
  if (now.prompt) return old.said.join('\n') === now.said.join('\n');
  const [was, is] = [new Set(old.fields), new Set(now.fields)];
  return old.fields.every((value) => is.has(value)) || (is.size > 0 && now.fields.every((value) => was.has(value)));
}

/** Whether the request goes on from the answer that the recorded turn went on from. */
function hasSamePast({ link, parent, prompt: old }: Turn, { prompt }: Outline): boolean {
  if (!prompt || !old) return true;
  if (old.follows !== prompt.follows || (link === 'id' && old.thread !== prompt.thread)) return false;
  return link !== 'answer' || !parent || takesUpAnswer(prompt, parent);
}

const areTwins = ({ key: a }: Recording, { key: b }: Recording): boolean =>
  a.masked === b.masked && headerIdentity(a.headers) === headerIdentity(b.headers);

/** Pairs the changed requests of one run with its recordings. */
export class AdoptionPairing {
  private readonly matcher: Matcher;
  private readonly turns: Turn[];
  private readonly outlines = new Map<Request, Outline>();
  private byWords?: Map<string | undefined, Recording[]>;
  private readonly features = new Map<Request, Set<string>>();

  constructor(private readonly run: RunParts) {
    this.matcher = run.context.matcher;
    const { recordings } = run.playback.playlist;
    this.turns = thread(recordings.map(({ request, interaction }) => ({ ...withReadableReply(interaction), request })));
  }

  /** `isFree` says whether a recording may still be given to a request. */
  pair(asked: ParsedRequest, isFree: (recording: Recording) => boolean): Paired {
    const paired = this.byConversation(asked, isFree);
    const mayBeOnly =
      'refusal' in paired && this.run.playback.playlist.recordings.some(({ interaction }) => interaction.imported);
    const only = mayBeOnly ? this.onlyImported(asked) : undefined;
    return only && isFree(only) ? { recording: only, reworded: true } : paired;
  }

  /**
   * The other recorders go by the method and the address, so a test may long have asked something other than was
   * recorded. Where one recording has that address, it is the one that the test has been getting.
   */
  private onlyImported(asked: ParsedRequest): Recording | undefined {
    const addressOf = (request: Sanitised<Request>): string => {
      const view = this.matcher.maskedView(request);
      return fingerprintOf(['method', 'url', 'query'].map((part) => view.get(part) ?? null));
    };
    const address = addressOf(asked.request);
    const [only, second] = this.playable(asked).filter(({ request }) => addressOf(request) === address);
    return only?.interaction.imported && !second ? only : undefined;
  }

  /** No edit to a request makes a connection its reply, or brings back an agent's old definition. */
  private playable(
    asked: ParsedRequest,
    among: readonly Recording[] = this.run.playback.playlist.recordings,
  ): readonly Recording[] {
    return byAgent(among, asked).filter(({ interaction }) => !isConnection(withReadableReply(interaction)));
  }

  /** For a call to a model: all recordings that could have the user's very words. Otherwise none. */
  private sayingTheSame({ prompt, said }: Outline): Recording[] {
    if (!prompt) return [];
    // How an imported request is read may depend on the address that fills its placeholders.
    this.byWords ??= groupBy(this.run.playback.playlist.recordings, (one) =>
      one.interaction.imported ? undefined : this.outlineOf(one, one.request).said.join('\n'),
    );
    const found = [said.join('\n'), undefined].flatMap((words) => this.byWords?.get(words) ?? []);
    return found.sort((a, b) => a.position - b.position);
  }

  private byConversation(asked: ParsedRequest, isFree: (recording: Recording) => boolean): Paired {
    const { credentials } = this.run.playback;
    const now = outlineOf(asked.request, this.matcher);
    const outline = (recording: Recording): Outline => this.outlineOf(recording, asked.request);
    const accept = headerValue(asked.incoming.headers, 'accept');
    const isHere = (recording: Recording): boolean => {
      const turn = this.turns[recording.position];
      const fits = turn && outline(recording).place === now.place && hasSamePast(turn, now);
      return fits === true && satisfies(recording.interaction.response, accept);
    };
    const isSame = (recording: Recording): boolean => saysTheSame(outline(recording), now);
    const likely = this.playable(asked, this.sayingTheSame(now)).filter(isHere);
    const here = likely.some(isSame) ? likely : this.playable(asked).filter(isHere);
    if (here.length === 0) return { refusal: 'no recording is for this endpoint and this turn of its conversation.' };
    const same = here.filter(isSame);
    const reworded = same.length === 0;
    const rivals = reworded ? here : same;
    const alike = reworded ? here.filter((recording) => isEditOf(outline(recording), now)) : same;
    if (alike.length === 0) return { refusal: 'every recording asks something else.' };
    const free = credentials.narrow(byAgent(alike.filter(isFree), asked), asked).sequence;
    const taken = { refusal: 'the recording that is like it belongs to another request.' };
    if (free.length === 0) return taken;

    const beats = (one: Recording, other: Recording): boolean =>
      this.isNearer(asked.request, one.request, other.request);
    const recording = free.reduce((best, other) => (!areTwins(best, other) && beats(other, best) ? other : best));
    const others = rivals.filter((other) => !areTwins(recording, other));
    if (others.some((other) => !isFree(other) && beats(other, recording))) return taken;
    const rival = others.find((other) => (reworded || !other.played) && !beats(recording, other));
    if (!rival) return { recording, reworded };
    return { refusal: `${recording.interaction.id} and ${rival.interaction.id} could both be its recording.` };
  }

  private outlineOf({ request }: Recording, sent: Request): Outline {
    const url = filledUrl(request.url, sent.url);
    if (url !== request.url) return outlineOf(this.run.redactor.request({ ...request, url }), this.matcher);
    return cached(this.outlines, request, () => outlineOf(request, this.matcher));
  }

  /** Whether `sent` sides with `one` in what tells `one` and `other` apart. */
  private isNearer(sent: Sanitised<Request>, one: Sanitised<Request>, other: Sanitised<Request>): boolean {
    const [has, a, b] = [this.featuresOf(sent), this.featuresOf(one), this.featuresOf(other)];
    const share = (own: Set<string>, rival: Set<string>): number | undefined => {
      const only = [...own].filter((feature) => !rival.has(feature));
      return only.length > 0 ? only.filter((feature) => has.has(feature)).length / only.length : undefined;
    };
    const [ofOne, ofOther] = [share(a, b), share(b, a)];
    if (ofOne === undefined && ofOther === undefined) return false;
    return (ofOne ?? 1) >= CLEAR_SHARE && (ofOther ?? 0) <= 1 - CLEAR_SHARE;
  }

  /** Its words, settings and headers, wherever they stand: an SDK may move them. */
  private featuresOf(request: Sanitised<Request>): Set<string> {
    return cached(this.features, request, () => {
      const inBody = [...leavesOf(this.matcher.comparedView(request))].flatMap(([name, value]) =>
        typeof value === 'string' ? wordsIn(value) : `${name}=${scalarText(value)}`,
      );
      // The user's words count apart, or one that the instructions have too would tell nothing.
      const said = wordsIn(outlineOf(request, this.matcher).said.join(' ')).map((word) => `said ${word}`);
      return new Set([
        ...inBody,
        ...said,
        ...headerIdentity(this.matcher.key(request).headers).split('\n').filter(Boolean),
      ]);
    });
  }
}
