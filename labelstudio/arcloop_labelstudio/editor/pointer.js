/** The mouse: hovering, clicking tags and arcs, and dragging from a mention. */

import { swallow } from "./safety.js";
import { caretAt, offsetOf, wordsBetween } from "./studio/places.js";

/** @import { Session } from "./session.js" */
/** @import { Mention } from "./studio/reading.js" */

/**
 * @typedef {object} Drag
 * @property {MouseEvent} down
 * @property {Mention | undefined} from  The mention that it began on.
 * @property {Mention | undefined} whole  With Shift, the selected mention, which is to gain a piece.
 * @property {boolean} isLinking  Whether it has left `from`.
 */

const SLACK = 5; // pixels that the mouse may move in a click
const HOVER = 110; // milliseconds, so that crossing a dense line does not flicker

/** @type {(event: Event, selector: string) => HTMLElement | null} */
const closest = ({ target }, selector) => (target instanceof Element ? target.closest(selector) : null);

export class Pointer {
  /** @type {Drag | null} */ #drag = null;
  #ownsClick = false;
  #hovered = "";

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.hoverSoon = session.scope.later(() => session.isOpen && session.hover(this.#hovered), HOVER);
  }

  listen() {
    const { session } = this;
    const { scope } = session;
    scope.listen("mousedown", (event) => session.isOpen && this.#down(event));
    scope.listen("mousemove", (event) => session.isOpen && this.#move(event));
    scope.listen("mouseup", (event) => session.isOpen && this.#up(event));
    scope.listen("click", (event) => session.isOpen && this.#click(event));
  }

  /**
   * By its tag, or else the shortest that holds the words. The editor nests them in the order of their making.
   * @param {Event} event
   */
  #mentionAt(event) {
    const { mentions } = this.session.reading;
    const tag = closest(event, "[data-mention]");
    if (tag || !closest(event, ".htx-highlight")) return mentions.get(tag?.dataset.mention ?? "");
    const path = new Set(event.composedPath());
    const lengthOf = (/** @type {Mention} */ { region }) => region.endOffset - region.startOffset;
    const holders = [...mentions.values()].filter(
      ({ region }) => !region.hidden && region._spans?.some((span) => path.has(span)),
    );
    return holders.sort((a, b) => lengthOf(a) - lengthOf(b))[0];
  }

  /** @param {MouseEvent} event */
  #down(event) {
    const { session } = this;
    const { annotation, linking, mention, schema } = session;
    [this.#drag, this.#ownsClick] = [null, false];
    if (event.button || closest(event, ".arcloop-panel")) return;
    const [from, arc] = [this.#mentionAt(event), closest(event, "[data-arc]")?.dataset.arc];
    const isOnWords = Boolean(closest(event, "[data-arcloop-text]"));
    const isOurs = Boolean(closest(event, ".arcloop-drawing"));
    const isJoining = event.shiftKey && schema.pieceLabel && (from || (isOnWords && mention));
    if (isOurs || isJoining || (linking && from)) this.#own(event);
    if (closest(event, ".arcloop-remove")) return session.actions.remove(session.hovered);
    if (linking && from) return session.actions.connect(linking.from, from.id, linking.isJoin);
    if (arc) return session.chooseArc(arc, event);
    session.leave();
    if (event.ctrlKey || event.metaKey || annotation.isLinkingMode || closest(event, "area")) {
      if (isOurs) from?.region.onClickRegion(event);
      return;
    }
    // Selecting a mention presses its labels, and the next one would be born with its negation.
    if (isOnWords && mention)
      for (const { tag, option } of schema.values) if (tag.isLabeling) option.setSelected(false);
    const isMarking = isOnWords && !annotation.hasSelection && from?.region.object.activeStates()?.length;
    if (isJoining || (from && !isMarking)) {
      this.#drag = { down: event, from, whole: isJoining ? mention : undefined, isLinking: false };
    }
  }

  /**
   * Keeps a press, and the click that it ends in, from the editor.
   * @param {MouseEvent} event
   */
  #own(event) {
    swallow(event);
    this.#ownsClick = true;
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  }

  /** @param {MouseEvent} event */
  #move(event) {
    const [{ session }, drag] = [this, event.buttons === 1 ? this.#drag : null];
    const over = this.#mentionAt(event);
    if (!drag) {
      if (this.#drag?.isLinking) session.leave(); // the button was let go outside the window
      this.#drag = null;
      if (session.linking && over) session.aim(over, event);
      if (closest(event, ".arcloop-remove")) this.#hovered = session.hovered?.id ?? "";
      else this.#hovered = event.buttons ? "" : (closest(event, "[data-arc]")?.dataset.arc ?? over?.id ?? "");
      return this.#hovered !== (session.hovered?.id ?? "") && this.hoverSoon();
    }
    const { down, from, whole } = drag;
    if (Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < SLACK && !drag.isLinking) return;
    // Within the words that it began on, a drag marks a nested mention. Over plain words, one with Shift marks a piece.
    const isWithin =
      from && this.#isOnWordsOf(from, down) && this.#isOnWordsOf(from, event) && (session.mention || over === from);
    if (from && !drag.isLinking && !isWithin && (over ? over !== from : !whole)) {
      drag.isLinking = session.startLinking(from, down.shiftKey && Boolean(session.schema.pieceLabel));
    }
    if (drag.isLinking) {
      getSelection()?.removeAllRanges();
      session.aim(over, event);
      session.view.scrollNear(event);
    } else if (whole) {
      const [one, other] = [down, event].map((point) => caretAt(session.view.elementOf(whole), point));
      if (one && other) getSelection()?.setBaseAndExtent(one.node, one.offset, other.node, other.offset);
    }
  }

  /** @type {(mention: Mention, event: Event) => boolean} */
  #isOnWordsOf({ region }, event) {
    return event.composedPath().some((each) => region._spans?.includes(/** @type {HTMLElement} */ (each)));
  }

  /** @param {MouseEvent} event */
  #up(event) {
    const [{ session }, drag] = [this, this.#drag];
    this.#drag = null;
    if (!drag) return this.#ownsClick && swallow(event);
    const { down, from, whole, isLinking } = drag;
    const isClick = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < SLACK;
    const isNewSelection = from && !whole && isClick && event.detail < 2 && getSelection()?.isCollapsed !== false;
    if (!isLinking && !whole && !isNewSelection && !this.#ownsClick) return;
    this.#own(event);
    getSelection()?.removeAllRanges();
    if (isLinking && from) session.actions.connect(from.id, this.#mentionAt(event)?.id, session.linking?.isJoin);
    else if (whole && from && isClick) session.actions.connect(whole.id, from.id, true);
    else if (whole) this.#addPiece(whole, down, event, isClick);
    else if (from?.codeBox && closest(down, ".arcloop-code")) session.codeBox.open(from);
    else if (from) from.region.onClickRegion(event);
  }

  /** @type {(whole: Mention, down: MouseEvent, up: MouseEvent, isClick: boolean) => void} */
  #addPiece(whole, down, up, isClick) {
    const element = this.session.view.elementOf(whole);
    const [one, other] = [down, up].map((point) => caretAt(element, point));
    const words =
      one &&
      other &&
      wordsBetween(whole.region.object._value, offsetOf(element, one), offsetOf(element, other), isClick);
    if (words) this.session.actions.addPiece(whole, words);
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const { session } = this;
    const ownsClick = this.#ownsClick;
    this.#ownsClick = false;
    if (ownsClick && closest(event, ".lsf-main-view")) return swallow(event);
    const pressed = session.mention && closest(event, ".lsf-label")?.querySelector(".lsf-label__text")?.textContent;
    const named = [...session.schema.labels, ...session.schema.offeredValues].filter(
      ({ tag, name }) => tag.isLabeling && name === pressed,
    );
    if (named.length === 1 && session.actions.press(named[0])) swallow(event);
    const row = closest(event, ".lsf-relations__nodes")?.closest("[data-arcloop-arc]");
    if (row) session.goTo(row.getAttribute("data-arcloop-arc") ?? "");
  }
}
