"""Things that a person has one of at a time, so that a new one retires the old."""

import re
from dataclasses import dataclass

from harkback_server.facts.vocabulary import NUMBER, SELF, STREET, one_of, whole_words

_DWELLING = one_of(
    "house home flat apartment condo studio bungalow cottage villa unit townhouse bedroom place"
)
_VEHICLE = one_of("car truck van pickup suv ute hatchback sedan minivan")
_MAKE = one_of(
    "toyota honda ford chevy chevrolet nissan mazda subaru hyundai kia volkswagen vw audi bmw mercedes volvo "
    "skoda renault peugeot citroen fiat tesla jeep dodge lexus suzuki mitsubishi vauxhall opel"
)
_TRADE = (
    r"(?:\w{3,}(?:ologist|ician|apist|ntist|macist)|"
    + one_of(
        "nurse doctor teacher engineer developer programmer designer manager accountant lawyer solicitor "
        "chef driver mechanic plumber carpenter builder farmer analyst consultant architect librarian "
        "professor lecturer researcher assistant officer cashier waiter waitress barista cleaner carer "
        "paramedic pilot journalist editor receptionist clerk welder tech midwife surgeon vet firefighter "
        "director student instructor technician operator agent specialist administrator writer artist"
    )
    + ")"
)
_ACQUIRED = r"(?:bought|got|leased|picked up|(?:traded|swapped) (?:\w+ ){1,4}for)"
_HANDSET = one_of("iphone pixel samsung galaxy android motorola nokia")
_SINGLE = (
    rf"{SELF}(?:(?:got )?divorced|broke up|split up|separated|single)(?: again| now| last \w+| in \w+)?$"
)
_IS = r"(?:is|are) (?:now |called )?"
_NOT_A_PLACE = (
    rf"(?!(?:the|a|an|my|our|another) (?!(?:\w+ ){{0,3}}(?:{_DWELLING}|city|country|coast|town|village)))"
)
_NOT_A_NAME = (
    r"(?!(?:on|in|at|off|out|away|not|no|so|very|really|too|a|an|being|always|still|pretty|quite|just|good|"
    r"great|nice|fine|lovely|awful|terrible|sick|ill|busy|closed|open|due|late|happy|\w+ing|\w+ed)\b)"
)


@dataclass(frozen=True, slots=True)
class Attribute:
    name: str
    stated: re.Pattern[str]  # its one matching group is where the value begins
    named: re.Pattern[str]  # a question about it
    hinted: re.Pattern[str]  # a turn that may bear on it; good enough to rank, not to retire
    sole: bool  # a different value retires the old one even when no change is spoken of


def _attribute(name: str, stated: str, named: str, hinted: str = "", sole: bool = False) -> Attribute:
    return Attribute(
        name, re.compile(rf"\b(?:{stated})"), whole_words(named), whole_words(hinted or named), sole
    )


def _provider(
    name: str, nouns: str, verbs: str = "", hints: str = "", sole: bool = False, ended: str = ""
) -> Attribute:
    """Someone or something that one has: "my dentist is Jo", "Jo is my dentist"."""
    noun = one_of(nouns)
    stated = (
        rf"(?:my|our) (?:new |current )?{noun} {_IS}(?:with )?{_NOT_A_NAME}(.+)"
        rf"|((?:\w+ )?\w+) (?:is|thats|hes|shes) (?:now )?(?:my|our) (?:new )?{noun}\b"
        rf"|{SELF}(?:switched|changed|moved) (?:my |our )?{noun}s? (?:from (?:\w+ ){{1,3}})?to (.+)"
        rf"|{SELF}(?:got |found )?a new {noun}(?: called | named | |$)(.*)"
        rf"|((?:\w+ )?\w+) (?:has )?(?:taken|took) over as my {noun}\b"
    )
    if verbs:
        stated += rf"|{SELF}{one_of(verbs)} (.+)"
    if ended:
        stated += rf"|{ended}()"
    return _attribute(name, stated, one_of(f"{nouns} {verbs}"), one_of(f"{nouns} {verbs} {hints}"), sole)


