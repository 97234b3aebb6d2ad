import pytest

from harkback_server.transcripts import TranscriptError


def srt(*cues):
    return "\n".join(
        f"{number}\n00:00:{2 * number:02},000 --> 00:00:{2 * number + 2:02},000\n{cue}\n"
        for number, cue in enumerate(cues, start=1)
    )


def test_fragments_of_one_voice_become_one_turn_at_the_first_cues_time(said, times):
    captions = (
        "WEBVTT\n\nNOTE made by hand\n\nintro\n00:04.000 --> 00:06.000 align:left\n"
        "<v.soft Noor Haddad>My boiler is\n<i>leaking</i></v>\n\nNOTE a gap\nof two lines\n\n"
        "a7f/2-1\n00:06.000 --> 00:08.000\n<v Noor Haddad>at the valve &amp; pipe.\n\n"
        "00:09.000 --> 00:10.000\n<v Agent>Since when?</v> <v Noor Haddad>Monday.</v>\n"
    )
    assert said(captions) == [
        ("Noor Haddad", "My boiler is leaking at the valve & pipe."),
        ("Agent", "Since when?"),
        ("Noor Haddad", "Monday."),
    ]
    assert times(captions)[0] == "2024-03-12 09:30:04"


def test_cues_need_no_blank_line_between_them(said):
    assert said(srt("Noor: Hello.", "Dr. Li (she/her): Hi.").replace("\n\n", "\n")) == [
        ("Noor", "Hello."),
        ("Dr. Li (she/her)", "Hi."),
    ]


@pytest.mark.parametrize(
    "label", ["Speaker 1: ", "[Speaker 1]: ", "[Speaker 1]\n", "- Speaker 1: ", ">> Speaker 1: "]
)
def test_a_name_holds_until_the_next_one(said, label):
    captions = srt(f"{label}I need two", "things: milk", "and tea.", "Speaker 2: Fine.")
    assert said(captions) == [("Speaker 1", "I need two things: milk and tea."), ("Speaker 2", "Fine.")]


def test_where_every_cue_is_named_a_nameless_one_is_nobodys(said):
    assert said(srt("Noor: One.", "Noor: Two.", "Three.", "Li: Four.")) == [
        ("Noor", "One. Two."),
        ("", "Three."),
        ("Li", "Four."),
    ]


def test_a_stray_colon_makes_no_speaker(said):
    assert said(srt("Remember: the gate", "shuts at 10:30", "on weekdays")) == [
        ("", "Remember: the gate shuts at 10:30 on weekdays")
    ]


def test_dashes_part_unnamed_speakers(said):
    assert said(srt("- Is it cold?\n- Very.", "-5 degrees.")) == [
        ("", "Is it cold?"),
        ("", "Very. -5 degrees."),
    ]


def test_numbers_and_angle_brackets_that_were_said_are_kept(said):
    captions = srt("my pin is", "4471", "if x < 3 mail <noor@example.com>")
    assert said(captions) == [("", "my pin is 4471 if x < 3 mail <noor@example.com>")]


def test_scrolling_captions_say_each_line_once(said):
    captions = (
        "WEBVTT\n\n00:00.000 --> 00:02.000\n \nthe<00:01.000><c> van</c>\n\n"
        "00:02.000 --> 00:02.010\nthe van\n \n\n"
        "00:02.010 --> 00:04.000\nthe van\nis<00:03.000><c> blue</c>\n"
    )
    assert said(captions) == [("", "the van is blue")]


def test_a_long_silence_ends_a_turn(said):
    assert len(said("[00:00.000 --> 00:02.000] Hold on.\n[00:40.000 --> 00:42.000] Found it.")) == 2


def test_a_monologue_is_parted_between_sentences(said):
    turns = said(srt(*["Noor: The roof was mended in the spring by my uncle."] * 25))
    assert len(turns) == 2
    assert all(text.endswith("uncle.") for _, text in turns)


def test_a_broken_timing_line_is_named(said):
    with pytest.raises(TranscriptError, match="line 6"):
        said(srt("One.", "Two.").replace("00:00:06,000", "soon"))


def test_where_every_cue_is_named_any_name_will_do(said):
    names = ["Noor", "li wei", "Sam smith", "noor@example.com", "Smith, John", "iPhone"]
    assert said(srt(*(f"{name}: Hi." for name in names))) == [(name, "Hi.") for name in names]
