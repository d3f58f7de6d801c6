/** Gives the loss at `point`, and adds its gradient to the zeroed `gradient`. */
export type Objective = (point: Float64Array, gradient: Float64Array) => number;

interface Move {
  step: Float64Array;
  gradientChange: Float64Array;
  curvature: number;
}

const MEMORY = 8;
const MOST_HALVINGS = 30;
const SUFFICIENT_DECREASE = 1e-4;
const NEGLIGIBLE_LOSS = 1e-4;

/**
 * Limited-memory BFGS (Nocedal, 1980) with a backtracking line search. Returns the point after each step: fewer than
 * `steps` if the loss stops falling or is all but 0, and never none.
 */
export function descend(objective: Objective, start: Float64Array, steps: number): Float64Array[] {
  const evaluate = (point: Float64Array) => {
    const gradient = new Float64Array(point.length);
    return { point, gradient, loss: objective(point, gradient) };
  };
  const path: Float64Array[] = [];
  const moves: Move[] = [];
  let here = evaluate(start);
  while (path.length < steps && here.loss > NEGLIGIBLE_LOSS) {
    const { point, gradient, loss } = here;
    const uphill = newtonDirection(gradient, moves);
    const wanted = SUFFICIENT_DECREASE * dot(uphill, gradient);
    for (let length = 1; ; length /= 2) {
      if (length < 2 ** -MOST_HALVINGS) return [...path, point];
      here = evaluate(addScaled(point.slice(), uphill, -length));
      if (here.loss < loss - length * wanted) break;
    }
    const step = addScaled(here.point.slice(), point, -1);
    const gradientChange = addScaled(here.gradient.slice(), gradient, -1);
    const curvature = dot(step, gradientChange);
    if (curvature > 0 && moves.push({ step, gradientChange, curvature }) > MEMORY) moves.shift();
    path.push(here.point);
  }
  return path.length > 0 ? path : [start];
}

/** The two-loop recursion: the inverse Hessian that the last moves suggest, times the gradient. */
function newtonDirection(gradient: Float64Array, moves: Move[]): Float64Array {
  const direction = gradient.slice();
  const shares = moves.toReversed().map(({ step, gradientChange, curvature }) => {
    const share = dot(step, direction) / curvature;
    addScaled(direction, gradientChange, -share);
    return share;
  });
  const last = moves.at(-1);
  const scale = last
    ? last.curvature / dot(last.gradientChange, last.gradientChange)
    : 1 / Math.sqrt(dot(gradient, gradient));
  const scaled = direction.map((value) => value * scale);
  for (const { step, gradientChange, curvature } of moves) {
    addScaled(scaled, step, (shares.pop() as number) - dot(gradientChange, scaled) / curvature);
  }
  return scaled;
}

function dot(first: Float64Array, second: Float64Array): number {
  let total = 0;
  for (let at = 0; at < first.length; at++) total += first[at] * second[at];
  return total;
}

function addScaled(target: Float64Array, added: Float64Array, scale: number): Float64Array {
  for (let at = 0; at < target.length; at++) target[at] += scale * added[at];
  return target;
}
