// Adds rules to a config file by inserting text, so that every byte that the user wrote stays.
import { existsSync, realpathSync, rmSync, statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { writeAtomically } from '../../base/atomic.js';
import { loadYaml, parseUserDocument } from '../../base/document.js';
import { fileError, InputError, unlessThrown } from '../../base/error.js';
import { readBytes } from '../../base/read.js';
import { printable, unicodeEscape, utf16Order, yamlQuoted } from '../../base/text.js';
import type { Learnt } from '../../traffic/match/learn/masks.js';
import type { MaskRule } from '../../traffic/match/rules.js';
import { type Rules, ruleCount } from './rules.js';

type Item = Learnt<MaskRule | string>;

const KEYS = ['mask', 'ignore'] as const;

function scalar(value: unknown): string {
  if (typeof value !== 'string') return String(value);
  return /\p{C}/u.test(value) ? JSON.stringify(value) : yamlQuoted(value);
}

const commentOf = ({ comment }: Item): string => `# ${printable(comment).replace(/[\n\u2028\u2029]/g, unicodeEscape)}`;

function blockLines(items: readonly Item[]): string[] {
  return items.flatMap((item) => {
    const { rule } = item;
    const lines =
      typeof rule === 'string' ? [scalar(rule)] : Object.entries(rule).map(([key, one]) => `${key}: ${scalar(one)}`);
    return [commentOf(item), ...lines.map((line, at) => `${at === 0 ? '-' : ' '} ${line}`)];
  });
}

export function rulesAsYaml(rules: Rules): string {
  const keys = KEYS.filter((key) => rules[key].length > 0);
  return keys.map((key) => `${[`${key}:`, ...blockLines(rules[key])].join('\n  ')}\n`).join('');
}

/** A list may be written as one text with commas. */
const listed = (value: unknown): unknown[] =>
  typeof value === 'string' ? value.split(',').flatMap((item) => item.trim() || []) : [value ?? []].flat();

function withItems(text: string, key: string, items: readonly Item[]): string {
  const { isMap, isNode, isScalar, isSeq, parseDocument } = loadYaml();
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const columnOf = (at: number): number => at - text.slice(0, at).lastIndexOf('\n') - 1;
  const onNewLines = (lines: readonly string[], column: number): string =>
    lines.map((line) => newline + ' '.repeat(column) + line).join('');
  const insert = (at: number, added: string, end = at): string => text.slice(0, at) + added + text.slice(end);
  /** The end of the line on which the text before `at` stops. */
  const lineEnd = (at: number): number => {
    const last = text.slice(0, at).trimEnd().length;
    return last + text.slice(last).search(/\r?\n|$/);
  };

  const root = parseDocument(text).contents;
  const pair = isMap(root) ? root.items.find((one) => isScalar(one.key) && one.key.value === key) : undefined;
  const column = isMap(root) && !root.flow ? columnOf(root.range[0]) : 0;
  const inFlow = items.flatMap((item, at) => [
    commentOf(item),
    JSON.stringify(item.rule) + (at < items.length - 1 ? ',' : ''),
  ]);
  if (!pair && isMap(root) && root.flow) {
    return insert(root.range[0] + 1, `"${key}": [${onNewLines(inFlow, 2)}]${root.items.length > 0 ? ',' : ''}`);
  }
  if (!pair) {
    const added = onNewLines([`${key}:`], column) + onNewLines(blockLines(items), column + 2);
    const body = text.replace(/\r?\n$/, '');
    return body + added.slice(body === '' ? newline.length : 0) + newline;
  }
  const { value } = pair;
  const [start, end] = value?.range ?? pair.key.range;
  if (isSeq(value) && value.flow) {
    const last = value.items.at(-1);
    const after = isNode(last) ? last.range?.[1] : undefined;
    return insert(after ?? start + 1, (after ? ',' : '') + onNewLines(inFlow, column + 2));
  }
  if (isSeq(value)) {
    const last = value.items.at(-1);
    return insert(
      lineEnd(isNode(last) ? (last.range?.[1] ?? end) : end),
      onNewLines(blockLines(items), columnOf(start)),
    );
  }
  const old = listed(isScalar(value) ? value.value : undefined).map((item) => `- ${scalar(item)}`);
  const rest = text.slice(end, end + text.slice(end).search(/\r?\n|$/));
  const from = text.slice(0, start).trimEnd().length;
  const comment = rest.startsWith('#') ? ` ${rest}` : rest;
  return insert(from, comment + onNewLines([...old, ...blockLines(items)], column + 2), end + rest.length);
}

/** Undefined unless the result reads as the old settings with these rules added. */
function withRules(text: string, rules: Rules): string | undefined {
  const keys = KEYS.filter((key) => rules[key].length > 0);
  const read = (source: string): Record<string, unknown> =>
    (parseUserDocument(source.replaceAll('\r\n', '\n'), '').value ?? {}) as Record<string, unknown>;
  const wanted = read(text);
  for (const key of keys) wanted[key] = [...listed(wanted[key]), ...rules[key].map(({ rule }) => rule)];
  const edited = keys.reduce((so, key) => withItems(so, key, rules[key]), text);
  return unlessThrown(() => isDeepStrictEqual(read(edited), wanted)) ? edited : undefined;
}

export class ConfigFile {
  private readonly original?: Buffer;
  private written?: Buffer;

  constructor(readonly file: string) {
    this.original = this.read();
    this.written = this.original;
  }

  /** Makes the file what it was at first, with these rules added. */
  write(rules: Rules): void {
    const bytes = ruleCount(rules) === 0 ? this.original : this.edited(rules);
    if (isDeepStrictEqual(bytes, this.written)) return;
    const { file } = this;
    if (!isDeepStrictEqual(this.read(), this.written)) {
      throw new InputError('the file changed while learn was running, and is left as it is. Run learn again.', {
        file,
      });
    }
    try {
      const target = this.written ? realpathSync(file) : file;
      if (bytes) writeAtomically(target, bytes, { mode: this.written && statSync(target).mode });
      else rmSync(target);
    } catch (error) {
      throw fileError(error, 'write', file);
    }
    this.written = bytes;
  }

  private read(): Buffer | undefined {
    return existsSync(this.file) ? readBytes(this.file) : undefined;
  }

  private edited(rules: Rules): Buffer {
    const original = this.original ?? Buffer.alloc(0);
    const order = utf16Order(original);
    const text = new TextDecoder(order ?? 'utf-8', { ignoreBOM: true }).decode(original);
    const mark = text.startsWith('\ufeff') ? '\ufeff' : '';
    const edited = withRules(text.slice(mark.length), rules);
    if (edited === undefined) {
      const problem = `learn cannot add to this file's layout. Add these rules yourself; no run has proved them yet.`;
      throw new InputError(`${problem}\n${rulesAsYaml(rules)}`.trimEnd(), { file: this.file });
    }
    const bytes = Buffer.from(mark + edited, order ? 'utf16le' : 'utf8');
    return order === 'utf-16be' ? bytes.swap16() : bytes;
  }
}
