/** A set of assignments to numbered variables, each with a few values. Equal sets are the same object. */
export interface Worlds {
  id: number;
  variable: number;
  /** By the variable's value. */
  branches: Worlds[];
}

export const NO_WORLD: Worlds = { id: 0, variable: Infinity, branches: [] };
export const EVERY_WORLD: Worlds = { id: 1, variable: Infinity, branches: [] };

/** Set algebra on decision diagrams, so that independent conditions cost their sum and not their product. */
export class WorldSets {
  private readonly nodes = new Map<string, Worlds>();
  private readonly results = new Map<string, Worlds>();

  split(variable: number, branches: Worlds[]): Worlds {
    const [first = NO_WORLD] = branches;
    if (branches.every((branch) => branch === first)) return first;
    const key = `${variable}:${branches.map(({ id }) => id)}`;
    const node = this.nodes.get(key) ?? { id: this.nodes.size + 2, variable, branches };
    this.nodes.set(key, node);
    return node;
  }

  and(a: Worlds, b: Worlds): Worlds {
    if (a === NO_WORLD || b === EVERY_WORLD || a === b) return a;
    if (b === NO_WORLD || a === EVERY_WORLD) return b;
    const { variable, branches } = a.variable < b.variable ? a : b;
    const under = (set: Worlds, value: number): Worlds => (set.variable === variable && set.branches[value]) || set;
    return this.once(`${a.id}&${b.id}`, () =>
      this.split(
        variable,
        branches.map((_, value) => this.and(under(a, value), under(b, value))),
      ),
    );
  }

  not(set: Worlds): Worlds {
    if (set.branches.length === 0) return set === NO_WORLD ? EVERY_WORLD : NO_WORLD;
    return this.once(`!${set.id}`, () =>
      this.split(
        set.variable,
        set.branches.map((branch) => this.not(branch)),
      ),
    );
  }

  or(a: Worlds, b: Worlds): Worlds {
    return this.not(this.and(this.not(a), this.not(b)));
  }

  /** The set with `variable` free to take any value. */
  forget(set: Worlds, variable: number): Worlds {
    if (set.variable > variable) return set;
    return this.once(`${set.id}-${variable}`, () => {
      const branches = set.branches.map((branch) => this.forget(branch, variable));
      return set.variable === variable ? branches.reduce((a, b) => this.or(a, b)) : this.split(set.variable, branches);
    });
  }

  private once(key: string, compute: () => Worlds): Worlds {
    const result = this.results.get(key) ?? compute();
    this.results.set(key, result);
    return result;
  }
}
