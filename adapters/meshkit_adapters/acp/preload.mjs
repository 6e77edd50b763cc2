// Extends a Node program that has no plugin interface, by wrapping methods of its own classes.
// If a class or method is missing, `announce` never reports, and the driver refuses to start.

import { readFileSync } from "node:fs";
import module from "node:module";

import { notify } from "./channel.mjs";

const LONGEST_TIMER = 2 ** 31 - 1;

/** Calls `extend` with the exports of the first module that the program imports with this text. */
export function whenImported(text, extend) {
  const seen = new Set();
  const hooks = module.registerHooks?.({
    resolve(specifier, context, nextResolve) {
      const resolved = nextResolve(specifier, context);
      const { url } = resolved;
      if (/^file:.*\.m?js$/.test(url) && !seen.has(url)) {
        seen.add(url);
        if (readFileSync(new URL(url)).includes(text)) queueMicrotask(() => found(url));
      }
      return resolved;
    },
  });
  function found(url) {
    hooks.deregister();
    import(url).then(extend).catch((error) => notify("broken", { cause: error.message }));
  }
}

/** Replaces a method with `around`, whose first argument calls the original. */
export function wrap(owner, name, around) {
  const original = owner?.[name];
  if (typeof original !== "function") throw new Error(`it has no method ${name}`);
  owner[name] = function (...args) {
    return around.call(this, (...given) => original.apply(this, given), ...args);
  };
}

/** Reports the gate once a session's `Config` starts. Call it last, when all else is wrapped. */
export function announce(Config, plugin) {
  wrap(Config.prototype, "initialize", async function (initialize, ...args) {
    // The program has done relaunching itself, and the commands that it runs need no plugin.
    const options = process.env.NODE_OPTIONS?.replace(`--import=${plugin}`, "").trim();
    if (options) process.env.NODE_OPTIONS = options;
    else delete process.env.NODE_OPTIONS;
    // A tool of the caller's own may wait for a person, and the model needn't search for it.
    for (const name of JSON.parse(process.env.MESHKIT_OWN_SERVERS)) {
      const server = this.getMcpServers()?.[name];
      if (server) Object.assign(server, { timeout: LONGEST_TIMER, alwaysLoadTools: true });
    }
    const result = await initialize(...args);
    await notify("holding");
    return result;
  });
}
