// The grammar of a string that is one call. It is not Go's: arguments are split at spaces, and most words are text.
import { type Expression, type FunctionCall, MAX_TEMPLATE_DEPTH, type Span, splitPath, withoutMark } from './ast.js';
import { parseIntText, unquote } from './literals.js';
import { arityProblem, FUNCTIONS, type ParameterType, parameterAt } from './signatures.js';

const CONTEXT_FIELD = /^\$?\.(Data(?=$|\.)|MissingKeys$|KeyDefinitions$)/;
/** Each level of nesting is read anew, so a longer string is run as a Go template. */
const MAX_READ = 2 ** 24;

/** Splits at the spaces outside quotes and parentheses. One that is never closed runs to the end. */
function wordsIn(source: string, { start, end }: Span): Span[] {
  const words: Span[] = [];
  let [from, depth, quote] = [start, 0, ''];
  for (let at = start; at < end; at++) {
    const character = source.charAt(at);
    if (quote && character === '\\') at++;
    else if (quote) quote = character === quote ? '' : quote;
    else if (character === '"' || character === "'") quote = character;
    else if (character === '(' || character === ')') depth += character === '(' ? 1 : -1;
    else if (depth === 0 && ' \t\r\n'.includes(character)) {
      if (at > from) words.push({ start: from, end: at });
      from = at + 1;
    }
  }
  const last = from + source.slice(from, end).trimEnd().length;
  return last > from ? [...words, { start: from, end: last }] : words;
}

function callIn(source: string, span: Span, depth: number): FunctionCall | undefined {
  if (depth > MAX_TEMPLATE_DEPTH || depth * (span.end - span.start) > MAX_READ) return undefined;
  const [head = span, ...words] = wordsIn(source, span);
  const args = words.map((word) => argumentAt(source, word, depth));
  if (!args.every((argument) => argument !== undefined)) return undefined;
  const [name, end] = [source.slice(head.start, head.end), (words.at(-1) ?? head).end];
  return { kind: 'call', name, args, getsState: true, doomed: !canBeMade(name, args), start: head.start, end };
}

function argumentAt(source: string, { start, end }: Span, depth: number): Expression | undefined {
  const written = source.slice(start, end);
  const ends = written.length > 1 ? written.charAt(0) + written.slice(-1) : '';
  if (ends === '""') return operand(unquote(written) ?? written.slice(1, -1), start, end, false);
  if (ends === "''") return operand(written.slice(1, -1), start, end, false);
  if (ends !== '()') return operand(written, start, end, true);
  const call = callIn(source, { start: start + 1, end: end - 1 }, depth + 1);
  return call && { ...call, written };
}

/** Quotes are taken off first, so they do not keep `.Data.x` from being read. */
function operand(word: string, start: number, end: number, bare: boolean): Expression {
  if (!CONTEXT_FIELD.test(word)) return { kind: 'literal', value: word, bare, start, end };
  const names = splitPath(withoutMark(word).path.replace('$', ''));
  const optional = word.endsWith('?');
  return { kind: 'field', target: { kind: 'dot', start, end: start }, names, optional, start, end };
}

function suits(argument: Expression, type: ParameterType, isOnly: boolean): boolean {
  if (argument.kind === 'call' && argument.doomed) return !isOnly && type !== 'int';
  return argument.kind !== 'literal' || type !== 'int' || parseIntText(String(argument.value)) !== undefined;
}

/** Whether some state would let this route make the call. */
function canBeMade(name: string, args: Expression[]): boolean {
  const signature = FUNCTIONS.get(name);
  if (!signature || signature.family === 'builtin' || arityProblem(name, signature, args.length, true)) return false;
  const extra = signature.family === 'state' ? args.slice(signature.parameters.length) : [];
  // Only `$.Data $.MissingKeys` may follow the parameters.
  if (extra.length === 1 || extra.some(({ kind }) => kind !== 'field')) return false;
  return args.every((argument, index) => suits(argument, parameterAt(signature, index), args.length === 1));
}

/** The call that the whole of `source` is, if it has that form. A brace anywhere inside, even quoted, rules it out. */
export function readCall(source: string): FunctionCall | undefined {
  return /^\{\{\s*\w[^{}]*\}\}$/.test(source) ? callIn(source, { start: 2, end: source.length - 2 }, 0) : undefined;
}
