import { drawBelow, drawInto, seedDraws } from "./draws";
import { beginNode, bestCut, clearCounts, countRanks, heaviestClass, occupied, orderByShare, present } from "./gini";

export { useGiniScratch } from "./gini";

/** With more than two classes, categories are ordered by this many of them in turn, at most. */
const MOST_ORDERS: usize = 8;
const SHARES = memory.data(256);

// A column is four words: the address of its ranks, the address of their values, their number, and 1 if it splits by subsets.
let columns: usize = 0;
let featureOrder: usize = 0;
let featureCount: usize = 0;
let tries: usize = 0;

/** `order` lists the features, and is reshuffled as nodes draw `triesPerNode` of them. */
export function useForestColumns(columnWords: usize, order: usize, count: usize, triesPerNode: usize, seed: u32): void {
  columns = columnWords;
  featureOrder = order;
  featureCount = count;
  tries = triesPerNode;
  seedDraws(seed);
}

/**
 * Draws as many groups as there are, with replacement, and writes a sample for each row: the drawn ones from the front,
 * the others from the back. Returns how many are in the bag. `draws` is a word for each group.
 */
export function drawBag(
  samples: usize,
  rows: usize,
  labels: usize,
  groups: usize,
  groupCount: usize,
  draws: usize,
): usize {
  memory.fill(draws, 0, groupCount * 4);
  for (let drawn: usize = 0; drawn < groupCount; drawn++) {
    const at = draws + inline.always(drawBelow(groupCount)) * 4;
    store<i32>(at, load<i32>(at) + 1);
  }
  let inside: usize = 0;
  for (let row: usize = 0; row < rows; row++) {
    const times = load<u32>(draws + load<usize>(groups + row * 4) * 4);
    const sample = samples + select<usize>(inside, rows - 1 - (row - inside), times > 0) * 8;
    store<usize>(sample, row);
    store<u32>(sample, load<u32>(labels + row * 4) | (times << 16), 4);
    inside += <usize>(times > 0);
  }
  return inside;
}

// The best split of the node in hand: a number's last rank on the left, or the set of categories on the left.
let threshold: f32 = 0;
let lastLeft: usize = 0;
let leftSet: u64 = 0;

/** Returns the feature, or −1 if all that were drawn are constant here. */
function findSplit(from: usize, to: usize): i32 {
  let best = -1;
  let firstRight: usize = 0;
  for (let tried: usize = 0; tried < tries; tried++) {
    const feature = inline.always(drawInto(featureOrder, tried, featureCount));
    const column = columns + feature * 16;
    const size = countRanks(load<usize>(column), load<usize>(column, 8), from, to);
    if (load<usize>(column, 12) !== 0) {
      if (size > 1 && findSubset(size)) best = <i32>feature;
    } else {
      const taken = bestCut(size);
      if (taken > 0) {
        best = <i32>feature;
        lastLeft = load<usize>(occupied + taken * 4 - 4);
        firstRight = load<usize>(occupied + taken * 4);
        leftSet = 0;
      }
    }
    clearCounts(size);
  }
  if (best >= 0 && leftSet === 0) cutMidway(load<usize>(columns + best * 16, 4), firstRight);
  return best;
}

function findSubset(size: usize): bool {
  let found = false;
  for (let place: usize = 0; place < (present === 2 ? 1 : min(present, MOST_ORDERS)); place++) {
    orderByShare(size, place, SHARES);
    const taken = bestCut(size);
    if (taken === 0) continue;
    found = true;
    leftSet = 0;
    for (let at: usize = 0; at < taken; at++) leftSet |= (<u64>1) << (<u64>load<usize>(occupied + at * 4));
  }
  return found;
}

/** Also moves `lastLeft` up to the threshold, for the rows out of the bag that fall between the two sides. */
function cutMidway(values: usize, firstRight: usize): void {
  const low = load<f32>(values + lastLeft * 4);
  const high = load<f32>(values + firstRight * 4);
  const middle = <f32>((<f64>low + <f64>high) / 2);
  threshold = middle < high ? middle : low;
  for (let span = firstRight - lastLeft; span > 1; span -= span >> 1) {
    lastLeft += select<usize>(span >> 1, 0, load<f32>(values + (lastLeft + (span >> 1)) * 4) <= threshold);
  }
}

/** Moves the samples that go left to the front, without a branch, and returns where they end. */
function partition(ranks: usize, from: usize, to: usize): usize {
  const set = leftSet;
  const last = lastLeft;
  let middle = from;
  for (; from < to; from += 8) {
    const sample = load<u64>(from);
    const rank = load<usize>(ranks + <usize>sample * 4);
    store<u64>(from, load<u64>(middle));
    store<u64>(middle, sample);
    middle += (set !== 0 ? <usize>(set >> <u64>rank) & 1 : <usize>(rank <= last)) << 3;
  }
  return middle;
}

function pend(task: usize, node: usize, from: usize, to: usize, outFrom: usize, outTo: usize): usize {
  store<usize>(task, node);
  store<usize>(task, from, 4);
  store<usize>(task, to, 8);
  store<usize>(task, outFrom, 12);
  store<usize>(task, outTo, 16);
  return task + 20;
}

/**
 * Grows a tree to full depth on the first `inside` samples, and adds its vote on each of the others to `votes`, rows ×
 * classes. A node is six words: feature or −1, left child or class, threshold, a spare, and the set of categories that go
 * left. `stack` holds five words for each row. Returns the number of nodes.
 */
export function growForestTree(
  nodes: usize,
  samples: usize,
  inside: usize,
  rows: usize,
  votes: usize,
  classes: usize,
  stack: usize,
): usize {
  let count: usize = 1;
  let top = pend(stack, nodes, samples, samples + inside * 8, samples + inside * 8, samples + rows * 8);
  while (top > stack) {
    top -= 20;
    const node = load<usize>(top);
    const from = load<usize>(top, 4);
    const to = load<usize>(top, 8);
    const outFrom = load<usize>(top, 12);
    const outTo = load<usize>(top, 16);
    beginNode(from, to);
    const feature = present > 1 ? findSplit(from, to) : -1;
    store<i32>(node, feature);
    if (feature < 0) {
      const label = heaviestClass(present > 1 ? drawBelow(present) : 0);
      store<usize>(node, label, 4);
      for (let sample = outFrom; sample < outTo; sample += 8) {
        const vote = votes + (load<usize>(sample) * classes + label) * 4;
        store<f32>(vote, load<f32>(vote) + 1);
      }
      continue;
    }
    store<usize>(node, count, 4);
    store<f32>(node, threshold, 8);
    store<u64>(node, leftSet, 16);
    const ranks = load<usize>(columns + feature * 16);
    const middle = partition(ranks, from, to);
    const outMiddle = partition(ranks, outFrom, outTo);
    top = pend(top, nodes + (count + 1) * 24, middle, to, outMiddle, outTo);
    top = pend(top, nodes + count * 24, from, middle, outFrom, outMiddle);
    count += 2;
  }
  return count;
}
