// A chain of the audit: a session's, a project's or the host's. Its filters are in the URL.

import { call } from "../../host/http.js";
import { read } from "../../host/queries.js";
import { roster, work } from "../../host/records.js";
import { titleFor } from "../../host/titles.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { field, invalid, openForm } from "../../ui/forms.js";
import { icon } from "../../ui/icons.js";
import { empty, loaded, notice, section } from "../../ui/parts.js";
import { auditPlace, forward, placeQuery } from "../../ui/places.js";
import { keep, local } from "../../ui/state.js";
import { literal } from "../../ui/text.js";
import { label } from "../../ui/words.js";
import { sheet } from "../shell.js";
import { chainOf, entryRow, TONES } from "./entry.js";

const FILTERS = /** @type {const} */ (["text", "member", "task", "outcome"]);
const TYPING_PAUSE = 250;

/** @param {string} [actionId] @returns {import("../shell.js").Page} */
export const hostAuditPage = (actionId) => ({
  title: "Host audit",
  body: auditView("host", undefined, actionId),
});

/**
 * @param {string} scope A session's id, a project's, or `host`.
 * @param {string | null} [projectId] Whose members can be chosen.
 * @param {string} [actionId] The one action to show.
 */
export function auditView(scope, projectId, actionId) {
  if (actionId) return actionView(scope, actionId);
  const [route, params] = chainOf(scope);
  const { text, member, task, outcome, before } = placeQuery();
  const outcomes = /** @type {Wire["AuditRecord"]["outcome"][]} */ (outcome ? [outcome] : []);
  const page = read(route, {
    ...params,
    text,
    member,
    task,
    outcome: outcomes,
    before: +before || undefined,
  });
  const turnTo = (/** @type {number | null} */ seq) => () =>
    forward(auditPlace(scope, undefined, { ...placeQuery(), before: `${seq ?? ""}` }));
  const { tools, verdict } = verifying(scope);
  const list = loaded(page, ({ records, nextBefore, damaged }) => [
    !!damaged &&
      notice(
        "bad",
        `These records can't be read, and are left out: ${damaged.join(", ")}. Verify says more.`,
      ),
    records.length
      ? h(
          "ul.card.list.audit",
          null,
          records.toReversed().map((entry) => entryRow(entry)),
        )
      : text || member || task || outcome
        ? empty("audit", "Nothing matches", "Try fewer words, or clear the filters.")
        : empty(
            "audit",
            "Nothing has happened yet",
            "Every command and every change is recorded here.",
          ),
    h(
      "div.row.pager",
      null,
      before && button({ label: "Newest", look: "small", run: turnTo(null) }),
      !!nextBefore && button({ label: "Earlier", look: "small", run: turnTo(nextBefore) }),
    ),
  ]);
  return sheet(
    section(
      "Audit trail",
      h("div.row", null, tools),
      verdict,
      observedMembers(scope),
      filters(scope, projectId),
      list,
    ),
  );
}

/** @param {string} scope @param {string} action */
function actionView(scope, action) {
  const [route, params] = chainOf(scope);
  const all = h("a.button.small", { href: auditPlace(scope) }, "All actions");
  return loaded(read(route, { ...params, action }), ({ records, damaged }) =>
    records.length
      ? sheet(section("One action", all, h("ul.card.list.audit", null, entryRow(records[0], true))))
      : empty(
          "alert",
          "This isn't here",
          damaged ? "Its record can't be read." : "This audit has no such action.",
          all,
        ),
  );
}

