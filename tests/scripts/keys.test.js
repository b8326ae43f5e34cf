import assert from "node:assert/strict";
import { test } from "node:test";
import { commandOf, keysFor, stepped } from "#arcloop_labelstudio/editor/keys.js";
import { wordsBetween } from "#arcloop_labelstudio/editor/studio/places.js";
import { trials } from "./chance.js";

const FOCI = ["nothing", "mention", "arc", "linking", "help"];
const KEYS = [..."nsz1?/-+.,ñ ", "Enter", "Tab", "Escape", "Backspace", "ArrowUp", "ArrowLeft", "F5", "constructor"];
const TAKEN = { hotkeys: ["n", "1"], nameKeys: ["s", "n", "+"] };
const verbOf = (key, focus, held = {}, taken = TAKEN) => commandOf({ key, ...held }, focus, taken)?.verb;

test("no key with Ctrl or Meta is taken, so Submit, Skip and undo always reach the editor", () => {
  for (const held of [{ ctrlKey: true }, { metaKey: true }, { ctrlKey: true, altKey: true }]) {
    assert.ok(FOCI.every((focus) => KEYS.every((key) => !verbOf(key, focus, held))));
  }
});

test("a letter is a name's while an arc is chosen, and never reaches a label then", () => {
  assert.deepEqual(
    [..."nNz+"].map((key) => verbOf(key, "arc")),
    ["name", "name", "ignore", "name"],
  );
  assert.deepEqual(
    FOCI.map((focus) => verbOf("n", focus)),
    [undefined, "option", "name", "ignore", "ignore"],
  );
  assert.ok(FOCI.every((focus) => !verbOf("F5", focus) && !verbOf("constructor", focus)));
});

test("a key that the config gives to a label is left to it", () => {
  const taken = { hotkeys: ["space", "-"], nameKeys: [] };
  assert.deepEqual([verbOf(" ", "nothing"), verbOf("-", "mention")], ["doubt", "link"]);
  assert.deepEqual([verbOf(" ", "nothing", {}, taken), verbOf("-", "mention", {}, taken)], [undefined, "option"]);
});

test("Shift does not change a sign, which some keyboards need it for", () => {
  assert.deepEqual(
    [..."?/+"].map((key) => verbOf(key, "mention", { shiftKey: true })),
    ["help", "code", "join"],
  );
  assert.equal(commandOf({ key: " ", shiftKey: true }, "arc", TAKEN).step, -1);
});

test("each name gets a key of its own, which is its initial if no earlier name has that", () => {
  for (const { many, pick } of trials(200)) {
    const names = [...new Set(many(36, () => `${pick([..."aÁbé_中"])}${many(4, () => pick([..."abc 1"])).join("")}`))];
    const keys = keysFor(names);
    assert.equal(new Set(keys.values()).size, names.length);
    const first = names.find((name) => /^[^a-zÁé\d]*b/.test(name));
    assert.ok(!first || keys.get(first) === "b");
  }
});

test("stepping goes round, and back again", () => {
  for (const { below, many, pick } of trials(100)) {
    const items = ["first", ...many(9, (place) => `item ${place}`)];
    const [item, step] = [pick(items), below(25) - 12];
    assert.equal(stepped(items, stepped(items, item, step), -step), item);
  }
  assert.deepEqual(
    [stepped([..."ab"], null, 1), stepped([..."ab"], null, -1), stepped([], null, 1)],
    ["a", "b", undefined],
  );
});

test("a piece's offsets count code points, and leave out blanks", () => {
  const text = "😀 (1.1 g) ñandú";
  assert.deepEqual(
    [wordsBetween(text, 10, 1), wordsBetween(text, 12, 12), wordsBetween(text, 1, 2)],
    [{ start: 2, end: 9 }, { start: 10, end: 15 }, null],
  );
  assert.deepEqual(wordsBetween(text, 8, 9, true), { start: 8, end: 9 });
  assert.deepEqual(wordsBetween(text, 12, 13, true), { start: 10, end: 15 });
});
