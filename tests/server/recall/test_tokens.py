import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from harkback_server.recall.tokens import count_tokens


@pytest.fixture(scope="module")
def gpt2():
    return Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json"))


@pytest.mark.parametrize(
    "text",
    [
        "user: I went to the dentist on Tuesday and she said it'll have to come out.",
        "user: um so shivon rang about the amlodipine and the hydrochlorothiazide",
        "user: The code is 4417-B, the flat is 214 and it cost $1,349.50.",
        "user: Meine Schwester zieht nächsten Monat nach Düsseldorf.",
        "user: Siskoni muuttaa ensi kuussa Jyväskylään.",
        "user: 🦷🎉 👩‍👩‍👧",
        "user: ሰላም እንዴት ነህ",
    ],
)
def test_the_count_is_not_below_a_real_tokenizers(gpt2, text):
    assert count_tokens(text) >= len(gpt2.encode(text).ids)


def test_plain_english_is_not_overcounted_by_much(gpt2):
    text = "user: We walked the dog along the river, and then we had lunch with my sister at her new house."
    assert count_tokens(text) <= 1.15 * len(gpt2.encode(text).ids)


@pytest.mark.parametrize("text", ["我的狗叫饼干", "わたしのいぬ", "สุนัขของฉัน", "मेरा कुत्ता"])
def test_a_script_that_tokenizers_know_less_well_costs_a_token_a_character_or_more(text):
    assert count_tokens(text) > len(text)


def test_lines_add_up_and_nothing_costs_nothing():
    assert count_tokens("one line\nand another") == count_tokens("one line") + count_tokens("and another")
    assert count_tokens("") == 0
