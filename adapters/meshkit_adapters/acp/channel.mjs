// How a plugin inside an agent talks to meshkit: news on stdout, and questions on the gate's socket.

import { randomUUID } from "node:crypto";
import { closeSync, openSync } from "node:fs";
import { connect } from "node:net";
import { basename, dirname } from "node:path";

const SOCKET = process.env.MESHKIT_GATE_SOCKET;
const LONGEST_SOCKET_PATH = 100;
const DENIED = "Permission was denied"; // History knows a denial by these words.
const write = process.stdout.write.bind(process.stdout); // Some agents redirect it later.

/** Sends a notification to the driver, after the updates that the agent has queued. */
export async function notify(name, params = {}) {
  await new Promise(setImmediate);
  write(`${JSON.stringify({ jsonrpc: "2.0", method: `_meshkit/${name}`, params })}\n`);
}

/**
 * Returns once meshkit allows the call, and throws otherwise.
 *
 * The call is described on stdout, which keeps it in order with the agent's updates. The socket,
 * which the agent's commands can reach too, carries only a key to that description.
 */
export async function hold(call, signal) {
  const key = randomUUID();
  await notify("call", { ...call, key });
  const answer = await ask({ key }, signal).catch(() => "");
  if (answer === "allow") return;
  await notify("unheld", { key });
  if (!answer) throw new Error("The call did not run, because meshkit's gate gave no answer");
  throw new Error(`${DENIED}: ${answer.replace(/^deny /, "")}`);
}

async function ask(question, signal) {
  signal?.throwIfAborted();
  const tooLong = Buffer.byteLength(SOCKET) > LONGEST_SOCKET_PATH;
  const folder = tooLong ? openSync(dirname(SOCKET), "r") : null;
  const socket = connect(tooLong ? `/proc/self/fd/${folder}/${basename(SOCKET)}` : SOCKET);
  const leave = () => socket.destroy();
  signal?.addEventListener("abort", leave);
  try {
    return await new Promise((resolve, reject) => {
      let answer = "";
      socket.setEncoding("utf8");
      socket.on("data", (text) => (answer += text));
      socket.on("error", reject);
      socket.on("close", () => resolve(answer));
      socket.write(`${JSON.stringify(question)}\n`);
    });
  } finally {
    signal?.removeEventListener("abort", leave);
    if (tooLong) closeSync(folder);
  }
}
