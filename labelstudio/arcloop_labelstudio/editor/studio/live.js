/**
 * The code and the repeats of a mention that has just been marked or resized.
 *
 * The editor would ask at every change, and once for each region that it throws away at Submit. It would also give the
 * answer whichever label is pressed by then. So where the backend is Arcloop, the script asks in its place.
 */

import { itemsOf } from "./backend.js";
import { isAlive } from "./reading.js";

/** @import { Scope } from "../safety.js" */
/** @import { Session } from "../session.js" */
/** @import { Backend } from "./backend.js" */
/** @import { Editor, Region } from "./types.js" */

/** @type {(region: Region) => string} */
export const spanOf = (region) => `${region.startOffset}-${region.endOffset}`;

/** @type {(session: Session, region: Region) => Promise<void>} */
async function complete(session, region) {
  const { annotation, editor, edits } = session;
  const [id, span, step] = [region.cleanId, spanOf(region), annotation.history.undoIdx];
  const marked = session.reading.mentions.get(id);
  if (!marked || marked.isPiece || session.knownSpans.get(id) === span) return;
  session.knownSpans.set(id, span);
  editor.setFlags({ awaitingSuggestions: true });
  const answer = await session.ask(itemsOf(annotation).sort((a, b) => Number(a.id === id) - Number(b.id === id)));
  if (isAlive(editor)) editor.setFlags({ awaitingSuggestions: false });

  const mention = session.isOpen && !editor.isSubmitting && session.reading.mentions.get(id);
  if (!mention || !answer?.result?.length || spanOf(mention.region) !== span) return;
  const text = mention.region.object;
  const isTaken = (/** @type {{ start: number, end: number }} */ { start, end }) =>
    annotation.regions.some((other) => other.object === text && other.startOffset < end && start < other.endOffset);
  const code = answer.result.find((item) => item.id === id && item.type === "textarea")?.value?.text?.[0];
  const repeats = answer.result.filter(
    (item) => item.id !== id && item.value && (item.to_name !== text.name || !isTaken(item.value)),
  );
  const [isRelabelled, isRecoded] = [mention.labels[0] !== marked.labels[0], `${mention.typed}` !== `${marked.typed}`];
  session.edit(() => {
    if (code && !isRecoded && !mention.picked.length) edits.setCode(mention, code);
    for (const tag of isRelabelled ? [] : annotation.objects) {
      edits.addRegions(
        tag,
        repeats.filter((item) => item.to_name === tag.name),
      );
    }
  }, step);
  for (const { id: added, value } of repeats) session.knownSpans.set(added ?? "", `${value?.start}-${value?.end}`);
}

/**
 * Returns a function to call with each editor. Its hold on one outlasts a session, as the needless calls come between two.
 * @param {Scope} scope
 * @param {Backend} backend
 * @param {() => Session | null} current
 * @returns {(editor: Editor) => void}
 */
export function takeOverLive(scope, backend, current) {
  /** @type {Editor["events"] | null} */
  let held = null;
  const release = () => held && Reflect.deleteProperty(held, "invoke");
  scope.atEnd(release);
  return ({ events }) => {
    if (events === held) return;
    release();
    held = events;
    const invoke = events.invoke.bind(events);
    const hear = scope.guard((/** @type {Region} */ region) => {
      const session = current();
      return (
        session?.isOpen && isAlive(region) && session.annotation.regions.includes(region) && complete(session, region)
      );
    });
    events.invoke = (name, ...values) =>
      name === "regionFinishedDrawing" && backend.isOurs
        ? hear(/** @type {Region} */ (values[0]))
        : invoke(name, ...values);
  };
}
