// A program on a terminal shows as its screen, made from the end of the raw view.

import { about, address } from "../../host/http.js";
import { read } from "../../host/queries.js";
import { followWhileSeen } from "../../host/streams.js";
import { formatted } from "../../ui/formatted.js";
import { loaded } from "../../ui/parts.js";
import { keep, redraw } from "../../ui/state.js";

const RUNTIME = "/v1/mesh/sessions/{runtime_id}";
const KEPT_CHARACTERS = 50_000;

/** @param {Wire["MeshSession"]} runtime @param {import("../../ui/scroller.js").Scroller} scroller */
export function terminalView(runtime, scroller) {
  return loaded(read(`${RUNTIME}/connection`, about(runtime), "once"), (connection) => {
    const recent = connection.state === "connected" ? connection.eventsBefore : undefined;
    const seen = keep(`terminal ${runtime.id}`, () => ({ after: recent, output: "" }));
    followWhileSeen(`raw ${runtime.id}`, {
      url: () => address(`${RUNTIME}/stream/raw`, { ...about(runtime), after: seen.after }),
      receive(/** @type {Wire["RawFrame"]} */ { cursor, data }) {
        [seen.after, seen.output] = [cursor, (seen.output + data).slice(-KEPT_CHARACTERS)];
        redraw();
      },
      lost: (error) => error?.passing ?? true,
    });
    return scroller.view("Terminal", false, formatted(runtime.id, "terminal", seen.output));
  });
}
