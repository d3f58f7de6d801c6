import { addProduct, exp4, sumLanes } from "./lanes";

// Scores, gradients and curvatures are row-major, `stride` floats a row: the classes, padded to a multiple of four.

/**
 * Softmax gradients and curvatures for the listed rows, and each row's chance of its own label. The loss is
 * −log(chance + slip), which lets go of a row that the model firmly contradicts.
 */
export function softmaxGradients(
  gradients: usize,
  curvatures: usize,
  chances: usize,
  scores: usize,
  stride: usize,
  labels: usize,
  rows: usize,
  count: usize,
  slip: f32,
): void {
  const size = stride * 4;
  for (const last = rows + count * 4; rows < last; rows += 4) {
    const row = load<usize>(rows);
    const own = row * size;
    let total = f32x4.splat(0);
    for (let at = own; at < own + size; at += 16) {
      const power = inline.always(
        exp4(f32x4.pmin(f32x4.splat(25), f32x4.pmax(f32x4.splat(-25), v128.load(scores + at)))),
      );
      v128.store(gradients + at, power);
      total = f32x4.add(total, power);
    }
    const inverse: f32 = 1 / inline.always(sumLanes(total));
    const labelAt = gradients + own + load<usize>(labels + row * 4) * 4;
    const chance = load<f32>(labelAt) * inverse;
    const trust = chance / (chance + slip);
    store<f32>(chances + row * 4, chance);
    for (let at = own; at < own + size; at += 16) {
      const probability = f32x4.mul(v128.load(gradients + at), f32x4.splat(inverse));
      const trusted = f32x4.mul(probability, f32x4.splat(trust));
      v128.store(gradients + at, trusted);
      v128.store(curvatures + at, f32x4.mul(trusted, f32x4.sub(f32x4.splat(1), probability)));
    }
    store<f32>(labelAt, load<f32>(labelAt) - trust);
  }
}

/**
 * Writes each listed row's histogram entry: its total curvature, then its gradients. `sketch` gives each class a place in
 * the entry and a sign, so that many classes fit in few places.
 */
export function sketchGradients(
  entries: usize,
  size: usize,
  gradients: usize,
  curvatures: usize,
  stride: usize,
  sketch: usize,
  classes: usize,
  rows: usize,
  count: usize,
): void {
  for (const last = rows + count * 4; rows < last; rows += 4) {
    const row = load<usize>(rows);
    const entry = entries + row * size;
    for (let part: usize = 0; part < size; part += 16) v128.store(entry + part, f32x4.splat(0));
    let weight: f32 = 0;
    for (let label: usize = 0, at = row * stride * 4; label < classes; label++, at += 4) {
      const place = entry + <usize>load<f32>(sketch + label * 8) * 4;
      store<f32>(place, load<f32>(place) + load<f32>(gradients + at) * load<f32>(sketch + label * 8, 4));
      weight += load<f32>(curvatures + at);
    }
    store<f32>(entry, weight);
  }
}

/** A leaf's Newton step for each class, held within ±`limit` and then scaled by `rate`. */
export function newtonLeaf(
  leaf: usize,
  gradients: usize,
  curvatures: usize,
  stride: usize,
  rows: usize,
  count: usize,
  ridge: f32,
  limit: f32,
  rate: f32,
): void {
  for (let part: usize = 0; part < stride * 4; part += 16) {
    let gradient = f32x4.splat(0);
    let curvature = f32x4.splat(ridge);
    for (let at = rows, end = rows + count * 4; at < end; at += 4) {
      const own = load<usize>(at) * stride * 4 + part;
      gradient = f32x4.add(gradient, v128.load(gradients + own));
      curvature = f32x4.add(curvature, v128.load(curvatures + own));
    }
    const step = f32x4.pmin(f32x4.splat(limit), f32x4.pmax(f32x4.splat(-limit), f32x4.div(gradient, curvature)));
    v128.store(leaf + part, addProduct(f32x4.splat(0), step, f32x4.splat(-rate)));
  }
}

export function addToRows(scores: usize, stride: usize, leaf: usize, rows: usize, count: usize): void {
  for (const last = rows + count * 4; rows < last; rows += 4) {
    const own = scores + load<usize>(rows) * stride * 4;
    for (let part: usize = 0; part < stride * 4; part += 16) {
      v128.store(own + part, f32x4.add(v128.load(own + part), v128.load(leaf + part)));
    }
  }
}
