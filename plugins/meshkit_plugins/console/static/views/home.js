import { projects, sessions } from "../host/records.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { empty, loaded, skeleton } from "../ui/parts.js";
import { forward, place } from "../ui/places.js";
import { newProject } from "./organizing.js";
import { shutBecause } from "./session/closed.js";

const STEPS = [
  ["Create a project", "Point it at the folder that you want worked on."],
  ["Add an agent", "Claude Code, Codex, Pi or another. The demo agent needs no account."],
  ["Say what you want", "Watch each step, and approve what may run."],
];

/** Goes to the session with the latest activity, if there is one. @returns {import("./shell.js").Page} */
export function homePage() {
  const body = loaded(sessions(), ({ sessions: all }) => {
    if (!projects().data) return loaded(projects(), skeleton);
    const when = (/** @type {Wire["Session"]} */ one) => one.activityAt ?? one.createdAt;
    const [latest] = all
      .filter((one) => !shutBecause(one))
      .sort((a, b) => when(b).localeCompare(when(a)));
    const project = projects().data?.projects.find((one) => !shutBecause(one));
    if (!latest && !project) return welcome();
    forward(latest ? place("sessions", latest.id) : place("projects", project?.id));
    return skeleton();
  });
  return { title: "Welcome", body };
}

const welcome = () =>
  h(
    "div.empty.welcome",
    null,
    h("img", { src: "icon.svg", alt: "" }),
    h("h2", null, "Put a team of agents to work"),
    h(
      "ol",
      null,
      STEPS.map(([title, text]) => h("li", null, h("strong", null, title), h("span", null, text))),
    ),
    button({ ...newProject, label: "Create a project", look: "primary" }),
  );

/** @returns {import("./shell.js").Page} */
export const missingPage = () => ({
  title: "Not found",
  body: empty(
    "alert",
    "This isn't here",
    "No view has this address.",
    h("a.button", { href: place() }, "Go to the start"),
  ),
});

/** @param {unknown} error @returns {import("./shell.js").Page} */
export const brokenPage = (error) => ({
  title: "Error",
  body: empty(
    "alert",
    "The console can't show this",
    `The agents are not affected. If a reload doesn't help, report this: ${error}`,
    button({ label: "Reload", icon: "refresh", run: () => location.reload() }),
  ),
});
