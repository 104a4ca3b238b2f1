/** The small controls that every view uses. */

/** @import { Attribute, Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */
import { h } from "./dom.js";
import { icon } from "./icons.js";

/**
 * @param {IconName | null} picture
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Record<string, Attribute>} attributes
 */
export function button(picture, label, onclick, attributes = {}) {
  const all = { type: "button", class: "button", onclick: () => onclick(), ...attributes };
  return h("button", all, picture && icon(picture), h("span", {}, label));
}

/**
 * @param {IconName} picture
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Record<string, Attribute>} attributes
 */
export function iconButton(picture, label, onclick, attributes = {}) {
  const named = { "aria-label": label, title: label, onclick: () => onclick() };
  return h("button", { type: "button", class: "round", ...named, ...attributes }, icon(picture));
}

let groups = 0;

/**
 * Radio buttons that look as their class says.
 * @template Value
 * @param {string} legend
 * @param {{value: Value, label: string, face?: Child}[]} options
 * @param {Value} chosen
 * @param {(value: Value) => unknown} choose
 */
export function choice(legend, options, chosen, choose, look = "segmented") {
  const name = `choice-${groups++}`;
  const radios = options.map(({ value, label, face }) => {
    const state = { checked: value === chosen, onchange: () => choose(value) };
    const radio = h("input", { type: "radio", name, "aria-label": label, ...state });
    return h("label", { title: face ? label : false }, radio, face ?? label);
  });
  return h("div", { class: `choice ${look}`, role: "radiogroup", "aria-label": legend }, ...radios);
}

/**
 * @param {string} label
 * @param {Record<string, string>} options Their texts, by value.
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function menu(label, options, chosen, choose) {
  const entries = Object.entries(options).map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  const select = h("select", { "aria-label": label }, ...entries);
  select.onchange = () => choose(select.value);
  return select;
}

/**
 * Fills a view that has nothing else to show.
 * @param {IconName} picture
 * @param {string} title
 * @param {Child[]} children
 */
export function blank(picture, title, ...children) {
  return h("div", { class: "blank" }, icon(picture), h("h2", {}, title), ...children);
}

/** @param {Child[]} children */
export function warning(...children) {
  return h("p", { class: "warning" }, icon("warning"), h("span", {}, ...children));
}

/** @param {string} label */
export function spinner(label) {
  return h("span", { class: "spinner", role: "progressbar", "aria-label": label });
}

/**
 * A long list, drawn a part at a time.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {number} count
 * @param {(item: Item) => Node} draw
 */
export function inParts(list, items, count, draw) {
  const more = button(null, "Show more", () => {
    const shown = list.childElementCount;
    list.append(...items.slice(shown, shown + count).map(draw));
    more.hidden = shown + count >= items.length;
  });
  more.click();
  return h("div", { class: "parts" }, list, more);
}

/** Opens the browser's file chooser. @returns {Promise<File[]>} */
export function pickFiles(accept = "", multiple = false) {
  const input = h("input", { type: "file", accept, multiple });
  return new Promise((resolve) => {
    input.onchange = input.oncancel = () => resolve([...(input.files ?? [])]);
    input.click();
  });
}
