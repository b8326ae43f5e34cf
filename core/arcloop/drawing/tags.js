/** What is written on a mention's tag, and how much room that takes. */

import { html } from "./elements.js";

/** @import { DrawnMention } from "./drawing.js" */

const HEIGHT = 14;
const BARE_HEIGHT = 6; // of a tag with nothing to say, as where all mentions have one label
const PADDING = 6;
const GAP = 3;
const LEAST_LETTERS = 4;

/** @type {(family: string) => (text: string) => number} */
export function measurer(family) {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  if (!context) throw new Error("Text cannot be measured.");
  context.font = `600 10.5px ${family}`; // as drawing.css has it
  return (text) => Math.ceil(context.measureText(text).width);
}

/** @type {(text: string, n: number) => string} */
const clipped = (text, n) => ([...text].length > n + 1 ? `${[...text].slice(0, n).join("")}…` : text);

/**
 * Names are cut short, the longest first, until they fit on the words or can lose no more. A code never is.
 * @param {DrawnMention} mention
 * @param {number} room  The width of its words.
 * @param {(text: string) => number} measure
 */
export function tagOf({ label, values, code }, room, measure) {
  const chip = code && `${code.code}${code.isGuess ? "?" : ""}`;
  const names = [label, ...values].filter(Boolean);
  const widthAt = (/** @type {number} */ n) =>
    names.reduce((sum, name) => sum + measure(clipped(name, n)) + GAP, PADDING - GAP) +
    values.length * PADDING +
    (chip ? measure(chip) + PADDING + GAP : 0);
  let n = Math.min(40, Math.max(LEAST_LETTERS, ...names.map((name) => name.length)));
  while (n > LEAST_LETTERS && widthAt(n) > room + PADDING) n--;
  const chipLook = { class: "arcloop-code", "data-guess": code?.isGuess, "data-fault": Boolean(code?.fault) };
  const parts = [
    label && html("span", {}, clipped(label, n)),
    chip && html("span", chipLook, chip),
    ...values.map((value) => html("span", { class: "arcloop-value" }, clipped(value, n))),
    code?.name && room - widthAt(n) > 36 && html("span", { class: "arcloop-code-name" }, code.name),
  ];
  return { parts, tagWidth: widthAt(n), tagHeight: parts.some(Boolean) ? HEIGHT : BARE_HEIGHT };
}
