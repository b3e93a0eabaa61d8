import {
  type Block,
  type Expression,
  type Field,
  type FunctionCall,
  type Lookup,
  type Node,
  type Pipeline,
  type Problem,
  type Program,
  type Span,
  splitPath,
  type Template,
  withoutMark,
} from './ast.js';
import { parseIntText } from './literals.js';
import { parseTemplate } from './parse.js';
import { arityProblem, FUNCTIONS, type ParameterType, parameterAt, type Signature, takesText } from './signatures.js';

/** In a reference's path: any element of the list or object before it. */
export const ELEMENT = '*';

export interface Reference extends Span {
  /** From the state's root, with `range` and `with` resolved: `{{range .Data.rows}}{{.id}}` reads `rows`, `*`, `id`. */
  path: string[];
  /** `{{a.b}}`, `.Data.a.b` (or `.b`, `$row.b`), or a path given to a function as a string. */
  form: 'lookup' | 'field' | 'argument';
  /** Marked `?`, or read by a function for which absence is normal, such as `coalesce` or `truthy`. */
  optional: boolean;
  /** Inside a block whose condition tests this path, a parent of it or a child of it. */
  guarded: boolean;
  /** Inside an `if`, `with` or `range`, so rendering may not reach it. */
  conditional: boolean;
  /** Whether the engine, on reaching it, reports its absence or silently uses an empty value. */
  absence: 'reported' | 'hidden';
  /** `value` keeps its JSON type; `text` is printed in Go's notation. */
  use: 'value' | 'text' | 'condition' | 'range' | 'argument' | 'binding';
  /** The function that it is an argument of. */
  callee?: string;
  /** What the value must be for that use. */
  expects?: 'list' | 'object' | 'int' | 'string';
  /** When its value is what `coalesce` tests: the fallback. */
  fallback?: Expression;
}

export interface Analysis {
  route: Template['route'];
  /** The syntax error, if any. Nothing else is then filled in. */
  error?: Problem;
  references: Reference[];
  /** `incrementCounter` creates its root key; `removekey` changes the object at its path. */
  writes: (Span & { path: string[]; callee: string })[];
  /** Unquoted words that a whole-string call takes as text: `{{len rows}}` is 4. Numbers are left out. */
  bareWords: (Span & { word: string; callee: string })[];
  /** Nested calls that a whole-string call cannot make, and so takes as text. */
  textCalls: (Span & { callee: string })[];
  /** What fails whenever rendering reaches it, whatever the state. */
  failures: Problem[];
}

/** What an expression stands for: the engine's context (`$`), a place in the state, or something unknown. */
type Origin = 'context' | string[] | undefined;
type Usage = Pick<Reference, 'use' | 'callee' | 'expects' | 'fallback'>;

interface Scope {
  dot: Origin;
  variables: Map<string, Origin>;
  guards: string[][];
  conditional: boolean;
  /** A missing key is not reported here: in a whole-string call. */
  hides: boolean;
}

/** Each reference is compared with every guard, so only the innermost are kept. */
const MAX_GUARDS = 64;

const topScope = (hides = false): Scope => ({
  dot: 'context',
  variables: new Map([['$', 'context']]),
  guards: [],
  conditional: false,
  hides,
});
export const overlaps = (a: string[], b: string[]): boolean => a.every((name, i) => i >= b.length || name === b[i]);
const textOf = (argument: Expression | undefined): string | undefined =>
  argument?.kind === 'literal' && typeof argument.value === 'string' ? argument.value : undefined;
const below = (origin: Origin, names: string | string[]): string[] | undefined =>
  Array.isArray(origin) ? origin.concat(names) : undefined;

/** `SUBLISTS` return part of the list at their first path, and `PICKERS` one element of it. */
const SUBLISTS = ['coalescelist', 'slice', 'sliceEnd', 'sliceEndKeepFirstUserMessage', 'dedupeBy', 'filter'];
const PICKERS = ['getAtIndex', 'find', 'findByValue'];

function isNegated(value: Expression): boolean {
  if (value.kind === 'pipeline') return isNegated(value.value);
  return value.kind === 'call' && value.name === 'not';
}

class Analyser {
  readonly found: Omit<Analysis, 'route'> = { references: [], writes: [], bareWords: [], textCalls: [], failures: [] };
  /** A `?` on one bare variable silences every other use of that key in the same string. */
  readonly #lookups: Reference[] = [];

