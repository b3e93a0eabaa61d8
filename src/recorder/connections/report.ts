// What a run is told once a replayed connection has closed.
import type { Doubt } from '../../traffic/match/doubt.js';
import type { Candidates } from '../playback/candidates.js';
import type { ClientChannel } from './channel.js';
import type { Cursor } from './cursor.js';
import { nameOf } from './explain.js';

/** A client that leaves after this long a silence may have timed out. Test runners give up after 5 seconds. */
const SHORTEST_TIMEOUT_MS = 2000;

const UNCOMPARED: Doubt = {
  place: 'its last messages',
  why: 'the recording has a secret in pieces there, and the client left before the rest, so they were not compared.',
  setting: 'If the client now stops there for good, re-record with --refresh.',
};

export function noteUse({ parts, entry }: ClientChannel, { recorded, presets }: Cursor): void {
  const { interaction } = recorded.recording;
  entry.recording = interaction;
  if (interaction.id !== undefined) parts.playback.used.add(interaction.id);
  parts.life.usePresets(presets);
}

export function noteDoubts({ parts, entry, arrival }: ClientChannel, cursor: Cursor, candidates: Candidates): void {
  const { recording } = cursor.recorded;
  const hit = parts.playback.withRunsDoubts(candidates.hit(recording), arrival.parsed);
  for (const { place, text } of [...(hit.provisional ?? []), ...cursor.provisional])
    parts.runLog.provisional(entry, place, text, parts.options.command(['--refresh']));
  const doubts = [...hit.doubts, ...cursor.doubts, ...(cursor.hasUncomparedPieces ? [UNCOMPARED] : [])];
  parts.playback.noteDoubts({ recording, doubts }, entry);
}

/** Says why a client that was silent for `ms` before it left had nothing more from the replay. */
export function noteWait({ parts, entry }: ClientChannel, { script, recorded }: Cursor, ms: number): void {
  if (ms < SHORTEST_TIMEOUT_MS) return;
  const { id, response } = recorded.recording.interaction;
  const [next] = script.expected();
  const awaited = script.awaited() ?? next;
  const where = `${entry.method} ${entry.url}`;
  if (awaited !== undefined && !script.isComplete()) {
    const waited = `${nameOf(recorded, awaited)}, which ${id ?? 'its recording'} has next`;
    parts.runLog.notice(`The client left ${where} while the replay was waiting for ${waited}.`);
  } else if (response.ended === 'open' && !recorded.dialect.isRpc) {
    parts.runLog.notice(
      `${where} replayed held open: the client left within a turn when it was recorded. For the whole turn, use --refresh.`,
    );
  }
}
