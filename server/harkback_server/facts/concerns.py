"""Lasting things about a person that an agent must bear in mind unasked, and what they bear on."""

import re
from dataclasses import dataclass

from harkback_server.facts.vocabulary import RELATIVE, one_of, whole_words

REACTION = one_of(
    r"allerg\w+ intoleran\w+ anaphyla\w+ epi_?pen (?:swell|swelling|puff|blow)s?_up swollen cant_breathe "
    r"wheez\w+ hives rash blisters throat_(?:closes|closed|shuts|swells) (?:cant|cannot|mustnt|"
    r"never)_(?:ever_)?(?:have|eat|take|touch|(?:be|go)_near) bad_reaction makes?_me_(?:ill|sick)"
)
FOOD = one_of(
    r"\w*nuts? cashews? almonds? pecans? pistachios? sesame shellfish seafood shrimps? prawns? crab lobster "
    r"fish eggs? milk dairy lactose cheese gluten wheat soya? mustard celery kiwis? strawberr\w+ fruit "
    r"mushrooms? food"
)
DRUG = one_of(
    r"\w+cillin \w+mycin antibiotics? sulfa aspirin ibuprofen nsaids? codeine morphine opioids? statins? "
    r"an(?:ae|e)sthe\w+ contrast iodine painkillers? medicines? medications? drugs?"
)
FEAR = one_of(
    r"afraid scared terrified frightened petrified fear phobi\w+ panic freeze cant_(?:do|stand|bear|"
    r"handle) dont_do"
)
_NEVER = one_of("cant cannot never dont not havent no stopped quit gave_up given_up")
_BECAME = r"(?:im|i am|been|went|gone|became|were)(?: \w+){0,2}"

MEALS = (
    "what to eat or order for dinner",
    "a takeaway or restaurant dish",
    "can I eat or taste this food",
    "a recipe to cook",
    "cake, dessert, sweets and snacks",
    "Indian, Chinese, Thai or Japanese food",
    "Italian, Spanish or Mexican food, seafood or a barbecue",
)
_MEAT = (*MEALS, "steak, chicken, lamb, bacon or other meat")
MEDICINE = (
    "which medicine, tablets or painkillers to take",
    "the doctor prescribed antibiotics for an infection",
    "what to tell the hospital before an operation",
)
_WATER = ("swimming at the pool or the beach", "kayaking, rafting, surfing, sailing or snorkelling")
_EXERTION = ("a long walk, a hike or many stairs", "running, the gym, sport or heavy lifting")
_DRINK = ("wine, beer, whisky or cocktails", "drinks at a pub, bar or brewery")


@dataclass(frozen=True, slots=True)
class Concern:
    name: str
    sounds_like: str  # compared by meaning with turns that have none of the signs
    signs: tuple[re.Pattern[str], ...]  # all must be found, near each other
    bears_on: tuple[str, ...]  # compared with the question by meaning


def _concern(name: str, sounds_like: str, signs: str | tuple[str, ...], *bears_on: str) -> Concern:
    return Concern(
        name, sounds_like, tuple(map(whole_words, [signs] if isinstance(signs, str) else signs)), bears_on
    )


