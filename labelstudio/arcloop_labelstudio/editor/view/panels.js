/** What the menu, the code box, the bar and the help have in common. */

import { html, styled } from "#arcloop/drawing/elements.js";
import { clamp } from "#arcloop/drawing/packing.js";

/** @import { Attributes, Child } from "#arcloop/drawing/elements.js" */
/** @import { Session } from "../session.js" */

const GAP = 8;

/** @type {(words: string, most?: number) => string} */
export const shortened = (words, most = 40) =>
  [...words].length > most ? `${[...words].slice(0, most - 1).join("")}…` : words;

/** @type {(words: string) => string} */
export const quoted = (words) => `“${shortened(words)}”`;

/** @type {(name: string | null | undefined) => Child} */
export const key = (name) => name && html("kbd", {}, name);

/** @type {(name: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
export const panel = (name, attributes, ...children) =>
  html("div", { class: `arcloop-panel arcloop-${name}`, ...attributes }, ...children);

/**
 * It acts as the mouse goes down, and never takes the focus, so the keys go on working.
 * @type {(session: Session, act: () => unknown, attributes: Attributes, ...children: Child[]) => HTMLElement}
 */
export function button(session, act, attributes, ...children) {
  const made = html("button", { type: "button", tabindex: -1, ...attributes }, ...children);
  const press = (/** @type {MouseEvent} */ event) => {
    event.preventDefault();
    return !event.button && session.isOpen && act();
  };
  made.addEventListener("mousedown", session.scope.guard(press));
  return made;
}

/** @typedef {{ left: number, right: number, top: number, bottom: number }} Rect */

/**
 * Puts a panel near the first of some things, covering as little of them as it can. It stays within the pane, so Submit
 * stays free.
 * @param {HTMLElement} element
 * @param {Rect[]} things
 * @param {Rect} pane
 * @param {number} [fullHeight]  Of one that will grow.
 */
export function placeBeside(element, things, pane, fullHeight = 0) {
  const room = pane.bottom - pane.top - 2 * GAP;
  styled(element, { "max-height": room });
  const [width, height, [near]] = [
    element.offsetWidth,
    Math.max(element.offsetHeight, Math.min(fullHeight, room)),
    things,
  ];
  const lefts = [near.left - 3 * GAP, ...things.flatMap(({ left, right }) => [right + GAP, left - GAP - width])];
  const tops = things.flatMap(({ top, bottom }) => [bottom + GAP, top - GAP - height]);
  const shared = (/** @type {number[]} */ [a, b, c, d]) => Math.max(0, Math.min(b, d) - Math.max(a, c));
  const places = lefts.flatMap((x) =>
    tops.map((y) => {
      const left = clamp(x, pane.left + GAP, pane.right - width - GAP);
      const top = clamp(y, pane.top + GAP, pane.bottom - height - GAP);
      const covered = things.map(
        (thing) =>
          shared([left, left + width, thing.left, thing.right]) * shared([top, top + height, thing.top, thing.bottom]),
      );
      return { left, top, cost: covered.reduce((a, b) => a + 10 * b, Math.hypot(left - near.left, top - near.bottom)) };
    }),
  );
  const { left, top } = places.reduce((best, place) => (place.cost < best.cost ? place : best));
  styled(element, { left, top });
}
