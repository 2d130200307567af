"""Spells what to type next: as a command for a shell, or as words for the prompt of `answer`."""

from dataclasses import dataclass

from core.shell import posix_word, shell_word

Choice = tuple[str, str]  # what to type, and what it says


@dataclass(frozen=True)
class Syntax:
    """Capitals such as `N` and `PATH` may stand in for any argument."""

    exploration: str
    is_asking: bool = False

    def answer(self, words: str, call: int | str | None = None) -> str:
        typed = words if call is None else f"{words} --call {call}"
        return typed if self.is_asking else self._command("answer", typed)

    def bad(self, path: str, call: int | str | None = None) -> str:
        return self.answer(f"bad {self.word(path)}", call)

    def fault(self, vertex: str) -> str:
        if self.is_asking:
            return "fault LINES"
        return self._command("confirm", f"{shell_word(vertex)} --lines LINES")

    def take_back(self, answer: str) -> str:
        return "undo" if self.is_asking else self._command("withdraw", answer)

    def call(self, call: int | str) -> str:
        return f"call {call}" if self.is_asking else self._command("value", str(call))

    def value(self, call: int | str, path: str) -> str:
        if self.is_asking:
            return f"open {path}"
        return self._command("value", f"{call} {shell_word(path)}")

    def calls(self, *, beneath: int | str | None = None, of: str = "", find: str = "") -> str:
        quoted = posix_word if self.is_asking else shell_word
        options = [] if beneath is None else [f"--beneath {beneath}"]
        options += [f"--of {quoted(of)}"] if of else []
        options += [f"--find {quoted(find)}"] if find else []
        if self.is_asking:
            return f"find {find}" if find and len(options) == 1 else " ".join(["calls", *options])
        return self._command("calls", " ".join(options)).rstrip()

    def next_page(self, command: str, skip: int) -> str:
        return "type more" if self.is_asking else f"{command} --skip {skip}"

    def word(self, text: str) -> str:
        return text if self.is_asking else shell_word(text)

    def _command(self, name: str, arguments: str) -> str:
        return f"graphlocator {name} {self.exploration} {arguments}"
