// A goal compares two figures. It has no verdict when one of them was not measured.
const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`;

function goal(against, target, ratio, holds) {
  return Number.isNaN(ratio) ? { against, target } : { against, target, measured: times(ratio), reached: holds(ratio) };
}

export const atLeast = (bound, figure, other, against) =>
  goal(against, bound === 1 ? 'above 1×' : `at least ${bound}×`, figure / other, (ratio) => ratio >= bound);

export const atMost = (bound, figure, other, against) =>
  goal(against, bound === 1 ? 'below 1×' : `at most ${bound}×`, figure / other, (ratio) => ratio <= bound);
