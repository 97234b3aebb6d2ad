"""Gives every utterance of a call a moment in time."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo

from harkback_server.transcripts.stamps import from_file_name
from harkback_server.transcripts.transcript import Transcript, TranscriptError, Utterance


def find_start(transcript: Transcript, at: datetime | None, name: str) -> tuple[datetime, str]:
    """When the call began, and a remark for the user if that is only the best clue."""
    own = transcript.started_at or transcript.first_moment()
    if own and at and own.tzinfo is None and own.time() == time() and own.date() == at.date():
        return at, ""  # the transcript has the day, and `at` adds the hour
    if known := own or at:
        return known, ""
    if named := from_file_name(name):
        return named, "dated by the file's name"
    if transcript.transcribed_at:
        return (
            transcript.transcribed_at,
            "dated by when it was transcribed; pass --at if the call was earlier",
        )
    raise TranscriptError("it carries no date; pass --at with the time of the call, such as 2024-03-12T09:30")


def place_in_time(utterances: Sequence[Utterance], start: datetime, zone: tzinfo) -> Iterator[datetime]:
    """In UTC. An utterance with no time of its own follows the one before it."""
    try:
        local = start if start.tzinfo else start.replace(tzinfo=zone)
        moment = origin = local.astimezone(UTC)
        day = local.date()
        for place, utterance in enumerate(utterances):
            match utterance.start:
                case datetime() as stamp:
                    moment = (stamp if stamp.tzinfo else stamp.replace(tzinfo=zone)).astimezone(UTC)
                case timedelta() as stamp:
                    moment = origin + stamp
                case time() as stamp:
                    wall = datetime.combine(day, stamp, stamp.tzinfo or local.tzinfo)
                    if place and moment - wall > timedelta(hours=12):  # past midnight
                        day, wall = day + timedelta(days=1), wall + timedelta(days=1)
                    moment = wall.astimezone(UTC)
            yield moment
    except OverflowError:
        raise TranscriptError("a time lies outside the years 1 to 9999") from None
