import { parseEmbedded } from '../../../base/json/parse.js';
import { valueAt } from '../../../base/json/path.js';
import { type Json, mappingOf, membersOf } from '../../../base/json/value.js';
import type { Request } from '../../http/types.js';
import { parseQuery, splitUrl } from '../../http/url.js';
import type { Side, TwoWayMessage } from '../../messages/types.js';
import { DELTA_EVENT } from '../openai-responses/two-way.js';
import { latest, numberAt, textAt, typeOf } from '../pick.js';
import { turnCalls } from '../turn-calls.js';
import type { CallReader, TwoWayApi } from '../two-way.js';
import { REALTIME } from './read.js';

const APPEND = 'input_audio_buffer.append';
const SESSION_UPDATE = /^(transcription_)?session\.update$/;

/** A session that only transcribes has no responses. */
const endsTurn = (event: Json): boolean => /^response\.done$|input_audio_transcription\.completed$/.test(typeOf(event));

/** What the user said aloud, as the server heard it. */
function spoken(events: readonly Json[]): Json[] {
  const committed = events.filter((event) => typeOf(event) === 'input_audio_buffer.committed');
  return committed.map((commit) => {
    const isOwn = (event: Json): boolean => textAt(event, 'item_id') === textAt(commit, 'item_id');
    const transcript = latest(events.filter(isOwn), (event) => textAt(event, 'transcript'));
    return mappingOf({ role: 'user', content: ['[audio]', transcript ?? []].flat().join(' ') });
  });
}

function calls(opening: Request): CallReader {
  const query = new Map(parseQuery(splitUrl(opening.url).query ?? ''));
  let session = mappingOf({ model: query.get('model') ?? query.get('deployment') });
  let previous: string | undefined;
  const request = (sent: readonly Json[], events: readonly Json[]): Json | undefined => {
    for (const update of sent.filter((message) => SESSION_UPDATE.test(typeOf(message)))) {
      session = new Map([...session, ...membersOf(valueAt(update, 'session'))]);
    }
    const items = sent.flatMap((one) => (typeOf(one) === 'conversation.item.create' && valueAt(one, 'item')) || []);
    const own = membersOf(latest(sent, (message) => valueAt(message, 'response')));
    const id = latest(events, (event) => textAt(event, 'response', 'id'));
    const turn = mappingOf({ input: [...spoken(events), ...items], previous_response_id: previous });
    previous = id ?? previous;
    return id === undefined && items.length === 0 ? undefined : new Map([...session, ...turn, ...own]);
  };
  const rules = { endsTurn: (event: Json) => typeOf(event) === 'response.done', request };
  return turnCalls(opening, rules, (message) => typeOf(message) !== APPEND && !typeOf(message).endsWith('.delta'));
}

const EARLIER_FORMATS = new Map([
  ['g711_ulaw', 'audio/pcmu'],
  ['g711_alaw', 'audio/pcma'],
]);

function audioType(side: Side, messages: readonly TwoWayMessage[]): string {
  const way = side === 'client' ? 'input' : 'output';
  const events = messages.flatMap(({ text }) => (text.includes('"session"') && parseEmbedded(text)) || []);
  const named = latest(events, (event) => {
    const format = valueAt(event, 'session', 'audio', way, 'format');
    const [type, rate] = [textAt(format, 'type'), numberAt(format, 'rate')];
    if (type) return rate ? `${type};rate=${rate}` : type;
    return EARLIER_FORMATS.get(textAt(event, 'session', `${way}_audio_format`) ?? '');
  });
  return named ?? 'audio/pcm';
}

export const twoWay: TwoWayApi = {
  speaks: (url) => REALTIME.test(splitUrl(url).path),
  calls,
  endsTurn,
  piece: DELTA_EVENT,
  isSetUp: (message) => SESSION_UPDATE.test(typeOf(message)) || typeOf(message) === 'conversation.item.create',
  audio: {
    hint: /audio(_buffer\.append|\.delta)"/,
    at: (message) =>
      typeOf(message) === APPEND ? ['audio'] : /audio\.delta$/.test(typeOf(message)) ? ['delta'] : undefined,
    typeOf: audioType,
  },
  endsAudio: (message) => typeOf(message).startsWith('input_audio_buffer.'),
  idsAt: () => [['event_id'], ['item', 'id'], ['response', 'metadata', 'client_event_id']],
  error: (code, message) =>
    mappingOf({ type: 'error', event_id: code, error: mappingOf({ type: 'invalid_request_error', code, message }) }),
};
