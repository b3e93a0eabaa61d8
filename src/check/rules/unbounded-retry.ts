import { allSteps, type Handler, type Step } from '../../manifest/model.js';
import type { Rule } from '../rule.js';
import { placeOf, type Read } from '../state/reads.js';
import { handlersAround } from '../state/scope.js';
import type { Survey } from '../survey.js';

/** Whether a step that runs on each time round may be counting. What a model answers is no count. */
function mayCount({ origin, site, reference }: Read, { loops }: Survey): boolean {
  const counts = (step: Step): boolean => /^(utils\.|codeexec\.execute|checkpoint_attempt)/.test(step.action);
  if (reference.path.includes('loops') || reference.callee === 'len') return true;
  if (origin.kind === 'owner') return origin.named && counts(origin.owner.step);
  const writers = origin.kind === 'written' ? origin.writers : [];
  return writers.some((writer) => loops.share(writer, site.step) && counts(writer));
}

/** The guards and handlers whose conditions look at something that changes steadily. */
function boundsIn(survey: Survey): Set<Step | Handler> {
  const { sites, reads } = survey;
  const counters = new Set(sites.flatMap(({ analysis }) => analysis.writes.map(({ path }) => path[0])));
  const direct = sites.filter(
    ({ test, analysis }) => test && (analysis.writes.length > 0 || test.test === 'EarlierThan'),
  );
  const counted = reads.filter(
    (read) => read.site.test && (counters.has(read.reference.path[0]) || mayCount(read, survey)),
  );
  return new Set([...direct, ...counted.map(({ site }) => site)].map(placeOf));
}

const gatesIn = (steps: Step[]): (Step | Handler)[] => allSteps(steps).flatMap((step) => [step, ...step.handlers]);

/** What is tested between the start of `step`'s top-level step and `step`, and could keep it from running. */
function gatesBefore(step: Step): (Step | Handler)[] {
  const inner = [step, ...handlersAround(step).map(({ owner }) => owner)];
  return inner.flatMap((current) => {
    const { parent } = current;
    if (!parent) return [current];
    const earlier = parent.owner.handlers.slice(0, parent.index);
    const diverting = earlier.filter(
      ({ final, steps }) => final || allSteps(steps).some(({ action }) => action === 'utils.raise'),
    );
    return [current, parent, ...diverting, ...gatesIn(parent.steps.slice(0, parent.steps.indexOf(current)))];
  });
}

export const unboundedRetry: Rule = {
  id: 'unbounded-retry',
  summary: 'A jump back has no counter to stop it.',
  *check(survey) {
    const { loops, plan, flow } = survey;
    if (loops.jumps.length === 0) return;
    const bounds = boundsIn(survey);
    const boundsBefore = [0];
    for (const step of plan.order) {
      boundsBefore.push((boundsBefore.at(-1) ?? 0) + Number(gatesIn([step]).some((gate) => bounds.has(gate))));
    }
    for (const { step, target } of loops.jumps) {
      const boundOnTheWay = boundsBefore[plan.rank(target)] !== boundsBefore[plan.rank(step)];
      if (!flow.reaches(step) || boundOnTheWay || gatesBefore(step).some((gate) => bounds.has(gate))) continue;
      yield {
        severity: 'warning',
        message: `Nothing limits how often this goes back to ${target.name}. Add a condition such as LessThan('{{incrementCounter "tries"}}', "3").`,
        step,
        at: [...step.path, 'parameters', 'message'],
        reference: target.name,
      };
    }
  },
};
