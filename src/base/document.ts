import { createRequire } from 'node:module';
import type { CST, Document, LineCounter, Node } from 'yaml';
import type { ZodType } from 'zod';
import { InputError, messageOf, type Place } from './error.js';
import { MAX_JSON_DEPTH, parseEmbedded } from './json/parse.js';
import { fieldName, type JsonPath } from './json/path.js';
import { toPlain } from './json/value.js';

const require = createRequire(import.meta.url);

/** The `yaml` package, loaded on first use: importing it costs as much as starting Node. */
export const loadYaml = (): typeof import('yaml') => require('yaml');

export const MAX_YAML_ALIASES = 1000;
export const TOO_DEEP = `this is nested more than ${MAX_JSON_DEPTH} levels deep. Flatten it.`;

/** A user's YAML or JSON file. */
export interface UserDocument {
  value: unknown;
  /** Where `path` is in the file, or its nearest ancestor that exists. */
  placeOf(path: JsonPath): Place;
}

/** Throws when git left a conflict in `text`. */
export function refuseMergeMarkers(text: string, file: string): void {
  const marker = /^(<{7}|>{7}|\|{7})( |$)|^={7}$/m.exec(text);
  if (!marker) return;
  const line = text.slice(0, marker.index).split('\n').length;
  throw new InputError('this is a merge marker. Resolve the conflict and remove the markers.', { file, line });
}

const STRING_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?<=^|[\s,[{])(\/\/.*|\/\*[\s\S]*?(?:\*\/|(?![\s\S])))/gm;

/** Blanks the `//` and block comments that people put in JSON, keeping every position. */
function withoutJsonComments(text: string): string {
  if (!/^\s*(\/[/*]|[[{])/.test(text)) return text;
  return text.replace(STRING_OR_COMMENT, (match, comment) => (comment ? match.replace(/[^\n]/g, ' ') : match));
}

/** YAML's syntax tree. The parser is fed piece by piece, so that deep nesting is refused before it costs anything. */
export function tokenise(
  text: string,
  file: string,
  limit: { depth: number; problem: string },
): { tokens: CST.Token[]; lines: LineCounter; placeAt(offset: number): Place } {
  const { Lexer, LineCounter, Parser } = loadYaml();
  const lines = new LineCounter();
  const placeAt = (offset: number): Place => {
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col };
  };
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    // The stack also holds the document and the value being read.
    if (parser.stack.length > limit.depth + 4) throw new InputError(limit.problem, placeAt(parser.offset));
  }
  tokens.push(...parser.end());
  return { tokens, lines, placeAt };
}

function parseYaml(text: string, file: string): { document: Document; lines: LineCounter } {
  const { tokens, lines, placeAt } = tokenise(text, file, { depth: MAX_JSON_DEPTH, problem: TOO_DEEP });
  const composer = new (loadYaml().Composer)({ merge: true, logLevel: 'error' });
  const [document, second] = composer.compose(tokens, true, text.length);
  const [error] = document?.errors ?? [];
  if (document && !error && !second) return { document, lines };
  const cause = error?.message ?? 'The file holds more than one document';
  const place = placeAt(error?.pos[0] ?? second?.range[0] ?? 0);
  throw new InputError(`this is not valid YAML or JSON: ${cause}. Correct it here.`, place);
}

/** Where `path` is under `root`, or its nearest ancestor that is written out. */
export function locate(root: Node | null | undefined, lines: LineCounter, path: JsonPath, file: string): Place {
  const { isMap, isNode, isScalar, isSeq } = loadYaml();
  let node: unknown = root;
  let offset = root?.range?.[0] ?? 0;
  for (const step of path) {
    const isStep = (key: unknown): boolean => isScalar(key) && (key.source === step || String(key.value) === step);
    const pair = isMap(node) ? node.items.find(({ key }) => isStep(key)) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const marker = pair ? pair.key : node;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
  }
  const { line, col } = lines.linePos(offset);
  return { file, line, column: col };
}

export function nestsTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth > MAX_JSON_DEPTH || Object.values(value).some((item) => nestsTooDeep(item, depth + 1));
}

/** Parses YAML or JSON (comments and trailing commas allowed) that `decodeText` has cleaned. */
export function parseUserDocument(source: string, file: string): UserDocument {
  refuseMergeMarkers(source, file);
  let parsed: ReturnType<typeof parseYaml> | undefined;
  const asYaml = (): ReturnType<typeof parseYaml> => {
    parsed ??= parseYaml(withoutJsonComments(source), file);
    return parsed;
  };
  const placeOf = (path: JsonPath): Place => locate(asYaml().document.contents, asYaml().lines, path, file);
  const json = parseEmbedded(source);
  if (json) return { value: toPlain(json), placeOf };
  try {
    const value: unknown = asYaml().document.toJS({ maxAliasCount: MAX_YAML_ALIASES });
    if (nestsTooDeep(value)) throw new Error(`it nests more than ${MAX_JSON_DEPTH} levels deep`);
    return { value, placeOf };
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`cannot read this file: ${messageOf(error)}. Write the values out more plainly.`, { file });
  }
}

/** The document's value if it fits `schema`; otherwise an error at the first place that does not. */
export function validate<T>(document: UserDocument, schema: ZodType<T>): T {
  const result = schema.safeParse(document.value);
  if (result.success) return result.data;
  let issue = result.error.issues[0];
  const path: (string | number)[] = [];
  while (issue) {
    path.push(...issue.path.map((step) => (typeof step === 'number' ? step : String(step))));
    // Of a union's branches, the one that the value was meant for is the one whose type fitted.
    const branches = issue.code === 'invalid_union' ? issue.errors.flatMap((errors) => errors.slice(0, 1)) : [];
    const meant = branches.find((branch) => branch.path.length > 0 || branch.code !== 'invalid_type') ?? branches[0];
    if (!meant) break;
    issue = meant;
  }
  const place = document.placeOf(issue?.code === 'unrecognized_keys' ? [...path, ...issue.keys.slice(0, 1)] : path);
  const subject = path.length > 0 ? `${fieldName(path)}: ` : '';
  throw new InputError(`${subject}${issue?.message}`, place);
}
