import { existsSync } from 'node:fs';
import { didYouMean } from '../base/suggest.js';
import { cassetteName, findCassettes, SHARED_CASSETTE } from '../cassette/store/paths.js';
import { unusableLines } from '../cassette/unusable.js';
import { turnNumber } from '../traffic/conversations/turns.js';
import { explain } from '../traffic/match/explain.js';
import type { Redactor } from '../traffic/redact/redactor.js';
import type { Sanitised } from '../traffic/redact/sanitised.js';
import { MaskAdviser } from './mask-advice.js';
import { LEARN, looksNoisy } from './near-recordings.js';
import type { RunContext, RunOptions } from './options.js';
import type { Miss } from './outcome.js';
import { doubtOfOwnServer } from './own-servers.js';
import type { Playback } from './playback/playback.js';
import type { Recording } from './playlist.js';
import type { ParsedRequest } from './request-reader.js';
import { SharingAdviser } from './shared/misses.js';

const times = (count: number): string => ['once', 'twice'][count - 1] ?? `${count} times`;

/** A folder with more cassettes than this is listed once, not for each test that lacks its own. */
const FEW_CASSETTES = 200;
const manyNames = new WeakMap<RunContext, string[]>();

function cassetteNamesIn(context: RunContext): string[] {
  const { dir } = context;
  const names =
    manyNames.get(context) ?? (existsSync(dir) ? findCassettes([dir]) : []).map((file) => cassetteName(dir, file));
  if (names.length > FEW_CASSETTES) manyNames.set(context, names);
  return names;
}

interface Diagnosis {
  reason: Miss['reason'];
  lines: string[];
  /** Set where the request's own URL could show a secret. */
  url?: string;
  differences?: string[];
}

/** Says why a request has no recording to play, and what to do about it. */
export class MissExplainer {
  private readonly timesAsked = new Map<string, number>();
  private readonly adviser: MaskAdviser;
  private readonly sharing: SharingAdviser;
  /** The one request whose miss names `learn`. Its retries do too, so that they stay one miss. */
  private noisy?: string;

  constructor(
    private readonly playback: Playback,
    private readonly options: RunOptions,
    private readonly context: RunContext,
    private readonly redactor: Redactor,
  ) {
    this.sharing = new SharingAdviser(playback.file, options, context, redactor);
    this.adviser = new MaskAdviser(context.matcher, redactor);
  }

  explain(asked: ParsedRequest): Pick<Diagnosis, 'reason' | 'differences'> & { text: string; url: Sanitised<string> } {
    const { destination } = asked.incoming;
    const own = doubtOfOwnServer(destination);
    const diagnosis: Diagnosis = this.playback.ownServers.has(destination)
      ? { reason: 'no-match', lines: [`The command itself started the server at ${own.place}.`, own.setting] }
      : this.withSharing(asked);
    const { reason, lines, differences } = diagnosis;
    const url = diagnosis.url === undefined ? asked.url : this.redactor.text(diagnosis.url);
    const unusable = unusableLines(this.playback.file, this.playback.loaded?.cassette).map((line) => `  ${line}`);
    if (unusable.length > 0) lines.unshift('Its recording may be among those that cannot be used:', ...unusable);
    const heading = `No recording to replay for ${asked.incoming.method} ${url}`;
    const { configFile = 'erdo-proxy.yaml' } = this.context;
    if (configFile !== 'erdo-proxy.yaml') lines.push(`The settings come from ${configFile}.`);
    return { reason, url, differences, text: [heading, ...lines].join('\n  ') };
  }

  private place({ interaction: { id, line } }: Recording): string {
    return line === undefined ? 'one made just now' : `${id} at ${this.playback.file}:${line}`;
  }

  /** The diagnosis, with what shared recordings have to do with it. */
  private withSharing(asked: ParsedRequest): Diagnosis {
    const { playback, sharing } = this;
    if (this.options.cassette !== SHARED_CASSETTE) {
      const diagnosis = this.diagnose(asked) ?? this.compare(asked);
      if (diagnosis.reason === 'no-match' || diagnosis.reason === 'no-cassette')
        diagnosis.lines.push(...sharing.advise(asked));
      return diagnosis;
    }
    const endpoint = ({ url }: { url: string }): string => url.replace(/\?.*/s, '');
    const hasEndpoint = playback.playlist.recordings.some(({ request }) => endpoint(request) === endpoint(asked));
    if (!hasEndpoint) return { reason: 'no-match', lines: sharing.whyMissing(asked) };
    const diagnosis = this.diagnose(asked) ?? this.compare(asked);
    return { ...diagnosis, lines: [`It plays from the shared cassette ${playback.file}.`, ...diagnosis.lines] };
  }

