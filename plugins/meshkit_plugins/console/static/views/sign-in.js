// What shows before the console does.

import { call, token } from "../host/http.js";
import { query } from "../host/queries.js";
import { h } from "../ui/dom.js";
import { forward, place } from "../ui/places.js";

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
  const exchange = async () => {
    try {
      token.set((await call("post", "/v1/console/sign-in", {}, { code })).token);
    } finally {
      // A browser that is signed in already has no need of the link.
      if (token.get()) forward(place());
    }
  };
  const { error } = query(`sign-in ${code}`, exchange, "once");
  return error?.status === 401 ? signedOut("This link is used or has expired") : connecting(error);
}

export async function signOut() {
  await call("delete", "/v1/console/sign-in", {});
  token.set(null);
}
