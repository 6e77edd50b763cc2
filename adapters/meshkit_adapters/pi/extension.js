// meshkit's extension for Pi. It gates every tool call, applies the launch's settings, carries
// out /compact, and notes in the conversation's file what Pi leaves out: which messages were
// steers, and how each turn ended.
import { readFileSync } from "node:fs";

export default function (pi) {
  const { instructions, mcpServers } = JSON.parse(
    readFileSync(process.env.MESHKIT_PI_SETTINGS, "utf8"),
  );

  pi.on("tool_call", async (event, context) => {
    const { toolCallId: id, toolName: tool, input } = event;
    // An extension can put a tool of its own in the place of a built-in one.
    const source = pi.getAllTools().find(({ name }) => name === tool)?.sourceInfo.source;
    const call = JSON.stringify({ id, tool, input, replaced: source !== "builtin" });
    // An input dialog, since a confirmation can't bring back the reason for a denial.
    const answer = await context.ui.input("meshkit.approval", call, { signal: context.signal });
    if (answer !== "allow") return { block: true, reason: answer || "Permission denied" };
  });

  for (const [name, server] of Object.entries(mcpServers)) {
    pi.registerMcpServer(name, { ...server, exposure: "direct" });
  }

  // --append-system-prompt would displace the user's APPEND_SYSTEM.md.
  if (instructions) {
    pi.on("before_agent_start", (event) => ({
      systemPrompt: `${event.systemPrompt}\n\n${instructions}`,
    }));
  }

  let inTurn = false;
  pi.on("message_start", ({ message }) => {
    if (message.role === "user" && inTurn) pi.appendEntry("meshkit.steer", {});
    inTurn ||= message.role === "user" || message.role === "assistant";
  });
  pi.on("agent_settled", ({ aborted }) => {
    inTurn = false;
    pi.appendEntry("meshkit.turn-end", { aborted });
  });

  // Only Pi's terminal knows this command. Anywhere else it would reach the model as text.
  pi.on("input", ({ text }, context) => {
    const command = /^\/compact(?:\s+(.*))?$/s.exec(text.trim());
    if (!command) return undefined;
    const end = (fields) => pi.appendEntry("meshkit.turn-end", { aborted: false, ...fields });
    pi.appendEntry("meshkit.compact", { role: "user", content: text, timestamp: Date.now() });
    context.compact({
      customInstructions: command[1],
      onComplete: () => end({}),
      onError: ({ name, message }) =>
        end(name === "AbortError" || /cancelled/.test(message) ? { aborted: true } : { message }),
    });
    return { action: "handled" };
  });

  // The driver looks for this command, so it comes last: it shows that all of the above is in place.
  pi.registerCommand("meshkit-gate", { description: "meshkit's approval gate", handler() {} });
}
