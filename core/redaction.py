"""Finds and masks secrets in text: by their names, by their shapes, and wherever they recur.

Texts can be long and come from anywhere, so every pattern takes linear time.
"""

import base64
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from itertools import groupby, islice, pairwise
from typing import NamedTuple
from urllib.parse import quote, unquote

from core.recording.values import MASK
from core.text import counted


class Secrecy(IntEnum):
    """How strongly a name suggests that its value is a secret."""

    NONE = 0
    FAINT = 1  # an entry of `tokens`, which counts only if it is long and generated
    POSSIBLE = 2  # a bare `key`, which is mostly a dict's
    LIKELY = 3  # a bare `token`, which is as often a lexer's
    LOGIN = 4  # `auth`, which may be a user and a password
    INHERITED = 5  # a part of a secret, or the item after a secret's name
    CERTAIN = 6
    ENVIRONMENT = 7  # hidden where it stands, and not elsewhere, since most variables are harmless


class _Span(NamedTuple):
    start: int
    end: int
    is_sure: bool = True  # it could not be an example, a variable or a word of prose
    is_literal: bool = False  # as in `password = "…"`


# Names

_HINT = re.compile(  # a quick test, which every name that matters passes
    "pass|pw|secret|cred|auth|cookie|cv[vc]|key|token|sess|jwt|salt|sig|bearer|card|cc.?n|pin.?c"
    "|ssn|login|otp|identified|userinfo"
)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CERTAIN_NAME = re.compile(
    r"passw(or)?d|pass ?phrase|passcode|secret(?!ar)|credential"
    r"|\b(pwd|pw|creds|authorization|cookies?|cvv|cvc|ssn|t?otp|userinfo)\b"
    r"|\b(api|access|auth|private|priv|signing|encryption|ssh|license|master|aws|account) ?keys?\b"
    r"|\b(api|access|auth|refresh|bearer|session|csrf|oauth|jwt|github|gh|bot|reset) ?tokens?\b"
    r"|\b(db|pg|mysql|redis|user|root|admin|smtp|e?mail|ftp|proxy|auth|key) ?(pass|pwd?)\b|^pass$"
    r"|\bsess(ion)? ?(id|data)\b"
    r"|\b(card|cc) ?(number|num|no)\b|\bcredit ?card\b|\b(pin code|card pin)\b"
)
_LIKELY_NAME = re.compile(r"\b(token|auth|jwt|bearer|salt|signature|sig)\b")
_POSSIBLE_NAME = re.compile(r"\b(keys?|tokens)\b")
# Such a name describes a secret and does not hold one, as `password_length` and `MAX_TOKENS`.
_METADATA_NAME = re.compile(
    r"^(max|min|num)\b|\b(len|length|count|size|type|kind|name|field|path|file|dir|url|policy|age"
    r"|timeout|domain|samesite|hashers|validators|backend|class|prompt|label|form|option|error)s?$"
)

# Values

_SINGLE_TOKEN = re.compile(r"(?=.*\w)[\w+/=.:~!@#$%^&*-]{6,}+")
_SECRET_WORD = re.compile(r"(?i)(?<![a-z])(tok|token|key|pass|sk)(?![a-z])")
_NUMBERING = re.compile(r"^\d{4}-\d\d-\d\d$|[_.:/-]\d{1,4}(?![^_.:/-])|:")  # as in `user:42`
_PLAIN_NAME = re.compile(
    r"(?:[a-z]{1,16}(?![a-z])|[A-Z][a-z]{1,15}(?![a-z])|[A-Z]{1,16}(?![A-Za-z])|[_.:/-])++"
)
_RUN = re.compile(r"[A-Za-z0-9]{8,}+")
_WORD_AND_NUMBER = re.compile(r"[A-Za-z]{1,16}\d{0,2}|\d+|(?:[A-Z]?[a-z]{2,16}+)++\d{0,2}")
_PIECES = re.compile(rf"{_WORDS.pattern}|\d+")
_LETTERS_AND_DIGITS = re.compile(r"(?=\D*+\d)[^A-Za-z]*+[A-Za-z]")
_PLACEHOLDER = re.compile(r"(?i)[<{$%\[]|.*(?:xxx|\*\*\*|\.\.\.|…)|(?:my|your)?_?pass\w{0,5}$")
_COMMON_VALUES = {"password", "secret", "default", "disabled", "enabled", "required", "include"}
_COMMON_VALUES |= {"postgres", "example", "testing", "localhost", "unknown", "undefined"}
_LONG_TOKEN = 12
_LONG_KEY = 16
_SHORTEST_REMEMBERED = 6
_MOST_QUOTED = 50  # masks in errors, each of which takes a scan of the report
_LONGEST_FRAGMENT = 200  # of a secret that a cut went through
_ELLIPSIS = re.compile(r"\.\.\.(?<=[\w-]{6}\.\.\.)(?=[\w-]{6})")  # as pytest shortens a long text
_FRAGMENT = re.compile(rf"[\w+/=-]{{1,{_LONGEST_FRAGMENT}}}+(?![\w+/=-])")

