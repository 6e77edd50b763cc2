import { call } from "../../host/http.js";
import { inbox, status } from "../../host/records.js";
import { Transcript } from "../../host/transcript.js";
import { may } from "../../host/user.js";
import { composer } from "../../ui/composer.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { draftOf } from "../../ui/drafts.js";
import { bounded, PROSE } from "../../ui/fold.js";
import { formatted } from "../../ui/formatted.js";
import { icon } from "../../ui/icons.js";
import { avatar, empty, notice, skeleton } from "../../ui/parts.js";
import { place, runtimePlace } from "../../ui/places.js";
import { Scroller } from "../../ui/scroller.js";
import { keep } from "../../ui/state.js";
import { oneLine, verbatim } from "../../ui/text.js";
import { count, time } from "../../ui/words.js";
import { waitingHere } from "../inbox.js";
import { callsBehind, runningTurn } from "./activity.js";
import { attachmentChip, uploads } from "./attachments.js";
import { closedBecause } from "./closed.js";
import { addMember } from "./membership.js";

/** @typedef {Wire["MessageItem"]} Message */

/** @param {Wire["Session"]} session */
export function messagesView(session) {
  const { id } = session;
  const [transcript, scroller] = keep(
    `messages ${id}`,
    () => /** @type {const} */ ([new Transcript(id), new Scroller()]),
  );
  const draft = draftOf(id);
  const members = status(id).data?.members;
  const names = members?.map((member) => member.name) ?? [];
  transcript.follow(scroller.following);

  /** @param {Message} message */
  const reply = (message) => {
    draft.change({ reply: quoted(message) });
    document.querySelector("textarea")?.focus();
  };
  /** While a turn runs, its calls show at the end. @param {Message} message */
  const calls = (message) => {
    const turn = transcript.turns.get(message.meshSessionId ?? "");
    const author = members?.find((member) => member.id === message.producer.projectMemberId);
    const running = !!turn && turn.startedAt <= message.createdAt;
    return !running && callsBehind(id, message, author?.folder);
  };
  const rows = transcript.items.map((item, index, all) => {
    if (item.kind === "system") return h("div.aside", { key: item.id }, notice("", item.text));
    const answered =
      item.replyToMessageId === all[index - 1]?.id
        ? undefined
        : all.find((one) => one.id === item.replyToMessageId);
    return messageRow(
      id,
      item,
      names,
      answered?.kind === "message" && quotation(quoted(answered)),
      calls(item),
      () => reply(item),
    );
  });
  const working = members?.flatMap((member) => {
    const { name, health, runtime } = member;
    const events = transcript.turns.get(runtime?.id ?? "")?.timeline.events;
    if (runtime && events?.length) return runningTurn(member, runtime, events, names);
    return runtime && ["working", "starting"].includes(health)
      ? h(
          "a.working",
          { key: runtime.id, href: runtimePlace(id, runtime.id) },
          h("span.dot.good.busy"),
          `${name} is ${health}`,
          h("span", null, "Watch"),
        )
      : [];
  });
  const cancel = button({
    label: "Cancel the reply",
    icon: "close",
    look: "quiet small icon-only",
    run: () => draft.change({ reply: undefined }),
  });
  const box = composer({
    id,
    names,
    label: "Message",
    placeholder:
      names.length > 1
        ? "Write to everyone, or @mention a member"
        : `Write to ${names[0] ?? "this session"}`,
    needs: "session.post",
    unless: closedBecause(session),
    takesFiles: true,
    above: draft.reply && h("div.row.replying", null, quotation(draft.reply), cancel),
    async send(text, key, files) {
      const message = {
        text,
        replyToMessageId: draft.reply?.id,
        attachments: await uploads(files),
      };
      await call("post", "/v1/sessions/{session_id}/messages", { session_id: id }, message, key);
      scroller.toEnd();
    },
  });
  const list = () =>
    scroller.view("Messages", !!transcript.earlier && (() => transcript.loadEarlier()), [
      h("div", { role: "log" }, rows),
      working,
    ]);
  return h(
    "div.activity",
    null,
    !transcript.ready || !members ? skeleton() : rows.length ? list() : beginning(session, names),
    h(
      "div.dock",
      null,
      workNotice(id),
      waitingHere((item) => holdsUp(id, item)),
      box,
    ),
  );
}

