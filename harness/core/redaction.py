"""Keeps passwords and tokens out of records, reports and messages.

A secret is found in two ways: by the text around it, as in a URL or `-Dx.password=`, and by being in the environment.
The second also finds one that has lost its surroundings because a message was cut.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

MASK = "***"

# A quoted value, or else one that runs to the next space.
_VALUE = r"""(?P<secret>"[^"\n]*"|'[^'\n]*'|\S+)"""
# These words name a secret wherever they stand.
_SECRET_WORD = r"password|passwd|passphrase|secret|credentials?|(?:api|access|auth|secret|private)[_.-]?(?:key|token)"
# These are ordinary words too, as in `pad_token=0`, so they count only in a URL or in the name of a setting.
_SETTING_WORD = rf"{_SECRET_WORD}|token|key|auth|pass|pwd|pw|sig|signature"

# In each pattern, the group `secret` is what must go. Repeats are bounded, so that a long log is read only once.
_URL_PATTERNS = (
    re.compile(r"://(?P<secret>[^/\s]{1,4096})@"),
    # A password with a slash in it, which a port followed by a path is not.
    re.compile(r"://(?P<secret>[^/\s:@\[]{1,256}:(?!\d+/)[^\s@]{1,512}+)@"),
    # A message that was cut before the `@`.
    re.compile(r"://(?P<secret>[^/\s:@\[]{1,256}:[^/\s@)\d][^/\s@)]{0,4096}+)(?=\)|$)", re.MULTILINE),
    re.compile(rf"[?&;][\w.-]{{0,64}}?(?:{_SETTING_WORD})=(?P<secret>[^\s&#'\"]+)", re.IGNORECASE),
    # Conda's channels and MyGet's feeds carry a token in the path.
    re.compile(r"://[^\s'\"]{1,256}?/(?:t|auth)/(?P<secret>[\w-]{16,})"),
)
_ASSIGNMENT_PATTERNS = (
    re.compile(rf"""(["'])-D[\w.-]{{0,256}}?(?i:{_SETTING_WORD})=(?P<secret>[^\n]{{1,4096}}?)\1"""),
    re.compile(rf"(?<![\w.-])-D[\w.-]{{0,256}}?(?i:{_SETTING_WORD})={_VALUE}"),
    re.compile(rf"_(?:TOKEN|KEY|PASS|PAT)={_VALUE}"),
    re.compile(rf"""(?:{_SECRET_WORD})=(?P<secret>"[^"\n]*"|'[^'\n]*'|[^\s&]+)""", re.IGNORECASE),
)
_HEADER_PATTERN = re.compile(r"Authorization: (?:Basic|Bearer) (?P<secret>\S+)")

# The lines in which a JVM repeats its options: as it starts, and in the report of a crash.
_JVM_OPTIONS_LINE = re.compile(r"(?:JAVA_TOOL_OPTIONS|JAVA_OPTIONS|jvm_args|Command Line)[:=].*")
# There any property, and any agent's arguments, may be secret, whatever it is called.
_JVM_OPTION = re.compile(rf"-(?:D|javaagent:|agentlib:|agentpath:)[^\s=]{{1,1024}}+={_VALUE}")

_SECRET_VARIABLE = re.compile(rf"(?:{_SECRET_WORD}|token|_key|_pass|_pwd|_pat|_auth)(?:_?\d+)?$", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"\W*(?:[A-Z]?[a-z]+|[A-Z]+|\d+)\W*")
# Shorter text would turn up by chance in ordinary messages. So would a plain word or number, up to a greater length.
_SHORTEST_SECRET = 6
_SHORTEST_PLAIN_SECRET = 8
_SHORTEST_PIECE = 4
_SHORTEST_PLAIN_PIECE = 12
# What a message puts before and after text that it has cut short.
_BEFORE_A_CUT = ("\n", ": ", "(", "...", "…")
_AFTER_A_CUT = ("\n", ")", "...", "…")


class _Secret(NamedTuple):
    text: str
    # The next few characters of its environment variable, by which the end of it can be told from a plain word.
    followed_by: str


def redact(text: str) -> str:
    """The text with its secrets replaced by asterisks."""
    return current_redactor().redact(text)


def current_redactor() -> "Redactor":
    """The redactor for the environment as it is now. Keep it for many texts: reading the environment is the cost."""
    return _redactor_for(tuple(os.environ.items()))


