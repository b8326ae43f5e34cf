/** Where the script starts. It follows the editor from task to task, with a `Session` for each annotation. */

import { html } from "#arcloop/drawing/elements.js";
import { Keyboard } from "./keyboard.js";
import { Pointer } from "./pointer.js";
import { Scope } from "./safety.js";
import { Session } from "./session.js";
import { Backend } from "./studio/backend.js";
import { takeOverLive } from "./studio/live.js";
import { isAlive, textsOf } from "./studio/reading.js";

/**
 * @typedef {object} Settings  As script.py gives them.
 * @property {string[]} versions  Those of Label Studio that the script has been tested on.
 * @property {string} style
 * @property {Record<string, string>} looks
 * @property {string} codeTag  A pattern for the name of a tag that holds codes.
 */

const TICK = 60; // milliseconds between looks at what the editor does not announce

/** A link to the labelling stream then does as "Label All Tasks": it keeps to the project's order and locks. */
function followTheQueue() {
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (arrival?.type === "navigate" && new URL(arrival.name).searchParams.has("labeling")) {
    localStorage.setItem("dm:labelstream:mode", "all");
  }
}

/** @type {(settings: Settings, scope: Scope) => void} */
function start(settings, scope) {
  if (!settings.versions.includes(window.APP_SETTINGS?.version.release ?? "")) {
    if (window.APP_SETTINGS) console.warn(`Arcloop's script stays off: it is for Label Studio ${settings.versions}.`);
    return;
  }
  followTheQueue();
  scope.show(html("style", {}, settings.style), document.head);
  const backend = new Backend();
  /** @type {Session | null} */
  let session = null;
  scope.atEnd(() => session?.scope.end());
  const watchLive = takeOverLive(scope, backend, () => session);

  const follow = () => {
    const editor = isAlive(window.Htx) ? window.Htx : null;
    const store = editor?.annotationStore;
    const annotation = store && !store.viewingAll && !store.selectedHistory ? store.selected : null;
    const texts = isAlive(annotation) ? textsOf(annotation) : [];
    if (session?.isOn(annotation, texts)) return session.tick();
    session?.scope.end();
    session = null;
    if (!editor || !annotation || !texts.length) return;
    session = new Session(editor, annotation, texts, settings, backend, new Scope(scope));
    session.begin();
    new Keyboard(session).listen();
    new Pointer(session).listen();
    watchLive(editor);
  };
  const timer = setInterval(scope.guard(follow), TICK);
  scope.atEnd(() => clearInterval(timer));
}

/** @param {Settings} settings */
export function main(settings) {
  if (window.arcloopStarted) return; // as when Label Studio serves it and the userscript is on too
  window.arcloopStarted = true;
  const scope = new Scope();
  const run = scope.guard(() => start(settings, scope));
  if (window.APP_SETTINGS || document.readyState !== "loading") run();
  else addEventListener("DOMContentLoaded", run);
}
