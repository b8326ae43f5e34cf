import assert from "node:assert/strict";
import { test } from "node:test";
import { layOut, NAME_HEIGHT } from "#arcloop/drawing/layout.js";
import { overlap, packLanes } from "#arcloop/drawing/packing.js";
import { pairsOf, trials } from "./chance.js";

const FRAME = { left: 40, right: 640, margin: 36, textHeight: 20 };
const box = (id, line, left, right, tagWidth = 20) => ({ id, line, left, right, tagWidth, tagHeight: 14 });
const link = (from, to, bundle = "x") => ({ id: `${from}>${to}`, from, to, bundle, width: 20 + 12 * bundle.length });

/** Mentions that nest, cross and repeat, with arcs to any of them, to themselves, or to one in another text. */
function* pages() {
  for (const { seed, below, many, pick } of trials(200)) {
    const boxes = many(25, (place) => {
      const left = FRAME.left + below(590);
      return box(`m${place}`, below(5), left, Math.min(FRAME.right, left + 4 + below(pick([30, 300]))), below(90));
    });
    const ids = [...boxes.map(({ id }) => id), "elsewhere"];
    const drawn = many(45, () => link(pick(ids), pick(ids), pick(["a", "bb", "a long one"])));
    const links = [...new Map(drawn.map((each) => [each.id, each])).values()];
    yield { seed, boxes, links, ...layOut(boxes, links, FRAME) };
  }
}
const PAGES = [...pages()];

test("stretches that overlap are a lane apart, and none is below its floor", () => {
  for (const { seed, below, many } of trials(200)) {
    const stretches = many(20, (place) => ({ left: 9 * place, right: 9 * place + below(90), floor: below(30) }));
    const heights = packLanes(stretches, 16);
    assert.ok(heights.every((height, place) => height >= stretches[place].floor));
    for (const [a, b] of pairsOf([...stretches.keys()])) {
      assert.ok(!overlap(stretches[a], stretches[b]) || Math.abs(heights[a] - heights[b]) >= 16, `seed ${seed}`);
    }
  }
});

test("no name or tag covers another, and each is within its line's room", () => {
  for (const { seed, names, tags, rooms } of PAGES) {
    const written = [
      ...tags.map((tag) => ({ ...tag, line: tag.box.line })),
      ...names.map(({ x, up, width, line }) => {
        return {
          line,
          left: x - width / 2,
          right: x + width / 2,
          bottom: up - NAME_HEIGHT / 2,
          top: up + NAME_HEIGHT / 2,
        };
      }),
    ];
    assert.ok(written.every(({ line, bottom, top }) => bottom >= 0 && top <= rooms.get(line)));
    for (const [a, b] of pairsOf(written)) {
      assert.ok(a.line !== b.line || !overlap(a, b, -0.5) || a.top <= b.bottom || b.top <= a.bottom, `seed ${seed}`);
    }
  }
});

test("every arc joins its mentions, has its name once, and crosses no line of words", () => {
  for (const { seed, links, paths, names, tags, rooms } of PAGES) {
    const tops = [0, 1, 2, 3, 4].map((line) =>
      [...rooms].reduce((sum, [n, room]) => sum + (n <= line ? room : 0), 30 * line),
    );
    for (const { id, from, to } of links.filter((each) => each.id !== "elsewhere>elsewhere")) {
      const path = paths.get(id).map((point) => ({ ...point, y: tops[point.line] - point.up }));
      for (const [end, { x, line }] of [
        [from, path[0]],
        [to, path.at(-1)],
      ]) {
        const tag = tags.find((each) => each.box.id === end);
        assert.ok(!tag || (tag.box.line === line && tag.left - 1 <= x && x <= tag.right + 1), `seed ${seed}`);
      }
      assert.equal(names.filter((name) => !name.isRepeat && name.links.some((each) => each.id === id)).length, 1);
      for (const [a, b] of path.slice(1).map((point, place) => [path[place], point])) {
        const isInMargin = Math.max(a.x, b.x) < FRAME.left || Math.min(a.x, b.x) > FRAME.right;
        const crosses = (top) => Math.min(a.y, b.y) < top + FRAME.textHeight && top < Math.max(a.y, b.y);
        assert.ok((a.x === b.x || a.y === b.y) && (isInMargin || !tops.some(crosses)), `seed ${seed}`);
        assert.ok(FRAME.left - FRAME.margin <= b.x && b.x <= FRAME.right + FRAME.margin);
      }
    }
  }
});

test("arcs of one name from one mention share a lane, and others do not", () => {
  const boxes = [box("a", 0, 40, 90), box("b", 0, 200, 250), box("c", 0, 400, 450)];
  const nLanes = (second) => new Set(layOut(boxes, [link("a", "b"), second], FRAME).names.map(({ up }) => up)).size;
  assert.deepEqual([nLanes(link("a", "c")), nLanes(link("a", "c", "y"))], [1, 2]);
});
