// Why a message has no recorded answer, and what to do about it.
import { jsonOf } from '../../traffic/connections/api.js';
import { explain } from '../../traffic/match/explain.js';
import { bytesIn } from '../../traffic/messages/two-way.js';
import { isResponse } from '../../traffic/providers/mcp/messages.js';
import { textAt } from '../../traffic/providers/pick.js';
import { isOnline } from '../decision.js';
import { MaskAdviser } from '../mask-advice.js';
import type { Miss } from '../outcome.js';
import type { Recording } from '../playlist.js';
import type { ClientChannel } from './channel.js';
import type { Mismatch } from './cursor.js';
import type { RecordedConnection } from './recorded.js';

/** A recording that fitted `reached` of the client's messages, and not the next. */
export interface Attempt {
  recorded: RecordedConnection;
  reached: number;
  mismatch: Mismatch;
}

export interface MessageMiss {
  reason: Miss['reason'];
  text: string;
  differences?: string[];
}

const placeOf = ({ interaction: { id, line } }: Recording, { parts }: ClientChannel): string =>
  line === undefined ? 'one made just now' : `${id} at ${parts.playback.file}:${line}`;

/** A recorded message of the client's, in a few words. */
export function nameOf({ body }: RecordedConnection, place: number): string {
  const message = body.messages[place];
  if (!message || message.kind === 'end') return 'the end of its messages';
  if (bytesIn(message) !== undefined) return 'more audio or binary data';
  const json = jsonOf(message);
  if (json && isResponse(json)) return 'an answer to the server';
  const name = textAt(json, 'type') ?? textAt(json, 'method') ?? (json instanceof Map && json.keys().next().value);
  return `the message "${(name || message.text).slice(0, 60)}"`;
}

const missOf = (channel: ClientChannel, reason: Miss['reason'], what: string, lines: string[]): MessageMiss => ({
  reason,
  text: [`No recording to replay for ${what} ${channel.entry.method} ${channel.entry.url}`, ...lines].join('\n  '),
});

function comparison(
  channel: ClientChannel,
  attempts: readonly Attempt[],
): { lines: string[]; differences?: string[] } | undefined {
  const { context, redactor } = channel.parts;
  const compared = attempts.flatMap(({ mismatch }) => (typeof mismatch === 'string' ? [] : mismatch));
  const [asked, expected] = [compared[0]?.asked, compared.flatMap((one) => one.expected)];
  if (!asked) return undefined;
  const how = { matcher: context.matcher, dummies: redactor.dummies(), isUsed: () => false };
  const { nearest, changes, differences } = explain(asked.request, expected, how);
  if (!nearest) return undefined;
  const shown = context.allDifferences && differences.length > 0 ? differences : changes;
  const pair = { recorded: nearest.request, sent: asked.request };
  const advice = new MaskAdviser(context.matcher, redactor).advise(pair, expected);
  return {
    lines: [`Nearest recording: ${placeOf(nearest, channel)}`, ...shown.map((change) => `  ${change}`), ...advice],
    differences,
  };
}

/** `number` counts the client's messages, from 1. */
export function explainMessage(
  channel: ClientChannel,
  number: number,
  attempts: readonly Attempt[],
  usedUp: RecordedConnection | undefined,
): MessageMiss {
  const { options } = channel.parts;
  const what = `message ${number} of`;
  if (usedUp) {
    return missOf(channel, 'used-up', what, [
      `It is asked more often than it was recorded: ${placeOf(usedUp.recording, channel)} is used up.`,
      'To play it again, add --allow-repeats.',
      `To record the repeat: ${options.command([])}`,
    ]);
  }
  const furthest = attempts.reduce((most, { reached }) => Math.max(most, reached), 0);
  const nearest = attempts.filter(({ reached }) => reached === furthest);
  const [first] = nearest;
  const compared = comparison(channel, nearest);
  const problem = typeof first?.mismatch === 'string' ? first.mismatch : 'It has no message like this one left.';
  const lines = compared?.lines ?? [
    first ? `Nearest recording: ${placeOf(first.recorded.recording, channel)}` : 'Every recording of it has played.',
    ...(first ? [`  ${problem}`] : []),
  ];
  if (isOnline(options)) lines.push('It cannot be recorded from here, since upstream has not had what was replayed.');
  lines.push(`To re-record: ${options.command(['--refresh'])}`);
  return { ...missOf(channel, 'no-match', what, lines), differences: compared?.differences ?? [problem] };
}

export function explainSilence(
  channel: ClientChannel,
  recorded: RecordedConnection,
  place: number,
  ms: number,
): MessageMiss {
  const problem = `The answer was recorded after ${nameOf(recorded, place)}, which the client has not sent.`;
  const miss = missOf(channel, 'no-match', 'what the client has said on', [
    `Nearest recording: ${placeOf(recorded.recording, channel)}`,
    `  ${problem}`,
    `The replay waited for ${ms / 1000} seconds. To wait longer, give that message a "pause" in the cassette.`,
    `To re-record: ${channel.parts.options.command(['--refresh'])}`,
  ]);
  return { ...miss, differences: [problem] };
}
