// Shared with the scripts of our pages, so it uses nothing of Node's.

/** `1,234`, whatever the locale. */
export const grouped = (count: number): string => Math.round(count).toLocaleString('en-US');

/** A name or a path, cut where it may wrap: after its separators, and not in the middle of a word. */
export const wrapPieces = (name: string): string[] => name.split(/(?<=[/_.:,])(?![/_.:,])/);
