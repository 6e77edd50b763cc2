// meshkit's extension for Pi. It gates every tool call, applies the launch's settings, carries
// out /compact, tells the model of plan mode, and notes in the conversation's file what Pi leaves
// out: which messages were steers, what a write replaced, and how each turn ended.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";

const MOST_REPLACED_BYTES = 2 * 1024 * 1024;
const LEAVE_PLAN_MODE = "exit_plan_mode";
const PLANNING = `You are in plan mode. Read and search, but change nothing: other calls are denied. \
When your plan is ready, call ${LEAVE_PLAN_MODE} to ask whether you may carry it out.`;

function textOf(file) {
  try {
    const about = statSync(file);
    return about.isFile() && about.size <= MOST_REPLACED_BYTES ? readFileSync(file, "utf8") : "";
  } catch {
    return undefined;
  }
}

export default function (pi) {
  const { instructions, mcpServers } = JSON.parse(
    readFileSync(process.env.MESHKIT_PI_SETTINGS, "utf8"),
  );

  const replacedTexts = new Map();
  pi.on("tool_call", async (event, context) => {
    const { toolCallId: id, toolName: tool, input } = event;
    // An extension can put a tool of its own in the place of a built-in one.
    const source = pi.getAllTools().find(({ name }) => name === tool)?.sourceInfo.source;
    const call = JSON.stringify({ id, tool, input, replaced: source !== "builtin" });
    // An input dialog, since a confirmation can't bring back the reason for a denial.
    const answer = await context.ui.input("meshkit.approval", call, { signal: context.signal });
    if (answer !== "allow") return { block: true, reason: answer || "Permission denied" };
    if (tool === "write") replacedTexts.set(id, textOf(resolve(context.cwd, input.path)));
  });
  pi.on("tool_result", ({ toolCallId, details, isError }) => {
    const replacedText = replacedTexts.get(toolCallId);
    replacedTexts.delete(toolCallId);
    if (replacedText !== undefined && !isError) return { details: { ...details, replacedText } };
  });

  // The driver denies what a plan may not do. This only tells the model, and lets it ask to leave.
  let planning = false;
  const setPlanning = (wanted) => {
    planning = wanted;
    if (planning) {
      pi.registerTool({
        name: LEAVE_PLAN_MODE,
        label: "Leave plan mode",
        description: "Show your plan, and ask whether you may carry it out.",
        parameters: { type: "object", properties: { plan: { type: "string" } } },
        async execute() {
          setPlanning(false);
          return { content: [{ type: "text", text: "Approved. Plan mode is over." }], details: {} };
        },
      });
    }
    const others = pi.getActiveTools().filter((name) => name !== LEAVE_PLAN_MODE);
    pi.setActiveTools(planning ? [...others, LEAVE_PLAN_MODE] : others);
  };

  for (const [name, server] of Object.entries(mcpServers)) {
    pi.registerMcpServer(name, { ...server, exposure: "direct" });
  }

  // --append-system-prompt would displace the user's APPEND_SYSTEM.md.
  pi.on("before_agent_start", ({ systemPrompt }) => {
    const added = [instructions, planning && PLANNING].filter(Boolean);
    if (added.length) return { systemPrompt: [systemPrompt, ...added].join("\n\n") };
  });

  let inTurn = false;
  pi.on("message_start", ({ message }) => {
    if (message.role === "user" && inTurn) pi.appendEntry("meshkit.steer", {});
    inTurn ||= message.role === "user" || message.role === "assistant";
  });
  pi.on("agent_settled", ({ aborted }) => {
    inTurn = false;
    replacedTexts.clear();
    pi.appendEntry("meshkit.turn-end", { aborted });
  });

  // Only Pi's terminal knows this command. Anywhere else it would reach the model as text.
  pi.on("input", ({ text }, context) => {
    const command = /^\/compact(?:\s+(.*))?$/s.exec(text.trim());
    if (!command) return undefined;
    const end = (fields) => pi.appendEntry("meshkit.turn-end", { aborted: false, ...fields });
    const prompt = { role: "user", content: text, timestamp: Date.now() };
    pi.appendEntry("meshkit.compact", { ...prompt, model: context.model?.id });
    context.compact({
      customInstructions: command[1],
      onComplete: () => end({}),
      onError: ({ name, message }) =>
        end(name === "AbortError" || /cancelled/.test(message) ? { aborted: true } : { message }),
    });
    return { action: "handled" };
  });

  // The driver looks for this command, so it comes last: it shows that all of the above is in place.
  pi.registerCommand("meshkit-gate", {
    description: "Sets the mode of meshkit's gate",
    handler: (mode) => setPlanning(mode === "plan"),
  });
}