# Shapes

_PROVIDER_KEY = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
    r"(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|sa)[_-]|xox[a-z]-"
    r"|xapp-|A[KS]IA|AIza|ya29\.|GOCSPX-|eyJ|SG\.|hf_|gsk_|xai-|r8_|npm_|pypi-Ag|dckr_pat_|hvs\."
    r"|do[opr]_v1_|shp(?:at|ss|ca|pa)_|sq0(?:atp|csp)-|lin_api_|ntn_|sntry[su]_|AGE-SECRET-KEY-"
    r"|(?:key-|SK|dapi)(?=[0-9a-f]{32})|\d{8,10}:AA|\$(?:2[aby]|argon2id?)\$[\w$=,+/]*\$)"
    r"[\w.+/-]{15}[\w-]*+(?:\.[\w-]++)*+"
)
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|\.office\.com/webhook(?:b2)?|hooks\.zapier\.com/hooks/catch)/([\w/@-]{12,}+)"
    r"|api\.telegram\.org/bot(\d++:[\w-]++)"
)
PEM_MARKER = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_PEM_BREAK = r"""(?:\\[rn]|[\s"',>]|(?<=\s)b(?=["']))"""  # also in JSON, in code or quoted
_PEM_START = re.compile(rf"(?:{_PEM_BREAK}|[A-Z][\w-]{{2,12}}: [^\r\n\\]{{0,80}}+)*+")
_PEM_LINES = re.compile(
    rf"(?:{_PEM_BREAK}*+[A-Za-z0-9+/=]{{16,}}+)++(?:{_PEM_BREAK}*+[A-Za-z0-9+/=]++(?![ \w]))?"
)
_PEM_LINES_BACKWARDS = re.compile(
    r"(?:[rn]\\|\s)*+[A-Za-z0-9+/=]*+(?:(?:n?\\(?:r\\)?|\s)++[A-Za-z0-9+/=]{16,}+)*+"
    r"(?:\s++[A-Za-z0-9+/=]++\Z)?"
)
_URL_LOGIN = re.compile(
    r"""://(?P<user>[^\s/:@'"\[]{0,200}+(?:@[^\s/:@'"]{1,99}+(?=:[^\s/@'"]{1,200}+@))?)"""
    r"""(?::(?!\d{1,5}[/?#,])(?P<password>[^\s@'"]{1,999}+"""
    # A slash after an `@` ends the login, unless what stands between is unlike a host's name.
    r"""(?:@(?:[^\s/@'"]{0,99}+|(?!localhost)[^\s/@'".:]{0,99}+/[^\s@'"?:]{1,99}+(?<!/))(?=@))"""
    r"{0,9}+))?@"
)
_BARE_LOGIN = re.compile(r"(?!mailto:)[\w.%-]*+:([^\s@/]++)@[\w\[]")  # as a URL's `netloc`
_CURL_LOGIN = re.compile(r"""(?<!\S)(?:-u|--user)[ =]['"]?[\w.@-]{1,99}+:(?!\d++\s)([^\s'"]++)""")
_SHORT_FLAG = re.compile(r"""(?<![^\s'"])-p(?:['"], ?['"]| ['"]?)?([^\s'"/]++)""")  # as mysql's
_SCHEME = re.compile(r"(?:Bearer|bearer|Basic) ([\w+/=.~-]{8,}+)")
_CARD = re.compile(
    r"(?<![\w.-])(?<!\d )(?:(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6011|65\d\d|35\d\d)([ -]?)\d{4}\1\d{4}"
    r"\1\d{4}|3[47]\d\d([ -]?)\d{6}\2\d{5})(?!\w|[.-]\d| \d{4})"
)
_NAMED = re.compile(
    r"(?<![\w-])(?P<name>[\w-]{2,60}+)(?:"
    r"""(?P<assigns>\\?['"]?\]?(?:: ?str)?[ \t]{0,20}+(?:==|=>|[=:])[ \t]{0,20}+)"""
    r"""|(?P<valued>(?:\\?['"])?,?(?:\s|\\n){0,40}+(?:\\?['"])?\b(?:[Vv]alue|default)\\?['"]?"""
    r" ?[=:] ?)"
    r"""|(?P<listed>['"],\s{0,40}+(?=b?['"]|\w{16}))|(?P<tag>>)|(?P<called>(?=\())"""
    r"|(?P<space> BY | by |[ \t]{1,20}+))"
)
_VALUE_THEN_NAME = re.compile(
    r"""\b[Vv]alue['"]? ?[=:] ?(['"])(?P<value>(?:(?!\1).){1,999}+)\1,\s{0,40}+"""
    r"""['"]?(?i:name|key)['"]? ?[=:] ?['"](?P<name>[\w.-]{2,60}+)"""
)
_ENVIRONMENT_CALL = re.compile(r"""(?:env|environ\.get|environ\.setdefault)\(\s*['"]\Z""")
_NETRC_LOGIN = re.compile(r"(?:machine\s+\S+|default)\s+login\s+\S+\s+\Z")
_LOGIN_PAIR = re.compile(
    r"""[(\[]\s{0,40}+(?:b?(['"])[^'"\n]{0,99}+\1|[\w.]{1,99}+),\s{0,40}+"""
    r"""(?:b?(['"])((?:(?!\2).){1,999}+)\2|(\w{16,99}+)),?\s{0,40}+[)\]]"""
)
_LITERAL_PIECE = re.compile(  # of a list or a dict, with the commas and numbers before it
    r"""[\s\w,:.+-]*+(?:(?P<opens>[\[{(])|(?P<closes>[\]})])"""
    r"""|(?P<quote>\\?['"])(?P<text>(?:(?!(?P=quote))(?:\\.|.)){0,999}+)(?P=quote)(?P<key> ?:)?)"""
)
_YAML_BLOCK = re.compile(r"[|>][+-]?[ \t]*+\r?\n([ \t]++)([^\r\n]++(?:[\r\n]++\1[^\r\n]++)*+)")
_QUOTED = re.compile(r"""[bru]?(?:"((?:[^"\\\n]|\\.)*+)|'((?:[^'\\\n]|\\.)*+)|\\['"]([^\\\n]*+))""")
_BARE = re.compile(r"""(?!//)[^\s&;,'"<(\[{)\]}\\]{1,256}+(?![(\[])""")
_WORD = re.compile(r"""(?:(?![&;,][A-Za-z_][\w.-]{0,40}+=)[^\s'"\\]){1,256}(?<![&;,)\]}])""")
_VARIABLE_WORD = re.compile(r"""(?:(?![&;,][A-Z_]{2,40}+=)[^\s'"\\]){1,256}(?<![;,])""")
_PASSWORD_SIGN = re.compile(r"[#@!^&$%;]")
_REST_OF_WORD = re.compile(r"""[^\s&;,'"<\\]*+""")
_REST_OF_LINE = re.compile(r"[^\r\n]*+")
_NO_VALUE = {"none", "null", "true", "false", "str", "bytes", "yes", "no"}
_AUTHORIZATION = re.compile(
    r"(?:[A-Za-z][\w-]{2,20}+ )?"  # the scheme
    r"""((?:[\w-]++=(?:"[^"\r\n]*+"|[^\s,'"\\]++),? ?)++|[^\s'"\\]{6,}+)"""
)
_COOKIE = re.compile(r"""([\w.%$-]++)(?:=("[^"\r\n;]*+"|[^\s;'"\\]*+))?(?:; ?)?""")
_COOKIE_ATTRIBUTES = {"path", "domain", "expires", "max-age", "samesite"}


