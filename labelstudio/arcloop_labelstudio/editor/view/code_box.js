/** A mention's code: how it reads, and the one box in which it is typed or searched for. */

import { html, put } from "#arcloop/drawing/elements.js";
import { stepped } from "../keys.js";
import { swallow } from "../safety.js";
import { GUESS } from "../studio/reading.js";
import { button, key, panel, placeBeside, quoted } from "./panels.js";

/** @import { Code } from "#arcloop/drawing/drawing.js" */
/** @import { Session } from "../session.js" */
/** @import { FoundCode } from "../studio/backend.js" */
/** @import { Mention } from "../studio/reading.js" */

const BEFORE_NAME = " – ";
const PAUSE = 120; // milliseconds without typing, before the backend is asked
const FULL_HEIGHT = 276; // pixels, with a full list
const LIKE_A_CODE = /^\S*\d\S*$/;

/** @type {(text: string, fault?: string) => FoundCode} */
function asWritten(text, fault = "") {
  const [code, ...name] = text.replace(`${GUESS}check it`, "").replace(GUESS, BEFORE_NAME).split(BEFORE_NAME);
  const plain = [code, ...name].join(BEFORE_NAME);
  return { code: code.trim(), name: name.join(BEFORE_NAME), synonym: "", fault, text: plain, isTyped: false };
}

