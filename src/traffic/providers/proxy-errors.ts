import type { Header, Reply } from '../http/types.js';

export interface ProxyError {
  status: number;
  code: string;
  message: string;
}

/** As it came off the wire, since it may be the body that could not be read. */
export interface FailedRequest {
  url: string;
  headers: readonly Header[];
  bytes: Uint8Array;
}

/** Undefined for a request of another API. */
export type ErrorShape = (error: ProxyError, request: FailedRequest) => Reply | undefined;

/** What the SDKs of OpenAI, Anthropic and Google all read. */
export const usualFields = ({ code, message }: ProxyError) => ({
  type: 'error',
  error: { type: code, code, param: null, message },
});
