/** Tags and arcs over a text in a page. Nothing is put into the text itself but a few attributes. */

import { html, put, styled, svg } from "./elements.js";
import { layOut, NAME_HEIGHT } from "./layout.js";
import { measurer, tagOf } from "./tags.js";

/** @import { Layout, Point } from "./layout.js" */

/**
 * @typedef {{ code: string, name: string, isGuess: boolean, fault: string }} Code
 *
 * @typedef {object} DrawnMention
 * @property {string} id
 * @property {HTMLElement[]} spans  Those that hold its words, in order.
 * @property {string} colour
 * @property {string} label  May be empty.
 * @property {string[]} values
 * @property {Code | null} code
 * @property {string} title
 * @property {boolean} isDoubtful
 * @property {boolean} [isFaulty]
 *
 * @typedef {object} DrawnArc
 * @property {string} id
 * @property {string} from  One end may be a mention that is drawn elsewhere.
 * @property {string} to
 * @property {string} name
 * @property {string} colour
 * @property {string} title
 * @property {boolean} isDoubtful
 * @property {boolean} [isDashed]
 * @property {boolean} [isBothWays]
 *
 * @typedef {{ x: number, y: number }} Place
 */

const MARGIN = 36; // as drawing.css has it
const CORNER = 4;
const MOST_LETTERS = 32;
// The first five lie far apart. Red is kept for an arc without a name, and orange for doubt.
const HUES = [205, 148, 262, 85, 325, 295, 115, 355, 175];

/** @type {(number: number) => string} */
export const arcColour = (number) =>
  `oklch(var(--arcloop-${Math.floor(number / HUES.length) % 2 ? "deep" : "vivid"}) ${HUES[number % HUES.length]})`;

/** @type {(rects: DOMRectList) => DOMRect[]} */
const visible = (rects) => [...rects].filter((rect) => rect.width > 0);

/**
 * The top of each line that has words, from the top of the page.
 * @param {HTMLElement} text
 */
function lineTops(text) {
  const [walker, range] = [document.createTreeWalker(text, NodeFilter.SHOW_TEXT), document.createRange()];
  /** @type {number[]} */
  const tops = [];
  while (walker.nextNode()) {
    range.selectNodeContents(walker.currentNode);
    for (const { top, height } of visible(range.getClientRects())) {
      if (top > (tops.at(-1) ?? -Infinity) + height / 2) tops.push(top);
    }
  }
  return tops;
}

/** @type {(tops: number[], y: number) => number} */
function lineAt(tops, y) {
  let [low, high] = [0, tops.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    [low, high] = tops[middle] <= y ? [middle, high] : [low, middle - 1];
  }
  return low;
}

/**
 * The box of a mention's words on their first line.
 * @param {HTMLElement[]} spans
 */
function firstBox(spans) {
  const rects = spans.flatMap((span) => visible(span.getClientRects()));
  if (!rects.length) return null;
  const { left, top, height } = rects[0];
  const right = rects.reduce((most, rect) => (rect.top < top + height / 2 ? Math.max(most, rect.right) : most), left);
  return new DOMRect(left, top, right - left, height);
}

/** @type {(from: Place, to: Place, distance: number) => string} */
function towards(from, to, distance) {
  const share = Math.min(0.5, distance / (Math.hypot(to.x - from.x, to.y - from.y) || 1));
  return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
}

/** @type {(places: Place[]) => string} */
const rounded = (places) =>
  places
    .map((at, n) =>
      n && n < places.length - 1
        ? `L${towards(at, places[n - 1], CORNER)}Q${at.x} ${at.y} ${towards(at, places[n + 1], CORNER)}`
        : `${n ? "L" : "M"}${at.x} ${at.y}`,
    )
    .join("");

/** @type {(tip: Place, before: Place) => string} */
function arrowhead(tip, before) {
  const [dx, dy] = [Math.sign(before.x - tip.x), Math.sign(before.y - tip.y)];
  return `M${tip.x} ${tip.y}l${6 * dx + 3.5 * dy} ${6 * dy + 3.5 * dx}l${-7 * dy} ${-7 * dx}z`;
}

