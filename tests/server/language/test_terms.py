import pytest

from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.terms import term_ids, terms


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ("What did I buy?", "I bought a kettle"),
        ("teeth", "my tooth hurts"),
        ("cafe", "at the Café"),
        ("Niamh", "Niamh’s coming"),
        ("214", "Flat ２１４"),
        ("東京", "来週東京に行きます"),
        ("猫", "我的猫生病了"),
        ("서울", "서울에서 살아요"),
        ("แมว", "ฉันเลี้ยงแมวสองตัว"),
        ("दवाई", "मेरी दवाई खत्म हो गई"),
        ("СОБАКА", "моя собака"),
        ("🎻", "new hobby🎻!"),
    ],
)
def test_a_query_shares_its_terms_with_the_turn_that_it_means(asked, said):
    assert terms(asked)
    assert set(terms(asked)) <= set(terms(said))


def test_grammar_gives_no_terms():
    assert terms("Well... I don't, but she's there, isn't she?") == ["well"]


def test_the_lexicon_relates_words_and_knows_which_are_rare():
    rarity, related, likeness = load_lexicon().look_up(term_ids(terms("dog penicillin zzyzxq")))
    assert term_ids(terms("puppy"))[0] in related[0]
    assert rarity[0] < rarity[1] < rarity[2] == 1
    assert not likeness[2].any()
