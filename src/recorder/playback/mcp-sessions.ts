// Replays MCP over HTTP in step: what the server said after a client's message waits for that message.
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { asBuffer } from '../../base/bytes.js';
import { parseEmbedded } from '../../base/json/parse.js';
import type { Json } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { cached } from '../../base/lists.js';
import { bodyBytes } from '../../traffic/http/body.js';
import { EMPTY_BODY, type Reply } from '../../traffic/http/types.js';
import { echo } from '../../traffic/match/echo.js';
import {
  type HttpSessions,
  messagesIn,
  opensStream,
  readHttpSessions,
  type Step,
  sessionOf,
  sessionOfStream,
} from '../../traffic/providers/mcp/http-sessions.js';
import {
  AFTER_PROGRESS_MS,
  idOf,
  isCall,
  isResponse,
  rpcError,
  rpcMessages,
} from '../../traffic/providers/mcp/messages.js';
import type { Incoming } from '../incoming.js';
import type { RunOptions } from '../options.js';
import type { Playlist, Recording } from '../playlist.js';
import type { ParsedRequest } from '../request-reader.js';
import type { RunFolders } from '../run-folders.js';
import type { RunLog } from '../run-log.js';
import type { Hit } from './hit.js';

/** How long a question waits for the client to open the stream that it was recorded on. */
const STREAM_WAIT_MS = 10_000;

type Recorded = Recording['interaction'] & { recording: Recording };
type Problem = { code: string; message: string };

interface Question {
  id: string;
  answer: Recording;
  settle(problem?: Problem): void;
}

/** A session that is being replayed. */
interface Session {
  /** Its GET stream. Until the client opens that, events wait here. */
  stream: PassThrough;
  isOpen: boolean;
  isSse: boolean;
  questions: Set<Question>;
}

const newPieces = (): PassThrough => new PassThrough({ objectMode: true });
const asEvent = (message: Json): string => `event: message\ndata: ${writeJson(message)}\n\n`;
const sentIn = ({ bytes }: Incoming) => rpcMessages(parseEmbedded(String(asBuffer(bytes))));

const errorsFor = (incoming: Incoming, { code, message }: Problem): Json[] =>
  sentIn(incoming).flatMap((call) => (isCall(call) ? rpcError(call.get('id'), code, message) : []));

const pieceOf = ({ body }: Reply, index: number) =>
  body.kind === 'stream' ? (body.messages[index]?.wire ?? '') : bodyBytes(body);

export class McpSessions {
  private readonly sessions = new Map<string, Session>();
  private readonly streamReplies = new WeakMap<Recording, Reply>();
  private read?: HttpSessions<Recorded> & { of: readonly Recording[]; recorded: Recorded[] };

  constructor(
    private readonly playback: { playlist: Playlist; folders: RunFolders },
    private readonly parts: { runLog: RunLog; options: RunOptions },
  ) {}

  /** Whether a request needs a session that only the replay knows of, so that upstream could not answer it. */
  belongsToReplay(incoming: Incoming): boolean {
    const session = this.sessionAt(incoming);
    return session !== undefined && (session.isSse || this.answeredBy(incoming).length > 0);
  }

  /**
   * Tells whoever waits for this request that it has failed. In the older transport errors belong on the stream, and
   * Python's client sends nothing more once a POST has failed, so there it gives the reply to send.
   */
  failed(incoming: Incoming, problem: Problem): Reply | undefined {
    const session = this.sessionAt(incoming);
    this.answeredBy(incoming)[0]?.settle(problem);
    if (!session?.isSse) return undefined;
    for (const error of errorsFor(incoming, problem)) session.stream.write(asEvent(error));
    return { status: 202, headers: [], body: EMPTY_BODY };
  }

  /** Called for each hit. Gives the reply's body, if that must come piece by piece. */
  play(hit: Hit, asked: ParsedRequest, reply: Reply): PassThrough | undefined {
    const { interaction, position } = hit.recording;
    if (!opensStream(interaction) && messagesIn(interaction.request.body).length === 0) return undefined;
    this.hearAnswer(hit.recording, asked);
    const { recorded, scripts, streams } = this.recordedSessions();
    const own = recorded[position];
    const [steps, opening] = own ? [scripts.get(own), streams.get(own)] : [];
    if (opening) return this.openStream(asked.incoming, reply, opening);
    if (!steps) return undefined;
    const pieces = steps.some(({ from }) => from === own) ? newPieces() : undefined;
    void this.runScript(steps, hit, asked, reply, pieces);
    return pieces;
  }

