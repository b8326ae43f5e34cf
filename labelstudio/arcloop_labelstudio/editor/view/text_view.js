/** The annotation, drawn over its texts. */

import { Drawing } from "#arcloop/drawing/drawing.js";
import { html, put, styled, svg } from "#arcloop/drawing/elements.js";

/** @import { DrawnArc, DrawnMention } from "#arcloop/drawing/drawing.js" */
/** @import { Point, Session } from "../session.js" */
/** @import { Arc, Mention } from "../studio/reading.js" */

const PLAIN = "var(--arcloop-plain)";
const SHORT = 28; // characters, up to which a mention is kept on one line
const EDGE = 40; // pixels from the pane's edge, within which a drag scrolls it

/** @type {(element: HTMLElement) => HTMLElement} */
function paneOf(element) {
  let pane = element.parentElement;
  while (pane && !/auto|scroll/.test(getComputedStyle(pane).overflowY)) pane = pane.parentElement;
  return pane ?? document.documentElement;
}

/** @type {(mention: Mention | undefined) => DOMRect | undefined} */
const rectOf = (mention) => mention?.region._spans?.[0]?.getClientRects()[0];

export class TextView {
  /** @type {Map<unknown, Drawing>} */ #drawings = new Map(); // by the text's tag
  /** @type {HTMLElement[]} */ #marked = [];
  #band = svg("path");
  #bandName = html("div", { class: "arcloop-name" });
  #remover = html("div", { class: "arcloop-remove", title: "Delete" }, "×");
  #steady = ""; // the mention that keeps its place on screen when lanes come and go

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.pane = paneOf(session.texts[0].element);
  }

  begin() {
    const { session } = this;
    const { scope, texts } = session;
    const widths = new Map(texts.map(({ element }) => [element, element.offsetWidth]));
    const resized = () => {
      if (texts.some(({ element }) => widths.get(element) !== element.offsetWidth)) session.changed();
      for (const { element } of texts) widths.set(element, element.offsetWidth);
    };
    const sizes = new ResizeObserver(scope.guard(resized));
    for (const { tag, element } of texts) {
      const drawing = new Drawing(element);
      this.#drawings.set(tag, drawing);
      scope.atEnd(() => drawing.remove());
      sizes.observe(element);
    }
    scope.atEnd(() => sizes.disconnect());
    scope.atEnd(() => this.#mark([]));
    scope.show(html("div", { class: "arcloop-band" }, svg("svg", {}, this.#band), this.#bandName));
    scope.listen("scroll", () => (session.arc || session.linking) && session.render());
    document.fonts.ready.then(scope.guard(() => session.changed()));
  }

  /** The part of the pane in which text can be seen: under the labels, and over the script's bar and Submit. */
  get sight() {
    const { left, top, bottom } = this.pane.getBoundingClientRect();
    const labels = this.pane.querySelector('[style*="sticky"]')?.getBoundingClientRect().bottom ?? top;
    const foot = Math.min(bottom, document.querySelector(".lsf-bottombar")?.getBoundingClientRect().top ?? bottom);
    const right = left + this.pane.clientWidth;
    return { left, right, top: Math.max(top, labels), bottom: foot - this.session.bar.height, foot };
  }

  /** @type {(mention: Mention) => HTMLElement} */
  elementOf({ region }) {
    return this.#drawings.get(region.object)?.text ?? this.session.texts[0].element;
  }

  /** @type {(item: Mention | Arc) => HTMLElement | undefined} */
  handleOf(item) {
    if ("region" in item) return this.#drawings.get(item.region.object)?.tagOf(item.id);
    return this.#drawings.get(item.to.region.object)?.nameOf(item.id);
  }

  /**
   * Its words, line by line, and its tag.
   * @type {(mention: Mention) => DOMRect[]}
   */
  rectsOf(mention) {
    const elements = [...(mention.region._spans ?? []), this.handleOf(mention)];
    return elements.flatMap((element) => [...(element?.getClientRects() ?? [])]);
  }

  /** @type {(mention: Mention) => DrawnMention} */
  #drawnMention(mention) {
    const { schema, codeBox, reading } = this.session;
    const { id, region, labels, isPiece, doubt } = mention;
    const isLoose = isPiece && mention.head === id;
    const label = labels.map(({ name }) => name).join(", ");
    const values = [...new Set([...mention.values.map(({ name }) => name), ...mention.otherValues])];
    const code = codeBox.codeOf(mention);
    const said = [label, ...values, code && [code.code, code.name].filter(Boolean).join(" – "), code?.fault];
    return {
      id,
      spans: region._spans ?? [],
      colour: reading.mentions.get(mention.head)?.labels[0]?.option.background ?? PLAIN,
      label: isLoose || (schema.hasSeveralLabels && !isPiece) ? label : "",
      values,
      code,
      title: [...said, doubt && `Doubtful: ${doubt}`, isLoose && "It is joined to no mention."]
        .filter(Boolean)
        .join("\n"),
      isDoubtful: Boolean(doubt),
      isFaulty: isLoose || !labels.length,
    };
  }

  /** @type {(arc: Arc) => DrawnArc} */
  #drawnArc({ id, from, to, name, doubt, relation }) {
    const { arcNames, partArc } = this.session.schema;
    const known = arcNames.find((each) => each.name === relation.labels?.[0]);
    const isNameless = !name && arcNames.length > 0;
    return {
      id,
      from: from.id,
      to: to.id,
      name: name || (isNameless ? "no name" : "arc"),
      colour: isNameless ? "var(--arcloop-fault)" : (known?.colour ?? PLAIN),
      title: [known?.full, `${from.words} → ${to.words}`, doubt && `Doubtful: ${doubt}`].filter(Boolean).join("\n"),
      isDoubtful: Boolean(doubt),
      isDashed: isNameless || name === partArc,
      isBothWays: relation.direction === "bi",
    };
  }

  /** @param {Mention[]} mentions */
  #mark(mentions) {
    const marked = new Set();
    for (const { region, head, doubt, labels } of mentions) {
      const whole = this.session.reading.mentions.get(head);
      const names = whole?.values.map(({ name }) => name.toLowerCase()) ?? [];
      const looks = Object.entries(this.session.settings.looks).flatMap(([name, look]) =>
        names.includes(name) ? look : [],
      );
      const isShort = region.endOffset - region.startOffset <= SHORT;
      const colour = (whole?.labels ?? labels)[0]?.option.background ?? PLAIN;
      for (const span of region._spans ?? []) {
        marked.add(
          styled(
            put(span, { "data-arcloop-look": [...looks, doubt && "doubt", isShort ? "short" : ""].join(" ").trim() }),
            { "--colour": colour },
          ),
        );
      }
    }
    for (const span of this.#marked) {
      if (!marked.has(span)) put(span, { "data-arcloop-look": false }).style.removeProperty("--colour");
    }
    this.#marked = [...marked];
  }

  draw() {
    const { annotation, arc, codeBox, mention, reading } = this.session;
    const isShown = (/** @type {Mention} */ { region }) => !region.hidden && region._spans?.[0]?.isConnected;
    const mentions = [...reading.mentions.values()].filter(isShown);
    const arcs = [...reading.arcs.values()].filter(
      ({ from, to, relation }) =>
        annotation.relationStore.showConnections && relation.visible && isShown(from) && isShown(to),
    );
    const sight = this.sight;
    const isInSight = (/** @type {Mention | undefined} */ each) => {
      const top = rectOf(each)?.top ?? -Infinity;
      return sight.top < top && top < sight.bottom;
    };
    const steady = [arc?.to, mention, reading.mentions.get(this.#steady), ...mentions].find(isInSight);
    const [before, wasDrawn] = [rectOf(steady)?.top ?? 0, this.#marked.length > 0];
    this.#mark(mentions);
    for (const [tag, drawing] of this.#drawings) {
      const own = mentions.filter(({ region }) => region.object === tag);
      drawing.draw(
        own.map((each) => this.#drawnMention(each)),
        arcs.map((each) => this.#drawnArc(each)),
      );
    }
    if (wasDrawn) this.pane.scrollTop += (rectOf(steady)?.top ?? 0) - before;
    codeBox.readUnclear();
  }

  /** Brings out what is pointed at or selected, with its arcs, and draws the arc that is being dragged. */
  light() {
    const { annotation, arc, hovered, linking, mention, reading } = this.session;
    const item = linking ? undefined : (arc ?? hovered ?? mention);
    const heads = item && "region" in item ? [item.head] : [];
    const arcs = [...reading.arcs.values()].filter(
      (each) => each === item || heads.includes(each.from.head) || heads.includes(each.to.head),
    );
    const ends = linking ? [linking.from, linking.to] : [item?.id, ...arcs.flatMap(({ from, to }) => [from.id, to.id])];
    for (const drawing of this.#drawings.values()) {
      drawing.light(
        ends.filter((id) => id !== undefined),
        arcs.map(({ id }) => id),
      );
    }
    this.#steady = linking?.to ?? (item && ("region" in item ? item.id : item.to.id)) ?? this.#steady;
    const handle = hovered && !linking && !arc && !annotation.isReadOnly() && this.handleOf(hovered);
    if (handle) {
      const place = { left: handle.offsetLeft + handle.offsetWidth - 4, top: handle.offsetTop - 8 };
      handle.closest(".arcloop-drawing")?.append(styled(this.#remover, place));
    } else this.#remover.remove();
    this.#drawBand();
  }

  #drawBand() {
    const { linking, menu, reading } = this.session;
    /** @type {(id: string | undefined) => Point | undefined} */
    const topOf = (id) => {
      const mention = reading.mentions.get(id ?? "");
      const rect = mention && this.handleOf(mention)?.getBoundingClientRect();
      return rect && { clientX: rect.left + rect.width / 2, clientY: rect.top };
    };
    const [from, to] = [topOf(linking?.from), topOf(linking?.to) ?? linking?.point];
    const name = linking?.to && (linking.isJoin ? "join" : menu.likeliest(linking.from, linking.to)?.name);
    put(this.#bandName, { hidden: !name });
    if (!from || !to) return void put(this.#band, { d: false });
    const [{ clientX: x1, clientY: y1 }, { clientX: x2, clientY: y2 }] = [from, to];
    const rise = Math.min(48, 16 + Math.abs(x2 - x1) / 6);
    put(this.#band, { d: `M${x1} ${y1}C${x1} ${y1 - rise} ${x2} ${y2 - rise} ${x2} ${y2}m-4 -7l4 7l4 -7` });
    styled(this.#bandName, { left: x2 + 8, top: y2 - 24 }).replaceChildren(name || "");
  }

  /** @param {Mention | Arc} item */
  reveal(item) {
    const { top, bottom } = this.sight;
    const handle = this.handleOf(item)?.getBoundingClientRect();
    const words = ("region" in item ? [item] : [item.to, item.from]).flatMap((mention) => rectOf(mention) ?? []);
    const spanOf = (/** @type {DOMRect[]} */ rects) => [
      Math.min(...rects.map((each) => each.top)) - EDGE,
      Math.max(...rects.map((each) => each.bottom)) + EDGE,
    ];
    const all = spanOf([...(handle ? [handle] : []), ...words]);
    const [first, last] = all[1] - all[0] < bottom - top ? all : spanOf(handle ? [handle] : words.slice(0, 1));
    if (words.length && (first < top || last > bottom)) this.pane.scrollTop += (first + last - top - bottom) / 2;
  }

  /** The bar grows when a mention is selected, and must not hide it. */
  uncover() {
    const [{ bottom, foot }, words] = [this.sight, rectOf(this.session.mention)];
    if (words && bottom < words.bottom + 8 && words.top < foot) this.pane.scrollTop += words.bottom + 8 - bottom;
  }

  /** @param {Point} point */
  scrollNear({ clientY }) {
    const { top, bottom } = this.sight;
    this.pane.scrollTop += (Math.min(0, clientY - top - EDGE / 2) + Math.max(0, clientY - bottom + EDGE / 2)) / 2;
  }

  /**
   * The nearest mention on the nearest line above or below.
   * @type {(mention: Mention, step: number) => Mention | undefined}
   */
  beyondLine(mention, step) {
    const here = rectOf(mention);
    const distances = [...this.session.reading.mentions.values()].flatMap((other) => {
      const rect = !other.region.hidden && rectOf(other);
      const down = here && rect ? (rect.top - here.top) * step : 0;
      return here && rect && down > here.height / 2
        ? [{ other, far: Math.round(down) * 1e4 + Math.abs(rect.left - here.left) }]
        : [];
    });
    return distances.sort((a, b) => a.far - b.far)[0]?.other;
  }
}
