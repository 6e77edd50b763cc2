// A list that stays at its newest end, and fetches earlier pages as the reader nears its top.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { notice } from "./parts.js";
import { pause, redraw } from "./state.js";

const RETRY = 1000;

export class Scroller {
  /** Whether the reader is at the newest end. */
  following = true;
  /** @type {HTMLElement | undefined} */
  #element;
  #loading = false;
  #failure = "";
  #loads = 0;

  toEnd() {
    this.#element?.scrollTo({ top: 0 }); // The box is laid out in reverse, so 0 is its end.
  }

  /**
   * @param {string} name
   * @param {(() => Promise<unknown>) | false} loadEarlier
   * @param {View} content
   * @param {() => void} [beforeJump]
   */
  view(name, loadEarlier, content, beforeJump) {
    const props = {
      role: "region",
      "aria-label": name,
      tabindex: 0,
      mount: (/** @type {HTMLElement} */ element) => {
        this.#element = element;
      },
      onscroll: () => {
        const following = (this.#element?.scrollTop ?? 0) > -48;
        if (following !== this.following) redraw();
        this.following = following;
      },
    };
    const jump = () => [beforeJump?.(), this.toEnd()];
    return h(
      "div.scroller",
      { key: name },
      h("div.scroll", props, h("div.column", null, loadEarlier && this.#top(loadEarlier), content)),
      !this.following &&
        button({ label: "Jump to latest", icon: "down", look: "small jump", run: jump }),
    );
  }

  /** @param {() => Promise<unknown>} loadEarlier */
  #top(loadEarlier) {
    const load = async () => {
      if (this.#loading) return;
      [this.#loading, this.#failure] = [true, ""];
      await loadEarlier().catch(async (error) => {
        if (error.passing) await pause(RETRY);
        else this.#failure = error.message;
      });
      this.#loading = false;
      this.#loads++;
      redraw();
    };
    if (this.#failure) {
      return notice(
        "warn",
        this.#failure,
        button({ label: "Try again", look: "small", run: load }),
      );
    }
    /** @param {HTMLElement} marker */
    const mount = (marker) => {
      const near = { root: marker.closest(".scroll"), rootMargin: "400px" };
      const watcher = new IntersectionObserver(
        (seen) => seen.at(-1)?.isIntersecting && load(),
        near,
      );
      watcher.observe(marker);
      return () => watcher.disconnect();
    };
    // It is made anew after each page, so that it fires again if it is still in sight.
    return h("p.earlier", { key: `earlier ${this.#loads}`, mount }, "Loading earlier activity…");
  }
}
