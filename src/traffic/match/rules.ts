import { HTTP_TOKEN } from '../http/headers.js';

export const BUILT_IN_MASKS = ['timestamp', 'date', 'uuid', 'tmpdir', 'port', 'line-endings'] as const;

export type BuiltInMask = (typeof BUILT_IN_MASKS)[number];

/**
 * Leaves something out of the fingerprint. `path`, `query` or `header` says where, and alone masks the whole value.
 * `use`, `pattern`, `round` or `unordered` says what.
 */
export interface MaskRule {
  /** A built-in mask to scope or echo. */
  use?: BuiltInMask;
  /** A regular expression. With a capture group, only the first group is masked. */
  pattern?: string;
  /** A JSONPath into the request body. */
  path?: string;
  /** The name of a query parameter. */
  query?: string;
  /** The name of a request header, in which `*` stands for any text. */
  header?: string;
  host?: string;
  /** Compares the list at that place in any order. */
  unordered?: boolean;
  /** Compares decimal numbers to this many digits after the point. */
  round?: number;
  /** Puts this run's value into the reply wherever the recorded one stood. */
  echo?: boolean;
  /** Leaves no trace of the value: not which others it equals, nor whether it is there. */
  independent?: boolean;
}

export type Mask = BuiltInMask | MaskRule;

const MOST_DIGITS = 15;

/** What is wrong with this combination of keys, and the way out. */
export function maskProblem(rule: MaskRule): string | undefined {
  const given = (...keys: (keyof MaskRule)[]): string[] =>
    keys.filter((key) => rule[key] !== undefined && rule[key] !== false);
  const [places, kinds] = [given('path', 'query', 'header'), given('use', 'pattern', 'round', 'unordered')];
  if (places.length + kinds.length === 0) {
    return rule.unordered === false
      ? '"unordered: false" masks nothing. Remove this mask.'
      : 'a mask needs "use", "pattern", "path", "query", "header" or "round". Add one.';
  }
  for (const [one, other] of [places, kinds]) {
    if (other) return `a mask takes "${one}" or "${other}", not both. Make it two masks.`;
  }
  if (rule.unordered === false && kinds.length === 0) {
    return `with "unordered: false" this would mask the whole value. Remove that line if you mean it, or else this mask.`;
  }
  if (rule.unordered && places.length === 0) return '"unordered" needs the place of the list. Add "path" or "query".';
  if (rule.echo && (rule.unordered || rule.round !== undefined)) {
    return `"${kinds[0]}" hides no value that "echo" could put into the reply. Remove "echo".`;
  }
  if (rule.independent && (rule.unordered || rule.round !== undefined)) {
    return `"${kinds[0]}" hides no value that could be independent of others. Remove "independent".`;
  }
  if (rule.round !== undefined && !(Number.isInteger(rule.round) && rule.round >= 0 && rule.round <= MOST_DIGITS)) {
    return `"round" is the number of digits after the point. Write a whole number from 0 to ${MOST_DIGITS}.`;
  }
  if (rule.header !== undefined && !HTTP_TOKEN.test(rule.header)) {
    return '"header" takes a name alone, such as x-trace-id. To mask a part of its value, add "pattern".';
  }
  return undefined;
}

/** The headers whose values these masks put into replies, and which therefore have to be stored. */
export function echoedHeaders(masks: readonly Mask[]): string[] {
  return masks.flatMap((mask) => (typeof mask !== 'string' && mask.echo && mask.header) || []);
}
