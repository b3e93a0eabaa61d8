// The format as a schema, for editors and other tools. `decode.ts` does its own checking, because zod is slow to load.

import { z } from 'zod';
import { JSON_STYLE } from '../base/json/write.js';
import { ROLES } from '../traffic/folders/folders.js';
import { FAILURES } from '../traffic/http/failures.js';
import { HTTP_TOKEN } from '../traffic/http/headers.js';
import { SIDES } from '../traffic/messages/two-way.js';
import { FORMAT_VERSION, REQUEST_URL } from './decode.js';
import { MARKS } from './marks.js';
import { SIDE_FILE_NAME } from './side-files.js';
import { EVENT_KEYS, type StreamKind } from './stream/events.js';
import { ESCAPES } from './stream/unfold.js';

const sideFile = z.string().regex(SIDE_FILE_NAME).describe('a file in the folder NAME.files beside the cassette');

const reference = z
  .strictObject({ $file: sideFile, as: z.enum(['base64', 'json']).optional(), prefix: z.string().optional() })
  .meta({ id: 'reference', description: 'a long string that is kept in a side file' });

const text = z.union([z.string(), z.number(), z.boolean(), reference]).meta({ id: 'text' });
const byName = z.record(z.string(), z.union([text, z.array(text)]));
const pairs = z
  .union([byName, z.array(byName), z.null()])
  .meta({ id: 'pairs', description: 'values by name, with a list for a name that is repeated' });

const json = z.unknown().describe('the body, as JSON').optional();
const bytes = {
  text: text.describe('the body, as UTF-8 text').nullish(),
  base64: z.string().describe('a short binary body').optional(),
  file: sideFile.optional(),
};

const part = z.strictObject({
  name: text.optional(),
  filename: text.optional(),
  type: text.optional(),
  headers: pairs.optional(),
  ...bytes,
});

/** JSON Schema for "at most one of these keys". */
const atMostOne = (keys: string[]) => ({
  dependencies: Object.fromEntries(
    keys.map((key) => [key, { propertyNames: { not: { enum: keys.filter((other) => other !== key) } } }]),
  ),
});

const request = z
  .strictObject({
    continues: text.describe('the id of an earlier interaction, whose request this one starts from').optional(),
    method: z.string().regex(HTTP_TOKEN).optional(),
    url: z.union([z.string().regex(REQUEST_URL), reference]).optional(),
    headers: pairs.optional(),
    json,
    form: pairs.optional(),
    multipart: z.array(part).optional(),
    ...bytes,
    remove: z.array(z.string()).describe('paths to take out of the continued JSON, such as messages[1:3]').nullish(),
    set: z.record(z.string(), z.unknown()).describe('new values, by path').nullish(),
    append: z.record(z.string(), z.array(z.unknown())).describe('new items, by the path of their list').nullish(),
  })
  .meta({
    anyOf: [{ required: ['continues'] }, { required: ['method', 'url'] }],
    ...atMostOne(['json', 'form', 'multipart', ...Object.keys(bytes)]),
  });

function events(kind: StreamKind, description: string) {
  const event = z.strictObject({
    ...Object.fromEntries(EVENT_KEYS[kind].map((key) => [key, text.optional()])),
    each: z.record(z.string(), z.array(text)).describe('one event for each position in these lists').optional(),
    at: z.array(z.int().min(1)).describe('positions in the stream at which this event comes').optional(),
  });
  const withHeaders = kind === 'frames' ? event.meta({ patternProperties: { '^:': { type: 'string' } } }) : event;
  return z.array(withHeaders).describe(description).optional();
}

const answer = z
  .record(z.string(), text.nullable())
  .describe("texts that the stream's events spell out, by name")
  .optional();
const escapes = z.string().regex(ESCAPES).describe('how events escape the answer').optional();

const streams = {
  sse: events('sse', 'server-sent events'),
  ndjson: events('ndjson', 'lines of JSON'),
  chunks: events('chunks', 'pieces of text'),
  frames: events('frames', 'an AWS event stream'),
};

const said = z.unknown().optional();
const message = z.strictObject({
  client: said.describe("the client's message: JSON, or text"),
  server: said.describe("the server's message: JSON, or text"),
  style: z.string().regex(JSON_STYLE).optional(),
  binary: z.boolean().describe('it was sent as a binary message').optional(),
  split: z.boolean().describe('it held a piece of a secret that went on in another message').optional(),
  pause: z.int().min(0).describe('for how many seconds the client was silent before it').optional(),
  events: events('events', "several of the server's messages"),
  answer,
  escapes,
  head: z.literal('server').describe("the server's headers came here").optional(),
  end: z.enum(SIDES).describe('this side said no more').optional(),
  with: text.describe('its close code and reason, or its exit code').optional(),
});
const clips = z.array(z.strictObject({ file: sideFile, size: z.int().min(0) })).optional();

const response = z
  .strictObject({
    status: z.union([z.literal(101), z.int().min(200).max(999)]).optional(),
    failure: z.enum(Object.keys(FAILURES)).describe('how the request got no reply').optional(),
    headers: pairs.optional(),
    ended: z.enum(['open', 'cut']).describe('open: the client left first. cut: upstream broke off').optional(),
    encoding: z.string().describe('a content-encoding, such as gzip, that replay applies to the body').optional(),
    trailers: pairs.optional(),
    style: z.string().regex(JSON_STYLE).describe('how the JSON is laid out on the wire').optional(),
    json,
    ...bytes,
    answer,
    escapes,
    'line-end': z.enum(['lf', 'crlf']).optional(),
    ...streams,
    messages: z.array(message).describe('all that was said on a two-way connection').nullish(),
    bytes: z
      .strictObject({ client: clips, server: clips })
      .describe("each side's audio and binary data. erdo-bytes-N in a message stands for its next N bytes")
      .optional(),
  })
  .meta({
    anyOf: [
      { required: ['status'], not: { required: ['failure'] } },
      { required: ['failure'], maxProperties: 1 },
    ],
    ...atMostOne(['json', ...Object.keys(bytes), ...Object.keys(streams), 'messages']),
  });

const stamp = z.string().describe('erdo-proxy changes it, so that git cannot blend two versions').optional();

const folders = z.strictObject(
  Object.fromEntries(ROLES.map((role) => [role, z.union([z.string(), z.array(z.string())]).optional()])),
);

const MARK_VALUES = { flag: z.boolean(), text, folders, 1: z.literal(1) };
const marks = Object.values(MARKS).map(({ key, kind, description }) => [
  key,
  MARK_VALUES[kind].describe(description).optional(),
]);

const interaction = z.strictObject({
  id: z
    .union([z.string().min(1), z.number()])
    .describe('unique in this cassette')
    .optional(),
  ...Object.fromEntries(marks),
  stamp,
  unusable: z.string().describe('why it was set aside. It does not play while this key is here').optional(),
  request,
  response,
});

export const cassetteSchema = z.strictObject({
  version: z.literal([1, FORMAT_VERSION]),
  agent: z
    .strictObject({ name: z.string(), digest: z.string(), stamp })
    .describe('the definition that it was recorded with')
    .optional(),
  shared: z
    .array(z.strictObject({ name: z.string(), value: z.unknown() }))
    .describe('long values that several conversations send. {$shared: NAME} stands for one')
    .nullish(),
  interactions: z.array(interaction).nullish(),
});
