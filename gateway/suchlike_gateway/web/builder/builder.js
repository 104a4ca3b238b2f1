/** The query builder: terms joined by and, or and then, and filters. */

/** @import { Category, Ranking } from "../api/types.js" */
/** @import { Term } from "../query/terms.js" */
import { categories } from "../api/http.js";
import { button, choice, iconButton } from "../lib/controls.js";
import { fill, h, same } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { removeTerm } from "../query/actions.js";
import { WITHIN_SECONDS } from "../query/compile.js";
import { isReady, splitAt, TYPES } from "../query/terms.js";
import { amend, go, route } from "../router.js";
import { card } from "./card.js";
import { filters } from "./filters.js";

const JOINS = [
  { value: undefined, label: "And" },
  { value: "or", label: "Or" },
  { value: "then", label: "Then" },
];

export class Builder {
  #list = h("div", { class: "terms" });
  #filters = filters();
  /** For screens too narrow to have the results beside the builder. */
  #done = button(null, "", () => go({ builder: false }), { class: "button primary done" });
  /** What the cards show, and change in place. @type {Term[]} */
  #terms = [];
  /** @type {ReturnType<typeof card>[]} */
  #cards = [];
  /** @type {Category[]} */
  #offered = [];

  constructor() {
    const adders = Object.entries(TYPES)
      .filter(([type]) => type !== "like")
      .map(([type, { label, icon }]) =>
        button(icon, label, () => go({ terms: [...route.terms, { type }] }), { class: "adder" }),
      );
    const close = iconButton("close", "Close the query builder", () => go({ builder: false }));
    this.element = h(
      "section",
      { class: "builder", "aria-label": "Query builder" },
      h("header", {}, h("h2", {}, "Search with"), this.#done, close),
      this.#list,
      h("div", { class: "adders", role: "group", "aria-label": "Add a term" }, ...adders),
      h("h2", {}, "Filters"),
      this.#filters.element,
    );
  }

  /** @param {boolean} visible */
  show(visible) {
    // On a narrow screen it is above the results, not beside them.
    if (this.element.hidden === visible && getComputedStyle(this.element).position === "static")
      scrollTo(0, 0);
    this.element.hidden = !visible;
    const terms = visible ? route.terms : [];
    this.#filters.show();
    if (same(terms, this.#terms)) return;
    const added = terms.length > this.#terms.length && !isReady(terms[terms.length - 1]);
    const focused = this.#cards.findIndex(({ element }) =>
      element.contains(document.activeElement),
    );
    this.#draw(terms);
    const next = this.#cards.at(added ? -1 : Math.min(focused, terms.length - 1))?.element;
    if (added) (terms.at(-1)?.type === "text" ? next?.querySelector("input") : next)?.focus();
    else if (focused >= 0) next?.focus({ preventScroll: true });
  }

  /** @param {number} found */
  tell(found) {
    this.#done.hidden = !found;
    this.#done.textContent = `Show ${counted(found, "result")}`;
  }

  /** The server tells each file's medium, and the mix that it used. @param {Ranking} ranking */
  learn({ terms: kinds, weights }) {
    const ready = this.#cards.flatMap(({ refresh }, position) =>
      isReady(this.#terms[position]) ? [{ term: this.#terms[position], refresh }] : [],
    );
    for (const [position, { term, refresh }] of ready.entries()) {
      if (term.type === "file" && term.medium !== kinds[position]) {
        this.#change(term, { medium: kinds[position] });
      }
      refresh(weights?.[position]);
    }
  }

  /** @param {Term} term @param {Partial<Term>} changes */
  #change(term, changes) {
    Object.assign(term, changes);
    amend({ terms: structuredClone(this.#terms) });
  }

  /** @param {Term} term @param {Partial<Term>} changes */
  #replace(term, changes) {
    go({ terms: this.#terms.map((one) => ({ ...one, ...(one === term && changes) })) });
  }

  /** @param {Term[]} terms */
  #draw(terms) {
    this.#terms = structuredClone(terms);
    // The sliders read the list only when they are moved.
    if (terms.length)
      categories().then(
        (all) => this.#offered.splice(0, Infinity, ...all),
        () => {},
      );
    this.#cards = this.#terms.map((term, position) => {
      const change = (/** @type {Partial<Term>} */ changes) => this.#change(term, changes);
      const replace = (/** @type {Partial<Term>} */ changes) => this.#replace(term, changes);
      return card({ term, change, replace }, this.#offered, terms.length > 1, () =>
        removeTerm(position),
      );
    });
    const components = splitAt(this.#terms, "or").flatMap((component, number) => [
      number > 0 && this.#joiner(component[0]),
      h(
        "div",
        { class: "component" },
        ...component.flatMap((term, place) => [
          place > 0 && this.#joiner(term),
          this.#cards[this.#terms.indexOf(term)].element,
        ]),
      ),
    ]);
    fill(this.#list, ...components);
  }

  /** @param {Term} term */
  #joiner(term) {
    const join = choice("Joined to the term before by", JOINS, term.join, (join) => {
      this.#replace(term, { join, within: undefined });
      const joiners = this.#list.querySelectorAll(".joiner input:checked");
      /** @type {HTMLElement} */ (joiners[position - 1]).focus();
    });
    const position = this.#terms.indexOf(term);
    const seconds = h("input", {
      type: "number",
      min: 0,
      max: 3600,
      step: "any",
      required: true,
      value: term.within ?? WITHIN_SECONDS,
    });
    seconds.onchange = () =>
      seconds.reportValidity() && this.#change(term, { within: seconds.valueAsNumber });
    const limit = term.join === "then" && h("label", {}, "within", seconds, "s");
    return h("div", { class: "joiner" }, join, limit);
  }
}
