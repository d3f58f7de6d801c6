import { addProduct, boundedExp4, exp4, LINE, sumLanes } from "./lanes";

/**
 * out = weights · input + bias, tile by tile. Weight [o, i] is at `weights + (o · rowStep + i · columnStep) · 4`, so a
 * matrix can be read transposed or in part. A `bias` of 0 means none.
 */
export function multiply(
  out: usize,
  outputs: usize,
  input: usize,
  inputs: usize,
  weights: usize,
  rowStep: usize,
  columnStep: usize,
  bias: usize,
  tiles: usize,
): void {
  for (let tile: usize = 0; tile < tiles; tile++, input += inputs * LINE, out += outputs * LINE) {
    for (let first: usize = 0; first < outputs; first += 2) {
      const second = min(first + 1, outputs - 1);
      const startA = bias ? v128.load32_splat(bias + first * 4) : f32x4.splat(0);
      const startB = bias ? v128.load32_splat(bias + second * 4) : f32x4.splat(0);
      multiplyTwoRows(
        out + first * LINE,
        out + second * LINE,
        input,
        input + inputs * LINE,
        weights + first * rowStep * 4,
        weights + second * rowStep * 4,
        columnStep * 4,
        startA,
        startB,
      );
    }
  }
}

/** Two outputs of sixteen records fill eight registers, which keeps the multipliers busy. */
function multiplyTwoRows(
  outA: usize,
  outB: usize,
  line: usize,
  end: usize,
  rowA: usize,
  rowB: usize,
  step: usize,
  a0: v128,
  b0: v128,
): void {
  let a1 = a0;
  let a2 = a0;
  let a3 = a0;
  let b1 = b0;
  let b2 = b0;
  let b3 = b0;
  for (; line < end; line += LINE, rowA += step, rowB += step) {
    const weightA = v128.load32_splat(rowA);
    const weightB = v128.load32_splat(rowB);
    let x = v128.load(line);
    a0 = addProduct(a0, x, weightA);
    b0 = addProduct(b0, x, weightB);
    x = v128.load(line, 16);
    a1 = addProduct(a1, x, weightA);
    b1 = addProduct(b1, x, weightB);
    x = v128.load(line, 32);
    a2 = addProduct(a2, x, weightA);
    b2 = addProduct(b2, x, weightB);
    x = v128.load(line, 48);
    a3 = addProduct(a3, x, weightA);
    b3 = addProduct(b3, x, weightB);
  }
  v128.store(outA, a0);
  v128.store(outA, a1, 16);
  v128.store(outA, a2, 32);
  v128.store(outA, a3, 48);
  v128.store(outB, b0);
  v128.store(outB, b1, 16);
  v128.store(outB, b2, 32);
  v128.store(outB, b3, 48);
}

/** out[l, r] += Σ over records of left[l] · right[r]: gradients and Gram matrices. `out` is row-major. */
export function addCrossProducts(
  out: usize,
  left: usize,
  leftWidth: usize,
  right: usize,
  rightWidth: usize,
  tiles: usize,
): void {
  // A Gram matrix is symmetric, so only its lower triangle is filled.
  const isGram = left === right;
  for (let l: usize = 0; l < leftWidth; l++) {
    const count = isGram ? l + 1 : rightWidth;
    for (let r: usize = 0; r < count; r += 4) {
      let s0 = f32x4.splat(0);
      let s1 = s0;
      let s2 = s0;
      let s3 = s0;
      let a = left + l * LINE;
      let b = right + r * LINE;
      for (let tile: usize = 0; tile < tiles; tile++, a += leftWidth * LINE, b += rightWidth * LINE) {
        const x0 = v128.load(a);
        const x1 = v128.load(a, 16);
        const x2 = v128.load(a, 32);
        const x3 = v128.load(a, 48);
        s0 = f32x4.add(s0, inline.always(dotLine(x0, x1, x2, x3, b)));
        s1 = f32x4.add(s1, inline.always(dotLine(x0, x1, x2, x3, b + LINE)));
        s2 = f32x4.add(s2, inline.always(dotLine(x0, x1, x2, x3, b + 2 * LINE)));
        s3 = f32x4.add(s3, inline.always(dotLine(x0, x1, x2, x3, b + 3 * LINE)));
      }
      const at = out + (l * rightWidth + r) * 4;
      store<f32>(at, load<f32>(at) + inline.always(sumLanes(s0)));
      if (r + 1 < count) store<f32>(at, load<f32>(at, 4) + inline.always(sumLanes(s1)), 4);
      if (r + 2 < count) store<f32>(at, load<f32>(at, 8) + inline.always(sumLanes(s2)), 8);
      if (r + 3 < count) store<f32>(at, load<f32>(at, 12) + inline.always(sumLanes(s3)), 12);
    }
  }
}

function dotLine(x0: v128, x1: v128, x2: v128, x3: v128, line: usize): v128 {
  return f32x4.add(
    addProduct(f32x4.mul(x0, v128.load(line)), x1, v128.load(line, 16)),
    addProduct(f32x4.mul(x2, v128.load(line, 32)), x3, v128.load(line, 48)),
  );
}

export function relu(values: usize, count: usize): void {
  for (const end = values + count * 4; values < end; values += 16) {
    v128.store(values, f32x4.pmax(f32x4.splat(0), v128.load(values)));
  }
}

export function logistic(values: usize, count: usize): void {
  for (const end = values + count * 4; values < end; values += 16) {
    v128.store(
      values,
      f32x4.div(f32x4.splat(1), f32x4.add(f32x4.splat(1), inline.always(exp4(f32x4.neg(v128.load(values)))))),
    );
  }
}

function scaledNorms(input: usize, inputs: usize, gamma: f32): v128 {
  let norm = f32x4.splat(0);
  for (let at = input, end = at + inputs * LINE; at < end; at += LINE) {
    norm = addProduct(norm, v128.load(at), v128.load(at));
  }
  return f32x4.mul(norm, f32x4.splat(gamma));
}

/** The floor keeps later products clear of denormal numbers, which are slow. */
function fade(value: v128, norm: v128): v128 {
  return inline.always(boundedExp4(f32x4.pmin(f32x4.splat(80), f32x4.pmax(f32x4.splat(-30), f32x4.sub(value, norm)))));
}

/** Turns one tile of gamma · (2 x·l − |l|²) into exp(−gamma · |x − l|²), given that tile of x. */
export function radialBasis(values: usize, count: usize, input: usize, inputs: usize, gamma: f32): void {
  const n0 = scaledNorms(input, inputs, gamma);
  const n1 = scaledNorms(input + 16, inputs, gamma);
  const n2 = scaledNorms(input + 32, inputs, gamma);
  const n3 = scaledNorms(input + 48, inputs, gamma);
  // V8 builds each constant anew in every turn of a loop, so a turn takes a whole line.
  for (const end = values + count * LINE; values < end; values += LINE) {
    const e0 = inline.always(fade(v128.load(values), n0));
    const e1 = inline.always(fade(v128.load(values, 16), n1));
    const e2 = inline.always(fade(v128.load(values, 32), n2));
    const e3 = inline.always(fade(v128.load(values, 48), n3));
    v128.store(values, e0);
    v128.store(values, e1, 16);
    v128.store(values, e2, 32);
    v128.store(values, e3, 48);
  }
}