  /** The causes that need no comparison of requests. */
  private diagnose(asked: ParsedRequest): Diagnosis | undefined {
    const { playback, options, context } = this;
    const { cassette, outdated } = playback.load();
    const record = `To record it: ${options.command([])}`;
    const rerecord = `To re-record: ${options.command(['--refresh'])}`;
    if (!cassette) {
      const names = cassetteNamesIn(context);
      return {
        reason: 'no-cassette',
        lines: [`The cassette ${playback.file} does not exist.${didYouMean(options.cassette, names)}`, record],
      };
    }
    const { sequence, conflict, outdated: callIsOutdated } = playback.candidates(asked);
    if (outdated || callIsOutdated) {
      const agent = outdated ? `"${options.agent?.name}"` : `"${asked.agent?.name}" in ${asked.agent?.file}`;
      return {
        reason: 'agent-changed',
        lines: [
          `The agent changed: the definition of ${agent} is not as it was when ${playback.file} was recorded.`,
          outdated ? rerecord : record,
        ],
      };
    }
    if (conflict)
      return { reason: 'no-match', lines: ['Its recording differs in this alone:', `  ${conflict}`, record] };
    const last = sequence.at(-1);
    if (last) {
      const count = (this.timesAsked.get(last.key.masked) ?? sequence.length) + 1;
      this.timesAsked.set(last.key.masked, count);
      const problem = `It was recorded ${times(sequence.length)}, asked ${times(count)}: ${this.place(last)} is used up.`;
      return {
        reason: 'used-up',
        lines: [
          problem,
          'To play the last reply again, add --allow-repeats.',
          `To record the repeat: ${options.command([])}`,
        ],
      };
    }
    if (playback.playlist.recordings.length > 0) return undefined;
    const problem = `The cassette ${playback.file} ${cassette.unusable ? 'has no other' : 'is empty'}.`;
    return { reason: 'no-match', lines: [problem, record] };
  }

  private compare(asked: ParsedRequest): Diagnosis {
    const { request, key } = asked;
    const { playback, options, adviser } = this;
    const { playlist } = playback;
    const { nearest, url, changes, differences, onlyLineEndings } = explain(request, playlist.comparableWith(asked), {
      matcher: this.context.matcher,
      dummies: this.redactor.dummies(),
      isUsed: (recording) => recording.played || adviser.isSpokenFor(recording, key),
    });
    if (!nearest) {
      const problem = `The cassette ${playback.file} has no recording for this endpoint or one like it.`;
      return { reason: 'no-match', url, lines: [problem, `To record it: ${options.command([])}`] };
    }
    const played = () => playlist.recordings.filter(({ played }) => played).map(({ interaction }) => interaction);
    const turn = turnNumber(request, played);
    const advice = adviser.advise(
      { recorded: nearest.request, sent: request },
      playlist.recordings,
      playlist.longTurns,
    );
    const shown = this.context.allDifferences && differences.length > 0 ? differences : changes;
    const isCut = differences.some((line, index) => line !== shown[index]);
    const lines = [
      `Nearest recording: ${this.place(nearest)}${turn ? ` (this is turn ${turn})` : ''}`,
      ...(onlyLineEndings ? ['Only the line endings differ: CRLF against LF.'] : []),
      ...shown.map((change) => `  ${change}`),
      ...(isCut ? ['To see all that differs, add --all-differences.'] : []),
      ...advice,
      ...this.learnAdvice(nearest, asked, advice.length > 0),
      `To re-record: ${options.command(['--refresh'])}`,
    ];
    return { reason: onlyLineEndings ? 'line-endings' : 'no-match', url, lines, differences };
  }

  private learnAdvice(nearest: Recording, { request, key }: ParsedRequest, hasAdvice: boolean): string[] {
    if (this.options.cannotLearn) return [];
    if (!this.noisy && (hasAdvice || looksNoisy(nearest.request, request, this.context.matcher)))
      this.noisy = key.exact;
    if (this.noisy !== key.exact) return [];
    return [`Something here looks like noise. To find all that varies in the run and mask it: ${LEARN}`];
  }
}
