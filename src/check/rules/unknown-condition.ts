import { closest } from '../../input/suggest.js';
import { CONDITION_TYPES, leavesOf } from '../../manifest/condition.js';
import type { Rule } from '../rule.js';

export const unknownCondition: Rule = {
  id: 'unknown-condition',
  summary: "A condition's type looks like a slip for one that the SDK has.",
  *check({ plan }) {
    for (const step of plan.steps) {
      const conditions = [...(step.guard ? [step.guard] : []), ...step.handlers.map(({ condition }) => condition)];
      for (const { type, path } of conditions.flatMap(leavesOf).filter((leaf) => leaf.kind === 'unknown')) {
        const suggestion = CONDITION_TYPES.includes(type) ? undefined : closest(type, CONDITION_TYPES);
        const message = `The SDK has no condition "${type}", so it is taken to go either way.`;
        if (suggestion)
          yield { severity: 'warning', message, step, at: [...path, 'type'], reference: type, suggestion };
      }
    }
  },
};