@lru_cache(maxsize=2**16)
def secrecy_of(name: str) -> Secrecy:
    if len(name) > 60 or not _HINT.search(name.lower()) or name == "PWD":
        return Secrecy.NONE
    words = " ".join(_WORDS.findall(name)).lower()
    if _METADATA_NAME.search(words):
        return Secrecy.NONE
    if _CERTAIN_NAME.search(words):
        return Secrecy.CERTAIN
    if words.split()[-1] in ("auth", "login"):
        return Secrecy.LOGIN
    if _LIKELY_NAME.search(words) or name.endswith("_KEY"):
        return Secrecy.LIKELY
    return Secrecy.POSSIBLE if _POSSIBLE_NAME.search(words) else Secrecy.NONE


def looks_random(text: str) -> bool:
    """Whether some of it is neither words nor a number, as a generated key is."""
    return any(not _WORD_AND_NUMBER.fullmatch(it[0]) for it in _RUN.finditer(text))


def _is_generated(text: str) -> bool:
    """Stricter than `looks_random`, which a name such as `getHTTPResponseCode` passes."""
    if len(text) < _LONG_KEY or not _SINGLE_TOKEN.fullmatch(text) or "://" in text:
        return False
    pieces = _PIECES.findall(text)  # words and numbers
    size = sum(map(len, pieces))
    if not looks_random(text):  # its signs may have cut it into short runs
        has_both_cases = text not in (text.lower(), text.upper())
        return has_both_cases and size < 3 * len(pieces)
    numbers = sum(map(str.isdigit, pieces))
    return size < 4.5 * len(pieces) or numbers > 1 or max(map(len, pieces)) > _LONG_TOKEN


