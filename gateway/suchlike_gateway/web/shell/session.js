/** Trades the server's token for a cookie. The page never stores the token. */

import { json, request, UNREACHABLE } from "../api/http.js";
import { iconButton, warning } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { forgetFiles } from "../query/files.js";

/** @returns {Promise<void>} */
function askForToken() {
  const field = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const note = h("div", { role: "alert" });
  const form = h(
    "form",
    { class: "panel" },
    h("img", { src: "/web/icon.svg", alt: "", width: 48, height: 48 }),
    h("h1", {}, "Suchlike"),
    h("p", { class: "hint" }, "Enter this server's ", h("code", {}, "SUCHLIKE_TOKEN"), "."),
    h("label", {}, "Token", field),
    note,
    h("button", { class: "button primary" }, "Sign in"),
  );
  fill(document.body, h("main", { class: "signin" }, form));
  field.focus();
  return new Promise((resolve) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      // A header holds bytes, which the server compares as UTF-8.
      const token = String.fromCharCode(...new TextEncoder().encode(field.value.trim()));
      const headers = { authorization: `Bearer ${token}` };
      const response = await fetch("/v1/session", { method: "POST", headers }).catch(() => null);
      if (response?.ok) return resolve();
      const detail =
        response?.status === 401 ? "That is not the token." : (await response?.json())?.detail;
      fill(note, warning(detail ?? UNREACHABLE));
      field.select();
    };
  });
}

async function signOut() {
  await Promise.all([request("/v1/session", { method: "DELETE" }), forgetFiles()]);
  location.replace("/");
}

/** Waits until the API can be used. Returns a button that signs out, if the server has a token. */
export async function signIn() {
  const { required, signed_in } = await json("/v1/session");
  if (!required) return undefined;
  if (!signed_in) await askForToken();
  // The token was changed, or another tab has signed out.
  addEventListener("signedout", () => location.reload());
  return iconButton("leave", "Sign out", signOut);
}
