/** What each key means. It knows no page. */

/**
 * @typedef {"nothing" | "mention" | "arc" | "linking" | "help"} Focus
 * @typedef {{ key: string, code?: string, shiftKey?: boolean, altKey?: boolean, ctrlKey?: boolean, metaKey?: boolean }} Press
 * @typedef {"help" | "leave" | "enter" | "delete" | "reverse" | "link" | "join" | "code" | "name" | "option" | "ignore"
 *   | "doubt" | "arc" | "across" | "down"} Verb
 * @typedef {{ verb: Verb, step: number, key: string }} Command  `step` is 1 or -1, for a verb that moves.
 */

/** @typedef {Record<string, [Verb, number?]>} Table */

// Letters and digits belong to the labels, so the script's own keys are all others.
/** @type {Table} */
const ARROWS = { arrowleft: ["across", -1], arrowright: ["across", 1], arrowup: ["down", -1], arrowdown: ["down", 1] };
/** @type {Table} */
const STEPS = { "?": ["help"], " ": ["doubt", 1], ".": ["arc", 1], ",": ["arc", -1] };
/** @type {Table} */
const ON_ITEM = { ...ARROWS, ...STEPS, enter: ["enter"], backspace: ["delete"], delete: ["delete"] };
/** @type {Record<Focus, Table>} */
const TABLES = {
  nothing: { ...STEPS, arrowleft: ARROWS.arrowleft, arrowright: ARROWS.arrowright },
  mention: { ...ON_ITEM, "-": ["link"], "+": ["join"], "/": ["code"] },
  arc: { ...ON_ITEM, escape: ["leave"], tab: ["reverse"] },
  linking: { ...ARROWS, enter: ["enter"], escape: ["leave"], backspace: ["leave"] },
  help: { "?": ["leave"], escape: ["leave"] },
};

/**
 * A press as a labelling config writes it in `hotkey`.
 * @param {Press} press
 */
export function hotkeyOf({ key, shiftKey }) {
  const name = key === " " ? "space" : key.toLowerCase().replace("arrow", "");
  return shiftKey && /^[a-z]/.test(name) ? `shift+${name}` : name;
}

/**
 * Null for a press that is left to the editor, as every one with Ctrl or Meta is: Submit, Skip and undo among them.
 * @param {Press} press
 * @param {Focus} focus
 * @param {{ hotkeys: string[], nameKeys: string[] }} taken  By the config's labels and values, and by the arcs' names.
 * @returns {Command | null}
 */
export function commandOf(press, focus, { hotkeys, nameKeys }) {
  const key = press.key.toLowerCase();
  /** @type {(verb: Verb, step?: number, meant?: string) => Command} */
  const command = (verb, step = 1, meant = key) => ({ verb, step, key: meant });
  if (press.ctrlKey || press.metaKey) return null;
  if (press.altKey) return focus === "mention" && press.code === "KeyR" ? command("link") : null;
  const isModal = focus === "arc" || focus === "linking" || focus === "help";
  if (focus === "arc" && nameKeys.includes(key)) return command("name");
  if (!isModal && hotkeys.includes(hotkeyOf(press)))
    return focus === "mention" ? command("option", 1, hotkeyOf(press)) : null;
  if (press.shiftKey && key.startsWith("arrow")) return null; // the task list's own
  if (Object.hasOwn(TABLES[focus], key)) {
    const [verb, step] = TABLES[focus][key];
    return command(verb, verb === "doubt" && press.shiftKey ? -1 : step);
  }
  return isModal && [...key].length === 1 ? command("ignore") : null; // it would press a label unseen
}

/**
 * A key for each name, as far as they last: its initial if it is the first to have that, else a later letter.
 * @param {string[]} names
 */
export function keysFor(names) {
  /** @type {Map<string, string>} */
  const keys = new Map();
  const lettersOf = (/** @type {string} */ name) =>
    name
      .normalize("NFD")
      .toLowerCase()
      .match(/[a-z0-9]/g) ?? [];
  /** @type {((name: string) => string[])[]} */
  const rounds = [(name) => lettersOf(name).slice(0, 1), lettersOf, () => [..."1234567890abcdefghijklmnopqrstuvwxyz"]];
  for (const candidates of rounds) {
    for (const name of names.filter((each) => !keys.has(each))) {
      const key = candidates(name).find((each) => ![...keys.values()].includes(each));
      if (key) keys.set(name, key);
    }
  }
  return keys;
}

/**
 * The item so many steps from the current one, going round. From none, it is the first or the last.
 * @type {<Item>(items: Item[], current: Item | null | undefined, step: number) => Item | undefined}
 */
export const stepped = (items, current, step) => {
  const place = current ? items.indexOf(current) : -1;
  return place < 0
    ? items.at(step < 0 ? -1 : 0)
    : items[(((place + step) % items.length) + items.length) % items.length];
};
