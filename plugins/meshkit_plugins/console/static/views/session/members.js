// Who is in a session and how they are, as `meshkit status` tells it.

import { read } from "../../host/queries.js";
import { status } from "../../host/records.js";
import { button, menu } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { avatar, loaded, notice, section } from "../../ui/parts.js";
import { runtimePlace } from "../../ui/places.js";
import { cost, count, failureText, label, moment, time } from "../../ui/words.js";
import { onTerminal } from "../runtime/terminal.js";
import { mismatchNotice } from "./launching.js";
import { addMember, memberActions } from "./membership.js";

/** @type {Record<string, string>} */
const TONES = {
  working: "good busy",
  starting: "good busy",
  idle: "good",
  running: "good",
  "needs approval": "warn",
  "over budget": "warn",
  "rate-limited": "warn",
  "signed out": "bad",
  failed: "bad",
};

/** @param {string} health @param {Wire["MeshSession"] | null} [runtime] */
export function healthView(health, runtime) {
  // A terminal's program may be at work outside any turn, and nothing tells.
  const shown = health === "idle" && runtime && onTerminal(runtime) ? "running" : health;
  return h("span.health", null, h("span.dot", { class: TONES[shown] }), label(shown));
}

/** @param {Wire["Session"]} session */
export function membersView(session) {
  return loaded(status(session.id), ({ members, warnings }) => {
    const runtimes =
      read("/v1/mesh/sessions", { transcriptTargetId: session.id }).data?.sessions ?? [];
    const others = runtimes.filter(({ id }) => !members.some(({ runtime }) => runtime?.id === id));
    const add = button({ ...addMember(session), look: "small" });
    const list = h(
      "ul.members",
      null,
      members.map((member) => memberCard(session, member)),
    );
    return [
      session.projectId &&
        section("Members", add, members.length ? list : h("p.muted", null, "Nobody yet.")),
      warnings.map((warning) => notice("warn", warning)),
      others.length > 0 &&
        section(
          session.projectId ? "Other runtimes" : "Runtimes",
          null,
          h("ul.others", null, others.toReversed().map(runtimeRow)),
        ),
    ];
  });
}

/** @param {Wire["Session"]} session @param {Wire["MemberStatus"]} member */
function memberCard(session, member) {
  const { id, name, role, runtime, usage, pending, failure } = member;
  const problem = member.problem ?? (failure && failureText(failure));
  const spent = [
    usage.total > 0 && count(usage.total, "token"),
    cost(usage),
    pending > 0 && `${pending} unread`,
  ];
  return h(
    "li.card.member",
    { key: id },
    h(
      "header",
      null,
      avatar(name),
      h(
        "div.grow",
        null,
        h(
          "strong.clip",
          null,
          runtime ? h("a.covering", { href: runtimePlace(session.id, runtime.id) }, name) : name,
        ),
        h("p.muted.clip", null, [label(role), runtime?.provider].filter(Boolean).join(" · ")),
      ),
      menu(`member-${id}`, `Actions for ${name}`, memberActions(session, member)),
    ),
    h(
      "footer",
      null,
      healthView(member.health, runtime),
      h("span.muted", null, spent.filter(Boolean).join(" · ")),
    ),
    member.retryAt && h("p.muted", null, `It can go on at ${moment(member.retryAt)}.`),
    problem && notice("warn", problem),
    mismatchNotice(session.id, runtime?.id),
  );
}

/** @param {Wire["MeshSession"]} runtime */
const runtimeRow = ({ id, sessionId, agentName, lifecycle, startedAt }) =>
  h(
    "li.row",
    { key: id },
    h("a.grow.clip", { href: runtimePlace(sessionId, id) }, agentName),
    h("span.muted", null, label(lifecycle.termination?.kind ?? lifecycle.state)),
    time(startedAt),
  );
