/** Puts the page together, and has it follow the route. */

import { UNREACHABLE } from "./api/http.js";
import { reachable, refreshStatus } from "./api/status.js";
import { DetailsDialog } from "./details/details.js";
import { Gallery } from "./gallery/gallery.js";
import { blank, button } from "./lib/controls.js";
import { fill, h } from "./lib/dom.js";
import { reason } from "./lib/format.js";
import { toast } from "./lib/toast.js";
import { PAGES, Pages } from "./pages/pages.js";
import { isReady, titleOf } from "./query/terms.js";
import { formerScroll, onRoute, route } from "./router.js";
import { dropZones } from "./shell/drop.js";
import { frame } from "./shell/frame.js";
import { signIn } from "./shell/session.js";

async function start() {
  const signOut = await signIn();
  await refreshStatus();
  if (!reachable) throw new Error(UNREACHABLE);
  const pages = new Pages();
  const gallery = new Gallery(showDetails);
  const details = new DetailsDialog(gallery);
  const main = h("main", {}, gallery.element, pages.element);
  fill(document.body, ...frame(signOut), main, details.element);
  dropZones();

  function showDetails() {
    details.show(PAGES.has(route.view) ? pages.items : gallery.grid.items);
  }

  let view = route.view;
  onRoute(() => {
    const page = PAGES.get(route.view);
    pages.element.hidden = !page;
    pages.show(route.view);
    gallery.show(!page);
    if (view !== route.view) scrollTo(0, formerScroll());
    view = route.view;
    showDetails();
    const title = page?.title ?? route.terms.filter(isReady).map(titleOf).join(", ");
    document.title = title ? `${title} · Suchlike` : "Suchlike";
  });
}

// Whatever a click set going and could not finish, the user is told why.
addEventListener("unhandledrejection", (event) => toast(reason(event.reason)));

start().catch((error) => {
  const retry = button(null, "Try again", () => location.reload());
  fill(document.body, h("main", { class: "signin" }, blank("warning", reason(error), retry)));
});
