"""The console in Chromium: opening a timeline of 50,000 events beside one of 500, its memory
while 50,000 more stream in, and scrolling through a diff of 5,000 lines."""

import functools
import statistics
import sys
import time

from playwright.sync_api import sync_playwright

from benchmarks.host_servers import meshkit_serve
from benchmarks.measure import heading, interleaved, row
from meshkit_plugins.console._shapes import ConsoleLinkRequest
from tests.host.checkouts.repositories import new_repository
from tests.plugins.console.browsing import DESKTOP, find_chromium

LARGE, SMALL, WARM = 50_000, 500, 5000
EVENTS_A_TURN = 500
_TURNS_OWN_EVENTS = 3  # Its start, its prompt and its end.
DIFF_LINES, FRAME_MS = 5000, 1000 / 60
# Ten lines a frame is a quick flick of the wheel, kept up from the first line to the last.
_SCROLL = """async (box) => {
    const frames = [];
    let last = await new Promise(requestAnimationFrame);
    while (box.scrollTop + box.clientHeight < box.scrollHeight - 1) {
        box.scrollTop += 200;
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""


class Conversation:
    def __init__(self, client, folder):
        self.client, self.events = client, 0
        self.session = client.sessions.create("benchmark").id
        self.runtime = client.runtimes.start("demo", session=self.session, cwd=folder)

    def grow_to(self, events):
        while self.events < events:
            first, self.events = self.events + _TURNS_OWN_EVENTS, self.events + EVENTS_A_TURN
            prompt = "".join(f"[[say **Event**-{n + 1}]]" for n in range(first, self.events))
            sent = self.client.runtimes.send(self.runtime, prompt)
            while self.client.runtimes.input(self.runtime, sent.id).outcome is None:
                time.sleep(0.05)
        return self

    def wait_for_its_end(self, page):
        """Until the last message shows, and is formatted."""
        last = page.locator(".assistant-message p:has(strong)", has_text=f"Event-{self.events}")
        last.wait_for()

    def open(self, page, root):
        page.goto(f"{root}#/sessions/{self.session}/runtimes/{self.runtime.id}")
        self.wait_for_its_end(page)


def opening(conversation, page, root):
    """From a blank tab, so that it includes loading the console."""
    page.goto("about:blank")
    began = time.perf_counter()
    conversation.open(page, root)
    return {"ms": (time.perf_counter() - began) * 1000}


def memory(page):
    devtools = page.context.new_cdp_session(page)
    for _ in range(2):  # The first collection only frees what holds the elements.
        devtools.send("HeapProfiler.collectGarbage")
    heap = devtools.send("Runtime.getHeapUsage")["usedSize"]
    nodes = devtools.send("Memory.getDOMCounters")["nodes"]
    devtools.detach()
    return {"JavaScript heap, MB": heap / 1e6, "DOM nodes": nodes}


def memory_while_growing(conversation, page, events):
    """A median, since a sample may catch elements that have only just been replaced."""
    samples = []
    while conversation.events < events:
        conversation.grow_to(conversation.events + EVENTS_A_TURN).wait_for_its_end(page)
        if conversation.events > events - WARM:
            samples.append(memory(page))
    return {name: statistics.median(sample[name] for sample in samples) for name in samples[0]}


def scrolling(page, url):
    page.goto("about:blank")
    page.goto(url)
    page.locator(".line.added").nth(DIFF_LINES - 1).wait_for(state="attached")
    frames = page.get_by_role("region", name="Diff").evaluate(_SCROLL)
    late = statistics.quantiles(frames, n=20)[-1]
    return {"Median frame, ms": statistics.median(frames), "95th percentile, ms": late}


def measure_a_diff(client, folder, page, root):
    project = client.projects.create("shop", cwd=new_repository(folder / "shop"))
    session = client.projects.create_session(project.id, "benchmark").id
    client.members.add(session, "demo")
    line = "    total = add(total, price_of(basket, item=%g), rounding=HALF_EVEN)"
    message = client.sessions.post(session, f"[[run seq -f '{line}' {DIFF_LINES} > long.py]]")
    list(client.deliveries.replies(session, message))
    run = functools.partial(scrolling, page, f"{root}#/sessions/{session}/changes")
    heading(f"Scrolling through a diff of {DIFF_LINES:,} lines", "at 60 Hz")
    for name, value in interleaved({"diff": run})["diff"].items():
        row(name, value, FRAME_MS, "at most", 1.25)


def sign_in(client, page):
    """Returns the console's URL."""
    link = client.plugins.request("POST", "console", "links", body=ConsoleLinkRequest())
    page.goto(client.url + link["path"])
    page.set_default_timeout(600_000)
    page.locator("nav").wait_for()
    return f"{client.url}/console/"


def measure_timelines(client, folder, page, root):
    large, small = Conversation(client, folder), Conversation(client, folder).grow_to(SMALL)
    large.grow_to(EVENTS_A_TURN).open(page, root)
    early, late = (memory_while_growing(large, page, events) for events in (WARM, LARGE))
    heading(f"The console's memory after {LARGE:,} streamed events", f"after {WARM:,}")
    for name in late:
        row(name, late[name], early[name], "at most", 1.25)

    heading(f"Opening a timeline of {LARGE:,} events", f"at {SMALL:,}")
    both = {"large": large, "small": small}
    for state in ("running", "stopped"):
        runs = {name: functools.partial(opening, one, page, root) for name, one in both.items()}
        times = interleaved(runs)
        row(f"A {state} runtime, ms", times["large"]["ms"], times["small"]["ms"], "at most", 2)
        for one in both.values():
            client.runtimes.stop(one.runtime)


def main():
    if not (chromium := find_chromium()):
        sys.exit("chromium is not on PATH; install it, as with `apt install chromium`")
    with (
        meshkit_serve() as (_, home, _, client),
        sync_playwright() as playwright,
    ):
        (folder := home / "work").mkdir()
        browser = playwright.chromium.launch(executable_path=chromium)
        client.agents.put("demo", provider="demo", settings={"approvals": "all"})
        root = sign_in(client, page := browser.new_page(viewport=DESKTOP))
        measure_timelines(client, folder, page, root)
        measure_a_diff(client, folder, page, root)