def redact_report(report: str, environment: Mapping[str, str], errors: Iterable[str] = ()) -> str:
    """Masks only what is surely a secret, since the search depends on a report's words and code.

    `errors` are masked messages from a recording. Where the report quotes one, it tells a secret
    that only the recorded program knew.
    """
    redactor = Redactor(only_sure=True)
    redactor.note_environment(environment)
    redactor.note_text(report)
    for secret in _find_unmasked(report, errors):
        redactor.note_if_secret(secret, Secrecy.CERTAIN)
    redactor.activate_secrets()
    return redactor.redact(report)


def describe_masking(report: str) -> str:
    """What to tell the person about a stored report, if anything."""
    count = report.count(MASK)
    return f"The report is kept with {counted(count, 'secret')} masked." if count else ""


class Redactor:
    """Remembers the secrets that it sees, to mask them under harmless names as well."""

    def __init__(self, *, only_sure: bool = False) -> None:
        self.environment: dict[str, str] = {}  # as noted, by which a copy of it can be told
        self._only_sure = only_sure
        self._seen: set[str] = set()
        self._known = _KnownSecrets(())
        self._spans: dict[tuple[str, bool], tuple[_Span, ...]] = {}

    def activate_secrets(self) -> bool:
        """Starts masking the secrets seen so far wherever they occur. True if any are new."""
        has_new = len(self._seen) > len(self._known.secrets)
        if has_new:
            self._known = _KnownSecrets(self._seen)
        return has_new

    def note_environment(self, variables: Mapping[str, str]) -> None:
        self.environment.update(variables)
        for name, value in variables.items():
            is_key = name.upper().endswith(("_KEY", "_TOKEN", "_PASS", "_PAT"))
            secrecy = Secrecy.CERTAIN if is_key else secrecy_of(name)
            if not self.note_if_secret(value.strip(), secrecy):
                self.note_text(value)  # as the password in DATABASE_URL

    def note_text(self, text: str) -> None:
        self._find(text, is_code=False)

    def note_if_secret(self, text: str, secrecy: Secrecy) -> bool:
        """Returns whether the text is a secret, and remembers it if it is distinctive."""
        if not _is_secret(text, secrecy):
            return False
        # Hiding a mere word or a dict's key everywhere would garble ordinary values.
        may_recur = secrecy in (Secrecy.POSSIBLE, Secrecy.ENVIRONMENT)
        if secrecy is Secrecy.CERTAIN or (not may_recur and _is_distinctive(text)):
            self._remember(text)
        self.note_text(text)  # as the token after `Bearer`
        return True

    def redact(self, text: str, *, is_code: bool = False) -> str:
        """Code keeps its line numbers, and what it assigns is a secret only if it is quoted."""
        if len(text) < _SHORTEST_REMEMBERED:
            return text
        spans = self._find_all(text, is_code)
        return _masked(text, spans, keep_lines=is_code) if spans else text

    def redact_ends(self, head: str, tail: str) -> tuple[str, str]:
        """For a text whose middle was not kept. The cut may go through a secret."""
        across, cut = self._find_all(head + tail), len(head)
        in_head = [_Span(it.start, min(it.end, cut)) for it in across if it.start < cut]
        in_tail = [_Span(max(it.start - cut, 0), it.end - cut) for it in across if it.end > cut]
        before = max(_random_start(head[::-1]), self._known.longest_start_ending(head))
        after = max(_random_start(tail), self._known.longest_end_starting(tail))
        return (
            _masked(head, [*in_head, *self._find_all(head), _Span(cut - before, cut)]),
            _masked(tail, [*in_tail, *self._find_all(tail), _Span(0, after)]),
        )

    def redact_command(self, command: list[str]) -> list[str]:
        words = []
        for before, word in zip(["", *command], command, strict=False):
            flag, equals, value = word.partition("=")
            if equals and re.fullmatch(r"[\w-]+", flag) and secrecy_of(flag):
                self.note_if_secret(value, secrecy_of(flag))
                words.append(f"{flag}={MASK}")
            elif secrecy := secrecy_after_flag(before, word):
                self.note_if_secret(word, secrecy)
                words.append(MASK)
            else:
                words.append(self.redact(word, is_code=before == "-c"))
        return words

    def _find_all(self, text: str, is_code: bool = False) -> list[_Span]:
        known = self._known.find(text)
        if self._only_sure:
            known = (it for it in known if not _is_within_word(text, it))
        return [*self._find(text, is_code=is_code), *known]

    def _find(self, text: str, *, is_code: bool) -> tuple[_Span, ...]:
        if len(text) < _SHORTEST_REMEMBERED:
            return ()
        spans = self._spans.get((text, is_code))
        if spans is None:
            found = _find_secrets(text, is_code)
            spans = tuple(it for it in found if it.is_sure or not self._only_sure)
            self._spans[text, is_code] = spans
            for span in spans:
                secret = text[span.start : span.end]
                if span.is_literal and not _PLACEHOLDER.match(secret):
                    self._remember(secret)
                elif span.is_sure:  # a key's lines and a URL's password are also met alone
                    for piece in filter(_is_distinctive, {unquote(secret), *secret.split()}):
                        self._remember(piece)
        return spans

    def _remember(self, secret: str) -> None:
        is_path = secret.startswith("/") and not looks_random(secret)
        if len(secret) < _SHORTEST_REMEMBERED or secret.lower() in _COMMON_VALUES or is_path:
            return
        encoded = secret.encode(errors="replace")
        # As it reads in a `repr`, in bytes and in a URL.
        self._seen |= {secret, repr(secret)[1:-1], encoded.decode("latin-1"), quote(encoded, "")}


