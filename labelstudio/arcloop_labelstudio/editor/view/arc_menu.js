/** The names for the chosen arc, with the likeliest offered. Nothing is named until a person takes one. */

import { html, put, styled } from "#arcloop/drawing/elements.js";
import { stepped } from "../keys.js";
import { button, key, panel, placeBeside, shortened } from "./panels.js";

/** @import { Point, Session } from "../session.js" */
/** @import { LikelyName } from "../studio/backend.js" */
/** @import { Arc } from "../studio/reading.js" */

const PATIENCE = 2000; // milliseconds, after which the text's own arcs say what to offer
const MOST_IN_A_COLUMN = 7;

export class ArcMenu {
  #element = panel("menu", { role: "menu", "aria-label": "The arc's name", hidden: true });
  /** @type {{ from: string, state: string, names: Record<string, LikelyName> | null } | null} */ #asked = null;
  /** @type {Point | undefined} */ #point; // where a line was clicked
  #offered = ""; // what Enter takes. Once shown it stays, so no answer changes it under the annotator's finger.
  #isImpatient = false;
  #shown = "";

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.names = session.schema.arcNames.filter(({ isOffered }) => isOffered);
    this.keys = this.names.map((name) => name.key);
    this.nColumns = Math.min(3, Math.ceil(this.names.length / MOST_IN_A_COLUMN)) || 1;
    this.stopWaiting = session.scope.later(() => {
      this.#isImpatient = true;
      session.render();
    }, PATIENCE);
  }

  begin() {
    this.session.scope.show(this.#element);
  }

  /**
   * Asks for the names of all arcs from a mention as soon as a drag begins, so the answer is there when it ends.
   * @param {string} from
   */
  askAhead(from) {
    const { session } = this;
    const state = [...session.reading.mentions.values()]
      .map(({ id, region, labels }) => [id, region.startOffset, region.endOffset, labels[0]?.name])
      .join();
    if (this.names.length < 2 || (this.#asked?.from === from && this.#asked.state === state)) return;
    /** @type {{ from: string, state: string, names: Record<string, LikelyName> | null }} */
    const asked = { from, state, names: null };
    this.#asked = asked;
    session.scope.guard(async () => {
      asked.names = (await session.ask(null, { about: "arcs", source: from }))?.names ?? {};
      session.render();
    })();
  }

  /** @type {(from: string, to: string) => LikelyName | undefined} */
  likeliest(from, to) {
    const [source, target] = [from, to].map((id) => this.session.reading.mentions.get(id)?.head ?? id);
    const names = this.#asked?.from === source && this.#asked.names;
    return names && Object.hasOwn(names, target) ? names[target] : undefined;
  }

  /**
   * Without a model's word: the commonest name among the text's arcs between such labels, or else among all.
   * @param {Arc} arc
   */
  #usual({ from, to }) {
    const arcs = [...this.session.reading.arcs.values()];
    const likeness = (/** @type {Arc} */ other) =>
      1 +
      arcs.length *
        (Number(other.from.labels[0] === from.labels[0]) + Number(other.to.labels[0] === to.labels[0])) ** 3;
    const weigh = (/** @type {string} */ name) =>
      arcs.reduce((sum, other) => sum + (other.name === name ? likeness(other) : 0), 0);
    const names = this.names.map(({ name }) => name).filter((name) => name !== this.session.schema.partArc);
    return names.sort((a, b) => weigh(b) - weigh(a))[0] ?? "";
  }

  /** @param {Point} [point] */
  open(point) {
    const { arc } = this.session;
    [this.#point, this.#offered, this.#isImpatient] = [point, arc?.name ?? "", false];
    if (!arc || arc.name) return;
    this.askAhead(arc.from.head);
    this.stopWaiting();
  }

  /** @param {string} pressed */
  press(pressed) {
    const [{ arc, actions }, chosen] = [this.session, this.names.find((name) => name.key === pressed)];
    if (arc && chosen) actions.name(arc, chosen.name);
  }

  take() {
    const { arc, actions } = this.session;
    if (arc && this.#offer(arc)) actions.name(arc, this.#offered);
  }

  /** @type {(way: "across" | "down", step: number) => void} */
  move(way, step) {
    const names = this.names.map(({ name }) => name);
    const stride = way === "across" && this.nColumns > 1 ? Math.ceil(names.length / this.nColumns) : 1;
    this.#offered = stepped(names, this.#offered, step * stride) ?? "";
    this.session.render();
  }

  /** @param {Arc} arc */
  #offer(arc) {
    if (!this.#offered && (this.#asked?.names || this.#isImpatient)) {
      this.#offered = this.likeliest(arc.from.id, arc.to.id)?.name ?? this.#usual(arc);
    }
    return this.#offered;
  }

  /** @param {Arc} arc */
  #fill(arc) {
    const { session } = this;
    const likely = arc.name ? undefined : this.likeliest(arc.from.id, arc.to.id);
    const items = this.names.map(({ name, full, colour, key: own }) => {
      const isOffered = name === this.#offered;
      const chance = likely?.name === name ? `${Math.min(99, Math.round(100 * likely.score))}%` : "";
      return button(
        session,
        () => session.arc && session.actions.name(session.arc, name),
        { role: "menuitemradio", "aria-checked": String(isOffered), title: full, "data-name": name },
        key(own) || html("span"),
        styled(html("b", {}, name), { "--colour": colour }),
        html("small", {}, this.nColumns === 1 && full !== name && full),
        html("small", {}, chance),
        html("span", { class: "arcloop-enter" }, isOffered && key("↵")),
      );
    });
    const rows = `repeat(${Math.ceil(items.length / this.nColumns)}, auto)`;
    this.#element.replaceChildren(
      html(
        "header",
        {},
        html("b", {}, shortened(arc.from.words, 26)),
        " → ",
        html("b", {}, shortened(arc.to.words, 26)),
      ),
      styled(html("div", { class: "arcloop-names" }, ...items), { "grid-template-rows": rows }),
      html(
        "footer",
        {},
        button(session, () => session.arc && session.actions.reverse(session.arc), {}, key("Tab"), "Reverse"),
        button(session, () => session.actions.remove(session.arc), {}, key("⌫"), "Delete"),
        button(session, () => session.actions.dropArc(), {}, key("Esc"), arc.name ? "Close" : "Cancel"),
      ),
    );
  }

  render() {
    const { arc, annotation, view } = this.session;
    const name = arc && !annotation.isReadOnly() && view.handleOf(arc)?.getBoundingClientRect();
    put(this.#element, { hidden: !name });
    if (!arc || !name) return;
    const shown = JSON.stringify([arc.id, arc.name, this.#offer(arc), Boolean(this.#asked?.names)]);
    if (shown !== this.#shown) this.#fill(arc);
    this.#shown = shown;
    const clicked = this.#point && new DOMRect(this.#point.clientX, this.#point.clientY, 1, 1);
    placeBeside(
      this.#element,
      [clicked ?? name, name, ...[arc.from, arc.to].flatMap((end) => view.rectsOf(end))],
      view.sight,
    );
  }
}
