// Runs inside Gemini CLI. It holds each tool call for meshkit, and reports what ACP leaves out.
// A policy can't do the first: trusted MCP servers pass it, and it outranks the user's denials.

import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";

import { hold, notify } from "./channel.mjs";
import { announce, whenImported, wrap } from "./preload.mjs";

const COMPACT = /^\s*\/(compact|compress)(\s|$)/;
const callIds = new WeakMap(); // By the arguments of each call of the main conversation.
const models = new WeakMap();
const runningCall = new AsyncLocalStorage();

whenImported("var BaseDeclarativeTool =", (core) => {
  holdCalls(core);
  followReplies(core);
  followFailures(core);
  followSubagents(core);
  offerOwnToolsInPlanMode(core);
  followBackgroundCommands(core);
  announce(core.Config, import.meta.url);
});

function holdCalls({ BaseDeclarativeTool, ToolRegistry, convertToFunctionResponse }) {
  function build(original, input) {
    return held(original(input), this.name, input, convertToFunctionResponse);
  }
  wrap(BaseDeclarativeTool.prototype, "build", build);
  // A few tools, such as the browser agent's, have a `build` of their own.
  wrap(ToolRegistry.prototype, "registerTool", (register, tool) => {
    if (!(tool instanceof BaseDeclarativeTool || Object.hasOwn(tool, "build"))) {
      wrap(tool, "build", build);
    }
    return register(tool);
  });
}

function held(invocation, name, input, asParts) {
  wrap(invocation, "execute", async (execute, options) => {
    const aside = !callIds.has(input);
    const id = callIds.get(input) ?? `${name}__${randomUUID()}`;
    // For some commands Gemini asks the client instead of consulting the user's policies.
    if (!aside && (await invocation.getMessageBusDecision(options.abortSignal)) === "deny") {
      throw new Error(`Tool execution for "${name}" denied by policy.`);
    }
    try {
      const [parent, locations] = [runningCall.getStore(), invocation.toolLocations()];
      await hold({ id, name, input, aside, parent, locations }, options.abortSignal);
      const result = await runningCall.run(id, execute, options);
      const output = result.error?.message ?? result.llmContent;
      await notify("output", { id, told: asParts(name, id, output, "") });
      if (aside) await notify("result", { id, output, failed: Boolean(result.error) });
      return result;
    } catch (error) {
      if (aside) await notify("result", { id, output: error.message, failed: true });
      throw error;
    }
  });
  return invocation;
}

function followReplies({ GeminiClient, getMCPServerStatus }) {
  const reported = new WeakSet(); // The method calls itself, so an event may pass twice.
  wrap(GeminiClient.prototype, "sendMessageStream", async function* (send, ...args) {
    const manager = this.config.getMcpClientManager();
    const servers = Object.keys(manager?.getMcpServers() ?? {});
    const missing = servers.filter((name) => getMCPServerStatus(name) !== "connected");
    const failed = missing.filter((name) => manager.getClient(name));
    if (missing.length) await notify("mcp", { failed, skipped: missing });
    if (COMPACT.test(args[0][0]?.text ?? "")) return compact(this, ...args);
    const events = send(...args);
    try {
      for (let next = await events.next(); ; next = await events.next()) {
        if (next.done) return next.value;
        if (!reported.has(next.value)) await report(next.value, this);
        reported.add(next.value);
        yield next.value;
      }
    } finally {
      await events.return();
    }
  });
}

async function compact(client, _request, signal, promptId) {
  const chat = client.getChat();
  await client.tryCompressChat(promptId, true, signal);
  if (client.getChat() !== chat) await notify("compacted");
  else await notify("failed", { cause: "a summary would not shorten the context" });
}

async function report({ type, value }, client) {
  switch (type) {
    case "tool_call_request":
      return callIds.set(value.args, value.callId);
    case "model_info":
      return models.set(client, value);
    case "finished":
      return notify("step", {
        reason: value.reason,
        usage: value.usageMetadata,
        model: models.get(client),
      });
    case "chat_compressed":
      return notify("compacted");
    case "invalid_stream":
      return notify("failed", { kind: value?.type, cause: value?.message });
    case "agent_execution_stopped":
      return notify("failed", { cause: `a hook stopped it: ${value?.reason}` });
  }
}

/** ACP gets 500 for most errors, and no time at which to try again. */
function followFailures({ GeminiChat }) {
  async function* follow(events) {
    try {
      yield* events;
    } catch (error) {
      const retryAt = error?.retryDelayMs && Date.now() + error.retryDelayMs;
      const code = error?.name === "TerminalQuotaError" ? "quota-exhausted" : undefined;
      const status = [error?.status, error?.code, error?.cause?.code].find(Number.isInteger) ?? null;
      await notify("failure", { status, code, retryAt, text: error?.cause?.code });
      throw error;
    }
  }
  wrap(GeminiChat?.prototype, "sendMessageStream", async (send, ...args) =>
    follow(await send(...args)),
  );
}

/** A subagent has a chat of its own, whose requests neither ACP nor the client hears of. */
function followSubagents({ GeminiChat, LlmRole }) {
  async function* follow(events, model, parent) {
    let usage;
    try {
      for await (const event of events) {
        usage = event.value?.usageMetadata ?? usage;
        yield event;
      }
    } finally {
      if (usage) await notify("subagent", { usage, model, parent });
    }
  }
  wrap(GeminiChat.prototype, "sendMessageStream", async (send, ...args) => {
    const events = await send(...args);
    const isSubagent = args.includes(LlmRole.SUBAGENT);
    return isSubagent ? follow(events, args[0].model, runningCall.getStore()) : events;
  });
}

/** This rule outranks only Gemini's own denial of all tools. The user's policies come before it. */
function offerOwnToolsInPlanMode({ Config }) {
  wrap(Config.prototype, "initialize", function (initialize, ...args) {
    const servers = JSON.parse(process.env.MESHKIT_OWN_SERVERS);
    // Gemini names a server in one way when it lists tools, and in another when it judges a call.
    for (const mcpName of servers.flatMap((name) => [name, `mcp_${name}`])) {
      const rule = { toolName: "*", mcpName, decision: "ask_user", modes: ["plan"] };
      this.getPolicyEngine().addRule({ ...rule, priority: 1.05 });
    }
    return initialize(...args);
  });
}

function followBackgroundCommands({ ShellExecutionService }) {
  const commands = new Map();
  const tell = () => notify("background", { work: [...commands.values()] });
  wrap(ShellExecutionService, "background", (background, pid, session, command, ...rest) => {
    const moved = background(pid, session, command, ...rest);
    if (moved !== false) {
      commands.set(pid, `the command \`${command}\``);
      ShellExecutionService.onExit(pid, () => commands.delete(pid) && tell());
      tell();
    }
    return moved;
  });
}
