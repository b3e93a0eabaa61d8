import { parseEmbedded } from '../../base/json/parse.js';
import type { JsonPath } from '../../base/json/path.js';
import { type Json, type Plain, toPlain } from '../../base/json/value.js';
import type { Reply } from '../http/types.js';
import { streamOf } from '../messages/stream.js';
import { textAt } from './pick.js';

export type Finish = 'stop' | 'length' | 'tool_calls' | 'content_filter';

/** The parts of a request that decide the shape of its reply. */
export interface MockRequest {
  body: Json;
  path: string;
  query: string;
  model: string;
}

export interface MockToolCall {
  id: string;
  name: string;
  /** As JSON text. */
  arguments: string;
}

/** A mock's output with every default filled in. */
export interface MockAnswer {
  id: string;
  text: string;
  calls: MockToolCall[];
  finish: Finish;
  inputTokens: number;
  outputTokens: number;
}

/** Where a tool call's arguments may be in a reply or an event. */
export interface ArgumentSlot {
  path: JsonPath;
  /** Names the call, when the slot holds only one fragment of its arguments. */
  fragmentOf?: string;
}

/** Writes replies in one API's format. */
export interface ApiMock {
  /** Whether a POST with this path and JSON body asks this API's model for an answer. */
  handles(path: string, body: Json): boolean;
  callPrefix: string;
  /** The one tool that the request obliges the model to call, if any. */
  forcedTool(body: Json): string | undefined;
  reply(request: MockRequest, answer: MockAnswer): Reply;
  error(status: number, message: string): Reply;
  toolArguments(document: Json): ArgumentSlot[];
}

/** A fixed time, so that replies are the same on every run. Some SDKs take 0 for "absent". */
export const CREATED = 1_700_000_000;

export const dataEvent = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;

/** An event that is named after its `type`. */
export const namedEvent = (data: { type: string }): string => `event: ${data.type}\n${dataEvent(data)}`;

export function sseReply(events: readonly string[]): Reply {
  return {
    status: 200,
    headers: [['content-type', 'text/event-stream']],
    body: streamOf('sse', events),
  };
}

/** Cuts text into deltas of about a word, never inside a character. */
export function deltas(text: string): string[] {
  return text.match(/\s?\S{1,16}|\s/gu) ?? [];
}

/** Arguments for the APIs that send an object. Text that is not a JSON object is wrapped in one. */
export function argumentObject(call: MockToolCall): Plain {
  const value = parseEmbedded(call.arguments);
  return value instanceof Map ? toPlain(value) : { malformed: call.arguments };
}

/** The name of the only tool in `tools`. */
export function onlyTool(tools: Json[], ...namePath: JsonPath): string | undefined {
  return tools.length === 1 ? textAt(tools[0], ...namePath) : undefined;
}