/** A budget may be its project's or a member's. @param {string} sessionId @param {Wire["Inbox"]["items"][number]} item */
function holdsUp(sessionId, item) {
  if (item.kind !== "budget") return item.sessionId === sessionId && item.kind !== "work";
  const { state, unpriced } = item.budget;
  const here = status(sessionId).data?.budgets.some((budget) => budget.id === item.id);
  return !!here && (state === "spent" || unpriced.length > 0);
}

/** These hold no turn up, so they don't crowd the conversation. @param {string} sessionId */
function workNotice(sessionId) {
  const items = inbox().data?.items.filter(
    (one) => one.sessionId === sessionId && one.kind === "work",
  );
  if (!items?.length) return null;
  const open = h("a.button.small", { href: place("inbox") }, "Open the inbox");
  return notice("accent", `The plan waits for you on ${count(items.length, "point")}.`, open);
}

/** @param {Wire["Session"]} session @param {string[]} names */
function beginning(session, names) {
  if (!session.projectId)
    return empty(
      "message",
      "No messages",
      "This session is outside any project. Open one of its runtimes to see the work.",
    );
  if (names.length)
    return empty(
      "message",
      "Say what you want done",
      "A message starts every member, unless you @mention some.",
    );
  const add = button({ ...addMember(session), label: "Add an agent", look: "primary" });
  return empty(
    "agent",
    "Nobody is here yet",
    "Add an agent, then tell it what you want done.",
    add,
  );
}

/** @param {Message} message */
const authorOf = ({ agentDisplayName, agentName, producer }) =>
  agentDisplayName ??
  agentName ??
  (producer.kind === "user" ? person() : producer.kind === "channel" ? "Channel" : "meshkit");

const person = () => (may("session.post") ? "You" : "Operator");

/** @param {Message} message */
const textOf = (message) => message.parts.map((part) => part.text).join("\n\n");

/** @param {Message} message */
const quoted = (message) => ({
  id: message.id,
  author: authorOf(message),
  text: textOf(message).slice(0, 200),
});

/** @param {import("../../ui/drafts.js").Quoted} message */
const quotation = ({ author, text }) =>
  h(
    "p.quotation",
    null,
    icon("reply"),
    h("strong", null, author),
    h("span.clip", null, oneLine(text)),
  );

/** @param {string} sessionId @param {Message} message @param {string[]} names @param {View} answered @param {View} calls @param {() => void} reply */
function messageRow(sessionId, message, names, answered, calls, reply) {
  const [author, { id, meshSessionId, attachments }] = [authorOf(message), message];
  return h(
    "article.message",
    { key: id },
    message.role === "user" ? h("span.avatar.person", null, icon("agent")) : avatar(author),
    h(
      "div.grow",
      null,
      h(
        "header",
        null,
        h(
          "strong.clip",
          null,
          meshSessionId
            ? h(
                "a",
                { href: runtimePlace(sessionId, meshSessionId), title: "See its work" },
                author,
              )
            : author,
        ),
        time(message.createdAt),
        message.replyable &&
          button({
            label: "Reply",
            icon: "reply",
            look: "quiet small icon-only on-hover",
            needs: "session.post",
            run: reply,
          }),
      ),
      answered,
      calls,
      bounded(
        textOf(message),
        message.role === "user"
          ? verbatim(textOf(message), names)
          : formatted(id, "markdown", textOf(message), names),
        PROSE,
      ),
      !!attachments?.length &&
        h(
          "div.row",
          null,
          attachments.map((file) => attachmentChip(sessionId, file)),
        ),
    ),
  );
}