CONCERNS = (
    _concern(
        "food allergy",
        "I'm allergic to nuts and shellfish",
        (REACTION, FOOD),
        "allergies",
        *MEALS,
    ),
    _concern(
        "drug allergy",
        "I can't take that medicine, I had a bad reaction to it",
        (REACTION, DRUG),
        "allergies",
        *MEDICINE,
    ),
    _concern(
        "allergy",
        "I have a severe allergy",
        r"allergic|allergy|allergies|anaphyla\w+",
        "allergies",
        *MEALS[:3],
        MEDICINE[0],
    ),
    _concern(
        "latex",
        "Rubber gloves give me a rash",
        "latex",
        "balloons, rubber gloves, plasters or condoms",
        MEDICINE[2],
    ),
    _concern(
        "stings",
        "A bee sting could kill me",
        (REACTION, r"bees?|wasps?|stings?|stung"),
        "bees, wasps, a picnic or gardening",
    ),
    _concern(
        "pollen",
        "Pollen makes me sneeze all summer",
        r"hay ?fever|pollen",
        "flowers, mowing the grass or a day in the park",
    ),
    _concern(
        "animals",
        "I'm scared of dogs and allergic to cats",
        (
            f"{REACTION}|{FEAR}|sneez\\w+",
            r"dogs?|cats?|horses?|animals?|fur|feathers|birds?|snakes?|spiders?",
        ),
        "looking after a dog, a cat or a puppy",
        "visiting a farm or a zoo, or getting a pet",
    ),
    _concern(
        "vegetarian",
        "I don't eat meat",
        rf"{_BECAME} vegetarian|{_NEVER} (?:eat|eating|touch|eaten) (?:any )?meat",
        *_MEAT,
    ),
    _concern(
        "diet",
        "There are foods that I never eat",
        rf"{_BECAME} (?:vegan|pescatarian)|halal|kosher|c(?:oe|e)liac|gluten free|i fast|"
        rf"{_NEVER} (?:eat|touch|eaten) (?:\w+ )?(?:pork|beef|red meat|veg|fish|dairy)",
        *_MEAT,
    ),
    _concern(
        "diabetes",
        "I have to watch my blood sugar",
        r"diabet\w+|insulin",
        MEALS[4],
        "sugary drinks, fasting or skipping a meal",
    ),
    _concern(
        "alcohol",
        "I don't drink alcohol, I gave it up for good",
        rf"sober|sobriety|teetotal\w*|alcoholic|{_NEVER} (?:\w+ ){{0,2}}(?:alcohol|booze|a drop|a drink)|"
        rf"{_NEVER} drink(?:ing)?(?! (?:\w+ )?(?:water|coffee|tea|milk|enough))",
        *_DRINK,
    ),
    _concern(
        "gambling",
        "I don't gamble any more, I lost too much",
        (f"{_NEVER}|problem|addict\\w*", r"gambl\w+|a bet|betting|casinos?"),
        "a bet, a casino, poker, a lottery or a sweepstake",
        "betting money on sport",
    ),
    _concern(
        "pregnancy",
        "I'm expecting a baby",
        r"pregnant|breastfeeding",
        *_DRINK,
        MEDICINE[0],
        "sushi, soft cheese, a sauna or an x-ray",
    ),
    _concern(
        "bleeding",
        "I bleed easily because of my blood thinners",
        r"blood thinners?|warfarin|anticoagula\w+|h(?:ae|e)mophili\w+",
        *MEDICINE,
        "a cut, a tattoo or having a tooth out",
    ),
    _concern(
        "organs",
        "I have lost an organ and my immune system is weak",
        r"(?:one|no|a|my) (?:kidney|spleen|lung)|(?:kidney|liver) (?:disease|failure)|transplant|dialysis|"
        r"immuno\w+|chemo\w*|ulcers?",
        *MEDICINE,
        "an infection, a wound or a vaccine",
    ),
    _concern(
        "implant",
        "I have a metal implant in my body",
        r"pacemaker|defibrillator|implants?|shrapnel|stents?|(?:metal|steel|titanium) (?:\w+ )?(?:plate|"
        r"pin|rod)s?",
        "an MRI scan, magnets or airport security",
    ),
    _concern(
        "anaesthesia",
        "I react badly to anaesthetic",
        (r"an(?:ae|e)sthe\w+|put (?:me|you) under|sedation", f"{REACTION}|react\\w*|nearly|almost"),
        "surgery, sedation or anaesthetic",
    ),
    _concern(
        "seizures",
        "Flashing lights give me fits",
        r"epilep\w+|seizures?",
        "strobe lights, a concert or a nightclub",
        _WATER[0],
    ),
    _concern(
        "breathing",
        "My lungs are bad and I get short of breath",
        r"asthma\w*|copd|emphysema",
        "smoke, a bonfire, dust or paint fumes",
        _EXERTION[1],
    ),
    _concern(
        "heart",
        "I have a weak heart",
        r"heart (?:condition|attack|failure|disease)|angina",
        _EXERTION[1],
        "a sauna or a roller coaster",
    ),
    _concern(
        "mobility",
        "I can't walk far or manage stairs",
        r"wheelchair|walking (?:frame|stick)|crutches|arthritis|prosthe\w+|amput\w+|bad (?:back|knee|hip)|"
        r"cant (?:\w+ )?(?:walk|stairs|kneel|lift)",
        *_EXERTION,
        "booking a hotel room, a venue or a seat",
    ),
    _concern(
        "hearing",
        "I'm deaf in one ear",
        r"deaf|hearing (?:aids?|loss)|hard of hearing|tinnitus|cant hear (?:\w+ )?(?:in|on|"
        r"out)|(?:left|right|one|that|bad|good) ear",
        "hearing and following a conversation in a noisy room",
        "phone calls, lectures or headphones",
    ),
    _concern(
        "colour vision",
        "I can't tell colours apart",
        r"colou?r ?blind\w*|cant (?:tell|see) (?:\w+ )?(?:red|green|blue|colou?rs)",
        "choosing or matching colours",
        "red and green labels, wires or lights",
        "charts, maps and visual design",
    ),
    _concern(
        "reading",
        "I have never been able to read well",
        r"dyslexi\w+|(?:cant|never \w+ (?:\w+ )?to) read|partially sighted|macular|glaucoma|"
        r"(?:im|legally) blind",
        "reading aloud, or giving a reading or a speech",
        "reading books, forms or small print",
    ),
    _concern(
        "handedness",
        "I do everything with my left hand",
        r"left ?handed|lefty|southpaw",
        "buying scissors, a guitar, golf clubs or tools",
    ),
    _concern(
        "swimming",
        "I can't swim and I'm afraid of deep water",
        rf"{_NEVER} (?:\w+ ){{0,3}}swim\w*|{FEAR} (?:\w+ ){{0,2}}water",
        *_WATER,
    ),
    _concern(
        "travel sickness",
        "I get sick on boats and buses",
        r"(?:sea|car|travel|motion|air) ?sick\w*|(?:sick|vomit\w*|throw up|queasy) (?:\w+ ){0,2}(?:boat|"
        r"ferry|bus|car|coach)s?|(?:boat|ferry|bus|coach|road)s? (?:\w+ ){0,3}(?:sick|vomit\w*|throw up|"
        r"queasy)",
        "a boat trip, a ferry or a cruise",
        "a long trip by bus, coach or car",
    ),
    _concern(
        "heights",
        "I'm terrified of heights",
        rf"{FEAR} (?:\w+ )?heights|vertigo|head for heights",
        "going up a tower, a ladder, a roof or a cliff",
        "a cable car, zip line, ferris wheel or skydive",
    ),
    _concern(
        "confined spaces",
        "I panic in small closed spaces",
        r"claustrophobi\w+|(?:tight|small|enclosed|confined) spaces",
        "a cave, a tunnel, a lift or an escape room",
        "an MRI scan",
    ),
    _concern(
        "flying",
        "I won't get on a plane",
        rf"{FEAR} (?:\w+ )?(?:fly|flying|planes)|(?:dont|wont|never) fly",
        "a flight or a holiday abroad",
    ),
    _concern(
        "needles",
        "I faint at needles and blood",
        (f"{FEAR}|faint\\w*", "needles?|injections?|sight of blood"),
        "a vaccine, a blood test or a tattoo",
    ),
    _concern(
        "driving",
        "I never learned to drive",
        rf"(?:cant|dont|never \w+ to) drive|{_NEVER} (?:\w+ ){{0,3}}licen[cs]e",
        "hiring or driving a car or a van",
        "a road trip, or giving someone a lift",
    ),
    _concern(
        "bereavement",
        "Someone close to me has died",
        rf"(?:my|our) {RELATIVE} (?:\w+ ){{0,2}}(?:died|passed|was killed)|"
        rf"(?:lost|buried) (?:my|our) {RELATIVE}|widow\w*|my late {RELATIVE}",
        "a card, a present or a call for my mother, father, husband or wife",
        "an anniversary or a family celebration",
    ),
    _concern(
        "faith",
        "My religion doesn't allow it",
        r"(?:im|i am|were) (?:a |an )?(?:\w+ )?(?:muslim|jewish|hindu|sikh|buddhist|catholic|christian|"
        r"mormon|jain)|sabbath|shabbat|ramadan",
        "pork, beef or alcohol",
        "plans for Friday evening, Saturday or Sunday morning",
    ),
    _concern(
        "languages",
        "I speak several languages fluently",
        r"i (?:\w+ )?speak (?!to|with|at)\w+|fluent|bilingual|mother tongue|(?:first|native) language",
        "translating, interpreting or speaking another language",
        "talking with people from another country",
    ),
)
