/** The list of keys, as far as the config has a use for them. */

import { html, put } from "#arcloop/drawing/elements.js";
import { button, key, panel, placeBeside } from "./panels.js";

/** @import { Session } from "../session.js" */

/** @typedef {[string, string] | false} Row  How, with each key in square brackets; and to what end. */

export class Help {
  #element = panel("help", { role: "note", "aria-label": "Keys", hidden: true });
  isShown = false;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  begin() {
    this.session.scope.show(this.#element);
  }

  /** @returns {[string, Row[]][]} */
  #sections() {
    const { arcNames, codeBoxes, pieceLabel, values } = this.session.schema;
    const [hasArcs, hasPieces] = [arcNames.length > 0, Boolean(pieceLabel)];
    const control = /Mac/.test(navigator.userAgent) ? "⌘" : "Ctrl";
    /** @type {Row[]} */
    const valueRows = values.map(
      ({ option, name, isRetired }) => !isRetired && !!option.hotkey && [`[${option.hotkey}]`, name],
    );
    return [
      [
        "Check",
        [
          ["[Space]", "Next doubt; back with Shift"],
          ["[↵]", "It is right"],
          ["[←] [→] [↑] [↓]", "Next mention"],
          hasArcs && ["[.] [,]", "Next arc, of the selected mention if there is one"],
          [`[${control}+Z]`, "Undo"],
          [`[${control}+↵]`, "Submit"],
        ],
      ],
      [
        "Mentions",
        [
          ["A label's key, then select words", "Add one"],
          ["Click it, then a label's key", "Relabel it"],
          ["Click it, then drag its edge", "Resize it"],
          ["[⌫] or its ×", "Delete it"],
          hasPieces && ["Click it, then [Shift] and select words", "Add a piece after a gap"],
          hasPieces && ["[Shift] and drag, or [+]", "Join another mention to it"],
          codeBoxes.length > 0 && ["[/] or click its code", "Type or find its code"],
          ["[Esc]", "Select nothing"],
        ],
      ],
      [
        "Arcs",
        [
          hasArcs && ["Drag between mentions, or [-]", "Draw one"],
          hasArcs && ["[↵] or a name's key", "Take the offered name, or another"],
          hasArcs && ["Click it, then [Tab]", "Reverse it"],
          hasArcs && ["[⌫] or its ×", "Delete it"],
        ],
      ],
      ["Set or clear on the selected mention", valueRows],
    ];
  }

  /** @param {boolean} isShown */
  show(isShown) {
    const { session } = this;
    this.isShown = isShown;
    put(this.#element, { hidden: !isShown });
    if (!isShown) return;
    const sections = this.#sections().flatMap(([title, rows]) => {
      const cells = rows.flatMap((row) => {
        const how = row ? row[0].split(/\[(.+?)\]/).map((part, n) => (n % 2 ? key(part) : part)) : [];
        return row ? [html("dt", {}, ...how), html("dd", {}, row[1])] : [];
      });
      return cells.length ? [html("section", {}, html("h4", {}, title), html("dl", {}, ...cells))] : [];
    });
    const close = button(session, () => session.leave(), {}, key("Esc"), "Close");
    this.#element.replaceChildren(html("div", {}, ...sections), html("footer", {}, close));
    const { sight, pane } = session.view;
    const corner = new DOMRect(sight.right, sight.bottom);
    placeBeside(this.#element, [corner], { ...sight, left: 0, top: pane.getBoundingClientRect().top });
  }
}
