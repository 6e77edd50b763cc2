import { inbox, liveRuntimes, projects, sessions } from "../host/records.js";
import { may } from "../host/user.js";
import { button, menu } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { badge, skeleton } from "../ui/parts.js";
import { place, segments } from "../ui/places.js";
import { local } from "../ui/state.js";
import { nextTheme, theme } from "../ui/theme.js";
import { label, titleOf } from "../ui/words.js";
import { newProject, projectActions, sessionActions } from "./organizing.js";
import { signOut } from "./sign-in.js";

export function sidebar() {
  const waiting = inbox().data?.items.length;
  return h(
    "nav.sidebar",
    { "aria-label": "Projects and sessions" },
    h(
      "div.brand",
      null,
      h("img", { src: "icon.svg", alt: "" }),
      "meshkit",
      !may("session.post") && badge("Observer", "accent"),
    ),
    h(
      "ul",
      null,
      destination("inbox", "inbox", waiting ? h("span.count", null, waiting) : null),
      destination("agents", "agent"),
      destination("providers", "plug"),
      destination("usage", "usage"),
      destination("audit", "audit", null, "Host audit"),
    ),
    h(
      "div.nav-heading",
      null,
      h("span", null, "Projects"),
      button({ ...newProject, look: "quiet small icon-only" }),
    ),
    h("div.tree", null, tree()),
    h(
      "div.nav-footer",
      null,
      button({
        label: `${label(theme())} theme`,
        icon: "theme",
        look: "quiet small",
        run: nextTheme,
      }),
      button({ label: "Sign out", icon: "leave", look: "quiet small", run: signOut }),
    ),
  );
}

/** @param {string} name @param {import("../ui/icons.js").IconName} symbol @param {View} [extra] @param {string} [text] */
const destination = (name, symbol, extra, text = label(name)) =>
  h("li", null, row(place(name), [icon(symbol), h("span.clip", null, text), extra]));

/** @param {string} href @param {View} content @param {View} [actions] */
function row(href, content, actions) {
  const current = href === place(...segments().slice(0, 2));
  return h(
    "div.nav-row",
    null,
    h("a", { href, "aria-current": current ? "page" : undefined }, content),
    actions,
  );
}

function tree() {
  const [withArchived, setWithArchived] = local("archived", false);
  const [allProjects, allSessions] = [projects().data?.projects, sessions().data?.sessions];
  if (!allProjects || !allSessions) return skeleton();
  const active = segments()[1];
  const activeProject = allSessions.find(({ id }) => id === active)?.projectId;
  const listed = (/** @type {{id: string, archived: boolean}} */ { id, archived }) =>
    withArchived || !archived || id === active || id === activeProject;
  // By age and not by activity, so that no row moves while a pointer is on its way to it.
  const shown = allSessions.filter(listed).sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  const byProject = Map.groupBy(shown, (session) => session.projectId ?? "");
  const visible = allProjects.filter(listed);
  const branch = (/** @type {Wire["Project"]} */ project) =>
    h(
      "li",
      { key: project.id },
      row(
        place("projects", project.id),
        [icon(project.archived ? "archive" : "folder"), h("strong.clip", null, titleOf(project))],
        menu(
          `nav-${project.id}`,
          `Actions for ${titleOf(project)}`,
          projectActions(project, visible),
        ),
      ),
      h("ul", null, byProject.get(project.id)?.map(leaf)),
    );
  const toggle = {
    label: withArchived ? "Hide archived" : "Show archived",
    run: () => setWithArchived(!withArchived),
  };
  return [
    visible.length ? h("ul", null, visible.map(branch)) : h("p.nav-note", null, "No projects yet"),
    byProject.has("") && [
      h("div.nav-heading", null, "Standalone sessions"),
      h("ul", null, byProject.get("")?.map(leaf)),
    ],
    [...allProjects, ...allSessions].some((one) => one.archived) &&
      button({ ...toggle, icon: "archive", look: "quiet small" }),
  ];
}

/** @param {Wire["Session"]} session */
function leaf(session) {
  const runtimes = liveRuntimes().data?.sessions;
  const waits = inbox().data?.items.some(({ sessionId }) => sessionId === session.id);
  const works = runtimes?.some(
    (one) => one.sessionId === session.id && one.activity.state === "running",
  );
  const dot = h("span.dot", {
    class: waits ? "warn" : works && "good busy",
    title: waits ? "Waits for you" : works && "At work",
  });
  return h(
    "li",
    { key: session.id },
    row(
      place("sessions", session.id),
      [session.archived ? icon("archive") : dot, h("span.clip", null, titleOf(session))],
      menu(`nav-${session.id}`, `Actions for ${titleOf(session)}`, sessionActions(session)),
    ),
  );
}
