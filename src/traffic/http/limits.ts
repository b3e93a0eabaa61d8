/** The most that one request or stored reply may hold, before and after decompression. */
export const MAX_BODY_BYTES = 128 * 2 ** 20;

/** A body that is too large or cannot be decoded. */
export class BodyError extends Error {}

export function bodyTooLarge(): BodyError {
  return new BodyError(`the body is larger than the limit of ${MAX_BODY_BYTES / 2 ** 20} MiB`);
}

/** The most that one message of a two-way connection may hold, after decompression. */
export const MAX_MESSAGE_BYTES = 32 * 2 ** 20;

/** The most that one recorded connection may hold. */
export const CONNECTION_LIMITS = { messages: 500_000, textMiB: 128, bytesMiB: 2048 };

export const OVER_MESSAGE_LIMIT = `larger than the limit of ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`;

/** The most that is read of a reply that declines to open a connection. */
export const MAX_REFUSAL_BYTES = 2 ** 20;