class Redactor:
    """Removes secrets from text, given the environment that they may have come from."""

    def __init__(self, environment: dict[str, str]) -> None:
        secrets = {secret for name, value in environment.items() for secret in _secrets_in_variable(name, value)}
        # The longest first, since one may contain another.
        self._secrets = sorted(secrets, key=lambda secret: (-len(secret.text), secret))

    def redact(self, text: str, public: Iterable[str] = ()) -> str:
        """The text with its secrets replaced by asterisks. What occurs in a `public` text is no secret."""
        secrets = self._secrets
        if secrets:
            public_text = "\n".join(public)
            secrets = [secret for secret in secrets if secret.text not in public_text]
        for secret in secrets:
            if _is_distinctive(secret.text, _SHORTEST_SECRET, _SHORTEST_PLAIN_SECRET):
                text = text.replace(secret.text, MASK)
        for secret in secrets:
            text = _mask_cut_start(text, secret)
            text = _mask_cut_end(text, secret)
        for pattern in _patterns_for(text):
            text = pattern.sub(_mask_group, text)
        if "=" in text:
            text = _JVM_OPTIONS_LINE.sub(lambda line: _JVM_OPTION.sub(_mask_group, line[0]), text)
        return text

    def redact_bytes(self, content: bytes) -> bytes:
        """The same for a log, whose other bytes stay as they are even if they are not UTF-8."""
        return self.redact(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


@lru_cache(maxsize=1)
def _redactor_for(environment: tuple[tuple[str, str], ...]) -> Redactor:
    return Redactor(dict(environment))


def _patterns_for(text: str) -> Iterator[re.Pattern[str]]:
    """Only those that could match, which for most text is none."""
    if "://" in text:
        yield from _URL_PATTERNS
    if "=" in text:
        yield from _ASSIGNMENT_PATTERNS
    if "Authorization: " in text:
        yield _HEADER_PATTERN


def _mask_group(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def _secrets_in_variable(name: str, value: str) -> Iterator[_Secret]:
    if _SECRET_VARIABLE.search(name):
        yield from _spellings(value, "")
    for pattern in _patterns_for(value):
        for match in pattern.finditer(value):
            secret = match["secret"]
            if value[match.end("secret") :].startswith("@"):
                # Of `user:password`, the user's name alone is no secret.
                secret = secret.split(":", 1)[-1]
            rest = value[match.end("secret") :]
            yield from _spellings(secret.strip("\"'"), re.sub(r"\s+", " ", rest)[:_SHORTEST_PIECE])


def _spellings(secret: str, followed_by: str) -> Iterator[_Secret]:
    """The secret as it is, with its whitespace folded, and with a URL's escapes undone."""
    spellings = {secret.strip(), " ".join(secret.split())}
    if "%" in secret:
        from urllib.parse import unquote

        spellings.add(unquote(secret))
    for spelling in spellings:
        if len(spelling) >= _SHORTEST_PIECE:
            yield _Secret(spelling, followed_by)


def _is_distinctive(text: str, shortest: int, shortest_plain: int) -> bool:
    return len(text) >= (shortest_plain if _PLAIN_WORD.fullmatch(text) else shortest)


def _mask_cut_start(text: str, secret: _Secret) -> str:
    """Masks the start of a secret whose end was cut off."""
    opening = secret.text[:_SHORTEST_PIECE]
    start = text.find(opening)
    while start >= 0:
        end = start + _shared_length(secret.text, text[start : start + len(secret.text)])
        is_at_a_cut = end == len(text) or text.startswith(_AFTER_A_CUT, end)
        if is_at_a_cut and _is_distinctive(text[start:end], _SHORTEST_PIECE, _SHORTEST_PLAIN_PIECE):
            text = text[:start] + MASK + text[end:]
        start = text.find(opening, start + 1)
    return text


def _mask_cut_end(text: str, secret: _Secret) -> str:
    """Masks the end of a secret whose start was cut off."""
    closing = secret.text[-_SHORTEST_PIECE:]
    found = text.rfind(closing)
    while found >= 0:
        end = found + len(closing)
        before = text[max(0, end - len(secret.text)) : end]
        start = end - _shared_length(secret.text[::-1], before[::-1])
        is_at_a_cut = start == 0 or text.endswith(_BEFORE_A_CUT, 0, start)
        is_in_context = bool(secret.followed_by) and text.startswith(secret.followed_by, end)
        is_distinctive = _is_distinctive(text[start:end], _SHORTEST_PIECE, _SHORTEST_PLAIN_PIECE)
        if is_at_a_cut and (is_in_context or is_distinctive):
            text = text[:start] + MASK + text[end:]
            end = start
        found = text.rfind(closing, 0, max(0, end - 1))
    return text


def _shared_length(first: str, second: str) -> int:
    """How many characters the two have in common at their start."""
    return len(os.path.commonprefix([first, second]))  # noqa: RUF071
