// Server-sent events. `EventSource` can't send a header, tell a refusal, or notice silence.

import { keep, pause } from "../ui/state.js";
import { HostError, request } from "./http.js";

const LONGEST_SILENCE = 50_000;
const LONGEST_PAUSE = 2000;

/**
 * @template Frame
 * @typedef {object} Reader
 * @property {() => string} url Asked again for each connection, so that it can resume.
 * @property {(frame: Frame, id?: string) => void} receive
 * @property {(error?: HostError) => boolean} lost Says whether to connect again.
 */

/** @template Frame @param {Reader<Frame>} reader @param {AbortSignal} signal */
export async function follow(reader, signal) {
  let wait = 100;
  while (!signal.aborted) {
    const began = Date.now();
    const error = await readOnce(reader, signal).catch((cause) =>
      cause instanceof HostError ? cause : new HostError("The connection was lost.", 0),
    );
    if (signal.aborted || !reader.lost(error ?? undefined)) return;
    wait = Date.now() - began > LONGEST_PAUSE ? 100 : Math.min(2 * wait, LONGEST_PAUSE);
    await pause(wait);
  }
}

/**
 * For a view to call as it draws. A browser allows six connections to a host, for all its tabs
 * together, so a view has one stream at most, and a hidden tab has none.
 * @template Frame
 * @param {string} key
 * @param {Reader<Frame>} reader
 */
export function followWhileSeen(key, reader) {
  if (!document.hidden) keep(`stream ${key}`, (signal) => follow(reader, signal));
}

/** @template Frame @param {Reader<Frame>} reader @param {AbortSignal} signal */
async function readOnce({ url, receive }, signal) {
  const connection = new AbortController();
  let silence = 0;
  try {
    const { body } = await request(url(), { signal: AbortSignal.any([signal, connection.signal]) });
    const chunks = body?.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    /** @type {string | undefined} */
    let id;
    while (chunks) {
      clearTimeout(silence);
      silence = setTimeout(() => connection.abort(), LONGEST_SILENCE);
      const { value } = await chunks.read();
      if (value === undefined || signal.aborted) return;
      const lines = value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("id: ")) id = line.slice(4);
        else if (line.startsWith("data: ")) receive(JSON.parse(line.slice(6)), id);
      }
    }
  } finally {
    clearTimeout(silence);
    connection.abort();
  }
}
