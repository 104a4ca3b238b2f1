/** Builds elements. Strings become text nodes, so no name or tag is ever parsed as markup. */

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {string | number | boolean | undefined | ((event: any) => unknown)} Attribute */

/**
 * A function listens to the event that `onclick` or the like names. `false` leaves an attribute out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, Attribute>} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === false || value === undefined) continue;
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, ...children);
}

/**
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return parent;
}

/**
 * Sets CSS variables. The content security policy forbids `style` attributes.
 * @template {HTMLElement} Styled
 * @param {Styled} element
 * @param {Record<string, string | number>} variables
 */
export function styled(element, variables) {
  for (const [name, value] of Object.entries(variables)) {
    element.style.setProperty(`--${name}`, String(value));
  }
  return element;
}

/** @param {HTMLCanvasElement} canvas */
export function paper(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * Where a pointer is, as fractions of an element's width and height.
 * @param {Element} element
 * @param {MouseEvent} event
 * @returns {[number, number]}
 */
export function placeIn(element, event) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [clamp((event.clientX - left) / width), clamp((event.clientY - top) / height)];
}

/** @param {number} value */
export function clamp(value, least = 0, most = 1) {
  return Math.min(Math.max(value, least), most);
}

/** Whether a key press belongs to a field or a player, and not to a shortcut. @param {Event} event */
export function isTyping(event) {
  return event.target instanceof Element && !!event.target.closest("input, select, video, audio");
}

/** Clicks the button within whose `data-key` was pressed.
 * @param {Element} parent @param {KeyboardEvent} event */
export function pressShortcut(parent, { key, ctrlKey, metaKey, altKey }) {
  const button = [...parent.querySelectorAll("button")].find(({ dataset }) => dataset.key === key);
  if (button?.checkVisibility() && !ctrlKey && !metaKey && !altKey) button.click();
}

/** Rightwards and downwards. @type {Record<string, [number, number] | undefined>} */
export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** @param {unknown} one @param {unknown} other */
export function same(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** An address for a blob, which lasts while `owner` does. @param {Blob} blob @param {object} owner */
export function addressOf(blob, owner) {
  const address = URL.createObjectURL(blob);
  addresses.register(owner, address);
  return address;
}

const addresses = new FinalizationRegistry(URL.revokeObjectURL);
