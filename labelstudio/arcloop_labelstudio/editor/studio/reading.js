/** An annotation as plain mentions and arcs. A reading is thrown away at each change, since undo replaces the nodes. */

import { pointsTo } from "./schema.js";

/** @import { Label, Schema, Value } from "./schema.js" */
/** @import { Annotation, Node, Region, Relation, Result, Tag, TextTag } from "./types.js" */

/**
 * @typedef {{ tag: TextTag, element: HTMLElement }} Text
 *
 * @typedef {object} Mention  One region. A mention with a gap has several, and the labelled one is their `head`.
 * @property {string} id
 * @property {Region} region
 * @property {string} words
 * @property {Label[]} labels
 * @property {Value[]} values
 * @property {string[]} otherValues  Those that only the editor's own controls can set.
 * @property {Tag | undefined} codeBox
 * @property {string[]} typed  What is in the code box.
 * @property {string[]} picked  The codes chosen in a list.
 * @property {boolean} isPiece
 * @property {string} head
 * @property {string} doubt  Why it is in doubt, or nothing.
 *
 * @typedef {{ id: string, relation: Relation, from: Mention, to: Mention, name: string, doubt: string }} Arc
 * @typedef {{ mentions: Map<string, Mention>, arcs: Map<string, Arc> }} Reading  Both are in the order of the text.
 */

export const DOUBTFUL = "Doubtful: ";
export const GUESS = " – a guess: ";

/**
 * @template {Node} Living
 * @param {Living | null | undefined} node
 * @returns {node is Living}
 */
export function isAlive(node) {
  return Boolean(node?.$treenode?.isAlive);
}

/**
 * The texts on screen. None if regions can be drawn on anything else, whose arcs only the editor can show.
 * @param {Annotation} annotation
 * @returns {Text[]}
 */
export function textsOf(annotation) {
  const controls = [...annotation.names.values()];
  const isText = (/** @type {TextTag} */ tag) => tag.type === "text";
  if (annotation.objects.some((tag) => !isText(tag) && controls.some((control) => pointsTo(control, tag)))) return [];
  return annotation.objects.flatMap((tag) => {
    const element = tag.mountNodeRef?.current;
    const isLabelled = controls.some((control) => control.type === "labels" && pointsTo(control, tag));
    return isLabelled && element?.isConnected ? [{ tag, element }] : [];
  });
}

/** @type {(result: Result | undefined) => string[]} */
export function namesIn(result) {
  const value = result?.mainValue ?? [];
  return typeof value === "string"
    ? [value]
    : [...value].map((each) => (typeof each === "string" ? each : each[each.length - 1]));
}

/** @type {(region: Region, tag: Tag | undefined) => Result | undefined} */
export const resultOf = (region, tag) => region.results.find((result) => result.from_name === tag);

/** @type {(region: Region) => string} */
export const contentOf = (region) => JSON.stringify(region.results.map(namesIn));

/** @type {(region: Region, firstSeen: Map<string, string>) => string} */
function doubtOf(region, firstSeen) {
  const { arcloop, text } = region.meta;
  // A suggestion of release 0.2.0 has only the note.
  const why = arcloop ? arcloop.mention : text?.find((note) => note.startsWith(DOUBTFUL))?.slice(DOUBTFUL.length);
  // The origin misses a first value that is ticked in the editor's own controls.
  const isUntouched = why && region.origin === "prediction" && firstSeen.get(region.cleanId) === contentOf(region);
  return isUntouched ? why : "";
}

/** @type {(region: Region, schema: Schema, firstSeen: Map<string, string>) => Mention} */
function mentionOf(region, schema, firstSeen) {
  const ticked = new Map(region.results.map((result) => [result.from_name, namesIn(result)]));
  const has = (/** @type {Label} */ { tag, stored }) => ticked.get(tag)?.includes(stored);
  const labels = schema.labels.filter(has);
  const codeBox = schema.codeBoxes.find((tag) => pointsTo(tag, region.object));
  const typed = ((codeBox && ticked.get(codeBox)) ?? []).filter((text) => text.trim());
  const isOther = (/** @type {Tag} */ tag) =>
    ["choices", "taxonomy"].includes(tag.type) &&
    !schema.codePickers.includes(tag) &&
    !schema.values.some((value) => value.tag === tag);
  return {
    id: region.cleanId,
    region,
    words: (region.text ?? "").replace(/(\s|\\n)+/g, " ").trim(),
    labels,
    values: schema.values.filter(has),
    otherValues: [...ticked].flatMap(([tag, names]) => (isOther(tag) ? names : [])),
    codeBox,
    typed,
    picked: schema.codePickers.flatMap((tag) => ticked.get(tag) ?? []),
    isPiece: labels.length === 1 && labels[0].stored === schema.pieceLabel,
    head: region.cleanId,
    doubt: doubtOf(region, firstSeen) || (typed.some((text) => text.includes(GUESS)) ? "its code is a guess." : ""),
  };
}

/** @type {(mentions: Map<string, Mention>, parts: Arc[]) => void} */
function findHeads(mentions, parts) {
  for (let isGrowing = true; isGrowing; ) {
    isGrowing = false;
    for (const [piece, other] of parts.flatMap(({ from, to }) => [
      [from, to],
      [to, from],
    ])) {
      if (mentions.get(piece.head)?.isPiece && !mentions.get(other.head)?.isPiece) {
        [piece.head, isGrowing] = [other.head, true];
      }
    }
  }
}

/**
 * @param {Annotation} annotation
 * @param {Schema} schema
 * @param {Map<string, string>} firstSeen  From a region's id to its `contentOf` when the task was opened.
 * @returns {Reading}
 */
export function read(annotation, schema, firstSeen) {
  const textOf = (/** @type {Region} */ region) => annotation.objects.indexOf(region.object);
  const regions = annotation.regions
    .filter((region) => region.type === "richtextregion")
    .sort((a, b) => textOf(a) - textOf(b) || a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  const mentions = new Map(regions.map((region) => [region.cleanId, mentionOf(region, schema, firstSeen)]));
  const arcs = annotation.relationStore.relations.flatMap((relation) => {
    const ends = [relation.node1, relation.node2].map((region) => mentions.get(region.cleanId));
    const [from, to] = relation.direction === "left" ? ends.reverse() : ends;
    if (!from || !to) return [];
    const names = [...(relation.labels ?? [])];
    const doubt = from.region.meta.arcloop?.arcs.find((arc) => arc.to === to.id && names.includes(arc.name))?.why ?? "";
    return [{ id: relation.id, relation, from, to, name: names.join(", "), doubt }];
  });
  findHeads(
    mentions,
    arcs.filter((arc) => arc.name && arc.name === schema.partArc),
  );
  const places = new Map([...mentions.values()].map((mention, place) => [mention, place]));
  const placeOf = (/** @type {Mention} */ mention) => places.get(mention) ?? 0;
  arcs.sort((a, b) => placeOf(a.to) - placeOf(b.to) || placeOf(a.from) - placeOf(b.from));
  return { mentions, arcs: new Map(arcs.map((arc) => [arc.id, arc])) };
}
