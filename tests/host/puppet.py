"""The toy adapter, with what a host needs besides: resume, steer, sign-in and its own turns.

A prompt is `script(...)`. The host's journal serves as its history.
"""

import uuid

import meshkit as mk
from tests.core.toy import COMMAND, ToyDriver, project

LOGIN = """
import pathlib, shutil, sys
code = input("Paste the code: ")
print("columns", shutil.get_terminal_size().columns)
pathlib.Path("signed-in").touch() if code == "1234" else sys.exit(3)
"""
REFUSED = '["refuse"]'


class PuppetDriver(ToyDriver):
    def start(self):
        if "SIGNED_OUT" in self.launch.env:
            raise mk.ProviderSignedOut("sign in first")
        if self.launch.resume == "missing":
            raise mk.ConversationNotFound("there is no such conversation")
        yield from super().start()
        yield mk.ConversationOpened(self.launch.resume or uuid.uuid4().hex)

    def send(self, text):
        if text == REFUSED:
            raise mk.ProviderRejected("the prompt was refused")
        yield from super().send(text)

    def steer(self, turn, text):
        yield mk.Write({"steer": text})

    def receive(self, frame):
        if "own_turn" in frame:
            yield mk.TurnStarted(unprompted=True)
        yield from super().receive(frame)


class Puppet:
    @mk.hookimpl
    def meshkit_provider(self):
        features = frozenset({"resume", "approvals", "model"})
        return mk.Provider(
            command=COMMAND, features=features, version_args=None, login_args=("-c", LOGIN)
        )

    @mk.hookimpl
    def meshkit_driver(self, launch):
        return PuppetDriver(launch)

    @mk.hookimpl
    def meshkit_projector(self):
        return project

    @mk.hookimpl
    def meshkit_sign_in(self, launch):
        signed_in = (launch.home / "signed-in").exists()
        return mk.SignIn("authenticated" if signed_in else "unauthenticated")


hooks = Puppet()
PUPPET = mk.Adapter("puppet", hooks)


def say(text, name=None):
    return {"say": text, "id": name or text}


def until_exists(path):
    """A step that waits for the test to create a file."""
    return f"while not os.path.exists({str(path)!r}): time.sleep(0.01)"


def burst(count, size=0):
    """A step that says `count` things of about `size` bytes each."""
    return f"for n in range({count}): emit(say='x' * {size}, id=f'm{{n}}')"
