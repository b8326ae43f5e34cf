/** What the labelling config offers, read as config/reader.py reads it. */

import { arcColour } from "#arcloop/drawing/drawing.js";
import { keysFor } from "../keys.js";

/** @import { Annotation, Option, Tag } from "./types.js" */

/**
 * @typedef {{ tag: Tag, option: Option, stored: string, name: string }} Label
 * @typedef {Label & { attribute: string, partners: string[] | null, isRetired: boolean }} Value
 *   Of an attribute: a choice, or an extra label. It may stand beside its `partners`, or with null beside any.
 * @typedef {{ name: string, full: string, colour: string, key: string, isOffered: boolean }} ArcName
 */

const ASSERTIONS = ["Negated", "Speculated"];
const FRAGMENT = "FRAGMENT";

/** @type {(element: Element | undefined, name: string) => string} */
const setting = (element, name) =>
  [...(element?.attributes ?? [])].find((attribute) => attribute.name.toLowerCase() === name)?.value ?? "";

/** @type {(within: Element | Document | undefined, name: string) => Element[]} */
const tagsIn = (within, name) =>
  [...(within?.querySelectorAll("*") ?? [])].filter((element) => element.tagName.toLowerCase() === name);

export class Schema {
  /** @type {Label[]} */ labels = []; // for mentions, and for their later pieces
  /** @type {Value[]} */ values = [];
  /** @type {Tag[]} */ codeBoxes = [];
  /** @type {Tag[]} */ codePickers = [];
  /** @type {ArcName[]} */ arcNames = [];
  partArc = "";
  pieceLabel = "";

  /**
   * @param {string} config
   * @param {Annotation} annotation
   * @param {RegExp} codeTag
   */
  constructor(config, annotation, codeTag) {
    const xml = new DOMParser().parseFromString(config.trim(), "text/xml");
    this.#readArcs(tagsIn(xml, "relation"));
    /** @type {string[]} */
    const unmarked = [];
    for (const tag of annotation.names.values()) {
      const element = tagsIn(xml, tag.type).find((each) => setting(each, "name") === tag.name);
      if (tag.type === "labels") unmarked.push(...this.#readLabels(tag, element));
      if (!tag.perregion) continue;
      const isForCodes = codeTag.test(tag.name) || setting(element, "codenames") || setting(element, "system");
      if (tag.type === "choices" && !tag.allownested) this.#readChoices(tag, element);
      if (tag.type === "textarea" && isForCodes) this.codeBoxes.push(tag);
      if (tag.type === "taxonomy" && isForCodes) this.codePickers.push(tag);
    }
    const spellings = [FRAGMENT, `+${FRAGMENT}`, ...(this.partArc === FRAGMENT ? ["PART"] : [])];
    if (this.partArc) this.pieceLabel = spellings.find((name) => unmarked.includes(name)) ?? "";
    // Extra labels do not say which of them combine. These two alone never do.
    for (const value of this.values.filter(({ tag }) => tag.type === "labels")) {
      const siblings = this.values.filter(({ attribute }) => attribute === value.attribute);
      if (siblings.every(({ name }) => ASSERTIONS.some((known) => sameName(known, name)))) value.partners = [];
    }
  }

  /** @param {Element[]} elements */
  #readArcs(elements) {
    const plain = elements.filter((element) => !setting(element, "brat")).map((element) => setting(element, "value"));
    this.partArc = ["+part", FRAGMENT].find((name) => plain.includes(name)) ?? "";
    const fullOf = (/** @type {Element} */ element) => setting(element, "brat") || setting(element, "value");
    const fulls = [...new Set(elements.map(fullOf))];
    const offered = elements
      .filter((each) => setting(each, "retired") !== "true")
      .map((each) => setting(each, "value"));
    const keys = keysFor(offered.filter((name) => name !== this.partArc)).set(this.partArc, "+");
    this.arcNames = elements.map((element) => {
      const [name, full] = [setting(element, "value"), fullOf(element)];
      const colour = name === this.partArc ? "var(--arcloop-plain)" : arcColour(fulls.indexOf(full));
      return { name, full, colour, key: keys.get(name) ?? "", isOffered: offered.includes(name) };
    });
  }

  /** @type {(tag: Tag, parent: Element | undefined, kind: string) => [Label, Element | undefined][]} */
  #options(tag, parent, kind) {
    const elements = new Map(tagsIn(parent, kind).map((each) => [setting(each, "value"), each]));
    return (tag.tiedChildren ?? []).map((option) => [
      { tag, option, name: option._value, stored: option.alias ?? option._value },
      elements.get(option._value),
    ]);
  }

  /**
   * Returns the names of those that are not marked as the user's own.
   * @type {(tag: Tag, parent: Element | undefined) => string[]}
   */
  #readLabels(tag, parent) {
    const canAccompany = tag.choice === "multiple" || this.labels.some((label) => label.tag.toname === tag.toname);
    return this.#options(tag, parent, "label").flatMap(([label, element]) => {
      const isOwn = Boolean(setting(element, "brat"));
      const isAssertion = canAccompany && !isOwn && ASSERTIONS.some((name) => sameName(name, label.name));
      const attribute = setting(element, "attribute") || (isAssertion ? "Assertion" : "");
      const isRetired = setting(element, "retired") === "true";
      if (attribute) this.values.push({ ...label, attribute, partners: null, isRetired });
      else this.labels.push(label);
      return isOwn ? [] : [label.stored];
    });
  }

  /** @type {(tag: Tag, parent: Element | undefined) => void} */
  #readChoices(tag, parent) {
    const attribute = (setting(parent, "attribute") || tag.name).replace(/^attribute-/, "");
    const options = this.#options(tag, parent, "choice");
    const combinesAny = tag.choice === "multiple" && !options.some(([, element]) => setting(element, "with"));
    for (const [choice, element] of options) {
      const partners = combinesAny ? null : setting(element, "with").split("|");
      this.values.push({ ...choice, attribute, partners, isRetired: false });
    }
  }

  /** Whether labels are worth writing on the mentions. */
  get hasSeveralLabels() {
    return new Set(this.labels.map(({ stored }) => stored).filter((name) => name !== this.pieceLabel)).size > 1;
  }

  /** The values that the selected mention can be given. */
  get offeredValues() {
    return this.values.filter(
      ({ tag, isRetired }) => !isRetired && tag.isVisible !== false && (tag.perRegionVisible?.() ?? true),
    );
  }
}

/** @type {(one: string, other: string) => boolean} */
export const sameName = (one, other) => one.toLowerCase() === other.toLowerCase();

/** @type {(tag: Tag, text: { name: string }) => boolean} */
export const pointsTo = (tag, text) => (tag.toname ?? "").split(/[, ]+/).includes(text.name);
