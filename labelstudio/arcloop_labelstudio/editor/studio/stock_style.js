/** The config's style rules for the editor without this script. */

/** @import { Scope } from "../safety.js" */

/**
 * Takes out those that use `:has()`, until the scope ends. They match nothing beside the script, but the browser
 * would still try them on the whole text at each change, which doubles the time of a selection.
 * @param {Scope} scope
 */
export function suspendCostlyRules(scope) {
  for (const { sheet } of /** @type {NodeListOf<HTMLStyleElement>} */ (document.querySelectorAll("body style"))) {
    for (const [place, { cssText }] of [...[...(sheet?.cssRules ?? [])].entries()].reverse()) {
      if (!cssText.startsWith("html:not([data-arcloop])") || !cssText.includes(":has(")) continue;
      sheet?.deleteRule(place);
      scope.atEnd(() => void sheet?.insertRule(cssText, place));
    }
  }
}