  private recordedSessions(): NonNullable<McpSessions['read']> {
    const { recordings } = this.playback.playlist;
    if (this.read?.of === recordings && this.read.recorded.length === recordings.length) return this.read;
    const recorded = recordings.map((recording) => ({ ...recording.interaction, recording }));
    this.read = { ...readHttpSessions(recorded), of: recordings, recorded };
    return this.read;
  }

  private sessionAt(incoming: Incoming): Session | undefined {
    return this.sessions.size > 0 && incoming.method === 'POST' ? this.sessions.get(sessionOf(incoming)) : undefined;
  }

  private session(key: string): Session {
    return cached(this.sessions, key, () => ({
      stream: newPieces(),
      isOpen: false,
      isSse: false,
      questions: new Set(),
    }));
  }

  private answeredBy(incoming: Incoming): Question[] {
    const questions = [...(this.sessionAt(incoming)?.questions ?? [])];
    const ids = questions.length > 0 ? sentIn(incoming).filter(isResponse).map(idOf) : [];
    return questions.filter(({ id }) => ids.includes(id));
  }

  private hearAnswer(played: Recording, { incoming, url }: ParsedRequest): void {
    const questions = this.answeredBy(incoming);
    const right = questions.find(({ answer }) => answer.key.masked === played.key.masked);
    right?.settle();
    if (right || !questions[0]) return;
    const { id = 'a new one' } = questions[0].answer.interaction;
    questions[0].settle(
      this.miss(`POST ${url} gives the MCP server an answer other than recording ${id}, which its call led to.`),
    );
  }

  private miss(text: string): Problem {
    const { runLog, options } = this.parts;
    return {
      code: 'erdo_replay_miss',
      message: runLog.error(`${text} To re-record: ${options.command(['--refresh'])}`),
    };
  }

  /** It stays open however its recording ended, since the rest of it comes with the calls. */
  private openStream(incoming: Incoming, response: Reply, opening: readonly number[]): PassThrough {
    const { key, isSse } = sessionOfStream(incoming, response);
    const session = this.session(key);
    const [stream, earlier] = [newPieces(), session.stream];
    for (const index of opening) stream.write(pieceOf(response, index));
    if (!session.isOpen) earlier.end().pipe(stream, { end: false });
    Object.assign(session, { stream, isSse, isOpen: true });
    return stream.once('close', () => {
      if (session.stream !== stream) return;
      Object.assign(session, { stream: newPieces(), isOpen: false });
      if (isSse || session.questions.size === 0) this.sessions.delete(key);
    });
  }

  private async runScript(
    steps: readonly Step<Recorded>[],
    { recording, swaps }: Hit,
    asked: ParsedRequest,
    reply: Reply,
    pieces?: PassThrough,
  ): Promise<void> {
    const key = sessionOf(asked.incoming);
    for (const { from, index, question, followsProgress } of steps) {
      if (followsProgress) await sleep(AFTER_PROGRESS_MS);
      const [session, isOwn] = [this.session(key), from.recording === recording];
      if (isOwn) pieces?.write(pieceOf(reply, index));
      else session.stream.write(pieceOf(echo(this.eventOf(from.recording, index), recording.key, asked.key, swaps), 0));
      const problem = question && (await this.ask(session, question.id, question.answer.recording, isOwn, asked));
      if (!problem) continue;
      const inStream = !pieces || reply.body.kind === 'stream';
      for (const error of errorsFor(asked.incoming, problem))
        (pieces ?? session.stream).write(inStream ? asEvent(error) : writeJson(error));
      break;
    }
    pieces?.end();
  }

  /** One event of a GET stream, as a reply of its own. */
  private eventOf(stream: Recording, index: number): Reply {
    const { folders } = this.playback;
    const reply = cached(this.streamReplies, stream, () => folders.replyOf(stream.interaction, stream.relocation));
    const { body } = reply;
    return body.kind === 'stream'
      ? { ...reply, body: { ...body, messages: body.messages.slice(index, index + 1) } }
      : reply;
  }

  /** Resolves when the client has answered, with the problem if that is not the recorded answer. */
  private ask(session: Session, id: string, answer: Recording, isOwn: boolean, { url }: ParsedRequest) {
    return new Promise<Problem | undefined>((resolve) => {
      const unheard = (): void => {
        const text = `The MCP server answers POST ${url} with a question on the session's GET stream, which the client has not opened.`;
        if (!isOwn && !session.isOpen) question.settle(this.miss(text));
      };
      const timer = setTimeout(unheard, STREAM_WAIT_MS).unref();
      const question: Question = {
        id,
        answer,
        settle(problem) {
          clearTimeout(timer);
          session.questions.delete(question);
          resolve(problem);
        },
      };
      session.questions.add(question);
    });
  }
}
