// The recording that a request would have had, but for noise.
import type { Request } from '../traffic/http/types.js';
import { splitUrl } from '../traffic/http/url.js';
import { Comparison } from '../traffic/match/learn/comparison.js';
import { factsFor } from '../traffic/match/learn/facts.js';
import type { Matcher } from '../traffic/match/matcher.js';
import { nearest } from '../traffic/match/nearest.js';
import { readPrompt } from '../traffic/providers/read.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';
import type { Recording } from './playlist.js';

export const LEARN = 'erdo-proxy learn -- CMD';

const USUAL_FACTS = factsFor({ folder: 'cassettes', config: 'erdo-proxy.yaml' });
const places = new WeakMap<Request, string>();

/** The endpoint without its ids, and how far the conversation has got. */
function placeInRun(request: Request): string {
  let place = places.get(request);
  if (place === undefined) {
    const { hostname, path } = splitUrl(request.url);
    const route = path.replace(/[^/]*\d[^/:]*/g, '*');
    place = `${request.method} ${hostname}${route} ${readPrompt(request)?.messages.length}`;
    places.set(request, place);
  }
  return place;
}

/** The nearest of `recordings` for the same endpoint and turn; the first of several as near. */
export function pairedRecording(
  request: Sanitised<Request>,
  recordings: readonly Recording[],
  matcher: Matcher,
): Recording | undefined {
  const { historyLength } = matcher.key(request);
  const fitting = recordings.filter(
    (one) => one.historyLength === historyLength && placeInRun(one.request) === placeInRun(request),
  );
  return nearest(matcher.comparedView(request), fitting, (recording) => matcher.comparedView(recording.request));
}

/** A guess from one request, at what only several replays can show. */
export function compareByLooks(recorded: Sanitised<Request>, sent: Sanitised<Request>, matcher: Matcher): Comparison {
  const judging = { clock: Date.now(), byLooks: true };
  return new Comparison([matcher.comparedView(recorded), matcher.comparedView(sent)], USUAL_FACTS, judging);
}

/** One other id, or one list in another order, is as likely to be an edit. */
export function looksNoisy(recorded: Sanitised<Request>, sent: Sanitised<Request>, matcher: Matcher): boolean {
  const { values, passages } = compareByLooks(recorded, sent, matcher);
  const distinct = new Set([...values, ...passages].map(({ samples }) => samples[0]));
  return distinct.size > 1 || values.some(({ kind }) => kind !== 'id');
}

/** The notice for a run that recorded one of `requests` again, though only noise kept it from a recording. */
export function recordedAgainNotice(
  requests: readonly Sanitised<Request>[],
  unplayed: readonly Recording[],
  matcher: Matcher,
): string | undefined {
  for (const request of requests) {
    const near = pairedRecording(request, unplayed, matcher);
    const found = near && compareByLooks(near.request, request, matcher);
    if (!near || !found?.hasNoise || found.hasEdits) continue;
    const { method, url } = near.request;
    const problem = `${method} ${url} was recorded again, though it differs from ${near.interaction.id} only in what looks like noise.`;
    return `${problem} Every run may pay for it. To find what varies and mask it: ${LEARN}`;
  }
  return undefined;
}
