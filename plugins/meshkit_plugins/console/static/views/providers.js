// What can run on the host's machine, what is missing, and how to mend it.

import { address, call } from "../host/http.js";
import { read } from "../host/queries.js";
import { agents, presets, programCheck } from "../host/records.js";
import { followWhileSeen } from "../host/streams.js";
import { attempt, button } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { formatted } from "../ui/formatted.js";
import { field } from "../ui/forms.js";
import { badge, loaded, notice, section } from "../ui/parts.js";
import { every, local } from "../ui/state.js";
import { addAgent } from "./agent-form.js";
import { sheet } from "./shell.js";

const LOGIN = "/v1/mesh/auth-sessions/{login_id}";
const FEATURES = {
  approvals: "Approvals",
  resume: "Resume",
  fork: "Fork",
  images: "Images",
  mcp_servers: "MCP servers",
  output_schema: "Structured output",
};
const KEYS = { Up: "\x1b[A", Down: "\x1b[B", Escape: "\x1b" };

/** @returns {import("./shell.js").Page} */
export function providersPage() {
  const found = presets();
  const sandbox = read("/v1/sandbox", {}, "once");
  const checks = agents().data?.agents.map(programCheck) ?? [];
  const check = async () => {
    await call("post", "/v1/mesh/agents/refresh", {});
    await Promise.all([found, sandbox, ...checks].map((one) => one.reload()));
  };
  const group = (/** @type {string} */ title, /** @type {Wire["Preset"][]} */ some) =>
    some.length > 0 && section(title, null, h("div.grid", null, some.map(providerCard)));
  const body = loaded(found, ({ presets: all }) =>
    sheet(
      sandbox.data && sandboxNotice(sandbox.data),
      group("Ready to use", all.filter(usable)),
      group(
        "Missing",
        all.filter((one) => !usable(one)),
      ),
    ),
  );
  return {
    title: "Providers",
    actions: button({ label: "Check again", icon: "refresh", needs: "agents.manage", run: check }),
    body,
  };
}

/** @param {Wire["Sandbox"]} sandbox */
const sandboxNotice = ({ enforced, reason, remedy }) =>
  enforced
    ? notice("good", "Roots are enforced: an agent can write only to the folders that it is given.")
    : notice("warn", `Roots are advisory, because ${reason}. To enforce them, ${remedy}.`);

/** One with no program of its own runs whichever an agent names. @param {Wire["Preset"]} preset */
const usable = (preset) => preset.installed || !(preset.command || preset.problem);

/** The protocol's word for no is "none". @param {Wire["Preset"]} preset @param {string} name */
const supports = ({ capabilities }, name) => capabilities?.[name] && capabilities[name] !== "none";

/** @param {Wire["Preset"]} preset */
function providerCard(preset) {
  const own = agents().data?.agents.filter((agent) => agent.provider === preset.id) ?? [];
  const features = Object.entries(FEATURES)
    .flatMap(([name, words]) => (supports(preset, name) ? words : []))
    .join(" · ");
  const guide = { href: preset.installUrl, target: "_blank", rel: "noopener noreferrer" };
  const remedy = () => [
    h(
      "p.muted",
      null,
      h("code", null, preset.command),
      " isn't on the host's PATH. Install it, then check again.",
    ),
    preset.installHint && h("code.command", null, preset.installHint),
    /^https?:/.test(preset.installUrl) && h("a", guide, `How to install ${preset.label}`),
  ];
  return h(
    "article.card.provider",
    { key: preset.id },
    h(
      "header",
      null,
      h("h3.grow", null, preset.label),
      preset.problem
        ? badge("Broken", "bad")
        : preset.installed
          ? badge("Installed", "good")
          : badge(usable(preset) ? "Any program" : "Not installed"),
    ),
    preset.problem
      ? notice("warn", preset.problem)
      : usable(preset)
        ? h("p.muted", null, features || "Runs the program that an agent names.")
        : remedy(),
    preset.installed && own.map(signInRow),
    usable(preset) && h("footer", null, button({ ...addAgent(preset.id), look: "small" })),
  );
}

/** @param {Wire["Profile"]} agent */
function signInRow(agent) {
  const [{ name }, checked] = [agent, programCheck(agent)];
  const { state, method, output, problem } = checked.data ?? {};
  const run = () => signIn(name, () => checked.reload());
  const verdict = {
    authenticated: badge(method ? `Signed in by ${method}` : "Signed in", "good"),
    unauthenticated: [
      badge("Signed out", "warn"),
      button({ label: "Sign in", look: "small", needs: "agents.sign-in", run }),
    ],
    unknown: null,
  };
  return h(
    "div.row.signed",
    { key: name, title: problem ?? output },
    h("span.grow.clip", null, name),
    problem
      ? badge("Can't run", "bad")
      : state
        ? verdict[state]
        : !checked.error && badge("Checking…"),
  );
}

/** The provider's own sign-in, on a terminal. @param {string} name @param {() => unknown} over */
async function signIn(name, over) {
  const { session } = await call("post", "/v1/mesh/agents/{name}/auth/start", { name });
  const params = { login_id: session.id, controlToken: session.controlToken };
  const type = (/** @type {string} */ input) => call("post", `${LOGIN}/input`, params, { input });
  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(() => type(`${new FormData(event.target).get("typed")}\r`));
    event.target.reset();
  };
  const body = () => {
    const [{ outputSnapshot, exitedAt, authState }, show] = local(`login ${session.id}`, session);
    if (!exitedAt) {
      const url = () => address(`${LOGIN}/events`, params);
      followWhileSeen(session.id, { url, receive: show, lost: (error) => error?.passing ?? true });
      const beat = () => call("post", `${LOGIN}/heartbeat`, params).catch(() => {});
      every(`heartbeat ${session.id}`, 20_000, beat);
    }
    // An address is longer than the screen is wide, so it can't be copied from there.
    const href = outputSnapshot.match(/https:\/\/[!-~]+/g)?.at(-1);
    const keys = Object.entries(KEYS).map(([key, sent]) =>
      button({ label: key, look: "small", run: () => type(sent) }),
    );
    return h(
      "div.dialog-body",
      null,
      formatted(session.id, "terminal", outputSnapshot),
      href &&
        !exitedAt &&
        h("a.clip", { href, target: "_blank", rel: "noopener noreferrer" }, href),
      exitedAt
        ? verdictOf(authState)
        : [
            h("form", { onsubmit }, field("Type, then press Enter", "typed")),
            h("div.row", null, keys),
          ],
    );
  };
  const closed = () => attempt(() => call("post", `${LOGIN}/stop`, params).then(over));
  openDialog({ title: `Sign ${name} in`, wide: true, body, closed });
}

/** @param {string} authState */
const verdictOf = (authState) =>
  authState === "authenticated"
    ? notice("good", "Signed in.")
    : notice("warn", "The program has ended, and doesn't report a sign-in.");
