// The same API over a WebSocket: each `response.create` is a request, and the events are those of its stream.
import { valueAt } from '../../../base/json/path.js';
import { type Json, mappingOf } from '../../../base/json/value.js';
import { splitUrl } from '../../http/url.js';
import { typeOf, without } from '../pick.js';
import { turnCalls } from '../turn-calls.js';
import type { TwoWayApi } from '../two-way.js';

export const DELTA_EVENT = /^.{0,200}?"type": ?"[\w.]+\.delta"/;

const endsTurn = (event: Json): boolean => /^(response\.(completed|failed|incomplete)|error)$/.test(typeOf(event));

export const twoWay: TwoWayApi = {
  speaks: (url) => /\/responses\/?$/.test(splitUrl(url).path),
  endsTurn,
  piece: DELTA_EVENT,
  // Codex warms the connection up with a request that generates nothing.
  isSetUp: (message) => valueAt(message, 'generate') === false,
  calls: (opening) =>
    turnCalls(opening, {
      endsTurn,
      request(sent) {
        const request = sent.findLast((message) => typeOf(message) === 'response.create');
        return request instanceof Map ? without(request, 'type') : undefined;
      },
    }),
  // With a 400, Codex neither retries nor falls back to HTTP.
  error: (code, message) =>
    mappingOf({
      type: 'error',
      status: 400,
      code,
      message,
      error: mappingOf({ type: 'invalid_request_error', code, message }),
    }),
};
