/** What an annotator can ask for, by key or by mouse. Each is one step of undo. */

import { pointsTo } from "./studio/schema.js";
import { quoted } from "./view/panels.js";

/** @import { Session } from "./session.js" */
/** @import { Arc, Mention } from "./studio/reading.js" */
/** @import { Label, Value } from "./studio/schema.js" */

export class Actions {
  /** @type {{ id: string, step: number } | null} */ #newArc = null; // drawn, and waiting for its name

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.edits = session.edits;
  }

  /** @type {(...mentions: Mention[]) => boolean} */
  #mayChange(...mentions) {
    const isLocked = this.session.annotation.isReadOnly() || mentions.some(({ region }) => region.isReadOnly());
    if (isLocked) this.session.tell("This is locked, or is not yours to change.");
    return !isLocked;
  }

  /** @type {(id: string | undefined) => Mention | undefined} */
  #headOf(id) {
    const { mentions } = this.session.reading;
    return mentions.get(mentions.get(id ?? "")?.head ?? "");
  }

  /**
   * A label or a value, pressed while a mention is selected. False if the editor should have the press.
   * @param {Label | Value | undefined} pressed
   */
  press(pressed) {
    const { session } = this;
    const { mention, schema } = session;
    if (!pressed || !mention || !pointsTo(pressed.tag, mention.region.object)) return false;
    if ("attribute" in pressed) {
      const head = this.#headOf(mention.id) ?? mention;
      if (this.#mayChange(head)) session.edit(() => this.edits.toggle(head, pressed));
    } else if (pressed.tag.choice === "multiple" && !schema.values.some(({ tag }) => tag === pressed.tag)) {
      return false; // its mentions are meant to have several labels
    } else if (session.isDoneWithMention || (mention.labels.length === 1 && mention.labels[0] === pressed)) {
      session.annotation.unselectAll(); // the label is for the next mention
      return false;
    } else if (this.#mayChange(mention)) {
      session.edit(() => this.edits.relabel(mention, pressed));
      session.tell(`${quoted(mention.words)} is now ${pressed.name}.`, true);
    }
    session.isDoneWithMention = true;
    return true;
  }

  /** @param {Mention} mention */
  confirm(mention) {
    if (this.#mayChange(mention)) this.session.edit(() => this.edits.confirm(mention));
    this.session.isDoneWithMention = true;
  }

  /** @type {(id: string, text: string) => void} */
  setCode(id, text) {
    const mention = this.#headOf(id);
    if (!mention || !this.#mayChange(mention)) return;
    this.session.edit(() => {
      this.edits.setCode(mention, text);
      if (mention.doubt && mention.region.origin === "prediction") this.edits.confirm({ ...mention, typed: [] });
    });
    this.session.isDoneWithMention = true;
  }

  /** @param {Mention | Arc | undefined} item */
  remove(item) {
    const { session } = this;
    if (!item || !("region" in item ? this.#mayChange(item) : this.#mayChange())) return;
    const { reading } = session;
    const { mentions } = reading;
    const place =
      "region" in item ? ([...mentions.keys()][[...mentions.keys()].indexOf(item.id) - 1] ?? "") : item.to.id;
    session.edit(() => ("region" in item ? this.edits.remove(item, reading) : this.edits.removeArc(item)));
    session.leave();
    session.lastPlace = place;
    session.tell("region" in item ? `Deleted ${quoted(item.words)}.` : "Deleted the arc.", true);
  }

  /**
   * Ends a drag, or its like by keyboard: draws an arc and offers its names, or joins two pieces.
   * @type {(fromId: string, toId: string | undefined, isJoin?: boolean) => void}
   */
  connect(fromId, toId, isJoin = false) {
    const { session } = this;
    const { arcs } = session.reading;
    const [from, to] = [this.#headOf(fromId), this.#headOf(toId)];
    session.leave();
    if (!from || !to || from === to || !this.#mayChange()) return;
    if (isJoin || from.isPiece || to.isPiece) return this.#join(from, to);
    const known = [...arcs.values()].find(
      ({ relation }) => relation.node1 === from.region && relation.node2 === to.region,
    );
    if (known) return session.chooseArc(known.id);
    const offered = session.schema.arcNames.filter(
      ({ name, isOffered }) => isOffered && name !== session.schema.partArc,
    );
    if (!offered.length && session.schema.pieceLabel) return this.#join(from, to);
    const drawn = session.edit(() =>
      this.edits.addArc(from.region, to.region, offered.length === 1 ? [offered[0].name] : []),
    );
    if (!drawn || offered.length < 2) return;
    this.#newArc = { id: drawn.id, step: session.annotation.history.undoIdx };
    session.chooseArc(drawn.id);
  }

  /** @type {(from: Mention, to: Mention, step?: number) => void} */
  #join(from, to, step) {
    const [head, piece] = from.isPiece ? [to, from] : [from, to];
    const { reading } = this.session;
    if (head.region.object !== piece.region.object) this.session.tell("The pieces of a mention must be in one text.");
    else if (this.#mayChange(head, piece)) this.session.edit(() => this.edits.join(head, piece, reading), step);
  }

  /** @type {(whole: Mention, words: { start: number, end: number }) => void} */
  addPiece(whole, { start, end }) {
    const head = this.#headOf(whole.id) ?? whole;
    const own = [...this.session.reading.mentions.values()].filter((each) => each.head === head.id);
    if (own.some(({ region }) => region.startOffset < end && start < region.endOffset)) {
      this.session.tell("Those words are part of the mention already. To resize it, drag a handle at its edge.");
    } else if (this.#mayChange(head)) {
      this.session.edit(() => this.edits.addPiece(head, start, end));
      this.session.isDoneWithMention = true;
    }
  }

  /** @type {(arc: Arc) => number | undefined} */
  #stepOf({ id }) {
    return this.#newArc?.id === id ? this.#newArc.step : undefined;
  }

  /** @type {(arc: Arc, name: string) => void} */
  name(arc, name) {
    const step = this.#stepOf(arc);
    const isJoin = name === this.session.schema.partArc && name !== arc.name && this.session.schema.pieceLabel;
    if (isJoin) this.#join(arc.from, arc.to, step);
    else if (this.#mayChange()) this.session.edit(() => this.edits.name(arc, name), step);
    this.#newArc = null;
    this.session.leave();
  }

  /** @param {Arc} arc */
  reverse(arc) {
    const { session } = this;
    const [from, to, step] = [arc.to.region, arc.from.region, this.#stepOf(arc)];
    const others = [...session.reading.arcs.values()].filter((other) => other !== arc);
    if (others.some(({ relation }) => relation.node1 === from && relation.node2 === to)) {
      return session.tell("There is an arc the other way already.");
    }
    const turned = this.#mayChange() && session.edit(() => this.edits.move(arc, from, to), step);
    if (!turned) return;
    if (step === session.annotation.history.undoIdx) this.#newArc = { id: turned.id, step };
    session.chooseArc(turned.id);
  }

  /** Escape: an arc that has just been drawn, and has no name yet, goes again. */
  dropArc() {
    const { arc, annotation } = this.session;
    if (arc && !arc.name && this.#stepOf(arc) === annotation.history.undoIdx)
      annotation.history.set(annotation.history.undoIdx - 1);
    this.#newArc = null;
    this.session.leave();
  }
}
