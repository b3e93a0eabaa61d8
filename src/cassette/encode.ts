import { InputError, unlessBadInput } from '../base/error.js';
import { SIDES } from '../traffic/messages/two-way.js';
import type { Clip } from '../traffic/messages/types.js';
import { Composer, type Form } from './compose.js';
import { type CassetteSource, decodeCassette, FORMAT_VERSION } from './decode.js';
import { idsFor } from './ids.js';
import { type PreviousFile, readPrevious } from './previous.js';
import { sameInteraction } from './same.js';
import { namesIn } from './shared/write.js';
import { clipName, sideFileNamesIn } from './side-files.js';
import { SideFileWriter } from './side-writer.js';
import type { Cassette, Interaction, Storable } from './types.js';

export interface EncodedCassette {
  text: string;
  /** Each interaction's id, in order. */
  ids: string[];
  /** Every side file that the text refers to, by name. */
  sideFiles: Map<string, Uint8Array>;
  /** More side files: the audio of two-way connections, which may be too much to hold in memory. */
  clips: Map<string, Clip>;
}

function clipsOf({ interactions }: Cassette<Interaction>): Map<string, Clip> {
  const clips = interactions.flatMap(({ response: { body } }) =>
    body.kind === 'messages' ? SIDES.flatMap((side) => body.clips[side]) : [],
  );
  return new Map(clips.map((clip) => [clipName(clip), clip]));
}

/** Throws unless `text` reads back as `cassette`. */
function checked(
  text: string,
  cassette: Cassette<Interaction>,
  ids: string[],
  added: ReadonlyMap<string, Uint8Array>,
  previous?: PreviousFile,
): EncodedCassette {
  const sideFiles = new Map<string, Uint8Array>();
  const readSideFile = (name: string): Uint8Array => {
    const bytes = added.get(name) ?? previous?.source.readSideFile(name) ?? new Uint8Array();
    sideFiles.set(name, bytes);
    return bytes;
  };
  // A second copy of each long history would double what the write holds.
  const requests = new Map(cassette.interactions.map(({ request }, index) => [ids[index], request]));
  const source = { file: 'the new cassette', readSideFile, heldRequest: (id: string) => requests.get(id) };
  const { interactions: read, unusable = [] } = decodeCassette(text, source);
  const wrong = cassette.interactions.findIndex((interaction, index) => {
    const other = read[index];
    return !other || other.id !== ids[index] || !sameInteraction(other, interaction);
  });
  if (wrong !== -1 || read.length !== ids.length || unusable.length !== (previous?.unusable.length ?? 0)) {
    const problem = `${ids[wrong] ?? 'the cassette'} would read back differently, so it was not written. Please report this.`;
    throw new InputError(problem, previous && { file: previous.source.file });
  }
  // What cannot be used is never read, but it keeps its side files.
  for (const name of new Set(unusable.length > 0 ? sideFileNamesIn(text) : [])) {
    try {
      readSideFile(name);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return { text, ids, sideFiles, clips: clipsOf(cassette) };
}

/** Writes the newest format, keeping what it can of `previous`. `writer` decides what goes to side files. */
export function encodeOver(
  cassette: Cassette<Storable>,
  previous: PreviousFile | undefined,
  writer = () => new SideFileWriter(),
): EncodedCassette {
  const reserved = [...(previous?.blocks.keys() ?? []), ...(previous?.unusable.map(({ id }) => id) ?? [])];
  const ids = idsFor(cassette.interactions, reserved);
  const encodeAs = (form: Form): EncodedCassette => {
    const files = writer();
    return checked(new Composer(form, files, previous).text(cassette, ids), cassette, ids, files.files, previous);
  };
  for (const keepsText of previous ? [true, false] : [false]) {
    try {
      return encodeAs({ keepsText, compact: true });
    } catch {
      // Whatever went wrong, a plainer file is better than a lost recording.
    }
  }
  return encodeAs({ keepsText: false, compact: false });
}

function isSame({ agent, interactions }: Cassette<Interaction>, old: Cassette): boolean {
  if (agent?.name !== old.agent?.name || agent?.digest !== old.agent?.digest) return false;
  const same = (was: Interaction, now?: Interaction) =>
    now !== undefined && now.id === was.id && unlessBadInput(() => sameInteraction(was, now));
  return (
    interactions.length === old.interactions.length && old.interactions.every((was, at) => same(was, interactions[at]))
  );
}

/**
 * Keeps the given order and ids. A file whose content stays the same keeps its text, and so its format, unless it is to
 * be upgraded. Throws `InputError` when `previous` is broken, so that it is never overwritten.
 */
export function encodeCassette(
  cassette: Cassette<Storable>,
  previous?: CassetteSource & { text: string; upgrade?: boolean },
): EncodedCassette {
  const old = previous && readPrevious(previous.text, previous);
  if (!old || (previous.upgrade && old.version < FORMAT_VERSION)) return encodeOver(cassette, old);
  const used = new Set([...old.blocks.values()].flatMap(({ request }) => namesIn(request)));
  const hasLeftovers = old.unusable.length === 0 && old.shared.size > used.size;
  if (hasLeftovers || old.blocks.size === 0 || !isSame(cassette, old.cassette)) return encodeOver(cassette, old);
  return checked(previous.text, cassette, [...old.blocks.keys()], new Map(), old);
}
