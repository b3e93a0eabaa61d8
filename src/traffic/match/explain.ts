import { type Difference, differences } from '../../base/json/diff.js';
import { someString } from '../../base/json/long-lists.js';
import { valueAt } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import type { Request } from '../http/types.js';
import type { Sanitised } from '../redact/sanitised.js';
import { alignedDifferences } from './align.js';
import { Comparables } from './comparables.js';
import { shortDiff, shortValue } from './excerpt.js';
import { showMarkers } from './masking.js';
import type { Matcher } from './matcher.js';
import { nearest } from './nearest.js';
import { unknownsOppositePlaceholders } from './placeholders.js';
import { SecretPlaces } from './secret-places.js';
import { placeOf, type View } from './view.js';
import { Withholding } from './withhold.js';

const MOST_DIFFERENCES = 4;

export interface Explanation<T> {
  /** Undefined when no recording is for this endpoint or a like one. */
  nearest?: T;
  /** The request's, without what could be a secret. */
  url: string;
  /** One line per difference: the place, then what changed from the recording to this request. */
  changes: string[];
  /** The same with none left out. */
  differences: string[];
  onlyLineEndings: boolean;
}

export function describe({ before, after }: Difference, showsAll: boolean): string {
  const [old, now] = [before, after].map((value) => (value === undefined ? undefined : showMarkers(value)));
  if (typeof old === 'string' && typeof now === 'string') return shortDiff(old, now, showsAll);
  const short = (value: Json | undefined): string => shortValue(value ?? null, showsAll);
  if (old === undefined) return `added {+${short(now)}+}`;
  return now === undefined ? `removed [-${short(old)}-]` : `[-${short(old)}-]{+${short(now)}+}`;
}

function changesBetween(
  recorded: View,
  sent: View,
  urls: [string, string],
  dummies: readonly string[],
): Pick<Explanation<unknown>, 'changes' | 'differences'> {
  const counts = ({ before = null, after = null }: Difference): boolean =>
    before === after ||
    unknownsOppositePlaceholders(new Map([['', before]]), new Map([['', after]]), { dummies })?.length !== 0;
  const all = [...alignedDifferences(recorded, sent)].filter(counts);
  if (all.length === 0) {
    return { changes: ['It differs only where a secret was redacted, which cannot be shown.'], differences: [] };
  }
  const lineOf = (difference: Difference, showsAll: boolean): string => {
    // The URLs as they were sent say more than the masks' markers.
    const shown = difference.path[0] === 'url' ? { ...difference, before: urls[0], after: urls[1] } : difference;
    return `${placeOf(difference)}: ${describe(shown, showsAll)}`;
  };
  const changes = all.slice(0, MOST_DIFFERENCES).map((difference) => lineOf(difference, false));
  if (all.length > changes.length) changes.push(`and ${all.length - changes.length} more`);
  return { changes, differences: all.map((difference) => lineOf(difference, true)) };
}

const holdsCarriageReturn = someString((text) => /\r|\\r/.test(text));

function differOnlyInLineEndings(recorded: Sanitised<Request>, sent: Sanitised<Request>, matcher: Matcher): boolean {
  // Masking reads both requests whole, which is slow for a long conversation.
  if (![recorded, sent].some((request) => holdsCarriageReturn(matcher.view(request)))) return false;
  const unified = matcher.with(['line-endings']);
  return differences(unified.maskedView(recorded), unified.maskedView(sent)).next().done === true;
}

/** Why `request` matched none of `recordings`. One that `isUsed` is less likely to be the one that was meant. */
export function explain<T extends { request: Sanitised<Request> }>(
  request: Sanitised<Request>,
  recordings: readonly T[],
  { matcher, dummies, isUsed }: { matcher: Matcher; dummies: readonly string[]; isUsed(recording: T): boolean },
): Explanation<T> {
  const viewOf = (recording: T): View => matcher.comparedView(recording.request);
  const sent = matcher.comparedView(request);
  const comparables = Comparables.of(recordings, matcher);
  const found = nearest(sent, comparables.near(sent, isUsed), viewOf, isUsed);
  const { places } = comparables;
  const recorded = found && viewOf(found);
  const ofSent = new Withholding(recorded, sent, places);
  // Masks rewrite the URL, so its secrets are looked for in the plain one too.
  const plainUrl = (of: Sanitised<Request>): View => new Map([['url', matcher.view(of).get('url') ?? '']]);
  const ofUrl = new Withholding(found && plainUrl(found.request), plainUrl(request), places);
  const url = ofSent.anywhere(ofUrl.anywhere(request.url));
  if (!found || !recorded) return { url, changes: [], differences: [], onlyLineEndings: false };
  // The recording may hold a secret that only this run knows for one.
  const ofRecorded = new Withholding(sent, recorded, new SecretPlaces());
  const urls: [string, string] = [
    String(valueAt(ofRecorded.value(plainUrl(found.request)), 'url')),
    ofSent.anywhere(String(valueAt(ofUrl.value(plainUrl(request)), 'url'))),
  ];
  return {
    nearest: found,
    url,
    ...changesBetween(ofRecorded.value(recorded) as View, ofSent.value(sent) as View, urls, dummies),
    onlyLineEndings: differOnlyInLineEndings(found.request, request, matcher),
  };
}
