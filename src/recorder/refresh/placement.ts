// Where a new turn goes in the file. At its end, every two branches that extend a conversation would conflict.
import { cached } from '../../base/lists.js';
import type { Interaction } from '../../cassette/types.js';
import { type Turn, thread } from '../../traffic/conversations/turns.js';
import { splitUrl } from '../../traffic/http/url.js';
import { longHistoryOf } from '../../traffic/match/history.js';
import type { Key } from '../../traffic/match/matcher.js';
import type { Merged } from './merge.js';

const isNew = ({ id }: Interaction): boolean => id === undefined;

const carriesOn = ({ parent, prompt }: Turn): boolean =>
  !parent && prompt !== undefined && (prompt.messages.length > 1 || (prompt.follows ?? prompt.thread) !== undefined);

/** Whether each carries on from the one before. Two are threaded at a time, since all at once would fill the memory. */
function isOneLongChain(added: readonly Interaction[]): boolean {
  const last = added.length > 1 ? added.at(-1) : undefined;
  if (!last || !longHistoryOf(last.request)) return false;
  return added.slice(1).every((_, at) => thread(added.slice(at, at + 2))[1]?.parent !== undefined);
}

interface Comparing {
  /** Whether two recordings are of one request. */
  areTwins(one: Interaction, other: Interaction): boolean;
  /** An old recording as it is to be read. */
  read?(old: Interaction): Interaction;
  /** Given the new ones: each old recording that may be of their conversations, as it is to be read. By default, all. */
  relativesOf?(added: readonly Interaction[]): ReadonlyMap<Interaction, Interaction>;
}

/**
 * The places in `interactions`, in the order to write them. A new turn moves up to its conversation, with the tool
 * requests made just before it, unless that would change the order in which anything plays.
 */
export function writingOrder(interactions: readonly Interaction[], comparing: Comparing): number[] {
  const { areTwins, relativesOf, read = (old) => old } = comparing;
  const firstNew = interactions.findLastIndex((interaction) => !isNew(interaction)) + 1;
  const [places, added] = [interactions.map((_, place) => place), interactions.slice(firstNew)];
  const at = (place: number): Interaction => interactions[place] as Interaction;
  if (firstNew === 0) return places;
  if (isOneLongChain(added) && writingOrder(interactions.slice(0, firstNew + 1), comparing).at(-1) === firstNew)
    return places;
  // A long conversation that ends the file goes on in place, and its earlier turns need not be read to know that.
  const ending = longHistoryOf(at(firstNew - 1).request) ? [read(at(firstNew - 1))] : [];
  if (
    !thread([...ending, ...added])
      .slice(ending.length)
      .some(carriesOn)
  )
    return places;
  const relatives = relativesOf?.(added);
  const threaded = places.filter((place) => !relatives || place >= firstNew || relatives.has(at(place)));
  const turns = thread(threaded.map((place) => relatives?.get(at(place)) ?? at(place)));
  /** For each place, that of its conversation's first turn. */
  const firsts = new Map<number | undefined, number>();
  const asksModel = new Set<number>();
  for (const [index, place] of threaded.entries()) {
    const { parent, prompt } = turns[index] as Turn;
    firsts.set(place, firsts.get(parent && threaded[parent.position]) ?? place);
    if (prompt) asksModel.add(place);
  }
  const originOf = (place: number): string => splitUrl(at(place).request.url).origin;
  const order = places.slice(0, firstNew);
  for (const place of places.slice(firstNew)) {
    const first = firsts.get(place) ?? place;
    const passed =
      first < firstNew ? order.splice(order.findLastIndex((other) => firsts.get(other) === first) + 1) : [];
    const tools = passed.splice(passed.findLastIndex((other) => other < firstNew || asksModel.has(other)) + 1);
    const hosts = new Set(tools.map(originOf));
    const keepsOrder = !passed.some(
      (other) => areTwins(at(place), at(other)) || (hosts.size > 0 && hosts.has(originOf(other))),
    );
    for (const next of keepsOrder ? [...tools, place, ...passed] : [...passed, ...tools, place]) order.push(next);
  }
  return order;
}

/** `merged`, with new turns beside their conversations. */
export function withTurnsTogether(merged: Merged, keyOf: (interaction: Interaction) => Key): Merged {
  const keys = new Map<Interaction, string>();
  const masked = (one: Interaction): string => cached(keys, one, () => keyOf(one).masked);
  const order = writingOrder(merged.interactions, { areTwins: (one, other) => masked(one) === masked(other) });
  const moved = new Map(order.map((from, to) => [from, to]));
  return {
    ...merged,
    interactions: order.flatMap((from) => merged.interactions[from] ?? []),
    places: merged.places.map((place) => place && { ...place, index: moved.get(place.index) ?? place.index }),
  };
}
