export const SIMPLE_ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};
const ESCAPE = /((?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2}){1,1024})|\\(u[\da-fA-F]{4}|U[\da-fA-F]{8}|.?)/gs;

function byteEscapes(run: string): number[] {
  const escapes = run.split('\\').slice(1);
  return escapes.map((code) => (code.startsWith('x') ? Number.parseInt(code.slice(1), 16) : Number.parseInt(code, 8)));
}

/** The value of a Go string or character constant, quotes included, or undefined if an escape is wrong. */
export function unquote(quoted: string): string | undefined {
  const [quote, inner] = [quoted.charAt(0), quoted.slice(1, -1)];
  if (quote === '`') return inner.replaceAll('\r', '');
  let valid = true;
  const text = inner.replace(ESCAPE, (_, bytes: string | undefined, code: string) => {
    if (bytes) return Buffer.from(byteEscapes(bytes)).toString(quote === '"' ? 'utf8' : 'latin1');
    if (code === quote || code === '\\') return code;
    const point = code.length > 1 ? Number.parseInt(code.slice(1), 16) : Infinity;
    if (point <= 0x10ffff && (point < 0xd800 || point > 0xdfff)) return String.fromCodePoint(point);
    valid &&= code in SIMPLE_ESCAPES;
    return SIMPLE_ESCAPES[code] ?? '';
  });
  return valid ? text : undefined;
}

const fitsInt = (value: bigint): bigint | undefined => (BigInt.asIntN(64, value) === value ? value : undefined);

/** A Go number constant: an integer in any base, or a decimal float. */
export function numberConstant(text: string): bigint | number | undefined {
  if (text.length > 400 || /(?<![\da-fox])_|_(?![\da-f])/i.test(text)) return undefined;
  const digits = text.replace(/^[+-]|_/g, '');
  const sign = text.startsWith('-') ? -1 : 1;
  if (/^(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i.test(digits)) {
    return fitsInt(BigInt(digits.replace(/^0(?=\d)/, '0o')) * BigInt(sign));
  }
  const value = /[.e]/i.test(digits) ? parseFloatText(digits) : undefined;
  return value === undefined ? undefined : value * sign;
}

/** Go's `strconv.Atoi`. */
export function parseIntText(text: string): bigint | undefined {
  return text.length <= 400 && /^[+-]?\d+$/.test(text) ? fitsInt(BigInt(text)) : undefined;
}

/** Go's `strconv.ParseFloat`, for finite decimals. */
export function parseFloatText(text: string): number | undefined {
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number.isFinite(Number(text))
    ? Number(text)
    : undefined;
}

/** The index just past the quote that closes the one at `start`, or -1. */
export function endOfQuoted(source: string, start: number, multiline: boolean): number {
  const quote = source[start];
  for (let at = start + 1; at < source.length; at++) {
    if (source[at] === quote) return at + 1;
    if (source[at] === '\\' && quote !== '`') at++;
    if (source[at] === '\n' && !multiline) break;
  }
  return -1;
}
