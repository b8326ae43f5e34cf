/** Stepping aside: whatever the script has done to the page is undone when its `Scope` ends, as at any error. */

export class Scope {
  /** @type {(() => void)[]} */ #undoings = [];
  #parent;
  isOver = false;

  /** @param {Scope} [parent]  An error in this one ends that too. */
  constructor(parent) {
    this.#parent = parent;
  }

  /** @param {() => void} undo */
  atEnd(undo) {
    this.#undoings.push(undo);
  }

  end() {
    this.isOver = true;
    for (const undo of this.#undoings.splice(0).reverse()) {
      try {
        undo();
      } catch {
        // What it would have mended is gone already, and the others must still run.
      }
    }
  }

  /** @type {(error: unknown) => void} */
  fail(error) {
    this.end();
    if (this.#parent) return this.#parent.fail(error);
    // The editor's messages may quote the task, so only the place is told.
    const places = error instanceof Error ? error.stack?.match(/[\w.-]+\.js[^:\s]*:\d+:\d+/g) : null;
    console.warn("Arcloop's script has stepped aside after an error. Reload the page to try again.", places?.join(" "));
  }

  /**
   * Everything that the browser or the editor calls goes through this.
   * @template {unknown[]} Given
   * @param {(...given: Given) => unknown} work  May be asynchronous.
   * @returns {(...given: Given) => void}
   */
  guard(work) {
    return (...given) => {
      if (this.isOver) return;
      try {
        const result = work(...given);
        if (result instanceof Promise) result.catch((error) => this.isOver || this.fail(error));
      } catch (error) {
        this.fail(error);
      }
    };
  }

  /**
   * Hears an event before the editor does.
   * @template {keyof WindowEventMap} Type
   * @param {Type} type
   * @param {(event: WindowEventMap[Type]) => unknown} listener
   */
  listen(type, listener) {
    const guarded = this.guard(listener);
    addEventListener(type, guarded, true);
    this.atEnd(() => removeEventListener(type, guarded, true));
  }

  /**
   * A function that does the work once, so long after its latest call; without a wait, before the next frame.
   * @param {() => unknown} work
   * @param {number} [milliseconds]
   */
  later(work, milliseconds) {
    let waiting = 0;
    const guarded = this.guard(work);
    return () => {
      (milliseconds ? clearTimeout : cancelAnimationFrame)(waiting);
      waiting = milliseconds ? setTimeout(guarded, milliseconds) : requestAnimationFrame(guarded);
    };
  }

  /**
   * @template {Element} Shown
   * @param {Shown} element
   */
  show(element, parent = document.body) {
    parent.append(element);
    this.atEnd(() => element.remove());
    return element;
  }
}

/** @type {(event: Event) => void} */
export function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}