ATTRIBUTES = (
    _attribute(
        "home",
        rf"{SELF}(?:live|living|reside|based|settled|(?<=i )stay(?= in)|staying(?=.* now)) (?:now )?(?:\w+ "
        rf")??(?:in|at|on) (?!fear|hope|touch|bed|shape|(?:a|the) hotel|the moment|the past|my own)(.+)"
        rf"|{SELF}(?:moved|relocated|emigrated|shifted|ended up moving)(?: (?:house|home|back|out|over|up|"
        rf"down|here))*(?: from(?: \w+){{1,3}}?)? (?:to|into) {_NOT_A_PLACE}(.+)"
        rf"|(?:my|our) (?:new |home )?(?:address|home) {_IS}(?=in |at |{NUMBER}|flat )(.+)"
        rf"|{SELF}(?:bought|renting|rented) an? (?:\w+ )?{_DWELLING} (?:in|on) (.+)"
        rf"|(?:my|our|{SELF}(?:got|have|found|settled into|are in|in) (?:a|the)) new {_DWELLING} (?:is "
        rf")?(?:in|at|on) (.+)|{SELF}(?:closed on|downsized to|settled into|rent|moved into) (?:an?|our|"
        rf"my) (?:\w+ )?{_DWELLING} (?:in|on|at|near) (.+)|{SELF}moved in with (?:\w+ ){{1,3}}?in (.+)|"
        rf"and moved to {_NOT_A_PLACE}(.+)|{SELF}in (\w+) these days|"
        rf"{SELF}in an? (?:\w+ )?{_DWELLING} in (\w+) now|^(\w+) is (?:my |our )?home now|"
        rf"(?:change|changed|update|updated) my address to (.+)|{SELF}moved(?: house| home| out)?(?: in \w+|"
        r" last \w+| recently)?$()",
        r"(?<!email )(?<!mail )address|(?:i|we)(?: \w+){0,2} (?:live|living|stay|staying|based)|my home$",
        rf"{SELF}(?:live|living|stay in|staying in|relocated|shifted)|"
        rf"{SELF}moved(?! (?:my|our|the|all|it)\b)|moved in|moving day|unpack\w*|new {_DWELLING}|"
        rf"(?:got|have) the keys|(?:bought|renting|rented) a (?:\w+ )?{_DWELLING}|"
        rf"(?:flat|apartment|unit) {NUMBER}|{NUMBER} \w+ {STREET}",
        sole=True,
    ),
    _attribute(
        "employer",
        rf"{SELF}(?:work|working|employed) (?:now |remotely |full time )?(?:as (?:\w+ ){{1,4}})?(?:at|for|"
        rf"by) (?!home|night|the moment|the weekend|weekends|{NUMBER}|a while|a living|hours|it\b)(.+)"
        rf"|{SELF}(?:got|started|took|landed|accepted|began) (?:a|my) (?:new )?(?:job|position|post|role) "
        rf"(?:as (?:\w+ ){{1,4}})?(?:at|with) (.+)"
        rf"|{SELF}started (?:work |working )(?:at|for) (.+)|my (?:new )?(?:employer is|job is at|job at) (.+)"
        rf"|(?:im|i am) (?:now )?an? (?:\w+ ){{0,2}}{_TRADE} at (.+)"
        rf"|{SELF}(?:(?:got|was) )?(?:hired (?:by|at)|accepted an offer (?:from|at|with)|starting at|"
        rf"transferred to(?! d)) (.+)|{SELF}(?:got )?a new job (?:at|with) (.+)|{SELF}(?:joined|"
        r"started at) (.+) as an? |my first day (?:of work |working )?at (?!the |school|college|uni)(.+)|"
        rf"{SELF}(?:teach|lecture|nurse|cook) at (.+)|{SELF}(self employed|freelancing)|"
        rf"{SELF}(?:unemployed|out of work|handed in my notice|(?:got )?a new job$)()"
        r"|(?:someone|they) let me go(?! to| home| early)()|"
        r"i (?:have )?been (?:laid off|fired|made redundant)()"
        rf"|{SELF}(?:laid off|made redundant)()|{SELF}(?:(?:quit|left|lost) my job|retired\b|resigned\b|"
        r"(?:was|got) (?:laid off|fired|"
        r"made redundant))()",
        r"employer|my job|for a living|(?:i|we) (?:\w+ )?(?:work|working)",
        rf"(?:my|new|a) job|{SELF}(?:work|working) (?:at|for|as)|resigned|laid off|redundant|hired me|"
        rf"{SELF}(?:quit|started at|retired)|im an? (?:\w+ )?{_TRADE}",
        sole=True,
    ),
    _attribute(
        "occupation",
        rf"{SELF}(?:work|working|started|retrained|qualified) (?:now |working )?as (.+)"
        rf"|{SELF}(?:got|started|took|landed|accepted) (?:a|my) (?:new )?(?:job|position|post|role) as (.+)"
        rf"|(?:im|i am) (?:now )?an? ((?:\w+ ){{0,2}}{_TRADE})\b|my (?:new )?job is (?=an? |\w+ing an? )(.+)"
        rf"|{SELF}(?:got |was )?promoted to (.+)|{SELF}retired\b()",
        r"occupation|profession|my job|for (?:a living|work)",
    ),
    _attribute(
        "car",
        rf"{SELF}(?:drive|driving) (?=an? )(.+)|(?:my|our) (?:new )?{_VEHICLE} {_IS}(?=an? |{_MAKE})(.+)"
        rf"|(?:{SELF}|^(?:i|we) (?:\w+ ){{1,4}}and )(?:{_ACQUIRED}|have|own) (?:myself )?an? ((?:\w+ "
        rf"){{0,3}}{_MAKE}\b.*)|{SELF}{_ACQUIRED} (?:myself )?a new {_VEHICLE}\b(?! (?:seat|battery|key|"
        rf"charger|wash|stereo))(.*)|{SELF}(?:upgraded|switched|downsized) to an? ((?:\w+ ){{0,2}}(?:{_MAKE}|"
        rf"{_VEHICLE})\b.*)|{SELF}(?:traded|swapped|exchanged|replaced) (?:\w+ ){{0,3}}(?:{_MAKE}|"
        rf"{_VEHICLE}) (?:\w+ ){{0,2}}(?:for|with) an? (.+)|{SELF}{_ACQUIRED} (?:my|"
        rf"our) new {_VEHICLE}\b(.*)",
        rf"(?:what|which) (?:\w+ ){{0,2}}{_VEHICLE}|(?:whats|what is) my {_VEHICLE}|"
        r"what (?:\w+ ){1,2}i (?:\w+ )*?driv\w+",
        rf"(?:my|new|the) {_VEHICLE}|{_MAKE}|i drive|traded in|a used",
        sole=True,
    ),
    _provider(
        "doctor",
        "doctor gp physician family_doctor primary_care",
        "see(?=_d(?:octo)?r_) (?:with|(?:switched|changed|transferred)_to)(?=_d(?:octo)?r_)",
    ),
    _provider("dentist", "dentist"),
    _provider("vet", "vet veterinarian"),
    _provider("therapist", "therapist counsell?or"),
    _provider("pharmacy", "pharmacy chemist drugstore", hints="prescriptions refills"),
    _provider("manager", "manager boss supervisor", "report_to"),
    _provider("landlord", "landlord landlady"),
    _provider("accountant", "accountant"),
    _provider("lawyer", "lawyer solicitor attorney"),
    _provider("housemate", "roommate flatmate housemate", hints="moved_in_with"),
    _provider(
        "partner",
        "boyfriend girlfriend",
        "dating going_out_with married_to engaged_to seeing_someone_new",
        ended=_SINGLE,
    ),
    _provider("bank", "bank", "bank_with bank_at", "banking accounts? credit_union building_society"),
    _provider("insurer", "insurer insurance insurance_company", "insured_with", "policy"),
    _provider(
        "carrier", "carrier network phone_plan phone_company (?:phone|mobile)_provider", hints="ported sim"
    ),
    _provider("power", "(?:electricity|energy|power|gas)_(?:company|supplier|provider)", hints="electricity"),
    _provider("internet", "broadband isp internet_provider", hints="internet fibre fiber"),
    _provider("gym", "gym", "work_out_at train_at", "membership"),
    _provider("school", "school college university", "study_at studying_at", "enrolled transferred"),
    _provider("pay", "salary wages? take_home income", "earn earning", "raise pay_rise"),
    _provider("rent", "rent"),
    _provider("phone number", "(?:(?:phone|mobile|cell)_)?number", sole=True),
    _attribute(
        "phone",
        rf"{SELF}(?:have|use|got|bought|(?:switched|upgraded) to) an? (?:new )?({_HANDSET}\b.*)|"
        r"my (?:new )?phone is an? (.+)",
        r"(?:what|which) (?:kind of )?phone",
        rf"new phone|{_HANDSET}",
    ),
    _provider("email", "email_address"),
    _provider("emergency contact", "emergency_contact next_of_kin"),
)
SOLE = frozenset(attribute.name for attribute in ATTRIBUTES if attribute.sole)

