// Runs inside OpenCode. It makes every tool that can write ask first, and reports each reply's
// tokens. Configuration alone can't do the first without also undoing the user's denials.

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

// OpenCode passes no question to an ACP client, nor a subagent's approval, so they would hang.
const UNANSWERABLE = ["task", "question", "plan_enter", "plan_exit"];

const asObject = (rule) => (typeof rule === "string" ? { "*": rule } : (rule ?? {}));

function gate(permission, base) {
  const gated = { ...base };
  for (const [tool, rule] of Object.entries(asObject(permission))) {
    if (tool === "*" && Object.values(asObject(rule)).every((action) => action === "allow")) {
      continue; // Or reading would ask too.
    }
    const patterns = Object.entries(asObject(rule)).map(([pattern, action]) => [
      pattern,
      action === "allow" && !HARMLESS.has(tool) ? "ask" : action,
    ]);
    const earlier = Object.entries(gated[tool] ?? {}).filter(([p]) => !(p in asObject(rule)));
    delete gated[tool];
    gated[tool] = Object.fromEntries([...earlier, ...patterns]);
  }
  for (const tool of UNANSWERABLE) {
    delete gated[tool];
    gated[tool] = "deny";
  }
  return gated;
}

function notify(method, params) {
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", method, params }) + "\n");
}

export const Meshkit = async () => ({
  async config(config) {
    config.permission = gate(config.permission, BASE);
    for (const agent of Object.values(config.agent ?? {})) {
      agent.permission = gate(agent.permission, {});
    }
    notify("_meshkit/gated", {});
  },
  async event({ event }) {
    const part = event.properties?.part;
    if (part?.type === "step-finish") notify("_meshkit/step", part);
  },
});
