import { fieldName, valueAt } from '../../base/json/path.js';
import type { Json, JsonObject } from '../../base/json/value.js';
import type { Step } from '../manifest/model.js';
import { type Hydrated, hydrate } from '../template/hydrate.js';
import { asFields, Halt } from './result.js';

/** One invocation's state. `locals` are the names that exist only in a handler or for one item of a loop. */
export class State {
  readonly root: JsonObject;

  constructor(
    private readonly inputs: JsonObject,
    builtIn: JsonObject,
  ) {
    this.root = new Map<string, Json>([...builtIn, ...inputs, ['steps', new Map()]]);
  }

  /** The SDK writes `KEY.field` for `steps.KEY.field`, and the documentation `parameters.x` for an input. */
  view(locals: JsonObject): JsonObject {
    return new Map([['parameters', this.inputs], ...asFields(this.root.get('steps'), ''), ...this.root, ...locals]);
  }

  /** Keeps what counters write. A template that cannot be rendered halts the invocation. */
  hydrate(value: Json, locals: JsonObject, step: Step, behaviour?: Json): Hydrated {
    const view = this.view(locals);
    const result = hydrate(value, view, behaviour);
    if (result.error) {
      const { kind, message, path } = result.error;
      const where = path.length > 0 ? ` at ${fieldName(path)}` : '';
      throw new Halt(
        `Step "${step.name}" has a template with ${kind === 'syntax' ? 'a' : 'an'} ${kind} error${where}: ${message}.`,
      );
    }
    for (const [key, written] of result.state) {
      if (written === view.get(key)) continue;
      this.root.set(key, written);
      if (locals.has(key)) locals.set(key, written);
    }
    return result;
  }

  /** Makes `fields` readable as `steps.KEY`. */
  note(step: Step, fields: JsonObject): void {
    this.root.set('steps', new Map(asFields(this.root.get('steps'), '')).set(step.name, fields));
  }

  /** Notes a successful step's output, and copies to the root what it merges or overwrites. */
  store(step: Step, output: JsonObject): void {
    this.note(step, output);
    for (const [field, behaviour] of step.exports) {
      const [old, value] = [this.root.get(field), valueAt(output, field)];
      const merges = behaviour === 'merge' && old instanceof Map && value instanceof Map;
      if (value !== undefined) this.root.set(field, merges ? new Map([...old, ...value]) : value);
    }
  }
}
