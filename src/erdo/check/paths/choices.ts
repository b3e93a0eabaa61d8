import { cached } from '../../../base/lists.js';
import type { Condition } from '../../manifest/condition.js';
import { controlOf, type Handler, type Step } from '../../manifest/model.js';
import { ConditionSpace, type Status } from './conditions.js';
import { ALWAYS, type DecisionDiagram, NEVER } from './decision-diagram.js';

/** Whether one handler matches: what comes next if it is `taken` or `passed`. An impossible branch is absent. */
export interface Choice {
  handler: Handler;
  taken?: Next;
  passed?: Next;
}

export type Next = Choice | 'done';

/** Every combination of handlers that can run for one status, as a graph that shares common tails. */
export interface Chain {
  status: Status;
  start: Next;
  /** Each handler's choices, in the handlers' order. */
  layers: Choice[][];
  /** The handlers that can match, those with no steps included. */
  matching: Set<Handler>;
}

/** The ways that one step can go. */
export interface Outcomes {
  /** Success first. An error is here only if a handler can match one. */
  chains: Chain[];
  canRun: boolean;
  /** Its guard can fail, or it can have no items. */
  canSkip: boolean;
  /** False when there were too many related conditions to follow, so some combinations may be impossible. */
  exact: boolean;
}

const MAX_CHOICES_PER_HANDLER = 2048;

/** One way of reaching a handler. `links` connect the earlier choices to the one made here. */
interface Arrival {
  possible: DecisionDiagram;
  /** A final handler with no steps may have matched. That gives the same path as no later handler matching. */
  mayHaveEnded: boolean;
  links: ((next: Next) => void)[];
}

function buildChain(step: Step, space: ConditionSpace, status: Status): Chain & { exact: boolean } {
  const chain = { status, start: 'done' as Next, layers: [] as Choice[][], matching: new Set<Handler>(), exact: true };
  const { diagrams } = space;
  let arrivals: Arrival[] = [{ possible: ALWAYS, mayHaveEnded: false, links: [(next) => (chain.start = next)] }];
  for (const handler of step.handlers) {
    const onward = new Map<number, Arrival>();
    const goOn = (remaining: DecisionDiagram, mayHaveEnded: boolean, links: Arrival['links']): void => {
      if (remaining === NEVER && !mayHaveEnded) return;
      chain.exact &&= onward.size < MAX_CHOICES_PER_HANDLER;
      const possible = chain.exact ? space.after(handler.index, remaining) : ALWAYS;
      const key = possible.id * 2 + Number(mayHaveEnded);
      const arrival = onward.get(key) ?? { possible, mayHaveEnded, links: [] };
      onward.set(key, arrival);
      arrival.links.push(...links);
    };
    const holds = space.whereHolds(handler.condition, status);
    const layer: Choice[] = [];
    for (const { possible, mayHaveEnded, links } of arrivals) {
      const [yes, no] = [diagrams.and(possible, holds), diagrams.and(possible, diagrams.not(holds))];
      if (yes !== NEVER) chain.matching.add(handler);
      if (handler.steps.length === 0) {
        goOn(handler.final ? no : possible, mayHaveEnded || (handler.final && yes !== NEVER), links);
        continue;
      }
      const choice: Choice = { handler };
      layer.push(choice);
      for (const link of links) link(choice);
      if (handler.final && yes !== NEVER) choice.taken = 'done';
      else goOn(yes, false, [(next) => (choice.taken = next)]);
      goOn(no, mayHaveEnded, [(next) => (choice.passed = next)]);
    }
    chain.layers.push(layer);
    arrivals = [...onward.values()];
  }
  for (const link of arrivals.flatMap(({ links }) => links)) link('done');
  return chain;
}

/** Whether a condition on `step`'s result can hold at all, and whether it can fail. */
export function possibilities(step: Step, condition: Condition, status?: Status): { holds: boolean; fails: boolean } {
  const where = new ConditionSpace(step, [condition]).whereHolds(condition, status);
  return { holds: where !== NEVER, fails: where !== ALWAYS };
}

const known = new WeakMap<Step, Outcomes>();

export const outcomesOf = (step: Step): Outcomes => cached(known, step, () => workOut(step));

function workOut(step: Step): Outcomes {
  const conditions = step.handlers.map(({ condition }) => condition);
  const space = new ConditionSpace(step, conditions);
  const [success, error] = [buildChain(step, space, 'success'), buildChain(step, space, 'error')];
  const raises = controlOf(step)?.kind === 'error';
  const guard = step.guard ? possibilities(step, step.guard) : { holds: true, fails: false };
  return {
    chains: error.matching.size === 0 ? [success] : raises ? [error] : [success, error],
    canRun: guard.holds,
    canSkip: guard.fails || step.mode === 'iterate_over',
    exact: success.exact && error.exact,
  };
}
