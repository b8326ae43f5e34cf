/**
 * Questions for Arcloop's backend, which questions.py answers.
 *
 * They go through Label Studio's route for interactive suggestions. So whoever may open the task may ask, the browser
 * needs neither the backend's address nor its secret, and no word goes into a URL.
 */

/** @import { Annotation, Item } from "./types.js" */

/**
 * @typedef {{ code: string, name: string, fault: string }} ReadCode
 * @typedef {ReadCode & { synonym: string, text: string, isTyped: boolean }} FoundCode  `text` goes into the code box.
 * @typedef {{ name: string, score: number }} LikelyName
 * @typedef {{ result?: Item[], names?: Record<string, LikelyName>, found?: FoundCode[], codes?: Record<string, ReadCode> }} Answer
 */

const OURS = "arcloop";
const PATIENCE = 20_000;

/**
 * Null if Label Studio or the backend fails, which is no fault of the script's.
 * @type {(path: string, body?: object) => Promise<unknown>}
 */
async function call(path, body) {
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "";
  const sent = { method: "POST", headers: { "Content-Type": "application/json", "X-CSRFToken": token } };
  try {
    const response = await fetch(`${window.APP_SETTINGS?.hostname ?? ""}/api/${path}`, {
      ...(body && { ...sent, body: JSON.stringify(body) }),
      signal: AbortSignal.timeout(PATIENCE),
    });
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}

const project = () => location.pathname.match(/\/projects\/(\d+)/)?.[1] ?? "";

/**
 * The annotation as it stands, without the regions' words, which the backend has in the task.
 * @param {Annotation} annotation
 * @returns {Item[]}
 */
export const itemsOf = (annotation) =>
  annotation.serializeAnnotation().map((item) => ({
    ...item,
    meta: undefined,
    value: item.value && item.type !== "textarea" ? { ...item.value, text: undefined } : item.value,
  }));

export class Backend {
  /** @type {Map<string, Promise<number | undefined>>} */ #lookups = new Map();
  /** @type {Set<string>} */ #served = new Set();
  /**
   * How the backend reads what is in code boxes and lists. It outlasts a session, which Submit may end.
   * @type {Map<string, ReadCode | null>}
   */
  readCodes = new Map();

  /** The id of the project's backend, if that is Arcloop. A lookup that failed is made again next time. */
  find() {
    const number = project();
    const lookup =
      this.#lookups.get(number) ??
      call(`ml?project=${number}`).then((listed) => {
        if (!Array.isArray(listed)) return void this.#lookups.delete(number);
        const ours = listed.find((each) => each.is_interactive && [each.title, each.basic_auth_user].includes(OURS));
        if (ours) this.#served.add(number);
        return ours?.id;
      });
    this.#lookups.set(number, lookup);
    return lookup;
  }

  /** Whether it is known by now that Arcloop serves the project. */
  get isOurs() {
    return this.#served.has(project());
  }

  /**
   * @param {number} task
   * @param {Item[]} result
   * @param {object} [question]  Without one, it answers for the last of the regions, as newly marked.
   * @returns {Promise<Answer | null>}
   */
  async ask(task, result, question) {
    const id = await this.find();
    const reply = id && (await call(`ml/${id}/interactive-annotating`, { task, context: { result, question } }));
    return /** @type {{ data?: Answer } | null} */ (reply || null)?.data ?? null;
  }
}