export class CodeBox {
  #input = html("input", {
    role: "combobox",
    "aria-label": "Code",
    placeholder: "A code, or words of its name",
    autocomplete: "off",
    spellcheck: "false",
    maxlength: 200,
  });
  #title = html("header");
  #list = html("div", { role: "listbox" });
  #element = panel("codes", { hidden: true }, this.#title, this.#input, this.#list);
  #mention = ""; // the one that it is open for
  /** @type {FoundCode[]} */ #found = [];
  /** @type {FoundCode | undefined} */ #offered;
  /** @type {string | null} */ #answered = null; // the words that `#found` is for
  #takesAnswer = false; // Enter came before it

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.searchSoon = session.scope.later(() => this.#search(), PAUSE);
  }

  begin() {
    const { session } = this;
    const { scope } = session;
    scope.show(this.#element);
    scope.listen("input", ({ target }) => target === this.#input && this.#typed());
    scope.listen("keydown", (event) => event.target === this.#input && session.isOpen && this.#hear(event));
    scope.listen("focusout", ({ target }) => target === this.#input && document.hasFocus() && this.#leave());
    scope.listen("focusin", ({ target }) => {
      // The editor's own box, in Regions, opens this one, unless the config has other boxes that it could be.
      const isInBox =
        target instanceof Element && target.matches(".lsf-textarea-tag__input, .lsf-textarea-tag__input *");
      const boxes = session.isOpen
        ? [...session.annotation.names.values()].filter(({ type }) => type === "textarea")
        : [];
      if (isInBox && boxes.every((box) => session.schema.codeBoxes.includes(box))) openSelected();
    });
    const openSelected = scope.later(() => session.isOpen && session.mention && this.open(session.mention));
  }

  /** @type {(mention: Mention) => string} */
  #keyOf({ id, typed, picked }) {
    return JSON.stringify([this.session.task, id, typed, picked]);
  }

  /**
   * The code that an export would have.
   * @param {Mention} mention
   * @returns {Code | null}
   */
  codeOf(mention) {
    const [typed, picked] = [mention.typed.at(-1), mention.picked.at(-1)];
    const text = picked && (!typed || typed.includes(BEFORE_NAME)) ? picked : typed;
    const read = text && (this.session.backend.readCodes.get(this.#keyOf(mention)) ?? asWritten(text));
    return read ? { ...read, isGuess: text.includes(GUESS) } : null;
  }

  /** Anything but a code with its name after it may be spelt another way, or be wrong. Only the backend knows. */
  readUnclear() {
    const { session } = this;
    const { readCodes } = session.backend;
    const isClear = (/** @type {Mention} */ { typed, picked }) =>
      !picked.length && typed.length < 2 && typed.every((text) => text.includes(BEFORE_NAME));
    const unclear = [...session.reading.mentions.values()].filter(
      (each) => !isClear(each) && !readCodes.has(this.#keyOf(each)),
    );
    if (!unclear.length) return;
    for (const mention of unclear) readCodes.set(this.#keyOf(mention), null);
    session.scope.guard(async () => {
      const codes = new Map(Object.entries((await session.ask(null, { about: "codes" }))?.codes ?? {}));
      for (const mention of unclear) readCodes.set(this.#keyOf(mention), codes.get(mention.id) ?? null);
      if (codes.size) session.changed();
    })();
  }

  /** @param {Mention} given */
  open(given) {
    const { session } = this;
    const mention = session.reading.mentions.get(given.head) ?? given;
    if (!mention.codeBox || mention.region.isReadOnly()) return;
    session.select(mention);
    this.#mention = mention.id;
    this.#title.replaceChildren("The code of ", html("b", {}, quoted(mention.words)));
    this.#input.value = "";
    put(this.#element, { hidden: false });
    this.#typed();
    const rects = session.view.rectsOf(mention);
    if (rects.length) placeBeside(this.#element, rects, session.view.sight, FULL_HEIGHT);
    this.#input.focus({ preventScroll: true });
  }

  get #words() {
    return this.#input.value.trim();
  }

  #typed() {
    const { mentions } = this.session.reading;
    this.#takesAnswer = false;
    if (this.#words) return this.searchSoon();
    // With nothing typed, it offers the mention's own code, the text's others, and none.
    const codes = [mentions.get(this.#mention), ...mentions.values()].map((each) => each && this.codeOf(each));
    const texts = codes.flatMap((code) => (code ? [code.code, code.name].filter(Boolean).join(BEFORE_NAME) : []));
    const none = codes[0] ? [{ ...asWritten(""), name: "No code" }] : [];
    this.#show("", [...[...new Set(texts)].slice(0, 7).map((text) => asWritten(text)), ...none]);
    if (!codes[0]) this.#offer(undefined);
  }

  async #search() {
    const [words, mention] = [this.#words, this.#mention];
    if (!words || !mention || !this.session.isOpen) return;
    const answer = await this.session.ask([], { about: "search", words });
    if (words !== this.#words || mention !== this.#mention || !this.session.isOpen) return;
    this.#show(words, answer?.found ?? [asWritten(words, "The backend does not answer, so this is not checked.")]);
    if (this.#takesAnswer && !this.#offered?.fault) this.#take(this.#offered);
  }

  /** @type {(words: string, found: FoundCode[]) => void} */
  #show(words, found) {
    [this.#answered, this.#found] = [words, found];
    this.#offer(found[0]);
  }

  /** @param {FoundCode | undefined} offered */
  #offer(offered) {
    const { session } = this;
    this.#offered = offered;
    const rows = this.#found.map((found) =>
      button(
        session,
        () => this.#take(found),
        { role: "option", "aria-selected": String(found === offered), "data-code": found.code },
        html("b", { "data-fault": Boolean(found.fault) }, found.code),
        html("span", {}, found.fault || found.name, found.synonym && html("small", {}, ` · ${found.synonym}`)),
        html("span", { class: "arcloop-enter" }, found === offered && key("↵")),
      ),
    );
    this.#list.replaceChildren(...rows);
    rows[this.#found.indexOf(/** @type {FoundCode} */ (offered))]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  #hear(event) {
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) return this.#input.blur(); // and the editor submits
    if (event.key === "Escape") this.#take(undefined);
    else if (event.key === "Enter") this.#enter();
    else if (/^Arrow(Up|Down)$/.test(event.key))
      this.#offer(stepped(this.#found, this.#offered, event.key === "ArrowUp" ? -1 : 1));
    else return event.stopImmediatePropagation(); // Ctrl+Z and Ctrl+Backspace are for the words here
    swallow(event);
  }

  #enter() {
    if (this.#answered === this.#words) this.#take(this.#offered);
    else if (LIKE_A_CODE.test(this.#words)) this.#take(asWritten(this.#words));
    else this.#takesAnswer = true;
  }

  /** A whole code that was typed is kept, as in the editor's own box. Half a search is not. */
  #leave() {
    const isWhole = (/** @type {FoundCode} */ { isTyped, fault }) => isTyped && !fault && LIKE_A_CODE.test(this.#words);
    const isAnswered = this.#answered === this.#words;
    const unchecked = !isAnswered && LIKE_A_CODE.test(this.#words) ? asWritten(this.#words) : undefined;
    this.#take(isAnswered ? this.#found.find(isWhole) : unchecked);
  }

  /** @param {FoundCode | undefined} found */
  #take(found) {
    const mention = this.#mention;
    this.#mention = "";
    this.#input.blur();
    put(this.#element, { hidden: true });
    if (mention && found && this.session.isOpen) this.session.actions.setCode(mention, found.text);
  }
}
