import pytest

from harkback_graph.text.sounds import likeness, sound_keys


@pytest.mark.parametrize(
    "pair",
    ["siobhan/shivon", "niamh/neeve", "sean/shawn", "caitlin/katelyn", "stephen/steven", "jose/hosay",
     "xiao wen/shao wen", "tadeusz/tadeush", "priya/preeya", "tamoxifen/tam oxy fen"],
)  # fmt: skip
def test_spellings_of_one_name_are_alike_and_share_a_key(pair):
    one, other = pair.split("/")
    assert likeness(one, other)
    assert set(sound_keys(one)) & set(sound_keys(other))


@pytest.mark.parametrize(
    "pair",
    ["tim/tom", "mary/maria", "karen/kiran", "sandra/sandro", "daniel/danielle", "alan/ellen",
     "hydroxyzine/hydralazine", "flat 214/flat 215"],
)  # fmt: skip
def test_different_names_are_not_alike(pair):
    assert not likeness(*pair.split("/"))
