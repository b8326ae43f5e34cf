/** One annotation on screen: what is selected in it, and keeping the page in step with it. */

import { put } from "#arcloop/drawing/elements.js";
import { Actions } from "./actions.js";
import { itemsOf } from "./studio/backend.js";
import { asOneStep, Edits } from "./studio/edits.js";
import { spanOf } from "./studio/live.js";
import { contentOf, isAlive, read } from "./studio/reading.js";
import { Schema } from "./studio/schema.js";
import { arcRows, scrollRegionsTo, wordRows } from "./studio/side_panel.js";
import { suspendCostlyRules } from "./studio/stock_style.js";
import { ArcMenu } from "./view/arc_menu.js";
import { Bar } from "./view/bar.js";
import { CodeBox } from "./view/code_box.js";
import { Help } from "./view/help.js";
import { TextView } from "./view/text_view.js";

/** @import { Focus } from "./keys.js" */
/** @import { Settings } from "./main.js" */
/** @import { Scope } from "./safety.js" */
/** @import { Backend } from "./studio/backend.js" */
/** @import { Mention, Reading, Text } from "./studio/reading.js" */
/** @import { Annotation, Editor, Item } from "./studio/types.js" */

/** @typedef {{ clientX: number, clientY: number }} Point */

// Looking at every region is costly in a dense text, so it is done at each tick only just after a change.
const [ALERT_TICKS, QUIET_STRIDE] = [20, 5];

export class Session {
  /** @type {Reading | null} */ #reading = null;
  /** @type {unknown[]} */ #unannounced = [];
  #isStale = true; // the drawing
  #nQuietTicks = 0; // since the latest change
  #arcId = "";
  #hoveredId = "";
  /** @type {{ from: string, to?: string, isJoin: boolean, point?: Point } | null} */ linking = null;
  /** Once the selected mention has been dealt with, a label's key is for the next one. */
  isDoneWithMention = false;
  /** The mention from which the next doubt is sought while nothing is selected. */
  lastPlace = "";

