/** Stacking stretches of a line so that none covers another. */

/** @typedef {{ left: number, right: number }} Stretch */

/** @type {(one: Stretch, other: Stretch, gap?: number) => boolean} */
export const overlap = (one, other, gap = 0) => one.left < other.right + gap && other.left < one.right + gap;

/** @type {(stretch: Stretch) => number} */
export const widthOf = ({ left, right }) => right - left;

/** @type {(stretch: Stretch) => number} */
export const middleOf = ({ left, right }) => (left + right) / 2;

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @type {<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key) => Map<Key, Item[]>} */
export const grouped = (items, keyOf) => {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
};

/**
 * A height for each stretch: the lowest that is at or above its floor, and `pitch` from each stretch that it overlaps.
 * The short ones choose first, so an arc passes over those that it encloses.
 * @param {(Stretch & { floor: number })[]} stretches
 * @param {number} pitch
 */
export function packLanes(stretches, pitch) {
  const heights = stretches.map(() => 0);
  const order = [...stretches.keys()].sort((a, b) => widthOf(stretches[a]) - widthOf(stretches[b]));
  order.forEach((index, nPlaced) => {
    const near = order.slice(0, nPlaced).filter((other) => overlap(stretches[index], stretches[other]));
    let height = stretches[index].floor;
    for (const taken of near.map((other) => heights[other]).sort((a, b) => a - b)) {
      if (Math.abs(taken - height) < pitch) height = taken + pitch;
    }
    heights[index] = height;
  });
  return heights;
}

/**
 * The widest part of a stretch that none of the others covers, or all of it if that part is narrower than `least`.
 * @param {Stretch} whole
 * @param {Stretch[]} others
 * @param {number} least
 * @returns {Stretch}
 */
export function widestGap(whole, others, least) {
  const edges = others.filter((other) => overlap(whole, other)).sort((a, b) => a.left - b.left);
  let [widest, left] = [{ left: 0, right: 0 }, whole.left];
  for (const edge of [...edges, { left: whole.right, right: whole.right }]) {
    if (edge.left - left > widthOf(widest)) widest = { left, right: edge.left };
    left = Math.max(left, edge.right);
  }
  return widthOf(widest) < least ? whole : widest;
}

/**
 * The place nearest to `wanted` within a stretch that passes the test, or `wanted` if none does.
 * @param {number} wanted
 * @param {Stretch} within
 * @param {(place: number) => boolean} isFree
 */
export function nearestFree(wanted, within, isFree) {
  for (let distance = 0; distance <= widthOf(within); distance += 3) {
    for (const place of [wanted - distance, wanted + distance]) {
      if (within.left <= place && place <= within.right && isFree(place)) return place;
    }
  }
  return wanted;
}
