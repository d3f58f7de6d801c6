import { addProduct, exp4, sumLanes } from "../lanes";
import { drawInto, seedDraws } from "./draws";

// A network of five logistic hidden units. Rows of points and of hidden weights are `stride` bytes, and the points end in
// a 1 for the bias. The output weights are six rows of `span` bytes: one for each hidden unit, then the biases.

/** The bounds keep products of slopes clear of denormal numbers, which are slow. */
function squash(x: v128): v128 {
  const held = f32x4.pmin(f32x4.splat(20), f32x4.pmax(f32x4.splat(-20), x));
  return f32x4.div(f32x4.splat(1), f32x4.add(f32x4.splat(1), inline.always(exp4(f32x4.neg(held)))));
}

function slope(x: v128): v128 {
  return f32x4.mul(x, f32x4.sub(f32x4.splat(1), x));
}

/** The totals of four vectors, as one. */
function sumEach(a: v128, b: v128, c: v128, d: v128): v128 {
  const first = f32x4.add(f32x4.shuffle(a, b, 0, 4, 1, 5), f32x4.shuffle(a, b, 2, 6, 3, 7));
  const second = f32x4.add(f32x4.shuffle(c, d, 0, 4, 1, 5), f32x4.shuffle(c, d, 2, 6, 3, 7));
  return f32x4.add(f32x4.shuffle(first, second, 0, 1, 4, 5), f32x4.shuffle(first, second, 2, 3, 6, 7));
}

/** Adds `change` times `by` to four weights, and returns what they were. */
function nudge(weights: usize, change: v128, by: v128): v128 {
  const before = v128.load(weights);
  v128.store(weights, addProduct(before, change, by));
  return before;
}

function learnRow(
  point: usize,
  stride: usize,
  label: i32,
  hidden: usize,
  output: usize,
  span: usize,
  live: usize,
  rate: v128,
): void {
  let s0 = f32x4.splat(0);
  let s1 = s0;
  let s2 = s0;
  let s3 = s0;
  let s4 = s0;
  for (let at: usize = 0; at < stride; at += 16) {
    const x = v128.load(point + at);
    s0 = addProduct(s0, x, v128.load(hidden + at));
    s1 = addProduct(s1, x, v128.load(hidden + stride + at));
    s2 = addProduct(s2, x, v128.load(hidden + 2 * stride + at));
    s3 = addProduct(s3, x, v128.load(hidden + 3 * stride + at));
    s4 = addProduct(s4, x, v128.load(hidden + 4 * stride + at));
  }
  const four = inline.always(squash(inline.always(sumEach(s0, s1, s2, s3))));
  const h4 = inline.always(squash(f32x4.splat(inline.always(sumLanes(s4)))));
  const h0 = f32x4.shuffle(four, four, 0, 0, 0, 0);
  const h1 = f32x4.shuffle(four, four, 1, 1, 1, 1);
  const h2 = f32x4.shuffle(four, four, 2, 2, 2, 2);
  const h3 = f32x4.shuffle(four, four, 3, 3, 3, 3);
  s0 = s1 = s2 = s3 = s4 = f32x4.splat(0);
  for (let at: usize = 0; at < span; at += 16) {
    const weights = output + at;
    const net = f32x4.add(
      addProduct(addProduct(v128.load(weights + 5 * span), h0, v128.load(weights)), h1, v128.load(weights + span)),
      addProduct(
        addProduct(f32x4.mul(h2, v128.load(weights + 2 * span)), h3, v128.load(weights + 3 * span)),
        h4,
        v128.load(weights + 4 * span),
      ),
    );
    const guess = inline.always(squash(net));
    const target = v128.and(i32x4.eq(i32x4(0, 1, 2, 3), i32x4.splat(label - <i32>(at >> 2))), f32x4.splat(1));
    const change = f32x4.mul(f32x4.mul(f32x4.sub(target, guess), f32x4.mul(rate, v128.load(live + at))), slope(guess));
    s0 = addProduct(s0, change, inline.always(nudge(weights, change, h0)));
    s1 = addProduct(s1, change, inline.always(nudge(weights + span, change, h1)));
    s2 = addProduct(s2, change, inline.always(nudge(weights + 2 * span, change, h2)));
    s3 = addProduct(s3, change, inline.always(nudge(weights + 3 * span, change, h3)));
    s4 = addProduct(s4, change, inline.always(nudge(weights + 4 * span, change, h4)));
    inline.always(nudge(weights + 5 * span, change, f32x4.splat(1)));
  }
  const changes = f32x4.mul(inline.always(sumEach(s0, s1, s2, s3)), slope(four));
  s0 = f32x4.shuffle(changes, changes, 0, 0, 0, 0);
  s1 = f32x4.shuffle(changes, changes, 1, 1, 1, 1);
  s2 = f32x4.shuffle(changes, changes, 2, 2, 2, 2);
  s3 = f32x4.shuffle(changes, changes, 3, 3, 3, 3);
  s4 = f32x4.mul(f32x4.splat(inline.always(sumLanes(s4))), slope(h4));
  for (let at: usize = 0; at < stride; at += 16) {
    const x = v128.load(point + at);
    inline.always(nudge(hidden + at, s0, x));
    inline.always(nudge(hidden + stride + at, s1, x));
    inline.always(nudge(hidden + 2 * stride + at, s2, x));
    inline.always(nudge(hidden + 3 * stride + at, s3, x));
    inline.always(nudge(hidden + 4 * stride + at, s4, x));
  }
}

/** One epoch: a step of gradient descent on squared error for each row of `order`, reshuffled. `live` is 1 for each output in use. */
export function backpropagate(
  points: usize,
  stride: usize,
  labels: usize,
  order: usize,
  rows: usize,
  hidden: usize,
  output: usize,
  span: usize,
  live: usize,
  rate: f32,
  seed: u32,
): void {
  seedDraws(seed);
  for (let at: usize = 0; at < rows; at++) {
    const row = inline.always(drawInto(order, at, rows));
    learnRow(points + row * stride, stride, load<i32>(labels + row * 4), hidden, output, span, live, f32x4.splat(rate));
  }
}
