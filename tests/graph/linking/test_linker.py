import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harkback_graph.entities import SPEAKER, Form, describe_entity
from harkback_graph.linking.catalogue import Catalogue, CatalogueEntry
from harkback_graph.linking.linker import Linker, LinksInMemory, Utterance
from harkback_graph.mentions.finder import MentionFinder
from tests.linking_stories import assert_links, finder, link, link_text, read_story

JOINED = {
    "a full name and its parts": """
        I met [Ingrid Halvorsen|a] at the conference.

        [Ingrid|a] sent the slides. Did [Halvorsen|a] sign?""",
    "a title in any spelling": """
        I saw [Dr Okafor|a].

        [doctor okafor|a] was late

        > Shall I ring [Dr. Okafor|a]?""",
    "spellings of one sound in recogniser text": """
        [siobhan|a] rang last night

        i owe [shivon|a] twenty quid

        [my sister|a] [siobhan|a] is coming over""",
    "a name that the recogniser broke up": """
        my boss is [doctor abernathy|a]

        [doctor aber nathy|a] gave me friday off""",
    "a medicine heard as other words": """
        they put me on [sir tra lean|a] fifty milligrams

        the [sertraline|a] makes me sleepy""",
    "a description and a later name": """
        [my mom|a] rang about the holidays

        [my mom|a] [denise|a] is flying in

        [denise|a] landed""",
    "a name and a description that were known apart": """
        [My brother|a] lent me his van.

        [Kofi|a] is coming on Friday.

        [Kofi|a] is [my brother|a].""",
    "a nickname that the caller gives": """
        [My first son|a], [Babatunde|a], is in Houston. We call him [Tunde|a].

        [Tunde|a] sent money.""",
    "a short form of a first name with its surname": """
        [Robert Quayle|a] runs the yard.

        I owe [Bob Quayle|a] a call.""",
    "a name thrown in after its description": "[My daughter|a] booked it all. [Imogen|a]. She worries.",
    "a description and the titled name after it": "[my doctor|a] thats [doctor patel|a] is away",
    "a surname cut to its initial": "[Dave Price|a] and [Dave Okoye|b] came.\n\n[Dave P|a] paid.",
    "a business misspelt by a recogniser": "I ran [Alder Joinerie|a].\n\nWe sold [Alder Joinary|a].",
    "a pronoun two turns later": """
        [My plumber|a] [Marek|a] came round.
        > Good. Is the leak fixed?
        Yes, and [he|a] charged nothing.""",
    "the agent's words for the caller's people": """
        [My mum|a] fell.

        > How is [your mother|a]?""",
    "a girlfriend who becomes a wife": """
        I have a girlfriend. Her name is [Thuy|a].

        [My wife|a] got the job.""",
    "a pill by what it is for": """
        I take [levothyroxine|a] for my thyroid, and that is all.

        I forgot [my thyroid pill|a].""",
    "a number in digits or words": """
        I left the key at [Flat 214|a].

        the man in [flat two fourteen|a] has my key""",
    "a thing that no list names": """
        We bought a [dehumidifier|a] for the cellar.

        Both [dehumidifiers|a] are broken.""",
}

