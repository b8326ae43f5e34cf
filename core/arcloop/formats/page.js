/** Draws the tags and arcs of the page that page.py writes, each text as it comes into sight. */

import { arcColour, Drawing } from "../drawing/drawing.js";

/** @import { DrawnArc, DrawnMention } from "../drawing/drawing.js" */

/**
 * @typedef {object} Drawn
 * @property {(Omit<DrawnMention, "spans"> & { fragments: [number, number][] })[]} mentions
 * @property {(Omit<DrawnArc, "id" | "colour"> & { number: number })[]} arcs
 */

const MOST_MENTIONS = 5000; // in one text, beyond which it stays as it was written

/**
 * Returns a function that draws it again.
 * @param {HTMLElement} sheet
 */
function prepare(sheet) {
  /** @type {Drawn} */
  const drawn = JSON.parse(sheet.dataset.drawn ?? "");
  const text = sheet.querySelector("p");
  if (!text || !drawn.mentions.length || drawn.mentions.length > MOST_MENTIONS) return () => {};
  const marks = [...text.querySelectorAll("mark")];
  const starts = marks.map((mark) => Number(mark.dataset.start));
  const places = new Map(starts.map((start, place) => [start, place]));
  /** @type {(fragment: [number, number]) => HTMLElement[]} */
  const spansOf = ([start, end]) => {
    const spans = [];
    for (let place = places.get(start) ?? marks.length; starts[place] < end && spans.length < 50; place++)
      spans.push(marks[place]);
    return spans;
  };
  /** @type {DrawnMention[]} */
  const mentions = [];
  /** @type {DrawnArc[]} */
  const arcs = drawn.arcs.map((arc, n) => ({ ...arc, id: `arc ${n}`, colour: arcColour(arc.number) }));
  for (const { fragments, ...mention } of drawn.mentions) {
    mentions.push({ ...mention, spans: spansOf(fragments[0]) });
    fragments.slice(1).forEach((fragment, n) => {
      const [id, { title }] = [`${mention.id}+${n}`, mention];
      const part = { from: id, to: mention.id, name: "+part", colour: "var(--arcloop-plain)", isDashed: true };
      mentions.push({ ...mention, id, label: "", values: [], code: null, spans: spansOf(fragment) });
      arcs.push({ ...part, id: `arc ${id}`, title, isDoubtful: false });
    });
  }

  const drawing = new Drawing(text);
  sheet.addEventListener("mouseover", (event) => {
    const over = event.target instanceof Element ? event.target.closest("[data-arc], [data-mention], mark") : null;
    const holder = mentions.filter(({ spans }) => spans.some((span) => span === over)).at(-1);
    const [arc, mention] = [over?.getAttribute("data-arc"), over?.getAttribute("data-mention") ?? holder?.id];
    const lit = arcs.filter(({ id, from, to }) => id === arc || from === mention || to === mention);
    drawing.light(
      [...(mention ? [mention] : []), ...lit.flatMap(({ from, to }) => [from, to])],
      lit.map(({ id }) => id),
    );
  });
  sheet.addEventListener("mouseleave", () => drawing.light([], []));
  return () => drawing.draw(mentions, arcs);
}

export function main() {
  const sheets = [...document.querySelectorAll("div")].filter((element) => element.dataset.drawn);
  /** @type {Map<Element, { draw: () => void, width: number }>} */
  const known = new Map();
  const update = (/** @type {Element} */ sheet) => {
    if (!(sheet instanceof HTMLElement)) return;
    const own = known.get(sheet) ?? { draw: prepare(sheet), width: 0 };
    if (own.width !== sheet.offsetWidth) own.draw();
    known.set(sheet, { ...own, width: sheet.offsetWidth });
  };
  /** @type {Set<Element>} */
  const near = new Set();
  const sight = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries)
        near[isIntersecting ? "add" : "delete"](target.querySelector(".sheet") ?? target);
      near.forEach(update);
    },
    { rootMargin: "50%" },
  );
  for (const sheet of sheets) sight.observe(sheet.parentElement ?? sheet);
  for (const table of document.querySelectorAll("details")) table.open = false;
  addEventListener("resize", () => near.forEach(update));
  // The paper's width is not known to a script, so each text gets one that fits.
  for (const type of ["beforeprint", "afterprint"]) {
    addEventListener(type, () => {
      document.body.classList.toggle("printing", type === "beforeprint");
      sheets.forEach(update);
    });
  }
}
