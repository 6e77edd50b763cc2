// Light, dark, or whichever the system has. The choice is kept in this browser.

const THEMES = ["system", "light", "dark"];
const KEY = "meshkit.theme";

export const theme = () => localStorage.getItem(KEY) ?? THEMES[0];

export function applyTheme() {
  document.documentElement.dataset.theme = theme();
}

export function nextTheme() {
  localStorage.setItem(KEY, THEMES[(THEMES.indexOf(theme()) + 1) % THEMES.length]);
  applyTheme();
}
