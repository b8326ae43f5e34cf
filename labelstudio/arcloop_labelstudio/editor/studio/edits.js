/** Every change that the script makes to an annotation. Each must be made within `asOneStep`. */

import { DOUBTFUL, GUESS, namesIn, resultOf } from "./reading.js";
import { pointsTo, sameName } from "./schema.js";

/** @import { Arc, Mention, Reading } from "./reading.js" */
/** @import { Label, Schema, Value } from "./schema.js" */
/** @import { Annotation, Doubts, Item, Region, Relation, Tag, TextTag } from "./types.js" */

const HOLD = "arcloop";

/**
 * Makes the changes as one step of undo, or not at all.
 * @template Made
 * @param {Annotation} annotation
 * @param {() => Made} change
 * @param {number} [step]  If the history is still at this step, the changes become part of it.
 */
export function asOneStep({ history }, change, step) {
  history.freeze(HOLD);
  try {
    const made = change();
    history.setReplaceNextUndoState(history.undoIdx > 0 && history.undoIdx === step);
    history.unfreeze(HOLD);
    return made;
  } catch (error) {
    history.set(history.undoIdx);
    history.safeUnfreeze(HOLD);
    throw error;
  }
}

export class Edits {
  /**
   * @param {Annotation} annotation
   * @param {Schema} schema
   */
  constructor(annotation, schema) {
    this.annotation = annotation;
    this.schema = schema;
  }