/** @param {string} scope @param {string | null} [projectId] */
function filters(scope, projectId) {
  const query = placeQuery();
  const typing = keep("audit typing", (signal) => {
    signal.onabort = () => clearTimeout(state.timer);
    const state = { timer: 0 };
    return state;
  });
  /** @param {HTMLFormElement} form */
  const apply = (form) => {
    clearTimeout(typing.timer);
    const chosen = Object.fromEntries(
      [...new FormData(form)].map(([name, value]) => [name, `${value}`]),
    );
    if (form.isConnected) forward(auditPlace(scope, undefined, chosen));
  };
  /** @param {string} name @param {string} all @param {string[][]} options */
  const choice = (name, all, options) => {
    const chosen = query[name];
    const gone =
      chosen && !options.some(([value]) => value === chosen) ? [[chosen, titleFor(chosen)]] : [];
    return h(
      "select",
      { name, "aria-label": label(name) },
      [["", all], ...options, ...gone].map(([value, text]) =>
        h("option", { key: value, value, selected: value === chosen }, text.slice(0, 80)),
      ),
    );
  };
  const members = (projectId && roster(projectId).data?.registrations) || [];
  const tasks = (scope.startsWith("ses_") && work(scope).data?.tasks) || [];
  const form = {
    role: "search",
    /** The URL can change under it, by a link or by going back. @param {HTMLFormElement} element */
    mount(element) {
      const follow = () => {
        for (const name of FILTERS)
          if (element[name]) element[name].value = placeQuery()[name] ?? "";
      };
      addEventListener("hashchange", follow);
      return () => removeEventListener("hashchange", follow);
    },
    /** @param {{currentTarget: HTMLFormElement, target: Element}} event */
    oninput({ currentTarget, target }) {
      clearTimeout(typing.timer);
      typing.timer = setTimeout(
        apply,
        target.localName === "input" ? TYPING_PAUSE : 0,
        currentTarget,
      );
    },
    onsubmit: (/** @type {SubmitEvent} */ event) => event.preventDefault(),
  };
  return h(
    "form.field.filters",
    form,
    h("input", {
      type: "search",
      name: "text",
      value: query.text,
      maxlength: 300,
      placeholder: "Search commands and paths",
      "aria-label": "Search",
    }),
    choice("member", "Anybody", [
      ["operator", "Operator"],
      ...members.map(({ member }) => [member.id, member.displayName]),
    ]),
    scope.startsWith("ses_") &&
      choice(
        "task",
        "Any task",
        tasks.map(({ id, text }) => [id, text]),
      ),
    choice(
      "outcome",
      "Any outcome",
      Object.keys(TONES).map((one) => [one, label(one)]),
    ),
    FILTERS.some((name) => query[name]) &&
      h("a.button.quiet", { href: auditPlace(scope) }, icon("close"), "Clear"),
  );
}

/** @param {string} scope */
function verifying(scope) {
  const [route, params] = chainOf(scope);
  const [found, setFound] = local(
    `verdict ${scope}`,
    /** @type {Wire["AuditVerdict"] & {anchor?: string} | undefined} */ (undefined),
  );
  const verify = async (/** @type {string | undefined} */ anchor) =>
    setFound({ ...(await call("get", `${route}/verify`, { ...params, anchor })), anchor });
  const compare = () =>
    openForm({
      title: "Check a head that you kept",
      confirm: "Verify",
      fields: () =>
        field("Head", "anchor", {
          required: true,
          hint: "A chain that was cut or written anew no longer holds it.",
        }),
      submit({ anchor }) {
        if (/^\d+:[0-9a-f]{64}$/.test(anchor)) return verify(anchor);
        throw invalid({
          anchor: "A head is a number, a colon and 64 more characters, as Verify shows it.",
        });
      },
    });
  const records = `${found?.records.toLocaleString("en")} record${found?.records === 1 ? "" : "s"}`;
  return {
    tools: [
      button({ label: "Verify a head…", look: "quiet small", run: compare }),
      button({ label: "Verify", icon: "audit", look: "small", run: () => verify(undefined) }),
    ],
    verdict: found?.intact
      ? [
          notice(
            "good",
            `The chain of ${records} is intact${found.anchor ? ", and holds your head" : ""}.`,
          ),
          h(
            "div.head",
            null,
            h(
              "small",
              null,
              "Its head. Keep it somewhere else, to prove later that nothing was rewritten.",
            ),
            h("p.command", null, literal(found.head)),
          ),
        ]
      : found?.problems.map((problem) => notice("bad", problem)),
  };
}

/** @param {string} session_id */
const observedMembers = (session_id) =>
  session_id.startsWith("ses_") &&
  read("/v1/sessions/{session_id}/audit/summary", { session_id }).data?.members.map(
    ({ gating, displayName }) =>
      gating === "observed" &&
      notice(
        "warn",
        `The commands of ${displayName} are only observed: its provider can't promise to ask first.`,
      ),
  );
