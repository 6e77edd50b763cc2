import { read } from "../host/queries.js";
import { roster, sessions } from "../host/records.js";
import { button, menu } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { avatar, badge, empty, loaded, section } from "../ui/parts.js";
import { auditPlace, place } from "../ui/places.js";
import { literal } from "../ui/text.js";
import { label, time, titleOf } from "../ui/words.js";
import { auditView } from "./audit/page.js";
import { boardView, hasBoard } from "./board.js";
import { newSession, projectActions } from "./organizing.js";
import { shutBadge } from "./session/closed.js";
import { changeRole } from "./session/membership.js";
import { sheet } from "./shell.js";

/** @param {string} id @param {string} [tab] @param {string} [detail] @returns {import("./shell.js").Page} */
export function projectPage(id, tab, detail) {
  const found = read("/v1/workplace/projects/{project_id}", { project_id: id });
  const project = found.data?.project;
  const tabs = [{ text: "Overview", href: place("projects", id) }];
  if (hasBoard(id)) tabs.push({ text: "Board", href: place("projects", id, "board") });
  tabs.push({ text: "Audit", href: auditPlace(id) });
  return {
    title: project ? titleOf(project) : "Project",
    status: shutBadge(project),
    actions: project && menu("project", "Project actions", projectActions(project)),
    tabs: project && tabs,
    body: loaded(found, ({ project }) =>
      tab === "board"
        ? boardView(project)
        : tab === "audit"
          ? auditView(id, id, detail)
          : overview(project),
    ),
  };
}

/** @param {Wire["Project"]} project */
function overview(project) {
  const { id, cwd } = project;
  const own = sessions().data?.sessions.filter((session) => session.projectId === id) ?? [];
  const members = roster(id).data?.registrations ?? [];
  if (!own.length) {
    const text = "A session is one piece of work, with its own members, messages and plan.";
    return empty(
      "message",
      "No sessions yet",
      text,
      button({ ...newSession(project), look: "primary" }),
    );
  }
  const sessionRow = (/** @type {Wire["Session"]} */ session) =>
    h(
      "li",
      { key: session.id },
      icon("message"),
      h("a.grow.clip.covering", { href: place("sessions", session.id) }, titleOf(session)),
      shutBadge(session),
      time(session.activityAt ?? session.createdAt),
    );
  const memberRow = (/** @type {Wire["Registration"]} */ { member, agentName, role }) =>
    h(
      "li",
      { key: member.id },
      avatar(member.displayName),
      h(
        "div.grow.clip",
        null,
        h("strong", null, member.displayName),
        agentName !== member.displayName && h("span.muted", null, ` ${agentName}`),
      ),
      member.lifecycle === "disabled" && badge("Disabled"),
      h("span.muted", null, label(role)),
      menu(`member-${member.id}`, `Actions for ${member.displayName}`, [
        changeRole(id, { id: member.id, name: member.displayName }),
      ]),
    );
  return sheet(
    cwd && h("p.row.muted.folder", null, icon("folder"), literal(cwd)),
    section(
      "Sessions",
      button({ ...newSession(project), look: "small" }),
      h("ul.card.list", null, own.map(sessionRow)),
    ),
    members.length > 0 && section("Members", null, h("ul.card.list", null, members.map(memberRow))),
  );
}
