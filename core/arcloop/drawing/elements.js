/** Making elements. Strings become text, and never markup. */

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * Sets those that differ. False, null and undefined take an attribute away.
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes
 */
export function put(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(name, attributes = {}, ...children) {
  const element = put(document.createElement(name), attributes);
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/** @type {(name: string, attributes?: Attributes, ...children: Node[]) => SVGElement} */
export function svg(name, attributes = {}, ...children) {
  const element = put(document.createElementNS("http://www.w3.org/2000/svg", name), attributes);
  element.append(...children);
  return element;
}

/**
 * Through the style's own methods, which a page's content security policy allows.
 * @template {HTMLElement | SVGElement} Made
 * @param {Made} element
 * @param {Record<string, string | number>} properties  A number is in pixels.
 */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    element.style.setProperty(name, typeof value === "number" ? `${value}px` : value);
  }
  return element;
}
