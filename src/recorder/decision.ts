import { isConnection } from '../traffic/connections/api.js';
import { bodyTooLarge } from '../traffic/http/limits.js';
import { lacksRealSecret } from '../traffic/redact/needs.js';
import { grantsToken } from '../traffic/redact/redactor.js';
import type { Arrival } from './arrival.js';
import type { Incoming } from './incoming.js';
import { type Fault, replacesReply } from './mocks/fault-spec.js';
import { mockKeyFor } from './mocks/keys.js';
import type { RunOptions } from './options.js';
import type { RunParts } from './parts.js';
import type { Candidates } from './playback/candidates.js';
import type { Hit } from './playback/hit.js';
import type { Recording } from './playlist.js';
import type { Telemetry } from './traffic-rules.js';

export type Refusal = { kind: 'refuse'; cause: string; status?: number };

/** All that can become of a request. */
export type Decision =
  | Refusal
  | { kind: 'ignore'; telemetry?: Telemetry }
  | { kind: 'stop'; cause: string }
  | { kind: 'fault'; fault: Fault }
  | { kind: 'mock' }
  | { kind: 'replay'; hit: Hit }
  /** Asks upstream for a real token, and replays the recording if that fails. */
  | { kind: 'renew'; hit: Hit }
  /** Replays a two-way connection from whichever of its recordings the client's messages fit. */
  | { kind: 'follow'; candidates: Candidates }
  | { kind: 'forward' }
  | { kind: 'record'; refresh: boolean }
  | { kind: 'miss' };

export const isOnline = ({ offline, mode }: RunOptions): boolean => !offline && mode !== 'manual';

/** The one decision. It changes nothing: `actions.ts` carries it out. Throws for a request or cassette that is broken. */
export function decide(arrival: Arrival, run: RunParts): Decision {
  const { incoming, handling, fault } = arrival;
  const { options, playback } = run;
  const mode = handling?.mode ?? options.mode;
  const online = isOnline(options);
  const isTwoWay = incoming.transport !== 'http';

  if (incoming.tooLarge)
    return { kind: 'refuse', status: 413, cause: `${bodyTooLarge().message}. Use --passthrough for this host.` };
  const live = mode === 'live' && online;
  const telemetry = run.context.rules.telemetry(incoming.destination);
  if ((telemetry && !live) || run.context.rules.ignores(incoming.destination)) return { kind: 'ignore', telemetry };
  const limit = limitReached(run);
  if (limit) return { kind: 'stop', cause: limit };
  if (fault && replacesReply(fault)) return { kind: 'fault', fault };
  if (mode === 'manual') return isTwoWay ? refusalOfMock(incoming) : { kind: 'mock' };
  if (!isTwoWay && isMocked(arrival, options)) return { kind: 'mock' };
  if (live) return upstream(arrival, options, { kind: 'forward' });

  const askAgain = online && handling?.refresh === true;
  const replay = !askAgain && (isTwoWay ? replayOfConnection : replayOfRequest)(arrival, run);
  if (replay) return replay;
  if (!online) return { kind: 'miss' };
  if (playback.mcpSessions.belongsToReplay(incoming)) return refusalOfReplayedSession(options);
  const refresh = askAgain || agentHasChanged(arrival, run) || playback.refreshing;
  return upstream(arrival, options, { kind: 'record', refresh });
}

/** Only `learn` and `--adopt`, which work offline, pair a request with a recording that it does not match. */
function replayOfRequest(arrival: Arrival, run: RunParts): Decision | undefined {
  const online = isOnline(run.options);
  const hit = run.playback.find(arrival.parsed, online);
  if (hit) return { kind: online && needsRealToken(arrival, hit.recording) ? 'renew' : 'replay', hit };
  const paired = online || agentHasChanged(arrival, run) ? undefined : run.learner?.pair(arrival.parsed, run);
  return paired && { kind: 'replay', hit: paired };
}

const agentHasChanged = ({ handling, parsed }: Arrival, { playback }: RunParts): boolean =>
  handling?.agent !== undefined && playback.candidates(parsed).outdated;

/** A connection opens like any request. Which of its recordings it is shows only as its messages come. */
function replayOfConnection({ parsed, incoming }: Arrival, { playback, options }: RunParts): Decision | undefined {
  const candidates = playback.candidates(parsed);
  const sequence = candidates.sequence.filter(({ interaction }) => isConnection(interaction));
  const next =
    candidates.sequence.find(({ played }) => !played) ??
    candidates.sequence.findLast(({ interaction }) => interaction.reusable || options.allowRepeats);
  // Upstream declined to open it, which is an ordinary reply.
  if (sequence.length === 0 || (next && !sequence.includes(next))) {
    const hit = next && sequence.length > 0 ? candidates.hit(next) : playback.find(parsed, isOnline(options));
    return hit && { kind: 'replay', hit };
  }
  // Calls to one gRPC method all open alike, so only a message can tell a repeat from a new call.
  return next || incoming.transport === 'grpc'
    ? { kind: 'follow', candidates: { ...candidates, sequence } }
    : undefined;
}

function refusalOfMock({ destination }: Incoming): Refusal {
  const wayOut = `Record it, or let it through with --passthrough ${destination.hostname}.`;
  return { kind: 'refuse', cause: `mocks cannot answer a two-way connection. ${wayOut}` };
}

function refusalOfReplayedSession({ command }: RunOptions): Refusal {
  const problem = 'it is not recorded, and its MCP session is a replayed one that upstream does not know.';
  return { kind: 'refuse', cause: `${problem} Re-record with --refresh: ${command(['--refresh'])}` };
}

/** Beside a cassette, mocks answer the requests that they name. */
function isMocked(arrival: Arrival, { mocks }: RunOptions): boolean {
  return mocks !== undefined && mockKeyFor(mocks, arrival.parsed.request) !== undefined;
}

export function limitReached({
  options: { maxRequests, maxTokens },
  runLog: { requests, tokens },
}: RunParts): string | undefined {
  const advice = 'Look for a runaway loop, or raise the limit.';
  if (maxRequests !== undefined && requests + 1 > maxRequests) {
    return `the run has reached --max-requests ${maxRequests}. ${advice}`;
  }
  if (maxTokens === undefined || tokens < maxTokens) return undefined;
  return `the run has reached --max-tokens ${maxTokens}, having used ${tokens}. ${advice}`;
}

/** `decision`, unless the request would take a placeholder upstream. */
function upstream({ parsed }: Arrival, { command }: RunOptions, decision: Decision): Decision {
  if (!lacksRealSecret(parsed.live)) return decision;
  const problem = 'it carries a placeholder from a replayed reply where upstream needs the real secret.';
  return { kind: 'refuse', cause: `${problem} Re-record with --refresh: ${command(['--refresh'])}` };
}

/** Later requests may go upstream, where the placeholder in a recorded grant would be of no use to them. */
function needsRealToken({ parsed }: Arrival, recording: Recording): boolean {
  recording.grantsToken ??= grantsToken(recording.interaction.response, recording.interaction.request);
  return recording.grantsToken && !lacksRealSecret(parsed.live);
}
