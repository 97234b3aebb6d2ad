import pytest

from harkback_server.transcripts import TranscriptError, read_calls


@pytest.mark.parametrize(
    "line",
    [
        "[00:{s}] {name}: {text}",
        "00:00:{s} {name}: {text}",
        "(0:{s}) {name}: {text}",
        "{name} (00:{s}): {text}",
        "{name} [00:00:{s}]: {text}",
        "{name}: [00:00:{s}] {text}",
        "**{name}** (00:{s}): {text}",
        "{name}  0:{s}\n{text}\n",
        "00:00:{s}\n{name}: {text}\n",
        "[00:00:{s}] {name}\n{text}\n",
        "[00:{s} - 00:59] {name}: {text}",
        "[2024-03-12 09:30:{s}] {name}: {text}",
        "2024-03-12T10:30:{s}+01:00 {name}: {text}",
        "12.03.2024, 09:30:{s} - {name}: {text}",
        "[9:30:{s} AM] {name}: {text}",
        "[09:30:{s}] {name}: {text}",
    ],
)
def test_times_are_read_wherever_a_line_puts_them(said, times, line):
    turns = [("05", "Noor Haddad", "Come at 10:30"), ("20", "Speaker 2", "Right: noted.")]
    text = "\n".join(line.format(s=s, name=name, text=words) for s, name, words in turns)
    assert said(text) == [("Noor Haddad", "Come at 10:30"), ("Speaker 2", "Right: noted.")]
    assert times(text) == ["2024-03-12 09:30:05", "2024-03-12 09:30:20"]


@pytest.mark.parametrize(
    "line",
    ["{}: {}", "{}:{}", "{} : {}", "**{}:** {}", "**{}**: {}", "[{}]: {}", "{}:\n{}\n", "{}：{}", "- {}: {}"],
)
@pytest.mark.parametrize(
    "name", ["Noor", "noor", "José María", "李明", "Dr. O'Neil", "SPEAKER_00", "+353 1 555 0100"]
)
def test_names_are_read_in_any_style_and_script(said, line, name):
    text = "\n".join([line.format(name, "Hello."), line.format("Agent", "Hi.")])
    assert said(text) == [(name, "Hello."), ("Agent", "Hi.")]


def test_a_turn_runs_on_over_lines_that_only_look_labelled(said):
    rest = "Here is the thing: no.\nhttps://example.com\nNote: door\n  Milk: two pints\nTuesday 10:30"
    assert said(f"Noor: Listen.\n{rest}\nAgent: Go on.\nNoor: Done.") == [
        ("Noor", "Listen.\n" + rest.replace("  Milk", "Milk")),
        ("Agent", "Go on."),
        ("Noor", "Done."),
    ]


def test_a_heading_dates_the_call_and_is_no_turn(said, times):
    text = "Support call\nDate: 3 May 2021\nTime: 2:15 pm\nCaller: Noor Haddad\n\nNoor: Hello.\nAgent: Hi."
    assert said(text) == [("Noor", "Hello."), ("Agent", "Hi.")]
    assert times(text)[0] == "2021-05-03 14:15:00"


def test_words_above_the_first_name_are_kept(said):
    assert said("Thanks for holding, how can I help?\nNoor: My van broke.\nAgent: Where?") == [
        ("", "Thanks for holding, how can I help?"),
        ("Noor", "My van broke."),
        ("Agent", "Where?"),
    ]


def test_a_date_that_was_spoken_does_not_date_the_call(times):
    assert times("I was born on 3 May 1980.\nAgent: Thanks.\nNoor: Bye.")[0] == "2024-03-12 09:30:00"


def test_the_clock_runs_past_midnight(times):
    assert times("[23:59:50] Noor: Late.\n[00:00:10] Agent: Very.") == [
        "2024-03-12 23:59:50",
        "2024-03-13 00:00:10",
    ]


def test_a_recognisers_plain_text_is_read_without_speakers(said):
    assert said("The van is\nin the yard\nuntil Friday.", "call.txt") == [
        ("", "The van is in the yard until Friday.")
    ]


def test_a_stray_note_is_refused_unless_asked_for(said):
    with pytest.raises(TranscriptError, match="--prose"):
        said("buy milk", "note.txt")
    assert said("buy milk", prose=True) == [("", "buy milk")]


def test_each_date_that_heads_a_part_starts_a_call():
    calls = read_calls("My calls\n\n## 3 May 2021\nNoor: One.\n\nDate: 2021-06-04\n\nNoor: Two.\nAgent: Yes.")
    assert [[(turn.said_at.month, turn.text) for turn in call.turns] for call in calls] == [
        [(5, "One.")],
        [(6, "Two."), (6, "Yes.")],
    ]


@pytest.mark.parametrize("words", ["my week\nMonday: gym\nStep 2: swim", "I need\nname, message, time"])
def test_a_spoken_list_is_neither_speakers_nor_a_table(said, words):
    assert said(f"Noor: {words}\nAgent: Fine.") == [("Noor", words), ("Agent", "Fine.")]