  /**
   * @param {Editor} editor
   * @param {Annotation} annotation
   * @param {Text[]} texts
   * @param {Settings} settings
   * @param {Backend} backend
   * @param {Scope} scope
   */
  constructor(editor, annotation, texts, settings, backend, scope) {
    this.editor = editor;
    this.annotation = annotation;
    this.texts = texts;
    this.settings = settings;
    this.backend = backend;
    this.scope = scope;
    this.task = editor.task.id;
    this.firstSeen = new Map(annotation.regions.map((region) => [region.cleanId, contentOf(region)]));
    this.knownSpans = new Map(annotation.regions.map((region) => [region.cleanId, spanOf(region)]));
    this.schema = new Schema(editor.config, annotation, new RegExp(settings.codeTag, "i"));
    this.edits = new Edits(annotation, this.schema);
    this.actions = new Actions(this);
    this.view = new TextView(this);
    this.menu = new ArcMenu(this);
    this.codeBox = new CodeBox(this);
    this.bar = new Bar(this);
    this.help = new Help(this);
    this.render = scope.later(() => this.isOpen && this.#render());
  }

  begin() {
    const { annotation, scope } = this;
    put(document.documentElement, { "data-arcloop": true });
    scope.atEnd(() => put(document.documentElement, { "data-arcloop": false }));
    scope.atEnd(() => wordRows(annotation, null));
    suspendCostlyRules(scope);
    for (const part of [this.view, this.menu, this.codeBox, this.bar, this.help]) part.begin();

    const bringIntoSight = scope.later(() => {
      if (!this.isOpen || !this.mention) return;
      scrollRegionsTo(this.mention.region);
      this.view.uncover();
    }, 120);
    const selected = () => {
      const region = annotation.highlightedNode;
      this.isDoneWithMention = false;
      if (region) [this.#arcId, this.lastPlace] = ["", region.cleanId];
      bringIntoSight();
      this.render();
    };
    // The editor saves a draft when a region changes, and not when only an arc does.
    const saveDraft = () => annotation.history.hasChanges && annotation.autosave?.();
    scope.atEnd(annotation.trackedState.$treenode.onSnapshot(scope.guard(() => this.changed())));
    scope.atEnd(annotation.relationStore.$treenode.onSnapshot(scope.guard(() => this.isOpen && saveDraft())));
    scope.atEnd(annotation.regionStore.selection.$treenode.onSnapshot(scope.guard(() => this.isOpen && selected())));
    this.backend.find();
    this.tick();
    this.#render();
  }

  /** Whether it may still be touched. The editor destroys an annotation without warning. */
  get isOpen() {
    return !this.scope.isOver && isAlive(this.annotation) && this.texts.every(({ element }) => element.isConnected);
  }

  /** @type {(annotation: Annotation | null, texts: Text[]) => boolean} */
  isOn(annotation, texts) {
    const isSameText = (/** @type {Text} */ { element }, /** @type {number} */ n) => element === this.texts[n].element;
    return (
      this.isOpen && annotation === this.annotation && texts.length === this.texts.length && texts.every(isSameText)
    );
  }

  /** Looks at what the editor changes without a word: what is hidden, its spans, and the rows of Relations. */
  tick() {
    this.bar.place();
    if (++this.#nQuietTicks > ALERT_TICKS && this.#nQuietTicks % QUIET_STRIDE) return;
    const { regions, relationStore } = this.annotation;
    const now = [
      relationStore.showConnections,
      ...regions.map((region) => !region.hidden && region._spans?.[0]),
      ...relationStore.relations.map((relation) => relation.visible),
    ];
    if (now.length !== this.#unannounced.length || now.some((each, n) => each !== this.#unannounced[n])) this.changed();
    this.#unannounced = now;
    const rows = arcRows();
    const isFirstRight = rows[0]?.getAttribute("data-arcloop-arc") === relationStore.orderedRelations[0]?.id;
    if (rows.length && !(isFirstRight && rows.at(-1)?.hasAttribute("data-arcloop-arc")))
      wordRows(this.annotation, this.reading);
  }

  changed() {
    [this.#reading, this.#isStale, this.#nQuietTicks] = [null, true, 0];
    this.render();
  }

  get reading() {
    this.#reading ??= read(this.annotation, this.schema, this.firstSeen);
    return this.#reading;
  }

  get mention() {
    return this.reading.mentions.get(this.annotation.highlightedNode?.cleanId ?? "");
  }

  get arc() {
    return this.reading.arcs.get(this.#arcId);
  }

  get hovered() {
    return this.reading.mentions.get(this.#hoveredId) ?? this.reading.arcs.get(this.#hoveredId);
  }

  /** @returns {Focus} */
  get focus() {
    if (this.help.isShown) return "help";
    return this.linking ? "linking" : this.arc ? "arc" : this.mention ? "mention" : "nothing";
  }

  #draw() {
    if (!this.#isStale) return;
    this.#isStale = false;
    this.view.draw();
    wordRows(this.annotation, this.reading);
  }

  #render() {
    this.#draw();
    this.view.light();
    this.menu.render();
    this.bar.render();
  }

  /**
   * @template Made
   * @param {() => Made} change
   * @param {number} [step]
   */
  edit(change, step) {
    const made = asOneStep(this.annotation, change, step);
    this.#hoveredId = "";
    this.bar.forget();
    this.changed();
    return made;
  }

  /** @type {(items: Item[] | null, question?: object) => ReturnType<Backend["ask"]>} */
  ask(items, question) {
    return this.backend.ask(this.task, items ?? itemsOf(this.annotation), question);
  }

  /** @type {(message: string, canBeUndone?: boolean) => void} */
  tell(message, canBeUndone = false) {
    this.bar.tell(message, canBeUndone);
    this.render();
  }

  /** @param {string} id  Of a mention or an arc, or of nothing. */
  hover(id) {
    this.#hoveredId = id;
    this.render();
  }

  /** @param {Mention} mention */
  select(mention) {
    this.leave();
    this.#draw();
    this.view.reveal(mention);
    this.annotation.selectArea(mention.region);
  }

  /** @type {(id: string, point?: Point) => void} */
  chooseArc(id, point) {
    this.leave();
    this.annotation.unselectAll();
    this.#arcId = id;
    this.lastPlace = this.arc?.to.id ?? this.lastPlace;
    this.menu.open(point);
  }

  /** @param {string} id  Of a mention or an arc, which is selected and brought into sight. */
  goTo(id) {
    const [mention, arc] = [this.reading.mentions.get(id), this.reading.arcs.get(id)];
    if (mention) this.select(mention);
    if (!arc) return;
    this.#draw();
    this.view.reveal(arc);
    this.chooseArc(id);
  }

  /**
   * False if the config has no such thing to draw.
   * @type {(from: Mention, isJoin: boolean, to?: Mention) => boolean}
   */
  startLinking(from, isJoin, to) {
    if (this.annotation.isReadOnly() || !(isJoin ? this.schema.pieceLabel : this.schema.arcNames.length)) return false;
    this.leave();
    this.linking = { from: from.id, isJoin };
    if (!isJoin) this.menu.askAhead(from.head);
    if (to) this.aim(to);
    return true;
  }

  /** @type {(to: Mention | undefined, point?: Point) => void} */
  aim(to, point) {
    if (!this.linking) return;
    this.linking = { ...this.linking, to: to?.id === this.linking.from ? undefined : to?.id, point };
    if (to && !point) this.view.reveal(to);
    this.render();
  }

  showHelp() {
    this.leave();
    this.help.show(true);
  }

  /** Puts away the menu, the help and a half-drawn arc. */
  leave() {
    [this.#arcId, this.#hoveredId, this.linking] = ["", "", null];
    this.help.show(false);
    this.render();
  }
}
