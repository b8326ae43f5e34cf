/** From a place on screen to one in a text. Offsets count code points, and a line break is a <br>. */

const WORD = /[\p{L}\p{M}\p{N}]/u;

/**
 * @param {HTMLElement} text
 * @param {{ clientX: number, clientY: number }} point
 * @returns {{ node: Node, offset: number } | null}
 */
export function caretAt(text, { clientX, clientY }) {
  const position = document.caretPositionFromPoint?.(clientX, clientY);
  const range = position ? null : document.caretRangeFromPoint(clientX, clientY);
  const [node, offset] = [position?.offsetNode ?? range?.startContainer, position?.offset ?? range?.startOffset ?? 0];
  return node && text.contains(node) ? { node, offset } : null;
}

/** @type {(text: HTMLElement, caret: { node: Node, offset: number }) => number} */
export function offsetOf(text, { node, offset }) {
  const range = document.createRange();
  range.setStart(text, 0);
  range.setEnd(node, offset);
  return [...range.toString()].length + range.cloneContents().querySelectorAll("br").length;
}

/**
 * What lies between two offsets, less the blanks at its edges. A click takes the whole word, unless it has passed
 * over a sign, which may be so narrow that a drag across it is no more than a click.
 * @param {string} text
 * @param {number} one
 * @param {number} other
 */
export function wordsBetween(text, one, other, isClick = one === other) {
  const letters = [...text];
  let [start, end] = [Math.min(one, other), Math.max(one, other)];
  const takesWord = isClick && letters.slice(start, end).every((letter) => WORD.test(letter) || !letter.trim());
  if (takesWord) [start, end] = [one, one];
  while (takesWord && WORD.test(letters[start - 1] ?? "")) start--;
  while (takesWord && WORD.test(letters[end] ?? "")) end++;
  while (start < end && !letters[start].trim()) start++;
  while (start < end && !letters[end - 1].trim()) end--;
  return start < end ? { start, end } : null;
}
