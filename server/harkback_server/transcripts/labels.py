"""Speakers' labels: finding one at the start of a line, and what it says of the speaker's role."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

_AGENTS = {"agent", "assistant", "ai", "bot", "chatbot", "model", "gpt", "chatgpt", "ivr", "operator"}
_AGENTS |= {"rep", "representative", "receptionist", "support", "system", "transfer target"}
_CALLERS = {"user", "caller", "customer", "human", "client", "patient"}
_UNSPOKEN_ROLES = {"system", "developer", "tool", "function", "tool calls", "tool call result", "ipython"}

# Words that head a line of details, as in "Duration: 12 min". Nobody is called that.
DETAILS = {"date", "time", "call date", "date time", "date and time", "start time", "started", "recorded"}
DETAILS |= {"duration", "title", "subject", "topic", "participants", "attendees", "speakers", "summary"}
DETAILS |= {"call id", "transcript", "call transcript", "meeting", "location", "language", "note", "notes"}
DETAILS |= {"ps", "p s", "address", "phone", "email", "reference", "total", "warning", "example", "end time"}

_SEPARATORS = re.compile(rf"[\s{re.escape(string.punctuation)}]+")
_LIST_ITEM = re.compile(
    r"(mon|tues|wednes|thurs|fri|satur|sun)day|(step|option|item|day) \w{1,2}", re.IGNORECASE
)
_LABEL = re.compile(
    r"""(?:[-•*][ ])?(?:\*\*|__)?
    (?: \[(?P<bracketed>[^\[\]\n]{1,60})\](?:\*\*)?[:：]
      | [\[(](?P<numbered>speaker[ _]?\w{1,3})[\])]
      | (?P<plain>[\w+@](?:[^:：?!"“”<>\[\]*\n]){0,59}?)(?:\*\*|__)?(?:：|:(?!//|(?<=\d:)\d))
    )(?:\*\*|__)?\s*""",
    re.VERBOSE | re.IGNORECASE,
)


def fold(label: str) -> str:
    """The form in which two spellings of a label, a column's name or a role are compared."""
    return _SEPARATORS.sub(" ", unicodedata.normalize("NFKC", label).casefold()).strip() or label.strip()


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Maps "NOOR" and "Noor." to "Noor", if that is how the name is most often written."""
    counts = Counter(labels)
    usual: dict[str, str] = {}
    return {label: usual.setdefault(fold(label), label) for label, _ in counts.most_common()}


def is_agent(label: str) -> bool:
    """True of "Agent", "AI Assistant", "Agent 2" and "Maya (agent)"; not of "Ai Tanaka"."""
    words = fold(label).split()
    return (
        " ".join(words) in _AGENTS
        or any(word in ("agent", "assistant", "bot") for word in words)
        or any(fold(aside) in _AGENTS for aside in re.findall(r"\(([^()]*)\)", label))
    )


def is_caller(label: str) -> bool:
    return fold(label) in _CALLERS


def is_unspoken(role: str) -> bool:
    return fold(role) in _UNSPOKEN_ROLES


def split_labels(lines: Sequence[str], *, trusting: bool = False) -> list[tuple[str, str]]:
    """Each line as (speaker, words). The speaker is empty where a colon is only part of a sentence.

    With `trusting`, a short label need not look like a name.
    """
    matches = [_LABEL.match(line) for line in lines]
    labels = [match[match.lastgroup or 0].strip() if match else "" for match in matches]
    counts = Counter(map(fold, labels))
    lower_case_file = 2 * sum(label.islower() for label in labels) >= sum(map(bool, labels))
    return [
        (label, line[match.end() :])
        if match and _is_name(label, trusting or counts[fold(label)] > 1, lower_case_file)
        else ("", line)
        for line, match, label in zip(lines, matches, labels, strict=True)
    ]


def _is_name(label: str, vouched_for: bool, lower_case_file: bool) -> bool:
    words = re.sub(r"\([^()]*\)", "", label).split()
    if not words or len(words) > 6 or fold(label) in DETAILS or _LIST_ITEM.fullmatch(label):
        return False
    if is_caller(label) or fold(label) in _AGENTS or not (words[0].islower() or words[-1].islower()):
        return True
    if (lower_case_file or "@" in label) and len(words) <= 2:
        return True
    return vouched_for and len(words) <= 3
