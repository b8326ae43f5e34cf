/**
 * Where tags and arcs go. It knows no page: boxes go in, and places come out.
 *
 * Each mention has a tag on top of its words, and that of a nested one stands on its holder's. Arcs run on rails in the
 * room above a line. Neighbouring lines are joined from the underside of the upper mention, and farther ones through
 * a margin, so no arc crosses a word. Arcs that leave one mention under one name share a rail as far as they can.
 */

import { clamp, grouped, middleOf, nearestFree, overlap, packLanes, widestGap, widthOf } from "./packing.js";

/** @import { Stretch } from "./packing.js" */

/**
 * @typedef {Stretch & { id: string, line: number, tagWidth: number, tagHeight: number }} Box
 *   A mention's words on their first line. Lines without words are not counted.
 * @typedef {{ id: string, from: string, to: string, width: number, bundle: string }} Link
 *   An arc, with the width of its name. One end may be no box. Only links of one `bundle` share a rail.
 * @typedef {Stretch & { margin: number, textHeight: number }} Frame
 * @typedef {{ x: number, line: number, up: number }} Point  `up` is the height above the top of the line's words.
 * @typedef {Stretch & { box: Box, bottom: number, top: number }} Tag
 * @typedef {Point & { links: Link[], width: number, isRepeat: boolean }} Name  A repeat stands at a far arc's start.
 * @typedef {{ rooms: Map<number, number>, tags: Tag[], paths: Map<string, Point[]>, names: Name[] }} Layout
 *
 * @typedef {{ tag: Tag, isUnder: boolean, heading: number, x: number }} Port  Where arcs meet a mention.
 * @typedef {{ side: number, first: number, last: number, x: number }} Track  A way down a margin.
 * @typedef {{ links: Link[], end: Port | Track, isRepeat: boolean, room: Stretch, up: number }} Stop
 *   Where links leave a rail. `room` is where the middle of their name may stand.
 * @typedef {{ line: number, start: Port | Track, stops: Stop[] }} Rail
 * @typedef {{ rail: Rail, stop: Stop }} Leg
 */

export const NAME_HEIGHT = 14;
const LANE = NAME_HEIGHT + 2;
const OVER_TAG = 15; // from a tag to the lowest rail, which leaves room for an arrowhead under a name
const PORT_STEP = 10;
const TRACK_STEP = 6;
const CLEAR = 4;

/** @type {<Value>(known: Map<string, Value>, key: unknown[], make: () => Value) => Value} */
const shared = (known, key, make) => {
  const name = JSON.stringify(key);
  const value = known.get(name) ?? make();
  known.set(name, value);
  return value;
};

/**
 * The tags of one line. One that is wider than its words leans to whichever side keeps it lowest.
 * @param {Box[]} boxes
 * @param {Frame} frame
 */
function stackTags(boxes, frame) {
  /** @type {Tag[]} */
  const tags = [];
  for (const box of [...boxes].sort((a, b) => widthOf(b) - widthOf(a))) {
    const width = Math.max(widthOf(box), box.tagWidth);
    const choices = [middleOf(box) - width / 2, box.left, box.right - width].map((wanted) => {
      const left = clamp(wanted, Math.min(frame.left, box.left), Math.max(frame.right, box.right) - width);
      const place = { left, right: left + width };
      const bottom = tags.reduce((top, tag) => (overlap(tag, place, -0.5) ? Math.max(top, tag.top + 1) : top), 0);
      return { ...place, box, bottom, top: bottom + box.tagHeight };
    });
    tags.push(choices.reduce((best, choice) => (choice.bottom < best.bottom ? choice : best)));
  }
  return tags;
}

/** Decides which ports, tracks and rails each link takes, before any of them has a place. */
class Router {
  /** @type {Map<string, Port>} */ ports = new Map();
  /** @type {Map<string, Track>} */ tracks = new Map();
  /** @type {Map<string, Rail>} */ rails = new Map();
  /** @type {Map<string, Leg[]>} */ legs = new Map();

  /**
   * @param {Link[]} links
   * @param {Map<string, Tag>} tags
   * @param {Frame} frame
   */
  constructor(links, tags, frame) {
    const far = [];
    for (const link of links) {
      const [from, to] = [tags.get(link.from), tags.get(link.to)];
      if (from && to && Math.abs(from.box.line - to.box.line) < 2) this.#near(link, from, to);
      else if (from || to) far.push({ link, from, to });
    }
    for (const bundle of grouped(far, ({ link, to }) =>
      JSON.stringify(to ? [link.from, link.bundle] : [link.id]),
    ).values()) {
      const ends = [bundle[0].from, ...bundle.map(({ to }) => to)].filter((tag) => tag !== undefined);
      const side = ends.reduce((sum, tag) => sum + middleOf(tag) - middleOf(frame), 0) < 0 ? -1 : 1;
      const lines = ends.map((tag) => tag.box.line);
      const track = { side, first: Math.min(...lines), last: Math.max(...lines), x: 0 };
      this.tracks.set(bundle[0].link.id, track);
      for (const { link, from, to } of bundle) this.#far(link, from, to, track);
    }
  }