  lookup(node: Lookup, scope: Scope, use: Usage['use']): void {
    const path = splitPath(node.path);
    this.#lookups.push(this.#refer(path, node, scope, { form: 'lookup', optional: node.optional, use }));
  }

  program({ nodes, definitions, error }: Program): void {
    if (error) this.found.error = error;
    this.#nodes(nodes, topScope());
    for (const body of definitions.values()) {
      this.#nodes(body, { ...topScope(), dot: undefined, variables: new Map(), conditional: true });
    }
    const optional = new Set(this.#lookups.filter((each) => each.optional).map(({ path }) => path.join('.')));
    for (const each of this.#lookups) if (optional.has(each.path.join('.'))) each.absence = 'hidden';
  }

  #refer(
    path: string[],
    { start, end }: Span,
    scope: Scope,
    how: Usage & Pick<Reference, 'form' | 'optional'>,
  ): Reference {
    const guarded = scope.guards.some((guard) => overlaps(guard, path));
    const absence = how.optional || scope.hides ? 'hidden' : 'reported';
    const reference: Reference = { path, start, end, ...how, guarded, conditional: scope.conditional, absence };
    if (path.length > 0) this.found.references.push(reference);
    return reference;
  }

  #fail(message: string, { start, end }: Span): undefined {
    this.found.failures.push({ message, start, end });
  }

