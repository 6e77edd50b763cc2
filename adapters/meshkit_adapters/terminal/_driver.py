"""Types prompts into a program and reads its screen.

The echo of the input is told from the answer by when it comes. At a prompt, each line is typed
first and entered once it has shown, so all before Enter is echo. With no prompt, the echo is the
kernel's, which is exact and is taken out of the output piece by piece.
"""

import re
import uuid
from collections.abc import Callable, Iterator

import meshkit as mk
from meshkit_adapters.terminal._answer import Answer
from meshkit_adapters.terminal._pacing import Pacing
from meshkit_adapters.terminal._screen import Screen

_DEFAULTS = {"PAGER": "cat", "GIT_PAGER": "cat"}
# Control characters are typed as their pictures, so that none acts as a key.
_AS_TEXT = (
    {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n"}
    | {0x7F: 0x2421}
    | dict.fromkeys(range(0x80, 0xA0), 0xFFFD)
)
_PIECE = 200  # Few enough characters for the kernel to echo them in one go.
_ECHO_WAIT = 1.0
_FIRST_OUTPUT_WAIT = 1.0
_SHORTEST_POLL, _LONGEST_POLL = 0.004, 0.1


class TerminalDriver(mk.Driver):
    def __init__(self, launch: mk.Launch) -> None:
        super().__init__(launch)
        self._pacing = Pacing(launch.env)
        self._screen = Screen()
        self._reads = 0
        self._turn: str | None = None
        self._answer = Answer("")
        self._answering = False
        self._interrupted = False
        self._echo = ""
        self._held = ""
        self._typed_ahead: str | None = None
        self._first_turn = True
        self._may_be_starting = False
        self._spoke = False

    @property
    def _answered(self) -> bool:
        return self._answer.begun or bool(self._screen.text())

    def start(self) -> mk.Steps:
        launch = self.launch
        env = {name: launch.env.get(name, value) for name, value in _DEFAULTS.items()}
        # The terminal that pyte emulates, whichever one meshkit itself runs in.
        yield mk.Spawn([*launch.command, *launch.args], env | {"TERM": "linux"}, terminal=True)

    def send(self, text: str) -> mk.Steps:
        self._turn, self._interrupted = f"turn_{uuid.uuid4().hex}", False
        self._answer, self._typed_ahead = Answer(f"{self._turn}:output"), None
        yield mk.TurnStarted(self._turn)
        yield mk.UserMessage(f"{self._turn}:input", text)
        if self._first_turn:
            yield from self._wait(self._silence_at_start)
            self._first_turn, self._may_be_starting = False, not self._reads
        line = self._screen.before_cursor()
        prompt = self._pacing.learn(line)
        yield from self._report_stray_output(prompt)
        keys = re.sub("\r\n?", "\n", text).translate(_AS_TEXT)
        if prompt or self._screen.takes_paste or self._pacing.prompts:
            yield from self._enter_at_prompt(keys)
        else:
            yield from self._type_ahead(keys)
        if self.launch.env.get("MESHKIT_TERMINAL_EOF") == "1":
            yield mk.Write(b"\x04")
        yield from self._wait(self._silence_after_input)
        line = self._screen.before_cursor()
        stalled = not self._pacing.looks_done(line, answered=self._answered)
        yield from self._collect(self._pacing.learn(line))
        yield self._answer.close()
        if stalled and not self._interrupted:
            yield mk.Notice(
                f"The program was silent for {self._pacing.patience:g} s and may still be working; "
                "set MESHKIT_TERMINAL_PATIENCE to wait longer",
                severity="warning",
            )
        yield self._end()

    def interrupt(self, turn: str) -> mk.Steps:
        self._interrupted = True
        yield mk.Write(b"\x03")

    def press(self, keys: str) -> mk.Steps:
        self._interrupted |= self._turn is not None and "\x03" in keys
        yield mk.Write(keys.encode())

    def resize(self, columns: int, rows: int) -> mk.Steps:
        self._screen.resize(rows, columns)
        yield mk.Resize(columns, rows)

    def receive(self, frame: mk.Json) -> mk.Steps:
        self._reads += 1
        self._held += frame["output"]
        if self._echo in self._held:
            self._held, self._echo = self._held.replace(self._echo, "", 1), ""
            yield from self._show()
        if self._may_be_starting and not self._spoke and self._answered:
            self._spoke = True
            # What a slow program prints first may be a banner, which must not stream as the answer.
            yield mk.Sleep(2 * self._pacing.quiet)
            self._may_be_starting = False
            yield from self._stream()

    def exited(self, exit_code: int | None) -> mk.Steps:
        self._screen.feed(self._held)
        if self._turn is None:
            yield from self._report_stray_output("")
            return
        yield from self._collect("")
        yield self._answer.close()
        # Any other exit is left to meshkit, which ends the turn with the cause.
        if exit_code == 0 or self._interrupted:
            yield self._end()

    def _show(self) -> mk.Steps:
        output, self._held, self._echo = self._held, "", ""
        if answers := self._screen.feed(output):
            yield mk.Write(answers.encode())
        yield from self._stream()

    def _stream(self) -> mk.Steps:
        if self._answering and not (
            self._may_be_starting or self._screen.echo_ends_with_paste_mode
        ):
            yield from self._answer.stream(self._screen.new_rows())

    def _enter_at_prompt(self, keys: str) -> mk.Steps:
        screen = self._screen
        paste = screen.takes_paste
        # Outside a paste, a line editor takes a tab as a request to complete.
        for number, line in enumerate([keys] if paste else keys.expandtabs(4).split("\n")):
            if number:
                yield from self._wait(self._silence_between_lines)
                if self._interrupted:
                    return
                yield from self._collect(self._pacing.learn(screen.before_cursor()))
            self._answering = False
            if line and not self._interrupted:
                screen.mark()
                yield mk.Write((f"\x1b[200~{line}\x1b[201~" if paste else line).encode())
                yield from self._wait_for_echo(line)
            screen.mark()
            if self._interrupted:
                return
            self._answering, screen.echo_ends_with_paste_mode = True, paste
            yield mk.Write(b"\r")

    def _wait_for_echo(self, line: str) -> mk.Steps:
        typed, drawn = "".join(line.split()), self._screen.drawn
        ending = "".join(line.rpartition("\n")[2].split())[-20:]

        def silence() -> float:
            shown = "".join(self._screen.before_cursor().split())
            if not shown.endswith(ending):
                return _ECHO_WAIT
            # The end of a repetitive line looks like its middle.
            whole = self._screen.drawn - drawn >= len(typed)
            return _SHORTEST_POLL if whole else _ECHO_WAIT

        yield from self._wait(silence, at_most=self._pacing.patience)

    def _type_ahead(self, keys: str) -> mk.Steps:
        self._answering, self._typed_ahead = True, keys.partition("\n")[0]
        echoes = True
        for piece in _pieces(keys + "\n"):
            if self._interrupted:
                return
            self._echo = piece.replace("\n", "\r\n") if echoes else ""
            yield mk.Write(piece.replace("\n", "\r").encode())
            if echoes:
                yield from self._wait(lambda: _ECHO_WAIT if self._echo else 0, at_most=_ECHO_WAIT)
                echoes = not self._echo
                yield from self._show()

    def _wait(self, silence: Callable[[], float], at_most: float = float("inf")) -> mk.Steps:
        """Time is counted in sleeps, so it stretches when the machine is too busy to run us."""
        silent = waited = since_interrupt = 0.0
        while waited < at_most and since_interrupt < self._pacing.quiet:
            reads, step = self._reads, min(_LONGEST_POLL, max(_SHORTEST_POLL, silent / 2))
            yield mk.Sleep(step)
            silent = silent + step if reads == self._reads else 0
            waited += step
            since_interrupt += step if self._interrupted else 0
            if silent >= silence():
                return

    def _silence_at_start(self) -> float:
        if not (self._reads or self._pacing.prompts):
            return min(_FIRST_OUTPUT_WAIT, self._pacing.quiet)
        return self._pacing.silence(self._screen.before_cursor(), answered=True)

    def _silence_between_lines(self) -> float:
        # The line may have started a command that reads the next ones and shows no prompt.
        return min(self._silence_after_input(), self._pacing.quiet)

    def _silence_after_input(self) -> float:
        silence = self._pacing.silence(self._screen.before_cursor(), answered=self._answered)
        if self._typed_ahead is not None:
            # A prompt may be the first of a slow program, which has yet to read the input.
            return max(silence, self._pacing.quiet)
        return silence

    def _collect(self, prompt: str) -> mk.Steps:
        """Take what the screen has gained, up to the prompt, as part of the answer."""
        text = self._screen.text().removesuffix(prompt.rstrip()).rstrip()
        if prompt and self._typed_ahead is not None:
            # A slow program has since shown its banner, its prompt and perhaps the input again.
            banner, prompted, rest = f"\n{text}\n".partition(f"\n{prompt}")
            if prompted:
                text = rest.removeprefix(f"{self._typed_ahead}\n").rstrip()
                if banner.strip():
                    yield mk.Notice(banner.strip())
        yield from self._answer.end_section(text)
        self._screen.mark()
        self._answering = self._screen.echo_ends_with_paste_mode = False

    def _report_stray_output(self, prompt: str) -> mk.Steps:
        """A banner, or what came between turns."""
        text = self._screen.text().removesuffix(prompt.rstrip()).rstrip()
        self._screen.mark()
        if text:
            yield mk.Notice(text)

    def _end(self) -> mk.TurnEnded:
        self._turn, self._may_be_starting = None, False
        return mk.TurnEnded("aborted" if self._interrupted else "completed")


def _pieces(keys: str) -> Iterator[str]:
    """The first has no newline, so the program can't answer it and be taken for its echo."""
    first = len(keys[:_PIECE].partition("\n")[0]) or 1
    yield keys[:first]
    for start in range(first, len(keys), _PIECE):
        yield keys[start : start + _PIECE]
