import { addProduct, exp4, LINE, log4 } from "./lanes";

export function softmax(panel: usize, classes: usize, tiles: usize): void {
  for (let quarter: usize = 0; quarter < tiles * 4; quarter++) {
    const start = panel + (quarter >> 2) * classes * LINE + (quarter & 3) * 16;
    const end = start + classes * LINE;
    let top = v128.load(start);
    for (let at = start + LINE; at < end; at += LINE) top = f32x4.pmax(top, v128.load(at));
    for (let at = start; at < end; at += LINE) {
      v128.store(at, inline.always(exp4(f32x4.pmax(f32x4.splat(-40), f32x4.sub(v128.load(at), top)))));
    }
  }
  share(panel, classes, tiles);
}

/** Divides by the sum. Where that is zero or not finite, the classes share equally: no NaN leaves a member. */
export function share(panel: usize, classes: usize, tiles: usize): void {
  const equal = f32x4.splat(1 / <f32>classes);
  for (let quarter: usize = 0; quarter < tiles * 4; quarter++) {
    const start = panel + (quarter >> 2) * classes * LINE + (quarter & 3) * 16;
    const end = start + classes * LINE;
    let total = f32x4.splat(0);
    for (let at = start; at < end; at += LINE) total = f32x4.add(total, v128.load(at));
    const usable = v128.and(f32x4.gt(total, f32x4.splat(1e-37)), f32x4.lt(total, f32x4.splat(f32.MAX_VALUE)));
    const inverse = f32x4.div(f32x4.splat(1), total);
    for (let at = start; at < end; at += LINE) {
      v128.store(at, v128.bitselect(f32x4.mul(v128.load(at), inverse), equal, usable));
    }
  }
}

/** Counts each class's wins among the pairwise decisions. */
export function countWins(wins: usize, classes: usize, decisions: usize, tiles: usize): void {
  memory.fill(wins, 0, tiles * classes * LINE);
  const one = f32x4.splat(1);
  for (let tile: usize = 0; tile < tiles; tile++, wins += classes * LINE) {
    for (let first = wins, end = wins + classes * LINE; first < end; first += LINE) {
      for (let second = first + LINE; second < end; second += LINE, decisions += LINE) {
        for (let lane: usize = 0; lane < LINE; lane += 16) {
          const firstWins = f32x4.gt(v128.load(decisions + lane), f32x4.splat(0));
          v128.store(first + lane, f32x4.add(v128.load(first + lane), v128.and(one, firstWins)));
          v128.store(second + lane, f32x4.add(v128.load(second + lane), v128.andnot(one, firstWins)));
        }
      }
    }
  }
}

/** One tile of pairwise decisions from `sums`, which holds classes − 1 lines for each class's landmarks. */
export function joinPairs(decisions: usize, sums: usize, classes: usize, bias: usize): void {
  for (let first: usize = 0; first < classes; first++) {
    for (let second = first + 1; second < classes; second++, decisions += LINE, bias += 4) {
      const own = sums + (first * (classes - 1) + second - 1) * LINE;
      const other = sums + (second * (classes - 1) + first) * LINE;
      for (let lane: usize = 0; lane < LINE; lane += 16) {
        const both = f32x4.add(v128.load(own + lane), v128.load(other + lane));
        v128.store(decisions + lane, f32x4.add(both, v128.load32_splat(bias)));
      }
    }
  }
}

/** Writes each record's likeliest class as 16 bits, `stride` entries apart. The first wins a tie. */
export function writeVotes(votes: usize, stride: usize, panel: usize, classes: usize, tiles: usize): void {
  for (let quarter: usize = 0; quarter < tiles * 4; quarter++, votes += stride * 8) {
    const start = panel + (quarter >> 2) * classes * LINE + (quarter & 3) * 16;
    let top = v128.load(start);
    let best = i32x4.splat(0);
    for (let index: usize = 1; index < classes; index++) {
      const value = v128.load(start + index * LINE);
      best = v128.bitselect(i32x4.splat(<i32>index), best, f32x4.gt(value, top));
      top = f32x4.pmax(top, value);
    }
    v128.store16_lane(votes, best, 0);
    v128.store16_lane(votes + stride * 2, best, 2);
    v128.store16_lane(votes + stride * 4, best, 4);
    v128.store16_lane(votes + stride * 6, best, 6);
  }
}

/** totals += weight · log(floor + probabilities). */
export function addLogs(totals: usize, probabilities: usize, count: usize, weight: f32, floor: f32): void {
  for (let at: usize = 0; at < count * 4; at += 16) {
    const logs = inline.always(log4(f32x4.add(v128.load(probabilities + at), f32x4.splat(floor))));
    v128.store(totals + at, addProduct(v128.load(totals + at), logs, f32x4.splat(weight)));
  }
}

/** Sets every record of a panel to `values`. */
export function fillPanel(panel: usize, width: usize, values: usize, tiles: usize): void {
  for (let tile: usize = 0; tile < tiles; tile++) {
    for (let column: usize = 0; column < width; column++) {
      const value = v128.load32_splat(values + column * 4);
      for (const end = panel + LINE; panel < end; panel += 16) v128.store(panel, value);
    }
  }
}
