// One edit as a label and the words worth showing.

import { grouped } from '../../../base/display.js';
import { type Piece, replaced } from '../../../base/words.js';
import type { BehaviourDiff, Edit } from '../compare.js';

/** `text` is what there is room for. Where that is not all, `whole` has the part left out between its neighbours. */
export interface Excerpt extends Piece {
  whole?: [head: string, skipped: string, tail: string];
}

export interface Line {
  label: string;
  words: Excerpt[];
}

/** How many characters to show around an edit, and of an edit. */
export interface Room {
  context: number;
  limit: number;
}

/** Names and figures read better whole than word by word. */
const WHOLE = ['model', 'finish', 'status', 'tokens', 'errors', 'shape'];
const ONE_WORD = /^\S{1,24}$/;

/** Keeps about so many characters of each end, in whole words. */
function cut({ kind, text }: Piece, start: number, end: number): Excerpt {
  const head = text.slice(0, start).replace(/(\s\S{0,20}|[\ud800-\udbff])$/, '');
  const tail = text.slice(text.length - end).replace(/^(\S{0,20}\s|[\udc00-\udfff])/, '');
  const skipped = text.slice(head.length, text.length - tail.length);
  const gap = kind === 'same' ? '…' : `… (${grouped(skipped.length)} more characters) …`;
  return { kind, text: [head, gap, tail].filter(Boolean).join(' '), whole: [head, skipped, tail] };
}

/** The edits with `context` characters around each, and none much longer than `limit`. */
function excerpt(pieces: readonly Piece[], { context, limit }: Room): Excerpt[] {
  return pieces.map((piece, index) => {
    const { length } = piece.text;
    if (piece.kind !== 'same') return length > limit * 1.1 ? cut(piece, limit / 2, limit / 2) : piece;
    const [start, end] = [index === 0 ? 0 : context, index === pieces.length - 1 ? 0 : context];
    return length > start + end + context / 4 ? cut(piece, start, end) : piece;
  });
}

function wordsOf(what: string, { before, after, words }: Omit<Edit, 'field'>, room: Room): Excerpt[] {
  const isFigure = WHOLE.includes(what) || [before, after].every((side = '') => ONE_WORD.test(side));
  return excerpt(isFigure && before && after ? replaced(before, after) : words, room);
}

export function editLine(edit: Edit, room: Room): Line {
  const { field, name } = edit;
  const label = field === 'message' && name ? name : [field, name].filter(Boolean).join(' ');
  return { label, words: wordsOf(field, edit, room) };
}

const DRIFT_LABELS = {
  tools: 'tool call',
  arguments: 'argument',
  errors: 'error',
  requests: 'request',
  turns: 'turns',
  shape: 'shape',
};

export function driftLine(drift: BehaviourDiff['changes'][number], room: Room): Line {
  const { kind, name } = drift;
  return { label: [DRIFT_LABELS[kind], name].filter(Boolean).join(' '), words: wordsOf(kind, drift, room) };
}

/** The tools of a call that was added or removed, by name, with their definitions left out. */
export function toolsLine(tools: readonly Edit[], kind: Piece['kind']): Line {
  const text = tools.map(({ name }) => name).join(', ');
  const definitions = tools.map(({ before, after }) => `\n${before ?? after ?? ''}`).join('');
  return { label: 'tools', words: [{ kind, text, whole: [text, definitions, ''] }] };
}
