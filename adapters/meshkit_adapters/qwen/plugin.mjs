// Runs inside Qwen Code. It holds each tool call for meshkit, and reports what ACP leaves out.
// A hook can't do the first: it would turn on the hooks that the user disabled, and fails open.

import { EventEmitter } from "node:events";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";

import { hold, notify } from "./channel.mjs";
import { announce, whenImported, wrap } from "./preload.mjs";

const ENDINGS = new Set(["success", "error", "cancelled"]);
const followed = new WeakSet();
const viewers = new Map(); // The ids of calls that are about to run, by their tool and arguments.
const mayShowPictures = (tool) => /^(read_file$|zoom_image$|mcp__)/.test(tool);
let currentAgentId = () => null;

watchNothingIn(process.cwd());
whenImported("function getCurrentAgentId(", (context) => {
  currentAgentId = context.getCurrentAgentId ?? currentAgentId;
});
whenImported("var BaseDeclarativeTool =", followPictures);
whenImported("  getToolInvocationGuard() {", (core) => {
  holdCalls(core);
  followReplies(core);
  followFailures(core);
  readOnce(core.SubagentManager, "listSubagentsAtLevel");
  readOnce(core.SkillManager, "listSkillsAtLevel");
  announce(core.Config, import.meta.url);
});

/** Keeps Qwen Code from starting the servers and hooks that an agent adds to the project. */
function watchNothingIn(project) {
  wrap(fs, "watch", (watch, watched, ...rest) => {
    if (path.relative(project, String(watched)).split(path.sep)[0] === "..") {
      return watch(watched, ...rest);
    }
    return Object.assign(new EventEmitter(), { close() {}, ref() {}, unref() {} });
  });
  syncBuiltinESMExports();
}

/** Keeps the project's subagents or skills, which may have hooks, as they were at the start. */
function readOnce(Manager, method) {
  const lists = new WeakMap();
  wrap(Manager.prototype, method, function (list, level) {
    if (level !== "project") return list(level);
    if (!lists.has(this)) lists.set(this, list(level));
    return lists.get(this);
  });
}

function holdCalls({ Config, CoreToolScheduler }) {
  // The scheduler runs the calls of subagents and of the memory agent, but not the session's own.
  const scheduled = new Set();
  const running = new Set();
  const doubted = new Set();
  const unattended = new WeakSet();
  // Qwen Code consults this guard last before each call, and denies the call if it fails.
  wrap(Config.prototype, "getToolInvocationGuard", function () {
    return async ({ callId: id, toolName: name, args: input, signal }) => {
      const agent = currentAgentId();
      const parent = agent ? this.getBackgroundTaskRegistry().get(agent)?.toolUseId : undefined;
      const aside = scheduled.has(id);
      if (aside) running.add(id);
      if (mayShowPictures(name)) viewers.set(JSON.stringify([name, input]), id);
      return hold({ id, name, input, aside, parent, insists: doubted.delete(id) }, signal).then(
        () => ({ allowed: true }),
        (error) => {
          viewers.delete(JSON.stringify([name, input]));
          return { allowed: false, reason: error.message };
        },
      );
    };
  });
  wrap(CoreToolScheduler.prototype, "schedule", function (schedule, ...args) {
    // A background agent would drop, unseen, each call that needs an approval. The gate asks.
    if (this.config.getShouldAvoidPermissionPrompts()) {
      this.config = Object.create(this.config);
      this.config.getShouldAvoidPermissionPrompts = () => false;
      unattended.add(this);
    }
    return schedule(...args);
  });
  wrap(CoreToolScheduler.prototype, "setStatusInternal", function (set, id, status, detail, ...rest) {
    if (status === "awaiting_approval" && unattended.has(this)) {
      doubted.add(id);
      setImmediate(() => detail.onConfirm("proceed_once"));
    }
    if (!ENDINGS.has(status)) scheduled.add(id);
    else if (scheduled.delete(id) && running.delete(id)) {
      const answer = detail?.responseParts?.[0]?.functionResponse?.response;
      notify("result", { id, output: answer?.error ?? answer?.output, failed: status !== "success" });
    }
    return set(id, status, detail, ...rest);
  });
}

function followPictures({ BaseDeclarativeTool }) {
  wrap(BaseDeclarativeTool.prototype, "build", function (build, input) {
    const [invocation, name] = [build(input), this.name];
    if (!mayShowPictures(name)) return invocation;
    wrap(invocation, "execute", async (execute, ...args) => {
      const key = JSON.stringify([name, invocation.params]);
      const id = viewers.get(key);
      viewers.delete(key);
      const result = await execute(...args);
      const told = [result.llmContent].flat().filter((part) => part?.inlineData);
      if (id && told.length) await notify("output", { id, told });
      return result;
    });
    return invocation;
  });
}

function followReplies({ Config }) {
  wrap(Config.prototype, "getLlmClient", function (get) {
    const client = get();
    if (client && !followed.has(client)) {
      followed.add(client);
      wrap(client, "getChat", (getChat) => followChat(getChat(), this));
    }
    return client;
  });
}

/** ACP hears nothing while Qwen Code tries a failed request again, which can take minutes. */
function followFailures({ Config }) {
  wrap(Config.prototype, "getContentGenerator", (get) => {
    const generator = get();
    if (!generator || followed.has(generator)) return generator;
    followed.add(generator);
    wrap(generator, "generateContentStream", (generate, request, ...rest) =>
      generate(request, ...rest).catch(async (error) => {
        const { status = null, message, code, headers } = error ?? {};
        const seconds = Number(headers?.get?.("retry-after"));
        const retryAt = seconds ? Date.now() + seconds * 1000 : null;
        await notify("failure", { status, text: code, retryAt });
        const transient = status === null || status === 429 || status >= 500;
        if (transient && !request.config?.abortSignal?.aborted) {
          await notify("waiting", { status, text: message, retryAt });
        }
        throw error;
      }),
    );
    return generator;
  });
}

function followChat(chat, config) {
  if (!followed.has(chat)) {
    followed.add(chat);
    wrap(chat, "sendMessageStream", async (send, ...args) => {
      if (currentAgentId()) return send(...args);
      const failed = config.getFailedMcpServerNames();
      if (failed.length) await notify("mcp", { failed });
      return followStream(await send(...args), chat);
    });
  }
  return chat;
}

async function* followStream(events, chat) {
  let continued = false;
  for await (const event of events) {
    if (event.type === "compressed") await notify("compacted");
    if (event.type === "retry" || event.type === "model_fallback") {
      continued = event.isContinuation === true;
      if (!continued) await notify("retry");
      const { message: text, delayMs } = event.retryInfo ?? {};
      if (delayMs) await notify("waiting", { text, retryAt: Date.now() + delayMs });
    }
    yield event;
  }
  if (continued) {
    // The client got both pieces whole, and Qwen Code keeps them without what they both say.
    const { role, parts } = chat.getHistoryTail(1)[0];
    const text = parts.map((part) => (part.thought ? "" : (part.text ?? ""))).join("");
    if (role === "model") await notify("restated", { text });
  }
}
