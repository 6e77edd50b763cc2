import { session as readSession } from "../../host/records.js";
import { menu } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { loaded } from "../../ui/parts.js";
import { place } from "../../ui/places.js";
import { titleOf } from "../../ui/words.js";
import { auditView } from "../audit/page.js";
import { changesView } from "../changes/page.js";
import { sessionActions } from "../organizing.js";
import { projectTrail, sheet } from "../shell.js";
import { shutBadge } from "./closed.js";
import { membersView } from "./members.js";
import { messagesView } from "./messages.js";
import { planView } from "./plan.js";

/** @type {{text: string, tab?: string, view: (session: Wire["Session"], detail?: string) => View}[]} */
const TABS = [
  {
    text: "Messages",
    view: (session) => [
      messagesView(session),
      h("aside.side", { "aria-label": "Members" }, membersView(session)),
    ],
  },
  { text: "Members", tab: "members", view: (session) => sheet(membersView(session)) },
  { text: "Plan", tab: "plan", view: planView },
  { text: "Changes", tab: "changes", view: changesView },
  {
    text: "Audit",
    tab: "audit",
    view: ({ id, projectId }, action) => auditView(id, projectId, action),
  },
];

/** @param {string} id @param {string} [tab] @param {string} [detail] @returns {import("../shell.js").Page} */
export function sessionPage(id, tab, detail) {
  const found = readSession(id);
  const session = found.data?.session;
  const { view } = TABS.find((one) => one.tab === tab) ?? TABS[0];
  return {
    title: session ? titleOf(session) : "Session",
    trail: projectTrail(session),
    status: shutBadge(session),
    actions: session && menu("session", "Session actions", sessionActions(session)),
    tabs:
      found.error && !session
        ? undefined
        : TABS.map((one) => ({ text: one.text, href: place("sessions", id, one.tab) })),
    body: loaded(found, ({ session }) => view(session, detail)),
  };
}
