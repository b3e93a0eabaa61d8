import { checkLength } from './budget.js';
import { formatFloat } from './float.js';
import { SIMPLE_ESCAPES } from './literals.js';
import { floatOf, sortedEntries, typeName, unwrapped, type Value } from './value.js';

/** One of `fmt`'s directives, such as `%-8.2f`. */
interface Directive {
  verb: string;
  flags: string;
  width?: number;
  precision?: number;
  /** `%#v`. */
  goSyntax?: boolean;
}

const QUOTED = Object.fromEntries(Object.entries(SIMPLE_ESCAPES).map(([letter, character]) => [character, letter]));
const BASES: Record<string, [number, string]> = {
  v: [10, ''],
  d: [10, ''],
  b: [2, '0b'],
  o: [8, '0'],
  O: [8, '0'],
  x: [16, '0x'],
  X: [16, '0x'],
};

export const isPrintable = (character: string): boolean => /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u.test(character);
export const hex = (code: number, width: number): string => code.toString(16).padStart(width, '0');

function quote(text: string, mark: string, ascii: boolean): string {
  const inner = text.replace(/[^ -~]|["'\\]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    if (character === mark || character === '\\' || QUOTED[character]) return `\\${QUOTED[character] ?? character}`;
    if (isPrintable(character) && !(ascii && code > 127)) return character;
    return code < 128 ? `\\x${hex(code, 2)}` : code < 0x10000 ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`;
  });
  return mark + inner + mark;
}

function pad(text: string, { flags, width }: Directive, zeros = flags.includes('0')): string {
  const room = width ? Math.max(width - [...text].length, 0) : 0;
  return flags.includes('-') ? text + ' '.repeat(room) : (zeros ? '0' : ' ').repeat(room) + text;
}

function signOf(negative: boolean, { flags }: Directive): string {
  if (negative) return '-';
  return flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
}

const zeroWidth = ({ flags, width = 0 }: Directive): number =>
  flags.includes('0') && !flags.includes('-') ? width : 0;

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  const valid = value >= 0n && value <= 0x10ffffn && (value < 0xd800n || value > 0xdfffn);
  const character = String.fromCodePoint(valid ? Number(value) : 0xfffd);
  if (verb === 'c' || verb === 'q')
    return pad(verb === 'c' ? character : quote(character, "'", flags.includes('+')), directive);
  if (verb === 'U') {
    const digits = BigInt.asUintN(64, value)
      .toString(16)
      .toUpperCase()
      .padStart(Math.max(precision ?? 0, 4), '0');
    const shown = flags.includes('#') && valid && isPrintable(character) ? ` '${character}'` : '';
    return pad(`U+${digits}${shown}`, directive, false);
  }
  const [base, prefix] = BASES[verb] ?? [];
  if (base === undefined) return undefined;
  if (precision === 0 && value === 0n) return pad('', directive, false);
  const sign = signOf(value < 0n, directive);
  const digits = (value < 0n ? -value : value)
    .toString(base)
    .padStart(precision ?? zeroWidth(directive) - sign.length, '0');
  const marked = flags.includes('#') && !(base === 8 && digits.startsWith('0'));
  const text = sign + (verb === 'O' ? '0o' : '') + (marked ? prefix : '') + digits;
  return pad(verb === 'X' ? text.toUpperCase() : text, directive, false);
}

/** The `#` flag keeps the point, and trailing zeros up to `significant` digits. */
function withPoint(text: string, significant: number): string {
  const [mantissa = '', exponent] = text.split('e');
  const shown = Math.max(mantissa.replace('.', '').replace(/^0+/, '').length, 1);
  const zeros = '0'.repeat(Math.max(significant - shown, 0));
  return (mantissa.includes('.') ? mantissa : `${mantissa}.`) + zeros + (exponent ? `e${exponent}` : '');
}

function formatNumber(value: number, directive: Directive): string | undefined {
  const verb = directive.verb === 'v' ? 'g' : directive.verb.toLowerCase();
  if (verb !== 'e' && verb !== 'f' && verb !== 'g') return undefined;
  const sign = signOf(value < 0 || Object.is(value, -0), directive);
  const plain = formatFloat(Math.abs(value), verb, directive.precision);
  const full = directive.flags.includes('#') ? withPoint(plain, verb === 'g' ? (directive.precision ?? 6) : 0) : plain;
  const digits = full.padStart(zeroWidth(directive) - sign.length, '0');
  return pad(sign + (/[EG]/.test(directive.verb) ? digits.toUpperCase() : digits), directive, false);
}

function formatHex(value: string, directive: Directive): string {
  const { verb, flags, precision } = directive;
  const prefix = flags.includes('#') ? '0x' : '';
  const digits = Buffer.from(value).subarray(0, precision).toString('hex');
  const text = flags.includes(' ') ? digits.replace(/../g, ` ${prefix}$&`).slice(1) : digits && prefix + digits;
  return pad(verb === 'X' ? text.toUpperCase() : text, directive);
}

function formatString(value: string, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (verb === 'x' || verb === 'X') return formatHex(value, directive);
  const text = precision === undefined ? value : [...value].slice(0, precision).join('');
  if (verb === 'q' && flags.includes('#') && !/[`\x7f\ufeff]|[^\t -\uffff]/.test(text))
    return pad(`\`${text}\``, directive);
  if (verb === 'q' || directive.goSyntax) return pad(quote(text, '"', verb === 'q' && flags.includes('+')), directive);
  return verb === 'v' || verb === 's' ? pad(text, directive) : undefined;
}

function formatCollection(value: Value[] | Map<string, Value>, directive: Directive): string {
  const { goSyntax } = directive;
  let length = 0;
  const element = (item: Value): string => {
    const text = item === null ? (goSyntax ? 'interface {}(nil)' : '<nil>') : formatValue(item, directive);
    length += text.length;
    checkLength(length);
    return text;
  };
  const items = Array.isArray(value)
    ? value.map(element)
    : sortedEntries(value).map(([key, item]) => `${element(key)}:${element(item)}`);
  if (goSyntax) return `${typeName(value)}{${items.join(', ')}}`;
  return `${Array.isArray(value) ? '' : 'map'}[${items.join(' ')}]`;
}

function formatScalar(value: Value, directive: Directive): string | undefined {
  if (typeof value === 'string') return formatString(value, directive);
  if (typeof value === 'bigint') return formatInteger(value, directive);
  const float = floatOf(value);
  if (float !== undefined) return formatNumber(float, directive);
  const fits = directive.verb === 'v' || (directive.verb === 't' && value !== null);
  return fits ? pad(String(value ?? '<nil>'), directive) : undefined;
}

/** One value as Go's `fmt` prints it, its complaint about a wrong verb included. */
export function formatValue(value: Value, directive: Directive = { verb: 'v', flags: '' }): string {
  if (directive.verb === 'T')
    return formatScalar(value === null ? null : typeName(value), { ...directive, verb: 'v' }) ?? '';
  if (Array.isArray(value) || value instanceof Map) return formatCollection(value, directive);
  const text = formatScalar(value, directive);
  if (text !== undefined) return text;
  const shown = value === null ? '' : `=${formatValue(value, { ...directive, verb: 'v' })}`;
  return `%!${directive.verb}(${typeName(value)}${shown})`;
}

/** A value as Erdo's functions turn it into text: null is empty. */
export function toText(value: Value | undefined): string {
  const plain = unwrapped(value ?? null);
  return plain === null ? '' : formatValue(plain);
}
