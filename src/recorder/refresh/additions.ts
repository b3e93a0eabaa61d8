// A listener writes each time it goes quiet, so it keeps its cassette open and adds to it.
import { MAX_FILE_BYTES, readBytes } from '../../base/read.js';
import { type Addition, GrowingCassette } from '../../cassette/growing/cassette.js';
import { replaceCassette, revisionOf, sourceOf } from '../../cassette/store/cassettes.js';
import type { Interaction, StoredInteraction } from '../../cassette/types.js';
import type { Redactor } from '../../traffic/redact/redactor.js';
import type { RunOptions } from '../options.js';
import type { CachePlayback } from '../playback/cache.js';
import type { RunLog } from '../run-log.js';
import { writingOrder } from './placement.js';
import type { MergePlan } from './plan.js';
import { withReadableReply } from './readable.js';
import { Relatives } from './relatives.js';
import { RelocatedRecordings } from './relocated.js';

/** The file is read afresh when what was added holds on to this many times its size, and this much besides. */
const [MOST_RETAINED, SPARE_BYTES] = [4, 4 * 2 ** 20];

interface AdditionsParts {
  playback: CachePlayback;
  options: RunOptions;
  redactor: Redactor;
  runLog: RunLog;
}

interface Open {
  growing: GrowingCassette;
  revision: string | undefined;
  /** Made when a recording first carries on a conversation. */
  relatives?: Relatives;
}

/** `index` is its place among the new recordings. */
type Placed = Addition & { index: number };

export class Additions {
  private open?: Open;

  constructor(private readonly parts: AdditionsParts) {}

  /**
   * Writes the very bytes that a whole rewrite would, and gives `onWritten` the new ids before any request can come.
   * False, with nothing written, where that cannot be done. `plan` has `made`, sanitised again.
   */
  async write(
    made: readonly Interaction[],
    plan: MergePlan,
    onWritten: (ids: Interaction['id'][]) => void,
  ): Promise<boolean> {
    const { playback } = this.parts;
    const open = this.current();
    // Whatever goes wrong from here on, it may no longer be what the file has.
    this.open = undefined;
    if (!open) return false;
    const { growing } = open;
    const { cassette: before, bytes } = growing;
    playback.follow(before, open.revision);
    const placed = this.placed(open, made, plan);
    const grown = placed && growing.grow(placed);
    if (!placed || !grown) return false;
    if ([growing.bytes, ...grown.sideFiles.values()].some(({ length }) => length > MAX_FILE_BYTES)) return false;
    return replaceCassette(playback.file, { ...grown, before: bytes, after: growing.bytes }, (revision) => {
      const stored = new Map(grown.stored.map((one, at) => [made[placed[at]?.index ?? 0] as Interaction, one]));
      for (const one of grown.stored) open.relatives?.add(one);
      playback.followOwnWrite({ before, after: growing.cassette, revision, stored });
      this.open = { ...open, revision };
      onWritten(made.map((one) => stored.get(one)?.id));
    });
  }

  private current(): Open | undefined {
    const { playback, options, runLog } = this.parts;
    const { file } = playback;
    const revision = revisionOf(file);
    const { open } = this;
    const isSmall = ({ retained, bytes }: GrowingCassette) => retained < MOST_RETAINED * bytes.length + SPARE_BYTES;
    if (open && open.revision === revision && isSmall(open.growing)) return open;
    if (revision === undefined || playback.refreshing || playback.load().cassette?.unusable) return undefined;
    const source = sourceOf(file, (text) => runLog.notice(text));
    const growing = GrowingCassette.open(readBytes(file), source);
    const [old, now = old] = [growing?.cassette.agent, options.agent];
    return growing && old?.name === now?.name && old?.digest === now?.digest ? { growing, revision } : undefined;
  }

  /** In the file's order. Undefined if one would move and its request has other recordings, which it might pass. */
  private placed(open: Open, made: readonly Interaction[], plan: MergePlan): Placed[] | undefined {
    const { playback, redactor } = this.parts;
    const portable = plan.fresh.map(({ interaction }) => playback.folders.portable(redactor.exchange(interaction)));
    const stored = open.growing.cassette.interactions;
    const old = new RelocatedRecordings(playback.folders, plan);
    const read = (one: Interaction): Interaction => old.relocate(withReadableReply(one as StoredInteraction));
    const relativesOf = (added: readonly Interaction[]): Map<Interaction, Interaction> => {
      open.relatives ??= this.relativesAmong(stored);
      return new Map(open.relatives.of(added).map((one) => [one, read(one)]));
    };
    const all = [...stored, ...plan.fresh.map(({ interaction }) => interaction)];
    const placed: Placed[] = [];
    let after = stored[0] as StoredInteraction;
    for (const place of writingOrder(all, { areTwins: () => false, relativesOf, read })) {
      const index = place - stored.length;
      const interaction = portable[index];
      if (interaction) placed.push({ interaction, index, after });
      else after = stored[place] as StoredInteraction;
    }
    const moves = placed.some((one) => one.after !== after);
    return moves && made.some((one) => playback.playlist.hasTwin(one)) ? undefined : placed;
  }

  private relativesAmong(stored: readonly Interaction[]): Relatives {
    const { folders } = this.parts.playback;
    const relatives = new Relatives((one) => ({
      request: folders.relocationOf(one)?.request ?? one.request,
      get response() {
        return withReadableReply(one).response;
      },
    }));
    for (const one of stored) relatives.add(one);
    return relatives;
  }
}
