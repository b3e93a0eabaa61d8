// xAI's gRPC API. Its REST API is OpenAI's.
import { valueAt } from '../../../base/json/path.js';
import type { Json } from '../../../base/json/value.js';
import { writeJson } from '../../../base/json/write.js';
import { okReply } from '../../http/replies.js';
import type { Body, Exchange, Request } from '../../http/types.js';
import { streamOf } from '../../messages/stream.js';
import type { Provider } from '../provider.js';
import type { CallReader } from '../two-way.js';
import { schemaOf } from './fields.js';
import { answer, CHAT, prompt } from './read.js';

const POLL = /\/xai_api\.Chat\/GetDeferredCompletion$/;

/** A call has one request, and an answer that is whole or streamed. */
function calls(opening: Request): CallReader {
  const isStream = opening.url.endsWith('Chunk');
  const isFetch = POLL.test(opening.url);
  const events: Json[] = [];
  let asked: Json | undefined;
  const exchange = (value: Json, body: Body): Exchange => ({
    request: { ...opening, body: { kind: 'json', value } },
    response: okReply(body),
  });
  return {
    read(from, message) {
      if (from === 'client') asked = message;
      else events.push((isFetch && valueAt(message, 'response')) || message);
      return undefined;
    },
    rest() {
      if (asked === undefined) return [];
      const [value] = events;
      const texts = (): string[] => events.map((event) => writeJson(event));
      return [exchange(asked, isStream || !value ? streamOf('events', texts()) : { kind: 'json', value })];
    },
  };
}

export const xai: Provider = {
  prompt,
  answer,
  paths: { chat: CHAT, poll: POLL },
  accountError: /Incorrect API key provided/,
  fields: { toolArguments: ['arguments'] },
  headers: { dropped: ['xai-sdk-version', 'xai-sdk-language'] },
  grpcSchema: schemaOf,
  twoWay: { speaks: (url) => CHAT.test(url) || POLL.test(url), calls },
};
