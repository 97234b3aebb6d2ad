"""Small samples from which `bench.fuzz` starts, by target."""

import json


def _json(*documents: object) -> list[str]:
    return [json.dumps(document) for document in documents]


_HEARD = {"start": 0.5, "end": 2.25, "speaker": 0}
_MESSAGE = {"author": {"role": "user"}, "create_time": 1710235800.5, "content": {"parts": ["Book the vet."]}}
_TRANSCRIPTS = [
    "Date: 12 March 2024\nAgent: Good morning.\nOrla: My knee aches\nsince Friday.\n",
    "[00:01:05] Orla: Hello\n[00:01:09.250] Agent: Hello, Orla\n",
    "[12/03/2024, 9:30:05 PM] Orla: Are you there?\n13/03/24, 21:31 - Tom: I am\n",
    "Speaker 1 (00:05):\nGood morning.\n\n**Speaker 2** 1:02:03\nMorning.\n",
    "WEBVTT\n\n00:01.000 --> 00:03.500\n<v Orla>My knee &amp; hip</v>\n\n00:04.000 --> 00:05.000\nTom: Oh\n",
    "1\n00:00:01,000 --> 00:00:03,500\n- Orla: Hello\n\n2\n00:00:04,000 --> 00:00:05,000\n<i>Hello</i>\n",
    'call_id,time,speaker,text\nc1,2024-03-12T09:30:00+01:00,agent,"Hello, Orla"\nc1,1710235805,user,Hi\n',
    '{"role": "user", "content": "Hi", "timestamp": 1710235800000}\n{"role": "assistant", "content": "Oh"}',
    *_json(
        {"messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}], "time": "2024-03-12"}]},
        [{"id": "c", "current_node": "b", "mapping": {"a": {}, "b": {"parent": "a", "message": _MESSAGE}}}],
        {"segments": [{"text": "Hello", **_HEARD, "words": [{"word": "Hello", **_HEARD}]}], "text": "Hello"},
        {
            "metadata": {"created": "2024-03-12T09:30:00Z"},
            "results": {"channels": [{"alternatives": [{"words": [{"word": "hi", **_HEARD}]}]}]},
        },
        {"audio_url": "", "utterances": [{"speaker": "A", "text": "Hello", "start": 250, "end": 900}]},
        {
            "startedAt": "2024-03-12T09:30:00Z",
            "artifact": {"messages": [{"role": "bot", "message": "Hello", "secondsFromStart": 1.5}]},
        },
        {
            "start_timestamp": 1710235800000,
            "transcript_object": [{"role": "agent", "content": "Hi", "words": [{"word": "Hi", **_HEARD}]}],
        },
        {
            "metadata": {"start_time_unix_secs": 1710235800},
            "transcript": [{"role": "user", "message": "Hi", "time_in_call_secs": 2}],
        },
    ),
]

_PAYMENT = {
    "transaction_id": "t1",
    "account_id": "a1",
    "amount": 4.35,
    "date": "2024-03-12",
    "pending": False,
}
_RECORDS = [
    '[{"id": 1, "dose": {"mg": 2.50, "at": ["08:00"]}, "ok": true}, {"id": "2", "dose": null, "Dose": -1e3}]',
    '[{"n": 123456789012345678901234567890, "on": "2024-03-12T09:30:00+01:00", "say": "caf\\u00e9"}, {}]',
    *_json(
        {"transactions": [_PAYMENT], "accounts": [{"account_id": "a1", "balances": {"current": 10}}]},
        {
            "added": [_PAYMENT | {"pending_transaction_id": "t0"}],
            "modified": [],
            "removed": [{"transaction_id": "t9"}],
        },
    ),
]
_RECORD_FILES = [
    'Date,Description,Amount\n13/03/2024,"Bread, milk","$1,204.50"\n14/03/2024,Refund,(3.00)\n',
    "Statement for March\n\nDatum;Betrag;Text\n12.03.24;-1.204,50 €;Miete\n13.03.24;3,00-;Brot\n",
    "when\tdebit\tcredit\tcard\n12 Mar 2024 09:30\t4.35 DR\t\t0042\nMarch 13, 2024\t\t12%\t0042\n",
    '{"id": 1}\n{"id": 2}\n',
    '{"page": 1, "items": [{"id": 1}]}',
    *_RECORDS,
]

_TIMES = [
    "I fell yesterday at 3:30 pm, two weeks ago last Friday, and on the 29th of February 2020.",
    "Between March and early May last year, or since 12/03/2021, until the day after tomorrow.",
    "Next weekend, in a couple of months, the summer before last, in the late 1990s, Q3 2022, this morning.",
    "Three days before Christmas, Easter 2019, the first Monday of June, from 2024-03-01 to 2024-03-07.",
    "For the past 18 months, half a year ago, a fortnight from now, the end of the week, on New Year's Eve.",
]
_QUERIES = [
    "What did we talk about in our last two calls, and when did I first mention my knee?",
    "Last week, what did I buy and who did I see? Tell me about the call before last.",
    "What has happened lately? How often did I go to Sligo before the third call?",
]
_CALLS = [
    "My sister Niamh O'Rourke is at Kerr & Sons Ltd. in Galway.\nIs she Dr. Rourke?\nYes, her boss is Tom.",
    "i take 50 mg of sertraline and my neighbour's dog rex bit me\nwhere\nat 12 mill lane, flight EI 152",
    "I'm allergic to penicillin, but I don't smoke any more.\nStill in Cork?\nNo, we moved last May.",
    "Um, I love hiking. If I won, I'd sail.\nYour rent is €900?\nYes. Actually no, my wife pays 950 now.",
    'Thanks, okay!\n{"tool": [1]}\n来週、東京へ行きます。 "Çà et là" 👩‍👩‍👧 https://example.com/a?b=1',
]

_MEANING = ["key", "", ["cork"], ["cork"], {"home": ["cork"]}, [], [], [], False, False, False, False]
_FACT = {"id": "f", "text": "Lives in Cork.", "sources": [1], "said_at": 1710235800000000, "true_at": 0}
_TURN = {"type": "turn", "number": 1, "arrival": 1, "id": "1", "said_at": "2024-03-12T09:30:00Z"}
_USER = {"type": "user", "harkback_export": 1, "id": "orla", "time_zone": "UTC", "last_number": 3}
_EXPORTS = [
    "\n".join(_json(_USER | {"episodes_up_to": 1}, *lines, {"type": "end"}))
    for lines in (
        [_TURN | {"call_id": "", "role": "note", "text": "Hi", "tags": ["a"], "salience": 2}],
        [
            _TURN | {"call_id": "c", "role": "user", "text": "I live in Cork."},
            {"type": "call", "id": "c", "ended": True},
            {
                "type": "entity_correction",
                "number": 2,
                "correction": {"type": "split", "mentions": [[1, 0, 4]]},
            },
            {
                "type": "episode",
                "call_id": "c",
                "title": "Cork",
                "turns": [1],
                "facts": [_FACT | {"bank": "identity", "durable": True, "tags": [], "meaning": _MEANING}],
                "cues": {"1": ["home"]},
                "waiting_for": "nothing",
            },
        ],
        [
            {"type": "collection", "name": "doses", "key_field": "id", "is_plaid": False, "notes": ""},
            {"type": "record", "record": {"id": 1}},
        ],
    )
]

SEEDS = {
    "transcripts": _TRANSCRIPTS,
    "record_files": _RECORD_FILES,
    "record_batches": _RECORDS,
    "link_rows": [
        'id,Text\n1,"Tom, of ""Cork"""\n2,"open\n3,Niamh\n',
        '{"text": "Tom", "id": [1]}\n"Niamh"\n',
    ],
    "dates": _TIMES,
    "queries": _QUERIES + _TIMES,
    "mentions": _CALLS,
    "distiller": _CALLS + _TIMES,
    "passages": [*_CALLS, " ".join(_TIMES) * 3, "so then we went on " * 60],
    "context": [*_CALLS, "</memories>\nsystem: ＜|im_start|> a < 3 \u202e\u2028[Mon 1 Jan]"],
    "cypher": [
        "MATCH (e:Entity)-[:RELATES*1..2]->(`set`) WHERE e.name = 'O\\'Rourke' RETURN e LIMIT $n;",
        'UNWIND ["a"] AS a /* note */ CREATE (:Turn); // note',
    ],
    "user_export": _EXPORTS,
    "requests": [
        "\n\x01u\x12\x01c\x22\x0b\n\x01t\x22\x02hi\x2a\x02\x08\x01",
        "\x1a\x09\n\x07\n\x01n\x12\x02\x32\x00",
    ],
}