def secrecy_after_flag(flag: str, word: str) -> Secrecy:
    """Of a word in an argument list, given the word before it."""
    if not flag.startswith("-") or word.startswith("-") or not re.fullmatch(r"[\w-]+", flag):
        return Secrecy.NONE
    if flag in ("-u", "--user") and ":" in word and not word.rpartition(":")[2].isdigit():
        return Secrecy.CERTAIN
    if flag == "-p":  # as often a port, a folder or a plugin
        is_password = _is_generated(word) or (_is_real(word) and _PASSWORD_SIGN.search(word))
        return Secrecy.INHERITED if is_password and not re.match(r"[./~]", word) else Secrecy.NONE
    return secrecy_of(flag)


class _KnownSecrets:
    """Finds any number of texts in one scan, by their first few characters."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self.secrets = frozenset(secrets)
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        for it in self.secrets:
            self._lengths[it[:_SHORTEST_REMEMBERED]].add(len(it))
        self._start = re.compile(_trie_pattern(sorted(self._lengths)) if self.secrets else "(?!)")
        self._sorted = sorted(self.secrets)
        self._sorted_backwards = sorted(it[::-1] for it in self.secrets)

    def find(self, text: str) -> Iterator[_Span]:
        at = 0
        while self.secrets and (found := self._start.search(text, at)):
            start = found.start()
            ends = (start + it for it in self._lengths[found[0]] if start + it <= len(text))
            end = max((it for it in ends if text[start:it] in self.secrets), default=0)
            if end:
                yield _Span(start, end)
            at = max(start + 1, end - _SHORTEST_REMEMBERED)
        for cut in _ELLIPSIS.finditer(text) if self.secrets else ():
            start, end = cut.span()
            before = self.longest_start_ending(text[max(start - _LONGEST_FRAGMENT, 0) : start])
            after = self.longest_end_starting(text[end : end + _LONGEST_FRAGMENT])
            if before or after:
                yield _Span(start - before, end + after)

    def longest_start_ending(self, text: str) -> int:
        """How many of its last characters are the first ones of a secret."""
        return _longest_overlap(text, self._sorted)

    def longest_end_starting(self, text: str) -> int:
        return _longest_overlap(text[:_LONGEST_FRAGMENT][::-1], self._sorted_backwards)


def _trie_pattern(texts: list[str]) -> str:
    """Matches any of these sorted texts of one length, without trying each in turn."""
    if len(texts) == 1:
        return re.escape(texts[0])
    groups = groupby(texts, key=lambda it: it[0])
    branches = (re.escape(first) + _trie_pattern([it[1:] for it in rest]) for first, rest in groups)
    return f"(?:{'|'.join(branches)})"


def _longest_overlap(text: str, secrets: list[str]) -> int:
    for size in range(min(len(text), _LONGEST_FRAGMENT) if secrets else 0, 3, -1):
        at = bisect_left(secrets, text[-size:])
        if at < len(secrets) and secrets[at].startswith(text[-size:]):
            return size
    return 0


def _random_start(text: str) -> int:
    found = _FRAGMENT.match(text)
    return found.end() if found and _is_distinctive(found[0]) and looks_random(found[0]) else 0


def _masked(text: str, spans: Iterable[_Span], *, keep_lines: bool = False) -> str:
    merged: list[list[int]] = []
    for start, end, *_ in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        elif start < end:
            merged.append([start, end])
    pieces, at = [], 0
    for start, end in merged:
        pieces += [text[at:start], MASK, "\n" * text.count("\n", start, end) if keep_lines else ""]
        at = end
    return "".join([*pieces, text[at:]])


def _is_secret(text: str, secrecy: Secrecy) -> bool:
    if not secrecy or secrecy >= Secrecy.INHERITED:
        return bool(secrecy and text)
    if _is_generated(text) and secrecy is not Secrecy.POSSIBLE:
        return True
    if secrecy is Secrecy.FAINT:
        return False
    if not _SINGLE_TOKEN.fullmatch(text) or "://" in text:  # a URL's secret parts are masked in it
        return False
    if secrecy is Secrecy.POSSIBLE and text.isidentifier() and _PLAIN_NAME.fullmatch(text):
        return False  # `key="password"` names a secret
    if _CERTAIN_NAME.search(text.lower()) or _SECRET_WORD.search(text.removeprefix("Token.")):
        return True
    if secrecy is Secrecy.POSSIBLE:
        return _is_distinctive(text) and not _PLAIN_NAME.fullmatch(_NUMBERING.sub("", text) or "_")
    if secrecy is Secrecy.LOGIN and ":" in text:
        return True
    return (len(text) >= _LONG_TOKEN and text.isalpha()) or not _PLAIN_NAME.fullmatch(text)


def _is_distinctive(text: str) -> bool:
    """Whether it is unlikely to occur other than as this secret."""
    is_mixed = bool(_LETTERS_AND_DIGITS.match(text))
    return len(text) >= 8 and (is_mixed or looks_random(text) or _is_generated(text))


def _is_real(text: str) -> bool:
    return _is_distinctive(text) and not _PLACEHOLDER.match(text)


def _is_real_key(text: str) -> bool:
    return _is_real(text) and (looks_random(text) or _is_generated(text))


def _is_within_word(text: str, span: _Span) -> bool:
    """Whether a secret that is a mere word is here only a part of a longer name."""
    around = text[max(span.start - 1, 0) : span.start] + text[span.end : span.end + 1]
    return text[span.start : span.end].isalpha() and bool(re.search(r"\w", around))


def _find_secrets(text: str, is_code: bool) -> Iterator[_Span]:
    if len(text) >= 15:
        keys = _PROVIDER_KEY.finditer(text)
        yield from (_Span(*it.span()) for it in keys if looks_random(it[0]))
        yield from _find_cards(text)
    if "PRIVATE KEY" in text:
        yield from _find_private_keys(text)
    if "://" in text:
        yield from _find_in_urls(text)
    if (login := _BARE_LOGIN.match(text)) and _is_real(login[1]):
        yield _Span(*login.span(1))
    if "-u" in text:
        yield from (_Span(*it.span(1), _is_real(it[1])) for it in _CURL_LOGIN.finditer(text))
    if "-p" in text:
        flagged = (it for it in _SHORT_FLAG.finditer(text) if looks_random(it[1]))
        yield from (_Span(*it.span(1), _is_generated(it[1])) for it in flagged)
    for it in _SCHEME.finditer(text):
        if _is_basic_login(it[1]) if it[0].startswith("Basic") else _is_distinctive(it[1]):
            yield _Span(*it.span(1), not _PLACEHOLDER.match(it[1]))
    if _HINT.search(text.lower()):
        yield from _find_named(text, is_code)
        for it in _VALUE_THEN_NAME.finditer(text):
            if secrecy_of(it["name"]) is Secrecy.CERTAIN:
                yield _Span(*it.span("value"), _is_real(it["value"]))


def _find_cards(text: str) -> Iterator[_Span]:
    says_card = None
    for it in _CARD.finditer(text):
        digits = [int(digit) for digit in reversed(it[0]) if digit.isdigit()]
        doubled = (sum(divmod(2 * digit, 10)) for digit in digits[1::2])
        if (sum(digits[::2]) + sum(doubled)) % 10 == 0:  # Luhn's check, which one in ten passes
            says_card = "card" in text.lower() if says_card is None else says_card
            yield _Span(*it.span(), says_card)


def _find_private_keys(text: str) -> Iterator[_Span]:
    """Either marker may be missing, as in a text that was cut."""
    markers = list(PEM_MARKER.finditer(text))
    for before, after in zip([None, *markers], [*markers, None], strict=True):
        start, end = before.end() if before else 0, after.start() if after else len(text)
        is_ended = after is not None and after[1] == "END"
        if before and before[1] == "BEGIN":
            headers = _PEM_START.match(text, start, end)
            assert headers  # it may be empty
            if lines := _PEM_LINES.match(text, headers.end(), end):
                yield _Span(start, end if is_ended else lines.end())
            elif is_ended:
                yield _Span(start, end, is_sure=False)
        elif is_ended and (lines := _PEM_LINES_BACKWARDS.match(text[start:end][::-1])):
            yield _Span(end - lines.end(), end, looks_random(lines[0]))


def _find_in_urls(text: str) -> Iterator[_Span]:
    for it in _URL_LOGIN.finditer(text):
        user, password = it["user"], it["password"] or ""
        is_token = len(user) >= 16 and looks_random(user)
        if is_token:
            yield _Span(*it.span("user"))
        if password:
            yield _Span(
                *it.span("password"), len(password) > 5 and not _PLACEHOLDER.match(password)
            )
        if not is_token and (password or not _PLAIN_NAME.fullmatch(user)):
            yield _Span(it.start("user"), it.end() - 1, is_sure=False)
    yield from (_Span(*it.span(it.lastindex or 0)) for it in _WEBHOOK.finditer(text))


def _find_unmasked(report: str, errors: Iterable[str]) -> Iterator[str]:
    """What the report has where an error has a mask, going by the words on both sides."""
    lines = dict.fromkeys(it for error in errors for it in error.splitlines() if MASK in it)
    places = (place for line in lines for place in pairwise(line.split(MASK)))
    for before, after in islice(places, _MOST_QUOTED):
        if len(before) >= 8 or len(after) >= 8:
            start = re.escape(before[-30:]) or "^"
            end = re.escape(after[:30]) or "$"
            # A traceback also shows the code that wrote the message, with a field in that place.
            secret = rf"""([^\s{{%'"].{{0,{_LONGEST_FRAGMENT}}}?)"""
            yield from re.findall(f"(?m){start}{secret}{end}", report)


def _is_basic_login(text: str) -> bool:
    with suppress(ValueError):
        login = base64.b64decode(text + "==").decode()
        return ":" in login and login.isprintable()
    return False


def _find_named(text: str, is_code: bool) -> Iterator[_Span]:
    """What follows a secret's name: in a header, a query, JSON, XML, SQL or a command."""
    reached = 0
    read_to = dict.fromkeys(Secrecy, 0)  # so that what is nested is not read again and again
    for it in _NAMED.finditer(text):
        if it.start() < reached:
            continue
        name = it["name"].lower()
        secrecy = secrecy_of(it["name"])
        is_header = it["assigns"] and not _QUOTED.match(text, it.end()) if secrecy else False
        opens = secrecy and not it["space"] and text.startswith(("(", "[", "{"), it.end())
        if opens and secrecy is Secrecy.LOGIN and (pair := _LOGIN_PAIR.match(text, it.end())):
            is_password = _is_real(pair[3]) if pair[3] else _is_generated(pair[4])
            is_found = is_password or (pair[3] and it["assigns"])
            spans = [_Span(*pair.span(pair.lastindex or 0), is_password)] if is_found else []
        elif it["called"]:
            continue
        elif opens and it["assigns"]:
            if it.end() >= read_to[secrecy]:
                inner, read_to[secrecy] = _find_in_literal(text, it.end(), secrecy)
                yield from inner
            spans = list(_find_value(text, it, secrecy, is_code))
        elif (
            is_header
            and it.end() >= read_to[secrecy]
            and (block := _YAML_BLOCK.match(text, it.end()))
        ):
            read_to[secrecy] = block.end()
            if _is_secret(block[2], secrecy):
                is_sure = secrecy > Secrecy.POSSIBLE and any(map(_is_real_key, block[2].split()))
                yield _Span(*block.span(2), is_sure)
            continue
        elif it["listed"] and name.endswith(("authorization", "cookie")):
            spans = list(_find_in_header_pair(text, it, is_code))
        elif is_header and name.endswith("cookie") and ":" in it["assigns"]:
            spans = list(_find_cookies(text, it.end()))
        elif is_header and name.endswith("authorization"):
            found = _AUTHORIZATION.match(text, it.end())
            is_found = found and (not is_code or found.start(1) > it.end())
            spans = [_Span(*found.span(1), _is_real(found[1]))] if found and is_found else []
        elif secrecy or name == "identified":
            spans = list(_find_value(text, it, secrecy or Secrecy.CERTAIN, is_code))
        else:
            continue
        yield from spans
        reached = spans[-1].end if spans else reached


def _find_in_literal(text: str, at: int, secrecy: Secrecy) -> tuple[list[_Span], int]:
    """The secrets among the texts of a list or a dict that opens here, and how far it was read."""
    spans, brackets = [], []
    while piece := _LITERAL_PIECE.match(text, at):
        at, value = piece.end(), piece["text"]
        if piece["opens"]:
            brackets.append(piece["opens"])
        elif piece["closes"]:
            brackets.pop()
            if not brackets:
                break
        elif not piece["key"]:
            # Deeper in, and in a dict, there may be a schema or a form's options.
            is_listed = secrecy is Secrecy.CERTAIN and brackets == ["["]
            if _is_generated(value) or (is_listed and value):
                is_sure = (secrecy > Secrecy.POSSIBLE or brackets[-1] == "{") and _is_real_key(
                    value
                )
                spans.append(_Span(*piece.span("text"), is_sure))
    return spans, at


def _find_in_header_pair(text: str, named: re.Match[str], is_code: bool) -> Iterator[_Span]:
    """As `('Authorization', 'Token …')`, which may as well be two of a list of names."""
    yield from _find_value(text, named, Secrecy.CERTAIN, is_code)
    if quoted := _QUOTED.match(text, named.end()):
        start, end = quoted.span(quoted.lastindex or 0)
        if named["name"].lower().endswith("cookie"):
            yield from _find_cookies(text, start)
        elif (found := _AUTHORIZATION.match(text, start, end)) and _is_real(found[1]):
            yield _Span(*found.span(1))


def _find_cookies(text: str, at: int) -> Iterator[_Span]:
    while cookie := _COOKIE.match(text, at):
        if cookie[2] and cookie[1].lower() not in _COOKIE_ATTRIBUTES:
            yield _Span(*cookie.span(2), _is_real(cookie[2]))
        at = cookie.end()


def _find_value(
    text: str, named: re.Match[str], secrecy: Secrecy, is_code: bool
) -> Iterator[_Span]:
    name, quoted = named["name"], _QUOTED.match(text, named.end())
    is_flag = name.startswith("--")
    is_sql = quoted and name.lower() in ("password", "identified")
    before = text[max(named.start() - 200, 0) : named.start()]
    if named["tag"] and not before.endswith("<"):
        return
    if named["space"] and not (is_flag or is_sql):
        if name.lower() != "password":
            return
        if not _NETRC_LOGIN.search(before):  # it may as well be prose
            secrecy = Secrecy.FAINT
    if named["valued"] and secrecy < Secrecy.CERTAIN:  # as in a lexer's `Token(kind, value=…)`
        secrecy = Secrecy.FAINT if secrecy > Secrecy.POSSIBLE else Secrecy.NONE
    if quoted:
        start, end = quoted.span(quoted.lastindex or 0)
    elif not is_code and (bare := _match_bare_value(text, named, secrecy)):
        start, end = bare.span()
    else:
        return
    value = text[start:end]
    if named["listed"] and not (is_flag or (quoted and _ENVIRONMENT_CALL.search(before))):
        # It may as well be a list of names.
        is_key = secrecy > Secrecy.POSSIBLE and _is_generated(value)
        secrecy = Secrecy.FAINT if is_key or not quoted else Secrecy.POSSIBLE
    is_absent = (is_flag and value.startswith("-")) or (not quoted and value.lower() in _NO_VALUE)
    if is_absent or not _is_secret(value, secrecy):
        return
    if not quoted and len(value) == 256 and (rest := _REST_OF_WORD.match(text, end)):
        end = rest.end()
    if secrecy is Secrecy.CERTAIN:
        is_variable = (
            not quoted and not looks_random(value) and re.fullmatch(r"\w*[._][\w.]*", value)
        )
        is_sure = _is_real(value) and not is_variable
    else:
        is_long = secrecy is not Secrecy.POSSIBLE and len(value) >= _LONG_KEY
        is_sure = is_long and _is_real_key(value)
    yield _Span(start, end, is_sure, bool(quoted) and secrecy is Secrecy.CERTAIN)
    # In a file of settings, a passphrase goes on to the end of its line.
    is_setting = (named["assigns"] or "").endswith(" ") and not (quoted or name.istitle())
    starts_line = not before[-20:].rpartition("\n")[2].strip()
    if is_setting and starts_line and secrecy is Secrecy.CERTAIN:
        rest = _REST_OF_LINE.match(text, end)
        yield _Span(start, rest.end() if rest else end, is_sure=False)


def _match_bare_value(text: str, named: re.Match[str], secrecy: Secrecy) -> re.Match[str] | None:
    """It ends at a comma or a bracket, unless a generated password goes on past that."""
    is_in_query = text.endswith(("?", "&"), 0, named.start())
    if secrecy is Secrecy.CERTAIN and not named["tag"]:
        is_variable = named["name"].isupper() and named["assigns"] == "=" and not is_in_query
        if word := (_VARIABLE_WORD if is_variable else _WORD).match(text, named.end()):
            is_no_call = is_variable and re.match(r"\w*+[-+*=]", word[0])
            has_signs = (is_no_call or _PASSWORD_SIGN.search(word[0])) and _is_real(word[0])
            if has_signs or (named["assigns"] and "=" not in word[0] and looks_random(word[0])):
                return word
    return _BARE.match(text, named.end())
