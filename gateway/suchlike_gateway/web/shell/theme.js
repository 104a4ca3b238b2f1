/** Light or dark: the system's choice, unless the user has picked the other. */

import { iconButton } from "../lib/controls.js";

const SYSTEM_IS_DARK = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

root.style.colorScheme = localStorage.getItem("theme") ?? "";

export function themeButton() {
  return iconButton("theme", "Switch between light and dark", () => {
    const [system, other] = SYSTEM_IS_DARK.matches ? ["dark", "light"] : ["light", "dark"];
    root.style.colorScheme = (root.style.colorScheme || system) === system ? other : "";
    localStorage.setItem("theme", root.style.colorScheme);
  });
}