  /** @type {(key: unknown[], tag: Tag, isUnder: boolean, heading: number) => Port} */
  #port(key, tag, isUnder, heading) {
    return shared(this.ports, key, () => ({ tag, isUnder, heading, x: 0 }));
  }

  /** @type {(key: unknown[], line: number, start: Port | Track, end: Port | Track, link: Link) => Leg} */
  #leg(key, line, start, end, link) {
    const rail = shared(this.rails, key, () => ({ line, start, stops: [] }));
    let stop = rail.stops.find((known) => known.end === end);
    if (!stop) {
      stop = { links: [], end, isRepeat: false, room: { left: 0, right: 0 }, up: 0 };
      rail.stops.push(stop);
    }
    stop.links.push(link);
    return { rail, stop };
  }

  /** @type {(link: Link, from: Tag, to: Tag) => void} */
  #near(link, from, to) {
    const line = Math.max(from.box.line, to.box.line);
    const heading = middleOf(to) - middleOf(from) || 1;
    const key = [link.from, link.bundle, line, Math.sign(heading)];
    const start = this.#port(key, from, from.box.line < line, heading);
    const end = this.#port([link.id], to, to.box.line < line, -heading);
    this.legs.set(link.id, [this.#leg(key, line, start, end, link)]);
  }

  /** @type {(link: Link, from: Tag | undefined, to: Tag | undefined, track: Track) => void} */
  #far(link, from, to, track) {
    const [key, heading] = [[link.from, to ? link.bundle : [link.id]], track.side * Number.MAX_SAFE_INTEGER];
    const legs = [];
    if (from) legs.push(this.#leg(key, from.box.line, this.#port(key, from, false, heading), track, link));
    if (from && to) legs[0].stop.isRepeat = true;
    if (to)
      legs.push(this.#leg([...key, to.box.line], to.box.line, track, this.#port([link.id], to, false, heading), link));
    this.legs.set(link.id, legs);
  }
}

/**
 * Spreads a mention's ports over the part of it that no other hides, in the order that makes its arcs nest.
 * @param {Port[]} ports
 * @param {Map<number, Tag[]>} tagsByLine
 */
function placePorts(ports, tagsByLine) {
  const upwards = grouped(ports, (port) => (port.isUnder ? null : port.tag.box.line));
  for (const isUnder of [false, true]) {
    const facing = ports.filter((port) => port.isUnder === isUnder);
    for (const [tag, own] of grouped(facing, (port) => port.tag)) {
      const above = (tagsByLine.get(tag.box.line) ?? []).filter((other) => other.bottom > tag.bottom);
      const hiding = above.map((other) => (isUnder ? other.box : other));
      const open = widestGap(isUnder ? tag.box : tag, hiding, 2 * CLEAR);
      const step = Math.min(PORT_STEP, widthOf(open) / (own.length + 1));
      const lean = Math.max(0, widthOf(open) / 2 - 40 - (own.length * step) / 2);
      const below = isUnder ? (upwards.get(tag.box.line + 1) ?? []) : [];
      own.sort((a, b) => Math.sign(a.heading) - Math.sign(b.heading) || b.heading - a.heading);
      own.forEach((port, place) => {
        const x = middleOf(open) + (place - (own.length - 1) / 2) * step + Math.sign(port.heading) * lean;
        // A line from above and one from below would read as one, were they to meet.
        const taken = [...below, ...(isUnder ? own.slice(0, place) : [])];
        const inside = { left: open.left + 2, right: open.right - 2 };
        port.x = Math.round(nearestFree(x, inside, (at) => taken.every((other) => Math.abs(other.x - at) > 5)));
      });
    }
  }
}

/** @type {(tracks: Track[], frame: Frame) => void} */
function placeTracks(tracks, frame) {
  for (const [side, own] of grouped(tracks, (track) => track.side)) {
    const lanes = packLanes(
      own.map((track) => ({ left: track.first, right: track.last + 1, floor: 0 })),
      1,
    );
    const step = Math.min(TRACK_STEP, (frame.margin - 2 * CLEAR) / (lanes.reduce((a, b) => Math.max(a, b)) + 1));
    own.forEach((track, index) => {
      track.x = (side < 0 ? frame.left : frame.right) + side * (2 * CLEAR + lanes[index] * step);
    });
  }
}

/**
 * A rail as the parts that each need a lane. Stops share one if each name fits between its stop and the one before.
 * @param {Rail} rail
 * @param {Frame} frame
 */
function partsOf({ start, stops }, frame) {
  /** @type {(Stretch & { stops: Stop[], way: number, reach: number })[]} */
  const parts = [];
  for (const stop of [...stops].sort((a, b) => Math.abs(a.end.x - start.x) - Math.abs(b.end.x - start.x))) {
    const [x, half] = [stop.end.x, stop.links[0].width / 2 + CLEAR];
    const way = x < start.x ? -1 : 1;
    let part = parts.find((known) => known.way === way && (x - known.reach) * way >= 2 * half);
    if (!part) {
      part = { stops: [], way, reach: start.x, left: start.x - CLEAR, right: start.x + CLEAR };
      parts.push(part);
    }
    const between = { left: Math.min(x, part.reach), right: Math.max(x, part.reach) };
    const inText = (/** @type {number} */ at) => clamp(at, frame.left + half - CLEAR, frame.right - half + CLEAR);
    const slack = Math.max(0, widthOf(between) / 2 - half);
    stop.room = { left: inText(middleOf(between) - slack), right: inText(middleOf(between) + slack) };
    part.left = Math.min(part.left, x - CLEAR, stop.room.left - half);
    part.right = Math.max(part.right, x + CLEAR, stop.room.right + half);
    part.reach = way < 0 ? part.left : part.right;
    part.stops.push(stop);
  }
  return parts;
}

/**
 * Gives the rails of one line their heights, and returns the names on them, each clear of lines where it can be.
 * @param {Rail[]} rails
 * @param {Tag[]} tags
 * @param {Frame} frame
 * @returns {Name[]}
 */
function placeRails(rails, tags, frame) {
  const parts = rails.flatMap((rail) => partsOf(rail, frame));
  const floorOf = (/** @type {Stretch} */ part) =>
    tags.reduce((top, tag) => (overlap(tag, part) ? Math.max(top, tag.top) : top), 0) + OVER_TAG;
  const heights = packLanes(
    parts.map((part) => ({ ...part, floor: floorOf(part) })),
    LANE,
  );
  parts.forEach((part, index) => {
    for (const stop of part.stops) stop.up = heights[index];
  });
  const uprights = rails.flatMap(({ start, stops }) =>
    stops.flatMap(({ end, up }) => [start, end].flatMap((port) => ("tag" in port ? [{ port, up }] : []))),
  );
  return rails.flatMap(({ line, start, stops }) =>
    stops.map(({ links, end, isRepeat, room, up }) => {
      const { width } = links[0];
      const crossing = uprights.filter((other) => (other.port.isUnder ? other.up < up : other.up > up));
      const isFree = (/** @type {number} */ x) => crossing.every(({ port }) => Math.abs(port.x - x) > width / 2 + 2);
      const isPlain = stops.length === 1 && "tag" in start && "tag" in end;
      const wanted = isPlain ? middleOf(room) : clamp(("tag" in end ? end : start).x, room.left, room.right);
      return { x: nearestFree(wanted, room, isFree), line, up, links, width, isRepeat };
    }),
  );
}

/** @type {(legs: Leg[], frame: Frame) => Point[]} */
function pathOf(legs, frame) {
  /** @type {(end: Port | Track) => Point[]} */
  const footOf = (end) =>
    "tag" in end ? [{ x: end.x, line: end.tag.box.line, up: end.isUnder ? -frame.textHeight : end.tag.top }] : [];
  return legs.flatMap(({ rail: { start, line }, stop: { end, up } }) => [
    ...footOf(start),
    { x: start.x, line, up },
    { x: end.x, line, up },
    ...footOf(end),
  ]);
}

/**
 * `rooms` go from a line to the height that it needs above its words.
 * @param {Box[]} boxes
 * @param {Link[]} links
 * @param {Frame} frame  The text's own edges, and the width of the margin beside each.
 * @returns {Layout}
 */
export function layOut(boxes, links, frame) {
  const byLine = grouped(boxes, (box) => box.line);
  const tagsByLine = new Map([...byLine].map(([line, own]) => [line, stackTags(own, frame)]));
  const tags = [...tagsByLine.values()].flat();
  const router = new Router(links, new Map(tags.map((tag) => [tag.box.id, tag])), frame);
  placePorts([...router.ports.values()], tagsByLine);
  placeTracks([...router.tracks.values()], frame);
  const railsByLine = grouped(router.rails.values(), (rail) => rail.line);
  const names = [...railsByLine].flatMap(([line, rails]) => placeRails(rails, tagsByLine.get(line) ?? [], frame));
  /** @type {Map<number, number>} */
  const rooms = new Map();
  for (const { box, top } of tags) rooms.set(box.line, Math.max(rooms.get(box.line) ?? 0, top));
  for (const { line, up } of names) rooms.set(line, Math.max(rooms.get(line) ?? 0, up + NAME_HEIGHT / 2 + CLEAR));
  return { rooms, tags, names, paths: new Map([...router.legs].map(([id, legs]) => [id, pathOf(legs, frame)])) };
}
