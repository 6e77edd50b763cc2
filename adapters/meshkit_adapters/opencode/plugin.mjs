// Runs inside OpenCode. It holds each tool call for meshkit, and reports what ACP leaves out.
// Permission rules can't do the first: custom tools and commands such as `> file` pass them.

import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";

import { hold, notify } from "./channel.mjs";

// The last rule that matches wins, so the user's own rules go after these.
const BASE = {
  "*": { "*": "ask" },
  read: { "*": "allow", "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow" },
  external_directory: { "*": "ask" },
};
for (const tool of ["glob", "grep", "list", "lsp", "skill", "todowrite", "invalid"]) {
  BASE[tool] = { "*": "allow" };
}
for (const root of JSON.parse(process.env.MESHKIT_ROOTS ?? "[]")) {
  BASE.external_directory[`${root}/*`] = "allow";
}
const HARMLESS = new Set([...Object.keys(BASE).slice(1), "webfetch", "websearch"]);

// OpenCode shows an ACP client neither a question nor what a subagent says.
const UNANSWERABLE = ["task", "question", "plan_enter", "plan_exit"];

const LARGEST_KEPT_FILE = 256 * 1024;

const asObject = (rule) => (typeof rule === "string" ? { "*": rule } : (rule ?? {}));

/** Returns the user's rules with each grant turned into a question, and each denial kept. */
function asking(permission, base) {
  const rules = { ...base };
  for (const [tool, rule] of Object.entries(asObject(permission))) {
    if (tool === "*" && Object.values(asObject(rule)).every((action) => action === "allow")) {
      continue; // Or reading would ask too.
    }
    const patterns = Object.entries(asObject(rule)).map(([pattern, action]) => [
      pattern,
      action === "allow" && !HARMLESS.has(tool) ? "ask" : action,
    ]);
    const earlier = Object.entries(rules[tool] ?? {}).filter(([p]) => !(p in asObject(rule)));
    delete rules[tool];
    rules[tool] = Object.fromEntries([...earlier, ...patterns]);
  }
  for (const tool of UNANSWERABLE) {
    delete rules[tool];
    rules[tool] = "deny";
  }
  return rules;
}

/** Returns a file's text, null if there is no file, and undefined if it is too large or special. */
async function textOf(file) {
  const found = await stat(file).catch(() => null);
  if (!found) return null;
  if (found.isFile() && found.size <= LARGEST_KEPT_FILE) return readFile(file, "utf8").catch(() => {});
}

export const Meshkit = async ({ client, directory }) => {
  const subagents = new Map(); // The call that started each, by its session.
  const calls = new Map();
  const edits = new Map();
  const retrying = new Set();
  let tools;

  /** Tells a custom tool from the built-in one whose name it may have taken. */
  async function isCustom(name) {
    tools ??= (await client.tool.ids({ throwOnError: true })).data;
    return tools.lastIndexOf(name) > tools.indexOf("apply_patch");
  }

  async function answerForSubagent({ id, sessionID, tool }) {
    const response = await hold({ ...calls.get(tool?.callID), insists: true }).then(
      () => "once",
      () => "reject",
    );
    const path = { id: sessionID, permissionID: id };
    await client.postSessionIdPermissionsPermissionId({ path, body: { response } });
  }

  async function onPart(part) {
    if (part.type === "step-finish") {
      await notify("step", { ...part, parent: subagents.get(part.sessionID) });
    }
    if (part.type !== "tool") return;
    const { status, output, error, metadata } = part.state;
    if (part.tool === "task" && metadata?.sessionId) subagents.set(metadata.sessionId, part.callID);
    if (status === "completed" || status === "error") await ended(part.callID, output, error);
  }

  async function ended(id, output, error) {
    const aside = calls.get(id)?.aside;
    calls.delete(id);
    edits.delete(id);
    if (aside) await notify("result", { id, output: error ?? output, failed: error !== undefined });
  }

  return {
    async config(config) {
      config.permission = asking(config.permission, BASE);
      for (const agent of Object.values(config.agent ?? {})) {
        agent.permission = asking(agent.permission, {});
      }
      await notify("holding");
    },

    async "tool.execute.before"({ tool: name, sessionID, callID: id }, { args: input }) {
      const custom = await isCustom(name);
      // Only the user's slash commands start subagents, and their calls are held in turn.
      if (name === "task" && !custom) return;
      // In code mode, the calls that a script makes have its id, a slash and a number.
      const script = id.replace(/\/\d+$/, "");
      const parent = script !== id && calls.has(script) ? script : subagents.get(sessionID);
      const aside = parent !== undefined || subagents.has(sessionID);
      calls.set(id, { id, name, input, custom, parent, aside, lags: !aside });
      if (name !== "bash" || custom) await hold(calls.get(id));
      if (["write", "edit"].includes(name) && !custom) {
        const file = resolve(directory, input.filePath);
        edits.set(id, { file, before: await textOf(file) });
      }
    },

    // A command is held here, after OpenCode's own rules, so nobody is asked about a denied one.
    async "shell.env"({ callID }) {
      if (calls.has(callID)) await hold(calls.get(callID));
    },

    async "tool.execute.after"({ callID }, result) {
      // OpenCode keeps no text that a write replaced, and takes the indentation out of its diffs.
      const { file, before } = edits.get(callID) ?? {};
      if (before !== undefined && result?.metadata) {
        const after = await textOf(file);
        result.metadata.filediff = { ...result.metadata.filediff, file, before, after };
      }
      await ended(callID, result?.output ?? result?.content);
    },

    async "chat.message"() {
      const servers = Object.entries((await client.mcp.status()).data ?? {});
      const failed = servers.filter(([, { status }]) => !["connected", "disabled"].includes(status));
      if (failed.length) await notify("mcp", { failed: failed.map(([name]) => name) });
    },

    async event({ event: { type, properties } }) {
      const { sessionID, info, status } = properties ?? {};
      switch (type) {
        case "message.part.updated":
          return onPart(properties.part);
        case "session.created":
          return info.parentID && subagents.set(info.id, subagents.get(info.id));
        case "permission.asked":
          return subagents.has(sessionID) && answerForSubagent(properties);
        case "message.updated":
          return info.summary === true && notify("summary", info);
        case "session.error": {
          const { statusCode, responseBody, responseHeaders } = properties.error?.data ?? {};
          const seconds = Number(responseHeaders?.["retry-after"]);
          const retryAt = seconds ? Date.now() + seconds * 1000 : null;
          return notify("failure", { status: statusCode, text: responseBody, retryAt });
        }
        case "session.status":
          // ACP's updates lag, so tell of a retry after its pause, when the broken text has gone out.
          if (status.type === "retry") {
            retrying.add(sessionID);
            return notify("waiting", { text: status.message, retryAt: status.next });
          }
          if (!retrying.delete(sessionID) || subagents.has(sessionID)) return;
          return status.type === "busy" && notify("retry");
      }
    },
  };
};
