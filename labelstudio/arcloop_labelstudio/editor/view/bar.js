/** The strip at the foot of the text: what is selected, why it is in doubt, and what the keys would do to it. */

import { html, styled } from "#arcloop/drawing/elements.js";
import { grouped } from "#arcloop/drawing/packing.js";
import { sameName } from "../studio/schema.js";
import { button, key, panel, quoted, shortened } from "./panels.js";

/** @import { Child } from "#arcloop/drawing/elements.js" */
/** @import { Session } from "../session.js" */
/** @import { Mention } from "../studio/reading.js" */

const UNDO = /Mac/.test(navigator.userAgent) ? "⌘Z" : "Ctrl+Z";
const MESSAGE_TIME = 5000;

/** @type {(name: string, meaning: string) => Child} */
const hint = (name, meaning) => html("span", { class: "arcloop-hint" }, key(name), meaning);

export class Bar {
  #element = panel("bar", { role: "status" });
  /** @type {Child[]} */ #message = [];
  #undoStep = 0; // that the message offers to undo
  #placed = "";
  /** @type {unknown[]} */ #shown = [];

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.forgetSoon = session.scope.later(() => {
      this.forget();
      session.render();
    }, MESSAGE_TIME);
  }

  begin() {
    this.session.scope.show(this.#element);
  }

  get height() {
    return this.#element.offsetHeight;
  }

  /** It lies over the pane, so the text does not move as it grows. */
  place() {
    const { left, right, foot } = this.session.view.sight;
    const place = { left, bottom: innerHeight - foot, width: right - left };
    if (JSON.stringify(place) !== this.#placed) styled(this.#element, place);
    this.#placed = JSON.stringify(place);
  }

  /** @type {(message: string, canBeUndone: boolean) => void} */
  tell(message, canBeUndone) {
    this.#message = [html("span", { class: "arcloop-said" }, message), canBeUndone && hint(UNDO, "Undo")];
    this.#undoStep = canBeUndone ? this.session.annotation.history.undoIdx : 0;
    this.forgetSoon();
  }

  forget() {
    if (this.#message.length) this.#message = [];
  }

  /** @type {(mention: Mention) => Child[]} */
  #values(mention) {
    const { session } = this;
    const has = session.reading.mentions.get(mention.head)?.values ?? [];
    const choices = session.schema.offeredValues.filter(({ tag }) => tag.type === "choices");
    return [...grouped(choices, ({ attribute }) => attribute)].map(([attribute, values]) => {
      const buttons = values.map((value) => {
        const isOn = has.some((own) => own.attribute === attribute && sameName(own.name, value.name));
        const look = { "aria-pressed": String(isOn), title: attribute, "data-value": value.name };
        return button(session, () => session.actions.press(value), look, key(value.option.hotkey), value.name);
      });
      return html("span", { class: "arcloop-attribute" }, html("small", {}, attribute), ...buttons);
    });
  }

  /** @returns {Child[]} */
  #state() {
    const { session } = this;
    const { arc, codeBox, linking, mention, reading, schema } = session;
    const doubt = (arc ?? mention)?.doubt;
    if (linking) {
      const what = linking.isJoin ? "Choose the other piece." : "Choose where the arc points.";
      return [
        html("span", { class: "arcloop-said" }, what),
        ...(linking.point ? [] : [hint("← → ↑ ↓", "Move"), hint("↵", "Choose")]),
        hint("Esc", "Cancel"),
      ];
    }
    if (doubt)
      return [
        html("span", { class: "arcloop-said", "data-doubt": true, title: doubt }, `Doubtful: ${doubt}`),
        hint("↵", "It is right"),
        hint("Space", "Next"),
      ];
    if (arc) return [html("span", { class: "arcloop-said" }, `${quoted(arc.from.words)} → ${quoted(arc.to.words)}`)];
    if (mention) {
      const code = codeBox.codeOf(mention);
      const coded = code && [code.code, code.fault || shortened(code.name, 60)].filter(Boolean).join(" – ");
      return [
        html(
          "span",
          { class: "arcloop-said" },
          html("b", {}, mention.labels.map(({ name }) => name).join(", ")),
          " ",
          quoted(mention.words),
        ),
        mention.codeBox &&
          button(session, () => session.mention && codeBox.open(session.mention), {}, key("/"), coded || "Code"),
        schema.arcNames.length > 0 && hint("-", "Arc"),
      ];
    }
    const items = [...reading.mentions.values(), ...reading.arcs.values()];
    const nDoubts = items.filter((item) => item.doubt).length;
    const nNameless = schema.arcNames.length ? [...reading.arcs.values()].filter(({ name }) => !name).length : 0;
    return [
      nNameless > 0 && html("span", { "data-fault": true }, `${nNameless} without a name`),
      nDoubts > 0 && html("span", { "data-doubt": true }, `${nDoubts} doubtful`),
      nDoubts > 0 && hint("Space", "Step through them"),
      schema.arcNames.length > 0 &&
        html("span", { class: "arcloop-said arcloop-hint" }, "Drag from one mention to another to draw an arc."),
    ];
  }

  render() {
    const { session } = this;
    const { arc, linking, mention, reading } = session;
    if (session.annotation.history.undoIdx < this.#undoStep) this.forget();
    const shown = [reading, arc, mention, linking?.from, !linking?.point, this.#message];
    if (shown.every((each, n) => each === this.#shown[n])) return;
    this.#shown = shown;
    const values = mention && !linking ? this.#values(mention) : [];
    const help = button(session, () => session.showHelp(), { class: "arcloop-last" }, key("?"), "Keys");
    const said = this.#message.length && !linking && !(arc ?? mention)?.doubt ? this.#message : this.#state();
    this.#element.replaceChildren(
      ...(values.length ? [html("div", { class: "arcloop-values" }, ...values)] : []),
      html("div", { class: "arcloop-state" }, ...said, help),
    );
  }
}
