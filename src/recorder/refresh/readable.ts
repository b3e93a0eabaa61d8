import { unlessBadInput } from '../../base/error.js';
import type { Interaction } from '../../cassette/types.js';
import { type Body, EMPTY_BODY } from '../../traffic/http/types.js';
import { clipOf } from '../../traffic/messages/two-way.js';
import type { Clip } from '../../traffic/messages/types.js';

/** A lost clip keeps its digest, by which its connection is still known. */
function withReadableClips(body: Body): Body {
  if (body.kind !== 'messages') return body;
  const lost = [...body.clips.client, ...body.clips.server].filter(
    (clip) => !unlessBadInput(() => clip.isWhole?.() || clip.read()),
  );
  const readable = (clip: Clip): Clip => (lost.includes(clip) ? clipOf(0, () => Buffer.alloc(0), clip.digest()) : clip);
  const clips = { client: body.clips.client.map(readable), server: body.clips.server.map(readable) };
  return lost.length > 0 ? { ...body, clips } : body;
}

/** A refresh is the cure for a reply whose side file is gone, so it takes such a reply for an empty one. */
export function withReadableReply<T extends Interaction>(interaction: T): T {
  const { response } = interaction;
  const stored = unlessBadInput(() => response.body);
  const body = stored ? withReadableClips(stored) : EMPTY_BODY;
  if (body === stored) return interaction;
  return { ...interaction, response: { status: response.status, headers: response.headers, body } };
}
