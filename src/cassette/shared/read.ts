// A long value that several conversations send stands once, under `shared`. `{$shared: NAME}` stands for it.
import { mapChildren } from '../../base/json/path.js';
import type { Json } from '../../base/json/value.js';
import { keyRenamer } from '../dollar-keys.js';
import { BrokenLink, type Field } from '../field.js';
import { sameContent } from '../same.js';

export const REFERENCE = '$shared';

export const renameKeys = keyRenamer(/^\$+shared$/);

export const nameIn = (value: Json): string | undefined =>
  value instanceof Map && value.size === 1 && value.has(REFERENCE) ? String(value.get(REFERENCE)) : undefined;

export class SharedValues {
  /** A merge may leave one name twice, so it is a list and not a mapping. */
  private readonly written = new Map<string, Field[]>();
  private readonly values = new Map<string, Json>();

  /** `withSideFiles` is applied to a value once, when it is first used. */
  constructor(
    list: Field,
    private readonly withSideFiles: (field: Field) => Field,
    private readonly hasEscapedKeys: boolean,
  ) {
    for (const item of list.items()) {
      item.mapping(['name', 'value']);
      const name = item.get('name').matching(/^[^\n]+$/, 'a name on one line, such as system-k3f9tq');
      if (item.get('value').value === undefined) item.get('value').expected('the text or list to share');
      this.written.set(name, [...(this.written.get(name) ?? []), item.get('value')]);
    }
  }

  /** `value` with each reference replaced by what it stands for. */
  moveIn(value: Json, resolve = (name: string): Json => this.value(name)): Json {
    const walk = (node: Json): Json => {
      if (typeof node !== 'object') return node;
      const name = nameIn(node);
      if (name !== undefined) return resolve(name);
      const moved = mapChildren(node, walk);
      return this.hasEscapedKeys ? renameKeys(moved, (key) => (key === REFERENCE ? key : key.slice(1))) : moved;
    };
    return walk(value);
  }

  private value(name: string): Json {
    const known = this.values.get(name);
    if (known !== undefined) return known;
    const [field, ...others] = this.written.get(name) ?? [];
    if (!field) throw new BrokenLink(`there is no shared value "${name}". Restore it under "shared".`);
    if (others.some((other) => !sameContent(other.value, field.value))) {
      throw new BrokenLink(`two shared values are named "${name}". Remove or rename one.`);
    }
    const nested = (): never => field.fail('a shared value cannot refer to another. Write it out.');
    const value = this.moveIn(this.withSideFiles(field).value ?? null, nested);
    this.values.set(name, value);
    return value;
  }
}
