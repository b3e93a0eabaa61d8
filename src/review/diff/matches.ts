// Which old turn each new one is compared with.
import { shortCanonical } from '../../base/json/canonical.js';
import { type Match, newText, pairConversations } from '../../traffic/conversations/similar.js';
import type { Conversation, Turn } from '../../traffic/conversations/turns.js';
import type { Body, Exchange } from '../../traffic/http/types.js';
import { bodyText, digest, requestLine, statusText } from '../describe.js';
import { align, type Pair } from './align.js';
import { consequencesOf, type Follows } from './consequences.js';

export type Aligned = Match & { pairs: Pair<Turn>[] };

/** Above this many comparisons, requests that differ in a new id stay unpaired. */
const MAX_COMPARISONS = 10_000;

const bodyDigest = (body: Body): string => digest(body.kind === 'json' ? shortCanonical(body.value) : bodyText(body));

function keyOf({ request }: Exchange) {
  const key = `${request.method} ${request.url} ${bodyDigest(request.body)}`;
  return { exact: key, masked: key };
}

/** The same for two recordings in which nothing differs. */
export const contentOf = ({ interaction }: Pick<Turn, 'interaction'>): string =>
  `${keyOf(interaction).exact} ${statusText(interaction.response)} ${bodyDigest(interaction.response.body)}`;

const aligned = (match: Match): Aligned => ({
  ...match,
  pairs: align(match.before ?? match.sibling ?? [], match.after ?? [], newText),
});

/** Joins a request that went to one that came, where their URLs differ only in an id that a server made anew. */
function joinedByIds(matches: Aligned[], follows: Follows): Aligned[] {
  const lineOf = (side?: Conversation) =>
    side && !side[0].prompt ? requestLine(side[0].interaction.request) : undefined;
  const gone = matches.filter(({ before, after }) => !after && lineOf(before));
  const come = new Set(matches.filter(({ before, after }) => !before && lineOf(after)));
  if (gone.length * come.size > MAX_COMPARISONS) return matches;
  const taken = new Set<Aligned>();
  const joined = matches.map((now) => {
    const fits = (old: Aligned) => !taken.has(old) && follows({ before: lineOf(old.before), after: lineOf(now.after) });
    const old = come.has(now) && gone.find(fits);
    if (!old) return now;
    taken.add(old);
    return aligned({ before: old.before, after: now.after });
  });
  return joined.filter((match) => !taken.has(match));
}

export function matchesOf(olds: readonly Conversation[], news: readonly Conversation[]) {
  // A pair that was joined may show the next new id, as a batch names its results.
  for (let matches = pairConversations(olds, news, keyOf, contentOf).map(aligned); ; ) {
    const follows = consequencesOf(matches.flatMap(({ pairs }) => pairs));
    const joined = joinedByIds(matches, follows);
    if (joined.length === matches.length) return { matches, follows };
    matches = joined;
  }
}