APART = {
    "numbers one apart": "I live in [Flat 214|a] and my key is in [Flat 215|b].",
    "namesakes in two roles": """
        [My brother|a] [Sam|a] is ill.

        [My colleague|b] [Sam|b] resigned.

        I visited [my brother|a] [Sam|a].""",
    "namesakes from two places": """
        [Sam|a] from work is leaving.

        [Sam|b] from the gym broke a toe.""",
    "namesakes with two surnames": "I know [Anna Kowalska|a] and [Anna Berg|b].\n\n[Anna Berg|b] is away.",
    "a namesake announced as one": """
        [my best friend|a] [aroha|a] is a midwife

        theres a new girl at work called [aroha|b] too""",
    "the caller and the next clause's subject": "hi its [moana|a] [my partner|b] is [tane|b]",
    "a pet and a child": """
        [my cat|a] [luna|a] is sick

        [my daughter|b] is here we named her [luna|b]""",
    "husband and wife": "[Mrs Bello|a] is my physio.\n\n[Mr Bello|b] drives a taxi.",
    "a first name and a doctor's surname": "[My son|a] [Lewis|a] is six.\n\nI saw [Dr Lewis|b] today.",
    "similar spellings": "[Marina|a] rang.\n\n[Mariana|b] rang.",
    "one sound, spelt two ways by the caller": "[Katherine|a] came.\n\n[Catherine|b] left.",
    "similar sounds": "[tim|a] rang\n\n[tom|b] rang\n\n[my wife|c] [jo|c] rang\n\n[joe|d] came by",
    "similar medicines": "i take [prednisone|a]\n\ni take [prednisolone|b]",
    "businesses with one first word": "I bank with [Harbour Mutual|a] and shop at [Harbour Market|b].",
    "a city and a person": "I live in [Florence|a].\n\n[My aunt|b] [Florence|b] is ninety.",
    "a pet's name as an everyday word": """
        my rabbit [pepper|a] chewed the charger
        i put [pepper|b] on everything
        [pepper|a] is at the vet""",
    "my sister and a friend's": "[My sister|a] rang. [Priya's sister|b] is a pilot.",
    "two people in a list": "[My sister|a], [Tom|b] and I went out.",
    "a description and whoever is spoken to": "> How is [your sister|a], [Glenda|b]?",
    "a pronoun and a person in another call": "[My aunt|a] rang.\n\n[She|b] never listens.",
    "a bare first name that could be either of two": """
        [My neighbour|a] [Chris|a] has a ladder.

        [My dentist|b] [Chris|b] retired.

        [Chris|c] waved.""",
}


@pytest.mark.parametrize("story", JOINED.values(), ids=JOINED)
def test_it_joins(story):
    assert_links(story)


@pytest.mark.parametrize("story", APART.values(), ids=APART)
def test_it_keeps_apart(story):
    assert_links(story)


def test_context_picks_between_namesakes():
    assert_links("""
        My neighbour [Chris|a] lent me a ladder and a chainsaw.

        My dentist [Chris|b] fitted the crown.

        I gave [Chris|a] back the ladder and the chainsaw.""")


def test_rules_alone_link_names_and_descriptions():
    assert_links(JOINED["spellings of one sound in recogniser text"], MentionFinder())
    assert_links(APART["namesakes in two roles"], MentionFinder())


def test_each_speaker_has_their_own_sister():
    turns = link(
        [
            Utterance(number, "My sister is a pilot.", "c", speaker)
            for number, speaker in enumerate(["Ana", "Ben", "Ana"], 1)
        ]
    )
    first, second, third = (turn.mentions[0].entity for turn in turns.values())
    assert first == third != second


def test_a_short_form_said_to_a_named_speaker_is_that_speaker():
    said = [("Ben", "Hi Roberta!"), ("Roberta", "Hello."), ("Ben", "Thanks, Rob.")]
    turns = link([Utterance(number, text, "c", speaker) for number, (speaker, text) in enumerate(said, 1)])
    assert turns[1].mentions[0].entity == turns[3].mentions[0].entity


def test_whoever_the_agent_addresses_is_a_person():
    [mention] = link([Utterance(1, "Understood. Good to meet you, Nuala.", by_agent=True)])[1].mentions
    assert (mention.text, mention.type) == ("Nuala", "person")


def test_an_entity_is_named_by_its_fullest_name():
    utterances, _ = read_story("My friend Ingrid Halvorsen sails.\nIngrid won.\nIngrid left.")
    mentions = [one for turn in link(utterances).values() for one in turn.mentions if one.form != Form.TERM]
    entity = describe_entity(mentions[0].entity, mentions)
    assert (entity.name, entity.type) == ("Ingrid Halvorsen", "person")
    assert (entity.aliases, entity.descriptions) == (("Ingrid",), ("My friend",))


