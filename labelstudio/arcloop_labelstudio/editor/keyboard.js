/** The keys, carried out. */

import { commandOf, stepped } from "./keys.js";
import { swallow } from "./safety.js";

/** @import { Command } from "./keys.js" */
/** @import { Session } from "./session.js" */
/** @import { Arc, Mention } from "./studio/reading.js" */

const TYPED_IN =
  "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable], [role=dialog], [role=listbox]";

export class Keyboard {
  #cameByTab = false; // to a button, which then keeps Space and Enter
  /** @type {string | undefined} */ #whoseArcs; // the mention whose arcs are being stepped through

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  listen() {
    this.session.scope.listen("keydown", (event) => this.session.isOpen && this.#hear(event));
    this.session.scope.listen("mousedown", () => {
      [this.#cameByTab, this.#whoseArcs] = [false, undefined];
    });
  }

  /** @param {KeyboardEvent} event */
  #hear(event) {
    const { session } = this;
    const { editor, schema, focus } = session;
    const target = event.target instanceof Element ? event.target : document.body;
    if (!event.key || target.closest(TYPED_IN) || editor.showingSettings || editor.showingDescription) return;
    if (!editor.settings.enableHotkeys && (focus === "nothing" || focus === "mention")) return;
    if (this.#cameByTab && target !== document.body && [" ", "Enter"].includes(event.key)) return;
    const hotkeys = [...schema.labels, ...schema.values].map(({ option }) => option.hotkey?.toLowerCase() ?? "");
    const command = commandOf(event, focus, { hotkeys, nameKeys: session.menu.keys });
    if (command) this.#cameByTab = false;
    else if (event.key === "Tab") this.#cameByTab = true;
    if (command && this.#carryOut(command) !== false) swallow(event);
  }

  /**
   * False if the editor should have the key too.
   * @param {Command} command
   */
  #carryOut({ verb, step, key }) {
    const { session } = this;
    const { actions, menu, mention, arc, linking } = session;
    const hasKey = (/** @type {{ option: { hotkey: string | null } }} */ { option }) =>
      option.hotkey?.toLowerCase() === key;
    switch (verb) {
      case "help":
        return session.showHelp();
      case "leave":
        return arc ? this.#leaveArc() : session.leave();
      case "enter":
        return this.#enter();
      case "delete":
        return actions.remove(arc ?? mention);
      case "reverse":
        return arc && actions.reverse(arc);
      case "name":
        return menu.press(key);
      case "link":
      case "join":
        return mention && session.startLinking(mention, verb === "join", this.#neighbour(mention, -1, mention));
      case "code":
        return mention && session.codeBox.open(mention);
      case "option":
        return actions.press([...session.schema.labels, ...session.schema.offeredValues].find(hasKey));
      case "doubt":
        return this.#stepDoubts(step);
      case "arc":
        return this.#stepArcs(step);
      case "across":
      case "down": {
        if (arc) return menu.move(verb, step);
        const here = linking ? session.reading.mentions.get(linking.to ?? linking.from) : mention;
        const next =
          verb === "across" ? this.#neighbour(here, step, mention) : here && session.view.beyondLine(here, step);
        return next && (linking ? session.aim(next) : session.select(next));
      }
      default:
        return true;
    }
  }

  /** @type {(of: Mention | undefined, step: number, passedOver: Mention | undefined) => Mention | undefined} */
  #neighbour(of, step, passedOver) {
    const shown = [...this.session.reading.mentions.values()].filter(({ region }) => !region.hidden);
    const next = stepped(shown, of, step);
    return next === passedOver ? stepped(shown, next, step) : next;
  }

  #enter() {
    const { actions, arc, codeBox, linking, mention, menu, reading } = this.session;
    const doubtful = !linking && [arc, mention].find((item) => item?.doubt);
    const next = doubtful && this.#nextDoubt(1);
    if (linking) actions.connect(linking.from, linking.to, linking.isJoin);
    else if (arc) menu.take();
    else if (mention?.doubt) actions.confirm(mention);
    else if (mention?.codeBox) codeBox.open(mention);
    else return false;
    if (next && next !== doubtful && this.session.reading !== reading) this.session.goTo(next.id);
    return true;
  }

  #leaveArc() {
    const mention = this.session.reading.mentions.get(this.#whoseArcs ?? "");
    this.session.actions.dropArc();
    if (mention) this.session.goTo(mention.id);
  }

  /** @param {number} step */
  #stepArcs(step) {
    const { arc, mention, reading } = this.session;
    if (!arc) this.#whoseArcs = mention?.id;
    const isHis = (/** @type {Arc} */ { from, to }) => [undefined, from.id, to.id].includes(this.#whoseArcs);
    const next = stepped([...reading.arcs.values()].filter(isHis), arc, step);
    if (next) this.session.goTo(next.id);
  }

  /**
   * In the order of the text, from what is selected. An arc comes after the mention that it points to.
   * @param {number} step
   */
  #nextDoubt(step) {
    const { arc, mention, reading, lastPlace } = this.session;
    const arcs = [...reading.arcs.values()];
    const all = [...reading.mentions.values()].flatMap((each) => [each, ...arcs.filter(({ to }) => to === each)]);
    const current = arc ?? mention ?? reading.mentions.get(lastPlace);
    const next = stepped(
      all.filter((item) => item.doubt || item === current),
      current,
      step,
    );
    return next?.doubt ? next : undefined;
  }

  /** @param {number} step */
  #stepDoubts(step) {
    const next = this.#nextDoubt(step);
    this.#whoseArcs = undefined;
    if (next) this.session.goTo(next.id);
    else this.session.tell("Nothing is marked as doubtful.");
  }
}
