// The console's entry: which view each URL shows.

import { token } from "./host/http.js";
import { followHost } from "./host/queries.js";
import { user } from "./host/user.js";
import { closeDialog } from "./ui/dialogs.js";
import { segments } from "./ui/places.js";
import { redraw, show } from "./ui/state.js";
import { applyTheme } from "./ui/theme.js";
import { agentsPage } from "./views/agents.js";
import { hostAuditPage } from "./views/audit/page.js";
import { brokenPage, homePage, missingPage } from "./views/home.js";
import { inboxPage } from "./views/inbox.js";
import { projectPage } from "./views/project.js";
import { providersPage } from "./views/providers.js";
import { runtimePage } from "./views/runtime/page.js";
import { sessionPage } from "./views/session/page.js";
import { shell } from "./views/shell.js";
import { connecting, signedOut, signingIn } from "./views/sign-in.js";
import { usagePage } from "./views/usage.js";

/** @param {string[]} path @returns {import("./views/shell.js").Page} */
function pageAt([place = "", id, tab, detail]) {
  if (place === "sessions" && tab === "runtimes" && detail) return runtimePage(id, detail);
  if (place === "sessions" && id) return sessionPage(id, tab, detail);
  if (place === "projects" && id) return projectPage(id, tab, detail);
  if (place === "audit") return hostAuditPage(id);
  const pages = {
    "": homePage,
    inbox: inboxPage,
    agents: agentsPage,
    usage: usagePage,
    providers: providersPage,
  };
  return (new Map(Object.entries(pages)).get(place) ?? missingPage)();
}

/** One view's fault leaves the others within reach. @param {string[]} path */
function pageOrFault(path) {
  try {
    return pageAt(path);
  } catch (error) {
    reportError(error);
    return brokenPage(error);
  }
}

applyTheme();
show(() => {
  const path = segments();
  if (path[0] === "sign-in") return signingIn(path[1] ?? "");
  if (!token.get()) return signedOut();
  const { online } = followHost();
  return user().data ? shell(pageOrFault(path), online) : connecting(user().error);
});

addEventListener("hashchange", closeDialog);
// Another tab has signed in or out, or changed the theme.
addEventListener("storage", () => {
  applyTheme();
  redraw();
});

const WORKER = "offline-worker.js";
const only = { createScriptURL: (/** @type {string} */ _url) => WORKER };
const worker = window.trustedTypes?.createPolicy("offline-worker", only).createScriptURL(WORKER);
// It only adds the offline page, so the console goes on without it.
navigator.serviceWorker?.register(worker ?? WORKER).catch(() => {});
