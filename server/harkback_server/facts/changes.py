"""The words in which people say that something has changed, ended or been added."""

import re

from harkback_server.facts.vocabulary import NUMBER, RELATIVE, SELF, whole_words

CHANGED = whole_words(
    r"settled|downsized|hired|first day|accepted|retrained|someone new|closed on|change my|"
    r"(?<!right )(?<!for )(?<!just )(?<!by )(?<!^)now(?! and (?:then|again))|nowadays|these days|instead|"
    r"any ?more|no longer|(?:my|our|a|the) new|as of|from (?:this|next) (?:week|month|year)|"
    r"starting (?:from|next|this|\w+day)|moved|relocated|shifted|switched|swapped|changed|changing|replaced|"
    r"traded|transferred|ported|upgraded|promoted|taken over|took over|quit|resigned|retired|stopped|"
    r"cancell?ed|dropped|ditched|dumped|fired|sold|gave up|given up|joined|doubled|halved|raised|lowered|"
    r"increased|reduced|upped|bumped|"
    rf"(?:up|down|back|went|gone) to (?:a )?{NUMBER}|(?:taken|took) me off|"
    r"got the keys|unpack\w*|(?:bought|leased|picked up) an? (?:\w+ )?(?:used|house|flat|condo|apartment|"
    r"place|car|truck)"
)
ADDED = whole_words(
    r"also|too|as well|another|(?:second|third)(?! floor| of| hand)|extra|both|on the side|part time|"
    r"in addition|"
    r"other|weekends|evenings|(?:holiday|vacation|summer) (?:home|house)|"
    rf"(?:bought|got) .{{1,60}} for (?:my|our) {RELATIVE}|"
    r"(?:i|we) (?:have|own)(?= an? )(?!.*\b(?:new|now)\b)"
)

_WHAT = (
    r"(?:(?:taking|using|seeing|take|use|have|on|going to|(?:work|working) (?:at|for)|(?:live|living) in) )?"
    r"(?:(?:my|our|the|a|an) )?(?!(?:and|at|on|in|up|out|it|that|them|one|to|so|sure)\b)(\w+(?: to \w+|"
    r" \w+)?)"
)
_ENDINGS = re.compile(
    rf"\b(?:{SELF}(?:quit|gave up|given up|sold|cancell?ed|ditched|came off|come off|broke up with|"
    rf"split up with|stopped(?= \w+ing| the| my)) {_WHAT}|no longer (?!with |at ){_WHAT}"
    rf"|(?:dont|not) {_WHAT}(?: \w+){{0,3}} (?:any ?more|after all)"
    rf"|(?:taken|took) me off {_WHAT}|(?:switched|changed) from {_WHAT}|now instead of {_WHAT}"
    rf"|the (\w+) (?:is|was|has been) stopped)"
)
_AFTER_THE_THING = re.compile(
    r" (?:for|in|on|at|last|this|and|because|after|now|yesterday|today|recently|any\w*)$"
)


def ended_thing(clause: str) -> str:
    """What a plain clause says is over: "smoking" in "i gave up smoking"."""
    match = _ENDINGS.search(clause)
    thing = _AFTER_THE_THING.sub("", match[match.lastindex or 0]) if match else ""
    # In "switched from tea to coffee" only the tea is over.
    return thing if thing.startswith("allergic") else thing.partition(" to ")[0]


_THING = (
    r"(?:(?:my|our|the) )?((?:\w+ ){0,2}?\w+)(?= (?:for|in|on|at|to|with|last|this|and|because|after|now|"
    r"yesterday|today)\b|$)"
)
_PARTED = r"(?:\w+ )?(?:broke up|broken up|split up|separated|divorced|arent together|are not together)"
_LEAVINGS = re.compile(
    rf"\b(?:(?:{SELF}|someone (?:has )?|(?:doctor|dr \w+|gp|nurse) (?:has )?)"
    r"(?:part )?(?:traded(?: in)?|got rid of|scrapped|totaled|wrote off|swapped|exchanged|replaced|dumped|"
    r"fired|divorced|changed|switched|stopped|discontinued|(?:weaned (?:myself )?)?off|"
    r"ended (?:things|it) with|resigned from|retired from|"
    rf"moved (?:away from|out of|from)) {_THING}|(?:switched|changed|moved) me from {_THING}|"
    rf"no longer (?:with|at) {_THING}|{SELF}left (?!my |our |the )(\w+(?: \w+)??)(?= last (?:month|year)|"
    rf" in \w+$| for (?:good|\w+$)|$)|(\w+) and i {_PARTED}|me and (\w+) {_PARTED}"
    rf"|^(?:my |our |the )?((?:\w+ ){{1,3}}?)(?:(?:is|has|was|got|been|finally|just) ){{0,2}}"
    r"(?<! a )(?:retired|died|closed down|shut down|written off|totaled|stolen|scrapped|discontinued|"
    r"left the \w+$|closed$))"
)


def thing_left(clause: str) -> str:
    """What a plain clause speaks of parting with. It is an ending only for a home, a car or the like."""
    match = _LEAVINGS.search(clause)
    return match[match.lastindex or 0].strip() if match else ""
