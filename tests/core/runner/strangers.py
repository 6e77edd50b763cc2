"""A stranger's adapter, whose turns a test writes as a generator of effects."""

import meshkit as mk


def connect(cwd, script, **options):
    """Connect to an agent whose every turn runs `script(text)`, and answers what that returns."""

    class Driver(mk.Driver):
        def start(self):
            self.settings, self.turns, self.interrupted = {}, 0, None
            yield mk.Spawn(["cat"])

        def send(self, text):
            self.turns += 1
            yield mk.TurnStarted()
            turn, steps, value = self.turns, script(text), None
            try:
                while self.interrupted != turn:
                    value = yield steps.send(value)
                return
            except StopIteration as stop:
                result = stop.value
            if self.interrupted == turn:
                return
            yield mk.Message(f"m{self.turns}", repr(result or self.settings))
            yield mk.TurnEnded()

        def receive(self, frame):
            if "reply" in frame:
                yield mk.Reply(frame["reply"])

        def interrupt(self, turn):
            self.interrupted = self.turns
            yield mk.TurnEnded("aborted")

        def list_models(self):
            yield from ()
            return [mk.Model("m", "M", ("low",))]

        def reconfigure(self, **settings):
            if settings.get("model") == "missing":
                raise mk.TurnFailed("no such model", code="model-not-found")
            self.settings |= settings

    class Hooks:
        @mk.hookimpl
        def meshkit_provider(self):
            features = {"approvals", "gate", "model"} | (options.keys() & {"resume"})
            return mk.Provider(command=["cat"], features=frozenset(features))

        @mk.hookimpl
        def meshkit_driver(self, launch):
            return Driver(launch)

    return mk.connect_sync(mk.Adapter("stranger", Hooks()), cwd=cwd, sandbox="off", **options)
