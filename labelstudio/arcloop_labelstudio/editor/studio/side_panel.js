/** Two small aids in the editor's side panel. */

import { put } from "#arcloop/drawing/elements.js";

/** @import { Reading } from "./reading.js" */
/** @import { Annotation, Region } from "./types.js" */

/** @typedef {{ return: Fiber | null, stateNode?: { scrollTo?(to: { key: string }): void, listRef?: object } }} Fiber */

export const arcRows = () => [...document.querySelectorAll(".lsf-relations__item")];

/**
 * Writes on each row of Relations its words and its name. With no reading, it takes them off.
 * @param {Annotation} annotation
 * @param {Reading | null} reading
 */
export function wordRows(annotation, reading) {
  arcRows().forEach((row, place) => {
    const arc = reading?.arcs.get(annotation.relationStore.orderedRelations[place]?.id);
    const nodes = row.querySelector(".lsf-relations__nodes");
    const second = arc && `${arc.name || "no name"} ${arc.relation.direction === "bi" ? "↔" : "→"} ${arc.to.words}`;
    if (nodes) put(nodes, { "data-arcloop-from": arc?.from.words, "data-arcloop-to": second });
    put(row, { "data-arcloop-arc": arc?.id });
  });
}

/**
 * Regions draws only the rows in sight, so it is the list's own component that must be asked to scroll.
 * @param {Region} region
 */
export function scrollRegionsTo(region) {
  const list = document.querySelector(".lsf-outliner-tree .lsf-tree");
  /** @type {Fiber | null} */
  let fiber = Object.entries(list ?? {}).find(([name]) => name.startsWith("__reactFiber"))?.[1] ?? null;
  while (fiber && !fiber.stateNode?.listRef) fiber = fiber.return;
  fiber?.stateNode?.scrollTo?.({ key: region.id });
}
