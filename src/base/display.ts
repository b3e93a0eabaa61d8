// Shared with the scripts of our pages, so it uses nothing of Node's.

/** `1,234`, whatever the locale. `toLocaleString` would first take milliseconds to load one. */
export const grouped = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

/** A name or a path, cut where it may wrap: after its separators, and not in the middle of a word. */
export const wrapPieces = (name: string): string[] => name.split(/(?<=[/_.:,])(?![/_.:,])/);
