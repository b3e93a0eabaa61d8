import { InputError } from '../../base/error.js';
import { cached } from '../../base/lists.js';
import { type Dialect, dialectOfAll } from '../../traffic/connections/api.js';
import { NO_REPLY } from '../../traffic/http/types.js';
import { bytesIn, isWords } from '../../traffic/messages/two-way.js';
import type { MessagesBody } from '../../traffic/messages/types.js';
import type { RunParts } from '../parts.js';
import { Playlist, type Recording } from '../playlist.js';
import type { Spelling } from './ends.js';
import { messageRequest } from './messages.js';

const NOTHING_SAID: MessagesBody = { kind: 'messages', messages: [], clips: { client: [], server: [] } };

/** Some of a client's recorded messages, each as a recording whose `position` is its place in `places`. */
export interface Expected {
  playlist: Playlist;
  places: readonly number[];
}

/** A recorded connection, as all the replays of one run see it. */
export class RecordedConnection {
  private static readonly known = new WeakMap<Recording, RecordedConnection>();
  readonly body: MessagesBody;
  readonly dialect: Dialect;
  /** How many open connections are following it for now. */
  followers = 0;
  private readonly expected = new Map<number | 'all', Expected>();

  private constructor(
    readonly recording: Recording,
    private readonly parts: RunParts,
    spelling?: Spelling,
  ) {
    const { request, response } = recording.interaction;
    const body = response.body.kind === 'messages' ? response.body : NOTHING_SAID;
    this.body = spelling ? this.respelt(body, spelling) : body;
    const { messages } = this.body;
    const dialect = dialectOfAll(request.url, messages);
    // Bytes lie in one row for each side, so they can only be read in order.
    this.dialect = { ...dialect, isRpc: dialect.isRpc && messages.every((one) => bytesIn(one) === undefined) };
  }

  /** Throws `InputError` if a side file is lost. */
  static of(recording: Recording, parts: RunParts, spelling?: Spelling): RecordedConnection {
    return cached(RecordedConnection.known, recording, () => new RecordedConnection(recording, parts, spelling));
  }

  /** The client's message at this place, with `text` in place of its own if that is given. */
  at(place: number, text?: string): Expected {
    return cached(this.expected, place, () => this.listOf([place], text));
  }

  /** All that the client said in words. */
  all(): Expected {
    const isClients = (place: number): boolean => {
      const message = this.body.messages[place];
      return message?.from === 'client' && isWords(message);
    };
    return cached(this.expected, 'all', () => this.listOf([...this.body.messages.keys()].filter(isClients)));
  }

  private respelt(body: MessagesBody, spelling: Spelling): MessagesBody {
    const { line, response } = this.recording.interaction;
    try {
      const respell = spelling.respeller(response.headers);
      const messages = body.messages.map((one) => (one.kind ? one : { ...one, text: respell(one.from, one.text) }));
      return { ...body, messages };
    } catch (error) {
      throw error instanceof InputError
        ? new InputError(error.problem, { file: this.parts.playback.file, line })
        : error;
    }
  }

  private listOf(places: readonly number[], text?: string): Expected {
    const { context, redactor, playback } = this.parts;
    const { id, line, folders } = this.recording.interaction;
    const playlist = new Playlist([], context.matcher, redactor, playback.folders);
    for (const place of places) {
      const request = messageRequest(this.opening, text ?? this.body.messages[place]?.text ?? '');
      const interaction = { id, line, folders, request, response: NO_REPLY };
      const relocation = playback.folders.relocationOf(interaction);
      playlist.add(interaction, redactor.request(relocation?.request ?? request), relocation);
    }
    return { playlist, places };
  }

  /** The address that both sides' messages are compared under. The opening request has matched already. */
  get opening(): Recording['request'] {
    return this.recording.request;
  }
}
