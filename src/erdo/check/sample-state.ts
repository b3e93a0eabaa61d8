// Made-up values for what a template reads and the test data does not give.
import { fromPlain, type Json, type JsonObject, membersOf, type PlainObject } from '../../base/json/value.js';
import { BUILT_IN_STATE } from '../manifest/actions.js';
import { iteratedParameter } from '../manifest/iteration.js';
import type { Step } from '../manifest/model.js';
import { ELEMENT } from '../template/analyse.js';
import type { CheckContext } from './context.js';
import { outputOf } from './outputs.js';
import { sampleOf } from './samples.js';
import { availabilityOf } from './state/availability.js';
import type { Read } from './state/reads.js';
import { handlersAround } from './state/scope.js';

/** `value`, with `sample` at `path` if nothing is there. */
export function filled(value: Json | undefined, [name, ...rest]: readonly string[], sample: Json): Json {
  if (name === undefined) {
    const isPlaceholder = value === undefined || (value instanceof Map && value.size === 0 && Array.isArray(sample));
    return isPlaceholder ? sample : value;
  }
  if (name === ELEMENT || /^\d+$/.test(name)) {
    const items = Array.isArray(value) ? value : [];
    const length = Math.max(items.length, Math.min(Number(name) + 1 || 2, 100));
    return Array.from({ length }, (_, index) => filled(items[index], rest, sample));
  }
  return new Map(membersOf(value)).set(name, filled(membersOf(value).get(name), rest, sample));
}

export function sampleFor({ shape, reference, site }: Read): Json {
  const { expects, use, path } = reference;
  const iterated = site.role === 'items' || iteratedParameter(site.step)?.value === site.text;
  const guess = use === 'range' || iterated ? 'list' : expects === 'int' ? 'integer' : (expects ?? 'any');
  return fromPlain(
    sampleOf(shape.type === 'any' ? { type: guess } : shape, path.findLast((name) => name !== ELEMENT) ?? ''),
  );
}

/** The state for a step: the inputs, and a sample for each value that it reads and that could be present. */
export function stateFor(step: Step, reads: Read[], base: JsonObject, context: CheckContext): JsonObject {
  const handled = handlersAround(step).length > 0 ? [['error', 'internal error'] as const] : [];
  let state: Json = new Map([...handled, ...base]);
  for (const read of reads) {
    const { origin, reference, site } = read;
    const availability = availabilityOf(read, context);
    const supplied =
      origin.kind === 'input' && context.scenarios.some((data) => Object.hasOwn(data, origin.path[0] ?? ''));
    const absent =
      availability === 'never' || availability === 'later' || (availability === 'unknown' && read.tolerant);
    if (absent || supplied || site.role === 'tool') continue;
    const at = reference.path[0] === 'steps' ? 1 : 0;
    const [source] = context.plan.byKey.get(reference.path[at] ?? '') ?? [];
    if (source && origin.kind !== 'input' && source.mode !== 'iterate_over') {
      state = filled(state, reference.path.slice(0, at + 1), fromPlain(sampleOf(outputOf(source), source.name)));
    }
    state = filled(state, reference.path, sampleFor(read));
  }
  return membersOf(state);
}

/** The state before any step has run. */
export function rootState(inputs: PlainObject): JsonObject {
  const builtIn = Object.fromEntries([...BUILT_IN_STATE].map(([key, shape]) => [key, sampleOf(shape, key)]));
  return membersOf(fromPlain({ ...builtIn, ...inputs }));
}
