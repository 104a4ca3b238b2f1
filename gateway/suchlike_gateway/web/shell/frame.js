/** What surrounds every view: the top bar and the navigation. */

/** @import { Child } from "../lib/dom.js" */
import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { PAGES } from "../pages/pages.js";
import { onRoute, route } from "../router.js";
import { searchBox } from "./searchbox.js";
import { themeButton } from "./theme.js";
import { chooseUploads } from "./uploads.js";

/** @param {Child} signOut */
export function frame(signOut) {
  const logo = h("img", { src: "/web/icon.svg", alt: "", width: 32, height: 32 });
  const header = h(
    "header",
    { class: "top" },
    h(
      "a",
      { href: "#/", class: "brand", "aria-label": "Suchlike" },
      logo,
      h("span", {}, "Suchlike"),
    ),
    searchBox(),
    h(
      "div",
      { class: "tools" },
      button("upload", "Add files", chooseUploads),
      themeButton(),
      signOut,
    ),
  );
  const views = new Map([["", { title: "Library", icon: /** @type {const} */ ("library") }]]);
  const links = [...views, ...PAGES].map(([view, { title, icon: picture }]) => {
    const anchor = h("a", { href: `#/${view}` }, icon(picture), title);
    onRoute(() => {
      anchor.ariaCurrent = view === route.view ? "page" : null;
    });
    return anchor;
  });
  return [header, h("nav", { "aria-label": "Views" }, ...links)];
}
