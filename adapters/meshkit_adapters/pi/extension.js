// meshkit's extension for Pi. It gates every tool call, applies the launch's settings, and notes in
// the conversation's file what Pi leaves out: which messages were steers, and how each turn ended.
import { readFileSync } from "node:fs";

export default function (pi) {
  const { instructions, mcpServers } = JSON.parse(
    readFileSync(process.env.MESHKIT_PI_SETTINGS, "utf8"),
  );

  pi.on("tool_call", async (event, context) => {
    const call = JSON.stringify({ id: event.toolCallId, tool: event.toolName, input: event.input });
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

  // The driver looks for this command, so it comes last: it shows that all of the above is in place.
  pi.registerCommand("meshkit-gate", { description: "meshkit's approval gate", handler() {} });
}
