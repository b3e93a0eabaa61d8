import type { Request } from '../http/types.js';
import type { Sanitised } from '../redact/sanitised.js';
import type { Matcher } from './matcher.js';
import { isRelated } from './nearest.js';
import { SecretPlaces } from './secret-places.js';
import { Shortlist } from './shortlist.js';
import type { View } from './view.js';

/** So many misses are compared with every recording, and so is any miss where there are few. */
const [FIRST_MISSES, FEW_RECORDINGS] = [8, 32];

type Recorded = { request: Sanitised<Request> };

const known = new WeakMap<readonly Recorded[], Comparables<Recorded>>();

/** What all the misses against one list of recordings need to know of it. The list may grow. */
export class Comparables<T extends Recorded> {
  readonly places = new SecretPlaces();
  /** A recording's request changes when its folders are read another way. */
  private readonly requests: Request[] = [];
  private readonly shortlist = new Shortlist<T>();
  private misses = 0;

  static of<T extends Recorded>(recordings: readonly T[], matcher: Matcher): Comparables<T> {
    const earlier = known.get(recordings) as Comparables<T> | undefined;
    const comparables = earlier?.matcher === matcher ? earlier : new Comparables(recordings, matcher);
    known.set(recordings, comparables);
    recordings.forEach(({ request }, index) => {
      if (comparables.requests[index] === request) return;
      comparables.requests[index] = request;
      comparables.places.add(matcher.comparedView(request));
    });
    return comparables;
  }

  private constructor(
    private readonly recordings: readonly T[],
    private readonly matcher: Matcher,
  ) {}

  /** Those among which to look for the nearest, in their order. */
  near(sent: View, isUsed: (recording: T) => boolean): T[] {
    const { recordings, shortlist } = this;
    const viewOf = ({ request }: T): View => this.matcher.comparedView(request);
    if (++this.misses <= FIRST_MISSES || recordings.length <= FEW_RECORDINGS)
      return recordings.filter((recording) => isRelated(viewOf(recording), sent));
    for (const recording of recordings.slice(shortlist.size)) shortlist.add(recording, viewOf(recording));
    return shortlist.for(sent, isUsed);
  }
}
