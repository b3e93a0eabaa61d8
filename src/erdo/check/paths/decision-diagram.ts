import { addToGroup, cached } from '../../../base/lists.js';

/** A set of assignments to numbered variables, as a tree that branches on each. Equal sets are the same object. */
export interface DecisionDiagram {
  id: number;
  variable: number;
  /** By the variable's value. */
  branches: DecisionDiagram[];
}

export const NEVER: DecisionDiagram = { id: 0, variable: Infinity, branches: [] };
export const ALWAYS: DecisionDiagram = { id: 1, variable: Infinity, branches: [] };

/** Builds and combines diagrams. They share nodes, so independent conditions do not multiply their size. */
export class Diagrams {
  /** By a hash, since a variable can have thousands of values. */
  private readonly nodes = new Map<number, DecisionDiagram[]>();
  private lastId = ALWAYS.id;
  private readonly results = new Map<string, DecisionDiagram>();

  split(variable: number, branches: DecisionDiagram[]): DecisionDiagram {
    const [first = NEVER] = branches;
    if (branches.every((branch) => branch === first)) return first;
    const hash = branches.reduce((sum, { id }) => Math.imul(sum ^ id, 16_777_619) + 1, variable);
    const isSame = (node: DecisionDiagram): boolean =>
      node.variable === variable && node.branches.every((branch, value) => branch === branches[value]);
    const known = this.nodes.get(hash)?.find(isSame);
    if (known) return known;
    const node = { id: ++this.lastId, variable, branches };
    addToGroup(this.nodes, hash, node);
    return node;
  }

  and(a: DecisionDiagram, b: DecisionDiagram): DecisionDiagram {
    if (a === NEVER || b === ALWAYS || a === b) return a;
    if (b === NEVER || a === ALWAYS) return b;
    const { variable, branches } = a.variable < b.variable ? a : b;
    const under = (set: DecisionDiagram, value: number): DecisionDiagram =>
      (set.variable === variable && set.branches[value]) || set;
    return cached(this.results, `${a.id}&${b.id}`, () =>
      this.split(
        variable,
        branches.map((_, value) => this.and(under(a, value), under(b, value))),
      ),
    );
  }

  not(set: DecisionDiagram): DecisionDiagram {
    if (set.branches.length === 0) return set === NEVER ? ALWAYS : NEVER;
    return cached(this.results, `!${set.id}`, () =>
      this.split(
        set.variable,
        set.branches.map((branch) => this.not(branch)),
      ),
    );
  }

  or(a: DecisionDiagram, b: DecisionDiagram): DecisionDiagram {
    if (b === NEVER || a === b) return a;
    return a === NEVER ? b : this.not(this.and(this.not(a), this.not(b)));
  }

  /** Widens the set so that it treats alike the values of `variable` that are in the same class. */
  mergeValues(whole: DecisionDiagram, variable: number, classes: readonly number[]): DecisionDiagram {
    const merged = new Map<DecisionDiagram, DecisionDiagram>();
    const visit = (set: DecisionDiagram): DecisionDiagram => {
      if (set.variable > variable) return set;
      const result =
        merged.get(set) ?? this.split(set.variable, set.variable < variable ? set.branches.map(visit) : pool(set));
      merged.set(set, result);
      return result;
    };
    const pool = ({ branches }: DecisionDiagram): DecisionDiagram[] => {
      const unions: DecisionDiagram[] = [];
      classes.forEach((id, value) => {
        unions[id] = this.or(unions[id] ?? NEVER, branches[value] ?? NEVER);
      });
      return classes.map((id) => unions[id] ?? NEVER);
    };
    return visit(whole);
  }
}