export class Drawing {
  #lines = svg("svg");
  #names = html("div");
  #arcLayer = html("div", { class: "arcloop-arcs" }, this.#lines, this.#names);
  #tagLayer = html("div");
  #litLayer = html("div", { class: "arcloop-lit" });
  /** @type {Map<string, HTMLElement>} */ #tags = new Map();
  /** @type {Map<string, { line: SVGElement, names: HTMLElement[] }>} */ #arcs = new Map();
  /** @type {HTMLElement[]} */ #lifted = [];
  /** @type {HTMLElement[]} */ #litTags = [];
  element = html("div", { class: "arcloop-drawing" }, this.#arcLayer, this.#tagLayer, this.#litLayer);

  /** @param {HTMLElement} text  Its parent must be positioned. */
  constructor(text) {
    this.text = put(text, { "data-arcloop-text": true });
    text.after(this.element);
  }

  /**
   * @param {DrawnMention[]} mentions
   * @param {DrawnArc[]} arcs
   */
  draw(mentions, arcs) {
    const style = getComputedStyle(this.text);
    const measure = measurer(style.fontFamily);
    const [origin, edges, tops] = [this.#origin(), this.text.getBoundingClientRect(), lineTops(this.text)];
    let textHeight = 0;
    const boxes = mentions.flatMap((mention) => {
      const rect = firstBox(mention.spans);
      if (!rect) return [];
      textHeight = Math.max(textHeight, rect.height);
      const [left, right] = [rect.left - origin.x, rect.right - origin.x];
      const line = lineAt(tops, rect.top + rect.height / 2);
      return [{ id: mention.id, mention, left, right, line, ...tagOf(mention, rect.width, measure) }];
    });
    const links = arcs.map((arc) => ({
      ...arc,
      width: measure(arc.name.slice(0, MOST_LETTERS)) + (arc.isDoubtful ? 20 : 10),
      bundle: arc.isBothWays ? arc.id : arc.name,
    }));
    const [left, right] = [edges.left - origin.x + MARGIN, edges.right - origin.x - MARGIN];
    const layout = layOut(boxes, links, { left, right, margin: MARGIN, textHeight });

    const firsts = new Map(boxes.map(({ line, mention }) => [line, mention.spans]));
    this.#lift([...firsts].map(([line, spans]) => [spans[0], layout.rooms.get(line) ?? 0]));
    const { y } = this.#origin();
    const lifted = new Map([...firsts].map(([line, spans]) => [line, (firstBox(spans)?.top ?? 0) - y]));
    /** @type {(point: Point) => Place} */
    const place = ({ x, line, up }) => ({ x, y: Math.round((lifted.get(line) ?? 0) - up) });
    this.#drawTags(layout, new Map(boxes.map((box) => [box.id, box])), place);
    this.#drawArcs(layout, new Map(arcs.map((arc) => [arc.id, arc])), place);
  }

  #origin() {
    return this.element.getBoundingClientRect();
  }

  /**
   * An empty box that is raised within a line makes just that line taller.
   * @param {[HTMLElement, number][]} rooms
   */
  #lift(rooms) {
    for (const span of this.#lifted) {
      put(span, { "data-arcloop-lifted": false }).style.removeProperty("--arcloop-room");
    }
    this.#lifted = rooms.map(([span, room]) =>
      styled(put(span, { "data-arcloop-lifted": true }), { "--arcloop-room": room }),
    );
  }

  /**
   * @param {Layout} layout
   * @param {Map<string, { mention: DrawnMention, parts: import("./elements.js").Child[] }>} contents
   * @param {(point: Point) => Place} place
   */
  #drawTags({ tags }, contents, place) {
    const [stems, drawn] = [new DocumentFragment(), new DocumentFragment()];
    this.#tags.clear();
    for (const { box, left, right, bottom, top } of tags) {
      const content = contents.get(box.id);
      if (!content) continue;
      const { title, colour, isDoubtful, isFaulty } = content.mention;
      const { y } = place({ x: left, line: box.line, up: top });
      const marks = { "data-mention": box.id, "data-doubt": isDoubtful, "data-fault": isFaulty };
      const tag = html("div", { class: "arcloop-tag", title, ...marks }, ...content.parts);
      drawn.append(styled(tag, { left, top: y, width: right - left, height: top - bottom, "--colour": colour }));
      this.#tags.set(box.id, tag);
      const stem = { left: box.left, top: y + top - bottom, width: box.right - box.left, height: bottom };
      if (bottom) stems.append(styled(html("div", { class: "arcloop-stem" }), { ...stem, "--colour": colour }));
    }
    this.#tagLayer.replaceChildren(stems, drawn);
  }

  /**
   * @param {Layout} layout
   * @param {Map<string, DrawnArc>} arcs
   * @param {(point: Point) => Place} place
   */
  #drawArcs({ paths, names }, arcs, place) {
    const [lines, boxes] = [new DocumentFragment(), new DocumentFragment()];
    this.#arcs.clear();
    for (const { id, colour, isDashed, isBothWays } of arcs.values()) {
      const places = paths.get(id)?.map(place);
      if (!places) continue;
      const [d, [tip, beforeTip]] = [rounded(places), [...places].reverse()];
      const heads = arrowhead(tip, beforeTip) + (isBothWays ? arrowhead(places[0], places[1]) : "");
      const line = svg(
        "g",
        { "data-arc": id },
        svg("path", { class: "arcloop-reach", d }),
        svg("path", { class: "arcloop-line", d, "data-dashed": isDashed }),
        svg("path", { class: "arcloop-head", d: heads }),
      );
      lines.append(styled(line, { "--colour": colour }));
      this.#arcs.set(id, { line, names: [] });
    }
    for (const name of names) {
      const [arc, { x, y }] = [arcs.get(name.links[0].id), place(name)];
      if (!arc) continue;
      const marks = {
        "data-arc": arc.id,
        "data-doubt": arc.isDoubtful && !name.isRepeat,
        "data-repeat": name.isRepeat,
      };
      const title = name.isRepeat ? null : arc.title;
      const box = html("div", { class: "arcloop-name", title, ...marks }, arc.name.slice(0, MOST_LETTERS));
      const left = Math.round(x - name.width / 2);
      boxes.append(styled(box, { left, top: y - NAME_HEIGHT / 2, width: name.width, "--colour": arc.colour }));
      for (const link of name.links) this.#arcs.get(link.id)?.names[name.isRepeat ? "push" : "unshift"](box);
    }
    this.#lines.replaceChildren(lines);
    this.#names.replaceChildren(boxes);
  }

  /** @type {(mention: string) => HTMLElement | undefined} */
  tagOf(mention) {
    return this.#tags.get(mention);
  }

  /** @type {(arc: string) => HTMLElement | undefined} */
  nameOf(arc) {
    return this.#arcs.get(arc)?.names[0];
  }

  /**
   * Dims every arc but these, or none if there is no mention. All are dimmed at once, and the lit ones drawn again on
   * top, so it is as quick among many arcs as among few.
   * @param {string[]} mentions
   * @param {string[]} arcs
   */
  light(mentions, arcs) {
    for (const tag of this.#litTags) put(tag, { "data-lit": false });
    this.#litTags = mentions.flatMap((id) => this.#tags.get(id) ?? []).map((tag) => put(tag, { "data-lit": true }));
    const lit = arcs.flatMap((id) => this.#arcs.get(id) ?? []);
    const names = [...new Set(lit.flatMap((arc) => arc.names))].map((name) => name.cloneNode(true));
    this.#litLayer.replaceChildren(svg("svg", {}, ...lit.map((arc) => arc.line.cloneNode(true))), ...names);
    put(this.#arcLayer, { "data-dimmed": mentions.length > 0 });
  }

  /** Leaves the text as it was found. */
  remove() {
    this.#lift([]);
    put(this.text, { "data-arcloop-text": false });
    this.element.remove();
  }
}