  #nodes(nodes: Node[], scope: Scope): void {
    for (const node of nodes) {
      if (node.kind === 'lookup') this.lookup(node, scope, 'text');
      else if ('body' in node) this.#block(node, scope);
      else if ('pipeline' in node && node.pipeline) {
        const prints = node.kind === 'action' && node.pipeline.variables.length === 0;
        this.#pipeline(node.pipeline, scope, { use: prints ? 'text' : 'binding' });
      }
    }
  }

  #block({ kind, pipeline, body, otherwise }: Block, outer: Scope): void {
    const scope = { ...outer, variables: new Map(outer.variables) };
    const before = this.found.references.length;
    const origin = this.#pipeline(pipeline, scope, { use: kind === 'range' ? 'range' : 'condition' });
    const tested = this.found.references.slice(before).map(({ path }) => path);
    const branch = (dot: Origin, holds: boolean): Scope => {
      const guards = holds && kind !== 'range' ? [...scope.guards, ...tested].slice(-MAX_GUARDS) : scope.guards;
      return { ...scope, dot, guards, conditional: true };
    };
    const dot = kind === 'if' ? scope.dot : kind === 'with' ? origin : below(origin, ELEMENT);
    if (kind === 'range') {
      for (const name of pipeline.variables)
        scope.variables.set(name, name === pipeline.variables.at(-1) ? dot : undefined);
    }
    this.#nodes(body, branch(dot, !isNegated(pipeline)));
    this.#nodes(otherwise, branch(scope.dot, isNegated(pipeline)));
    for (const [name, now] of scope.variables)
      if (now === undefined && outer.variables.has(name)) outer.variables.set(name, now);
  }

  #pipeline({ value, variables, assigns }: Pipeline, scope: Scope, usage: Usage): Origin {
    const origin = this.expression(value, scope, usage);
    for (const name of variables) scope.variables.set(name, assigns ? undefined : origin);
    return origin;
  }

  expression(node: Expression, scope: Scope, usage: Usage): Origin {
    if (node.kind === 'dot') return scope.dot;
    if (node.kind === 'variable') return scope.variables.get(node.name);
    if (node.kind === 'pipeline') return this.#pipeline(node, scope, usage);
    if (node.kind === 'field') return this.#field(node, scope, usage);
    if (node.kind === 'call') return this.#call(node, scope, usage);
    return node.kind === 'invalid' ? this.#fail(node.message, node) : undefined;
  }

  #field(node: Field, scope: Scope, usage: Usage): Origin {
    const origin = this.expression(node.target, scope, { use: 'binding' });
    const [first = '', ...rest] = node.names;
    if (origin === 'context' && first !== 'Data') {
      if (first === 'MissingKeys' || first === 'KeyDefinitions') return undefined;
      return this.#fail(`.${first} does not exist. Write .Data.${node.names.join('.')}`, node);
    }
    if (origin !== 'context' && first === 'Data' && node.target.kind === 'dot' && scope.variables.has('$')) {
      return this.#fail(
        `range and with change ".", so .Data is not the state here. Write $.${node.names.join('.')}`,
        node,
      );
    }
    const path = origin === 'context' ? rest : below(origin, node.names);
    if (path) this.#refer(path, node, scope, { form: 'field', optional: node.optional === true, ...usage });
    return path;
  }

  #call(call: FunctionCall, scope: Scope, usage: Usage): Origin {
    const signature = FUNCTIONS.get(call.name);
    if (!signature) return undefined;
    const args = call.piped ? [...call.args, call.piped] : call.args;
    const problem = arityProblem(call.name, signature, args.length, call.getsState);
    if (problem) this.#fail(problem, call);
    const origins = args.map((argument, index) => {
      const type = parameterAt(signature, index);
      // A `get` that finds nothing here makes the string a Go template, which does report it.
      const isNeeded = args.length === 1 || type === 'int';
      const reports = isNeeded && argument.kind === 'call' && argument.name === 'get';
      const fallback = call.name === 'coalesce' && index === 0 ? args[1] : undefined;
      return this.#argument(
        argument,
        type,
        { use: 'argument', callee: call.name, fallback },
        reports ? { ...scope, hides: false } : scope,
      );
    });
    // `get "a" X` and `truthy "a" X` read from X; so does any state function whose state is written out.
    const dataAt = call.name === 'truthy' ? 1 : signature.parameters.length;
    const root = dataAt < args.length ? origins[dataAt] : [];
    const path = this.#paths(call.name, signature, args, root, scope, usage);
    if (call.name === 'get' || SUBLISTS.includes(call.name)) return path;
    return PICKERS.includes(call.name) ? below(path, ELEMENT) : undefined;
  }

  #argument(argument: Expression, type: ParameterType, usage: Usage & { callee: string }, scope: Scope): Origin {
    const { callee } = usage;
    if (argument.kind === 'call' && argument.doomed)
      return void this.found.textCalls.push({ callee, start: argument.start, end: argument.end });
    const word = textOf(argument);
    if (argument.kind === 'literal' && argument.bare && word && type === 'any' && Number.isNaN(Number(word))) {
      this.found.bareWords.push({ word, callee, start: argument.start, end: argument.end });
    }
    const expects = type === 'int' || type === 'list' ? type : takesText(type) ? 'string' : undefined;
    return this.expression(argument, scope, { ...usage, expects });
  }

  /** Notes the paths that a call is given as strings, and returns the first. */
  #paths(callee: string, signature: Signature, args: Expression[], root: Origin, scope: Scope, usage: Usage): Origin {
    let first: Reference | undefined;
    for (const [index, type] of signature.parameters.entries()) {
      const [argument, text] = [args[index], textOf(args[index])];
      if (!argument || text === undefined) continue;
      const marked = withoutMark(text);
      const path = below(type === 'field' ? below(first?.path, ELEMENT) : root, splitPath(marked.path));
      if (!path) continue;
      const optional = marked.optional || signature.tolerant === true;
      const how = { form: 'argument', optional, use: 'argument', callee } as const;
      if (signature.writes && index === 0) {
        this.found.writes.push({
          path: type === 'counter' ? [text] : path,
          callee,
          start: argument.start,
          end: argument.end,
        });
      }
      if (type === 'path') {
        const as = callee === 'get' ? { ...usage, callee: usage.callee ?? callee } : { expects: signature.expects };
        const reference = this.#refer(path, argument, scope, { ...how, ...as });
        first ??= reference;
      } else if (type === 'field') {
        const reports = callee !== 'filter' && callee !== 'concat';
        const quiet = { ...scope, hides: scope.hides || !reports };
        this.#refer(path, argument, quiet, { ...how, optional: optional || first?.optional === true });
      } else if (type === 'bound' && parseIntText(text) === undefined) {
        this.#refer(path, argument, scope, { ...how, expects: 'int' });
      } else if (type === 'target') this.#refer(path, argument, scope, { ...how, optional: optional || scope.hides });
    }
    return first?.path;
  }
}

/** Everything that a template reads and writes, on all its branches, without rendering it. */
export function analyseTemplate(source: string): Analysis {
  const template = parseTemplate(source);
  const analyser = new Analyser();
  if (template.route === 'variable') analyser.lookup(template.lookup, topScope(), 'value');
  if (template.route === 'call') analyser.expression(template.call, topScope(true), { use: 'value' });
  if (template.route === 'go') analyser.program(template.program);
  return { route: template.route, ...analyser.found };
}