_NOUNS = {
    name: re.compile(rf"(?:old )?(?:{nouns})s?")
    for name, nouns in {
        "home": "house|flat|apartment|condo",
        "employer": "job|employer",
        "car": _VEHICLE,
        "doctor": "doctor|gp",
        **{name: name for name in ("dentist", "therapist", "bank", "gym", "school", "accountant", "lawyer")},
    }.items()
}
_VALUE_END = re.compile(
    r"\b(?:for|with|because|since|last|this|and|but|so|now|after|when|which|where|as|instead|from|these|"
    r"yesterday|today|recently|to be|in (?:19|20)\d\d|on \d\w*|"
    r"in (?:january|february|march|april|may|june|july|august|september|october|november|december))\b"
)
_FAVOURITE = re.compile(r"my (?:new )?favou?rite (\w+(?: \w+)?) is (?:now )?(.+)")
_BYGONE = whole_words(r"used to|when i was|as a (?:child|kid|student)|back then|years ago|at the time")


def stated_attributes(clause: str) -> dict[str, str]:
    """The words of each value that a plain clause gives. An empty value says that there is none now."""
    if _BYGONE.search(clause):
        return {}
    found = ((attribute.name, attribute.stated.search(clause)) for attribute in ATTRIBUTES)
    values = {name: match[match.lastindex or 0] for name, match in found if match}
    if favourite := _FAVOURITE.match(clause):
        values[f"favourite {favourite[1]}"] = favourite[2]
    return {name: _VALUE_END.split(value)[0].strip() for name, value in values.items()}


def attributes_called(thing: str) -> list[str]:
    """Those that these words are the name of: "car" in "i sold the car", "jobs" in "i changed jobs"."""
    return [name for name, nouns in _NOUNS.items() if nouns.fullmatch(thing)]


def named_attributes(question: str) -> list[str]:
    """Those that a plain question asks about."""
    return [attribute.name for attribute in ATTRIBUTES if attribute.named.search(question)]
