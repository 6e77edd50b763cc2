// What shows before the console does.

import { call, token } from "../host/http.js";
import { query } from "../host/queries.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { forward, place } from "../ui/places.js";
import { local } from "../ui/state.js";

/** @typedef {import("../host/http.js").HostError} HostError */

/** @param {string} title @param {...View} content */
const gate = (title, ...content) =>
  h(
    "main.gate",
    { key: "gate" },
    h("img", { src: "icon.svg", alt: "" }),
    h("h1", null, title),
    content,
  );

/** @param {string} [title] */
export const signedOut = (title = "Sign in to meshkit") =>
  gate(
    title,
    h("p", null, "Run this where the host runs, and open the link that it prints."),
    h("code", null, "meshkit open"),
  );

/** @param {Error} [error] */
export const connecting = (error) =>
  error ? gate("Can't reach the host", h("p", null, error.message)) : gate("Connecting…");

/** @param {string} code */
export function signingIn(code) {
  const [downgrade, setDowngrade] = local(`downgrade ${code}`, false);
  const exchange = async () => {
    try {
      token.set((await call("post", "/v1/console/sign-in", {}, { code, downgrade })).token);
    } catch (error) {
      // A browser that is signed in already has no need of a spent link.
      if (!token.get() || /** @type {HostError} */ (error).status === 409) throw error;
    }
    forward(place());
  };
  const { error } = query(`sign-in ${code} ${downgrade}`, exchange, "once");
  if (error?.status === 409) return downgrading(() => setDowngrade(true));
  return error?.status === 401 ? signedOut("This link is used or has expired") : connecting(error);
}

/** @param {() => void} run */
const downgrading = (run) =>
  gate(
    "This link is for an observer",
    h(
      "p",
      null,
      "Using it here signs you out as the operator, in every tab. Until then it stays unused.",
    ),
    h(
      "div.row",
      null,
      button({ label: "Become an observer", run }),
      h("a.button.primary", { href: place() }, "Stay the operator"),
    ),
  );

export async function signOut() {
  await call("delete", "/v1/console/sign-in", {});
  token.set(null);
}