  /** @type {(region: Region, tag: Tag, names: string[]) => void} */
  #put(region, tag, names) {
    const result = resultOf(region, tag);
    if (JSON.stringify(namesIn(result)) === JSON.stringify(names)) return;
    if (!result) {
      region.addResult({
        from_name: tag,
        to_name: region.object,
        type: tag.resultType,
        value: { [tag.valueType]: names },
      });
    } else if (names.length) result.setValue(names);
    else region.removeResult(result);
    if (this.annotation.highlightedNode === region) tag.updateFromResult?.(names);
    region.updateOriginOnEdit();
    region.updateAppearenceFromState();
  }

  /**
   * What is added goes in first, since the editor deletes a region that is left with nothing.
   * @type {(region: Region, removed: Label[], added: Label[]) => void}
   */
  #exchange(region, removed, added) {
    for (const tag of new Set([...added, ...removed].map((label) => label.tag))) {
      const on = (/** @type {Label[]} */ labels) =>
        labels.filter((label) => label.tag === tag).map((label) => label.stored);
      const kept = namesIn(resultOf(region, tag)).filter((name) => !on([...removed, ...added]).includes(name));
      const isValue = added.some((label) => "attribute" in label); // a region takes the colour of its first label
      this.#put(region, tag, isValue ? [...kept, ...on(added)] : [...on(added), ...kept]);
    }
  }

  /** @type {(mention: Mention, label: Label) => void} */
  relabel(mention, label) {
    this.#exchange(
      mention.region,
      mention.labels.filter(({ tag }) => tag === label.tag),
      [label],
    );
  }

  /**
   * Takes the value away, or gives it in place of those that it excludes. A retired label counts as its value.
   * @type {(mention: Mention, value: Value) => void}
   */
  toggle(mention, value) {
    const siblings = mention.values.filter(({ attribute }) => attribute === value.attribute);
    const same = siblings.filter(({ name }) => sameName(name, value.name));
    const excluded = siblings.filter(({ name }) => value.partners && !value.partners.includes(name));
    this.#exchange(mention.region, same.length ? same : excluded, same.length ? [] : [value]);
  }

  /**
   * Leaves this as the mention's only code, or with an empty text none.
   * @type {(mention: Mention, text: string) => void}
   */
  setCode({ region, codeBox }, text) {
    if (codeBox) this.#put(region, codeBox, text ? [text] : []);
    for (const picker of this.schema.codePickers) this.#put(region, picker, []);
  }

  /** @type {(region: Region, change: (doubts: Doubts) => Partial<Doubts>) => void} */
  #dispel(region, change) {
    const before = region.meta.arcloop ?? { mention: "", arcs: [] };
    const arcloop = { ...before, ...change(before) };
    const isInDoubt = arcloop.mention || arcloop.arcs.length;
    const text = region.meta.text?.filter((note) => isInDoubt || !note.startsWith(DOUBTFUL)) ?? [];
    region.$treenode.applyPatches([{ op: "replace", path: "/meta", value: { ...region.meta, text, arcloop } }]);
  }

  /** @param {Mention} mention */
  confirm(mention) {
    this.#dispel(mention.region, () => ({ mention: "" }));
    if (mention.codeBox && mention.typed.some((text) => text.includes(GUESS))) {
      const known = mention.typed.map((text) => text.replace(`${GUESS}check it`, "").replace(GUESS, " – "));
      this.#put(mention.region, mention.codeBox, known);
    }
  }

  /** @type {(arc: Arc, name: string) => void} */
  name({ relation, from, to, doubt, name: before }, name) {
    if (name !== before) relation.setRelations([name]);
    if (doubt) this.#dispel(from.region, ({ arcs }) => ({ arcs: arcs.filter((arc) => arc.to !== to.id) }));
  }

  /**
   * The editor keeps one arc for each ordered pair, so it may give none.
   * @type {(from: Region, to: Region, names: Iterable<string>) => Relation | undefined}
   */
  addArc(from, to, [...names]) {
    const relation = this.annotation.relationStore.addRelation(from, to);
    if (names.length) relation?.setRelations(names);
    return relation;
  }

  /** @param {Arc} arc */
  removeArc({ relation }) {
    this.annotation.relationStore.deleteRelation(relation);
  }

  /**
   * The same arc between other ends. If they have one already, that gains its names.
   * @type {(arc: Arc, from: Region, to: Region) => Relation | undefined}
   */
  move(arc, from, to) {
    const [names, isBothWays] = [[...(arc.relation.labels ?? [])], arc.relation.direction === "bi"];
    this.removeArc(arc);
    if (from === to) return undefined;
    const moved = this.addArc(from, to, names);
    if (isBothWays) moved?.rotateDirection();
    const there = this.annotation.relationStore.relations.find(({ node1, node2 }) => node1 === from && node2 === to);
    if (!moved) there?.setRelations([...new Set([...(there.labels ?? []), ...names])]);
    return there;
  }

  /**
   * Deleting a labelled mention takes its pieces along. Deleting a piece leaves the others joined.
   * @type {(mention: Mention, reading: Reading) => void}
   */
  remove(mention, { mentions, arcs }) {
    const head = mentions.get(mention.head);
    if (head && head !== mention) {
      for (const arc of [...arcs.values()].filter(({ from, to }) => from === mention || to === mention)) {
        const [from, to] = [arc.from, arc.to].map((end) => (end === mention ? head : end).region);
        this.move(arc, from, to);
      }
    }
    const gone = [...mentions.values()].filter((each) => each === mention || each.head === mention.id);
    for (const { region } of gone) region.deleteRegion();
  }

  /**
   * Makes `other` a piece of `head`, which takes over its arcs, and any code or value of a kind that it lacks.
   * @type {(head: Mention, other: Mention, reading: Reading) => void}
   */
  join(head, other, { arcs }) {
    const { partArc } = this.schema;
    for (const arc of [...arcs.values()].filter(({ from, to }) => from === other || to === other)) {
      const [from, to] = [arc.from, arc.to].map((end) => (end === other ? head : end).region);
      if (arc.name !== partArc || from === to) this.move(arc, from, to);
    }
    const lacking = other.values.filter(({ attribute }) => head.values.every((own) => own.attribute !== attribute));
    this.#exchange(head.region, [], lacking);
    if (!head.typed.length && !head.picked.length) this.setCode(head, other.typed[0] ?? other.picked[0] ?? "");
    this.setCode(other, "");
    this.#exchange(other.region, [...other.labels, ...other.values], this.#pieceLabels(other.region.object));
    this.addArc(other.region, head.region, [partArc]);
  }

  /** @type {(text: TextTag) => Label[]} */
  #pieceLabels(text) {
    return this.schema.labels
      .filter(({ tag, stored }) => stored === this.schema.pieceLabel && pointsTo(tag, text))
      .slice(0, 1);
  }

  /** @type {(head: Mention, start: number, end: number) => void} */
  addPiece(head, start, end) {
    const text = head.region.object;
    const id = `piece${Math.random().toString(36).slice(2, 12)}`;
    const items = this.#pieceLabels(text).map(({ tag, stored }) => {
      const value = { start, end, text: [...text._value].slice(start, end).join(""), labels: [stored] };
      return { id, type: "labels", from_name: tag.name, to_name: text.name, origin: "manual", value };
    });
    this.addRegions(text, items);
    const piece = this.annotation.regions.find((region) => region.cleanId === id);
    if (piece) this.addArc(piece, head.region, [this.schema.partArc]);
  }

  /** @type {(text: TextTag, items: Item[]) => void} */
  addRegions(text, items) {
    if (!items.length) return;
    this.annotation.deserializeResults(items);
    text.needsUpdate();
    this.annotation.updateAppearenceFromState();
  }
}
