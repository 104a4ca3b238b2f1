/** The searches that have been rated, and their export. */

/** @import { Rated } from "../judging/ratings.js" */
import { allRatings, removeRatings } from "../judging/ratings.js";
import { truthFile } from "../judging/truth.js";
import { blank, button, iconButton } from "../lib/controls.js";
import { addressOf, h } from "../lib/dom.js";
import { counted, medium } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { describeFilter } from "../query/filters.js";
import { iconOf, titleOf } from "../query/terms.js";
import { HOME, link } from "../router.js";

const LEAST_RELEVANT = 2;

/** @param {Rated} rated @param {() => void} reload */
function row({ query, grades }, reload) {
  const terms = query.terms.map(
    (term, position) => `${position ? `${term.join ?? "and"} ` : ""}${titleOf(term)}`,
  );
  const limits = [query.type && medium(query.type).many, ...query.where.map(describeFilter)];
  const title = [terms.join(" "), ...limits.filter(Boolean)].join(", ");
  const all = Object.values(grades);
  const relevant = all.filter(({ grade }) => grade >= LEAST_RELEVANT).length;
  const remove = () =>
    confirm(`Delete the ratings of ${title}?`) && removeRatings(query).then(reload);
  return h(
    "li",
    {},
    icon(iconOf(query.terms[0])),
    h(
      "div",
      {},
      h("a", { href: link({ ...HOME, ...query, rating: true }) }, title),
      h("span", { class: "hint" }, `${all.length} rated, ${relevant} relevant`),
    ),
    iconButton("trash", `Delete the ratings of ${title}`, remove),
  );
}

/** @type {import("./pages.js").Page} */
export async function ratingsPage(reload) {
  const ratings = await allRatings();
  const command = h("code", {}, "suchlike eval truth.csv");
  if (!ratings.length) {
    const how = h(
      "p",
      {},
      "Search for something, press Rate, and grade the results from 0 to 3. From those grades, ",
      command,
      " measures the search and can tune it to your files.",
    );
    return { content: [blank("star", "No ratings yet", how)] };
  }

  async function save() {
    const file = await truthFile(ratings);
    h("a", { href: addressOf(file, ratings), download: file.name }).click();
  }

  const lead = `${counted(ratings.length, "search", "searches")}, kept in this browser. Export them, unpack the file if it is a ZIP, and run `;
  return {
    content: [
      h("p", { class: "lead" }, lead, command, "."),
      h("ul", { class: "panel rated" }, ...ratings.map((rated) => row(rated, reload))),
      button("download", "Export the truth file", save, { class: "button primary" }),
    ],
  };
}
