"""One invented caller's calls, with a family, a trade and a chain of three calls about a pill."""

from datetime import UTC, datetime, timedelta

from harkback import Turn

NOW = datetime(2026, 10, 1, tzinfo=UTC)

# By the day of the call: what the caller says, each with the agent's reply.
CALLS = {
    "2023-02-06": [
        ("I live in Galway with my wife Oksana and our dog Pretzel.", "Lovely. What sort of dog?"),
        ("Pretzel is a lurcher. He steals butter.", "I'll remember that."),
        ("I work at Corrib Boatyard, mostly on wooden hulls.", "That sounds like patient work."),
    ],
    "2023-05-19": [
        ("My sister Ines is coming over from Porto in June.", "Shall I note the dates?"),
        ("Not yet. Ines is married to Rafael, and he never decides anything.", "I'll wait, then."),
    ],
    "2023-09-02": [
        ("My daughter Lucia has started at Ardilaun School.", "How was her first day?"),
        ("Lucia loved it. Her teacher is Mrs Devlin.", "That's good to hear."),
    ],
    "2024-01-23": [
        ("My boss Fergal wants the ketch finished by Easter.", "Is that realistic?"),
        ("Fergal orders the larch from Tuam Sawmill, and they're always late.", "I see."),
    ],
    "2024-04-11": [
        ("Pretzel cut his paw, so I took him to Salthill Vets.", "Is he all right?"),
        ("Two stitches. Oksana drove us there in the Volvo.", "I'm glad it was no worse."),
    ],
    "2024-08-30": [
        ("Rafael has bought Quinta Velha, a vineyard above the Douro.", "What a change for him."),
        ("My mother Amalia thinks he has lost his mind.", "Time will tell."),
    ],
    "2025-01-14": [
        ("I've been dizzy in the mornings since I started taking tamsulosin.", "When did it begin?"),
        ("Just after Christmas. Remind me to pay Mrs Devlin for the school trip.", "I've set that."),
    ],
    "2025-03-27": [
        ("For the insurance form, tamsulosin was prescribed by Dr Achterberg.", "It's on the form."),
        ("My neighbour Colm will witness it. Colm plays the fiddle in Oranmore.", "Very good."),
    ],
    "2025-08-08": [
        ("Dr Achterberg says to stay off ladders and get up slowly.", "That could be awkward at work."),
        ("Fergal can do the masts himself, so.", "I hope he agrees."),
    ],
    "2025-11-21": [
        ("Lucia has taken up kayaking with Colm's son.", "Does she enjoy it?"),
        ("She does. Oksana works at Claddagh Pharmacy now, so she can collect her.", "That's handy."),
    ],
    "2026-05-16": [
        ("Quinta Velha is shut to visitors until November.", "What a pity."),
        ("We'll stay with Amalia in Braga instead.", "Enjoy the trip."),
    ],
}


def tell_story(client, user):
    """A turn's id is its place in its call, from "0"."""
    for day, exchanges in CALLS.items():
        start = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC)
        texts = [text for exchange in exchanges for text in exchange]
        turns = [
            Turn(
                text,
                role="agent" if at % 2 else "user",
                id=str(at),
                said_at=start + timedelta(seconds=9 * at),
            )
            for at, text in enumerate(texts)
        ]
        client.remember(user, day, turns)
        client.end_call(user, day)
    client.flush(user)
