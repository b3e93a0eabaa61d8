import type { Plain } from '../../json/value.js';
import { type Condition, leavesOf, type Test } from '../../manifest/condition.js';
import type { Step } from '../../manifest/model.js';
import { isSuccessField } from '../state/outputs.js';
import { holds, isDecidable, isPartial, witnessesOf } from './witnesses.js';
import { EVERY_WORLD, NO_WORLD, WorldSets, type Worlds } from './worlds.js';

export type Status = 'success' | 'error';

/** Each such test doubles a subject's witnesses, so further ones are taken as independent. */
const MAX_PARTIAL_TESTS = 8;
const KIND_OF_ERROR = '\0error';

interface Variable {
  index: number;
  tests: Test[];
  /** The last condition that reads it. */
  lastUse: number;
  witnesses?: Plain[];
}

/** One name for `score`, `{{score}}`, `{{.Data.score}}` and `{{steps.OWNER.score}}`. */
function subjectName({ subject }: Test, owner: Step): string {
  const text = String(subject).trim();
  const path = /^\{\{ ?(?:\$?\.Data\.)?([\w.-]+)\?? ?\}\}$/.exec(text)?.[1] ?? text;
  const prefix = [`steps.${owner.key}.`, `${owner.key}.`].find((own) => path.startsWith(own)) ?? '';
  return path.slice(prefix.length);
}

/** The conditions that one step's result is put to, as the sets of results for which each holds. */
export class ConditionSpace {
  readonly sets = new WorldSets();
  private readonly variables = new Map<string, Variable>();
  private readonly uses = new Map<Condition, { variable: Variable; test?: Test }>();
  private readonly lastUsedBy: number[][];

  constructor(
    private readonly owner: Step,
    conditions: Condition[],
  ) {
    for (const [position, condition] of conditions.entries()) {
      for (const leaf of leavesOf(condition)) this.note(leaf, position);
    }
    this.lastUsedBy = conditions.map(() => []);
    for (const { index, lastUse } of this.variables.values()) this.lastUsedBy[lastUse]?.push(index);
  }

  private note(leaf: Condition, position: number): void {
    const use = (name: string, test?: Test): void => {
      const variable = this.variables.get(name) ?? { index: this.variables.size, tests: [], lastUse: position };
      this.variables.set(name, variable);
      variable.lastUse = position;
      if (test) variable.tests.push(test);
      this.uses.set(leaf, { variable, test });
    };
    if (leaf.kind === 'unknown') use(JSON.stringify([leaf.type, leaf.leaf]));
    if (leaf.kind === 'error' && leaf.error) {
      const paths = { subjectPath: [], valuePath: [] };
      use(KIND_OF_ERROR, { kind: 'test', test: 'TextEquals', subject: KIND_OF_ERROR, value: leaf.error, ...paths });
    }
    if (leaf.kind !== 'test') return;
    const name = subjectName(leaf, this.owner);
    const partials = isPartial(leaf) ? (this.variables.get(name)?.tests.filter(isPartial) ?? []) : [];
    const same = partials.find(({ test, value }) => test === leaf.test && value === leaf.value);
    if (name.includes('incrementCounter')) use(`${name}#${this.uses.size}`);
    else if (!isDecidable(leaf) || (!same && partials.length >= MAX_PARTIAL_TESTS)) {
      use(JSON.stringify([leaf.test, name, leaf.value]));
    } else use(name, leaf);
  }

  /** Without a `status`, the condition is a guard, which is tested before there is a result. */
  whereHolds(condition: Condition, status?: Status): Worlds {
    const { sets } = this;
    const inner = (child: Condition): Worlds => this.whereHolds(child, status);
    const truth = (value: boolean): Worlds => (value ? EVERY_WORLD : NO_WORLD);
    switch (condition.kind) {
      case 'and':
        return condition.conditions.map(inner).reduceRight((a, b) => sets.and(a, b), EVERY_WORLD);
      case 'or':
        return condition.conditions.map(inner).reduceRight((a, b) => sets.or(a, b), NO_WORLD);
      case 'not':
        return sets.not(inner(condition.condition));
      case 'constant':
        return truth(condition.value);
      case 'success':
      case 'error':
        // Whose result a guard's IsSuccess would look at is unknown, so it can go either way.
        if (!status) return sets.split(-1, [truth(condition.kind === 'success'), truth(condition.kind === 'error')]);
        if (status !== condition.kind) return NO_WORLD;
    }
    const use = this.uses.get(condition);
    if (!use) return EVERY_WORLD;
    const { variable, test } = use;
    if (!test) return sets.split(variable.index, [EVERY_WORLD, NO_WORLD]);
    const [field = ''] = subjectName(test, this.owner).split(/[.[]/);
    if (status === 'error' && isSuccessField(this.owner, field)) return truth(holds(test, null));
    variable.witnesses ??= witnessesOf([
      ...new Map(variable.tests.map((t) => [`${t.test}:${JSON.stringify(t.value)}`, t])).values(),
    ]);
    const results = variable.witnesses.map((witness) => truth(holds(test, witness)));
    return sets.split(variable.index, results);
  }

  /** Drops what `worlds` says about the variables that no condition after `position` reads. */
  after(position: number, worlds: Worlds): Worlds {
    return (this.lastUsedBy[position] ?? []).reduce((set, variable) => this.sets.forget(set, variable), worlds);
  }
}