def relations(text):
    turn = link_text(text)
    names = {SPEAKER: "I"} | {mention.entity: mention.text for mention in turn.mentions}
    return {f"{names[one.subject]} {one.predicate} {names[one.object]}" for one in turn.relations}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("My sister Ana works at Fernhill Bakery.", {"Ana sister_of I", "Ana works_at Fernhill Bakery"}),
        ("we moved to toowoomba last year", {"I lives_in toowoomba"}),
        ("Dr Eze put me on ramipril.", {"ramipril prescribed_by Dr Eze", "I takes ramipril"}),
        ("The warfarin was prescribed by Dr Eze.", {"warfarin prescribed_by Dr Eze"}),
        ("im allergic to peanuts", {"I allergic_to peanuts"}),
        ("Tomas has asthma. He drives a Volvo.", {"Tomas has_condition asthma", "Tomas drives Volvo"}),
        ("Ana's husband Luis is away.", {"Luis husband_of Ana"}),
        ("I stopped taking ibuprofen.", {"I stopped_taking ibuprofen"}),
        ("I don't take insulin.", set()),
        ("Should I take ibuprofen?", set()),
        ("If I lived in Paris I would walk more.", set()),
    ],
)
def test_relations_are_what_the_turn_states(text, expected):
    assert relations(text) == expected


def test_a_catalogue_entry_is_found_by_name_alias_and_sound():
    catalogue = Catalogue()
    catalogue.add(CatalogueEntry("D7", "Verapamil", "drug", ["Calan SR"]))
    catalogue.add(CatalogueEntry("P1", "laptop", "product"))
    texts = ["Is Verapamil safe?", "I ran out of Calan SR.", "the vera pamil ran out", "the laptop died"]
    turns = link([Utterance(number, text) for number, text in enumerate(texts, 1)], catalogue=catalogue)
    assert [catalogue.entry(turn.mentions[0].entity).id for turn in turns.values()] == [
        "D7",
        "D7",
        "D7",
        "P1",
    ]


LINES = sorted({one.text for story in (JOINED | APART).values() for one in read_story(story)[0]})


@settings(max_examples=15)
@given(st.lists(st.sampled_from(LINES), min_size=2, max_size=16), st.data())
def test_a_linker_restored_from_its_links_goes_on_as_it_would_have(texts, data):
    utterances = [Utterance(number, text, f"call-{number // 3}") for number, text in enumerate(texts, 1)]
    cut = data.draw(st.integers(1, len(texts) - 1))
    links = LinksInMemory()
    links.turns = link(utterances[:cut])
    linker = Linker(links)
    for turn in links.turns.values():
        linker.restore(turn)
    for utterance, parsed in zip(
        utterances[cut:], finder().parse([(text, 1000) for text in texts[cut:]]), strict=True
    ):
        linker.link(utterance, parsed)
    assert links.turns == link(utterances)


def test_someone_who_is_described_by_a_merged_entity_stays_one():
    texts = ["My mum rang.", "I saw Denise's husband at the shop.", "My mum Denise is ill."]
    texts.append("Denise's husband is a pilot.")
    linked = link([Utterance(number, text, f"call-{number}") for number, text in enumerate(texts, 1)])
    husbands = [each.entity for turn in linked.values() for each in turn.mentions if each.key == "husband"]
    assert len(husbands) == 2
    assert len(set(husbands)) == 1


PIECES = [
    *" ".join(LINES).split(),
    "'s",
    "’",
    ",",
    ".",
    "\n",
    "É",
    "𝒳",
    "李",
    "ß",
    "🙂",
    "-",
    "&",
    "ǅ",
    "\u0301",
    "ﷺ",
]


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map(" ".join), max_size=4)
)
def test_mentions_of_any_text_are_distinct_slices_of_it(texts):
    turns = link([Utterance(number, text, "call") for number, text in enumerate(texts, 1)])
    for text, turn in zip(texts, turns.values(), strict=True):
        assert all(one.text == text[one.start : one.end] != "" for one in turn.mentions)
        assert len({one.end for one in turn.mentions}) == len(turn.mentions)
        entities = {SPEAKER, *(one.entity for one in turn.mentions)}
        assert all({one.subject, one.object} <= entities for one in turn.relations)
