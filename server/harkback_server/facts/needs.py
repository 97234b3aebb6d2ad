"""How much an agent needs to know a statement as a call starts."""

from harkback_server.facts.statement import Statement

# The most needed first.
SETTLED = (
    "pinned",
    "name",
    "allergy",
    "home and work",
    "durable",
    "health or written",
    "life event",
    "tagged",
    "other",
)
PLAN = "plan"


def need_for(statement: Statement) -> tuple[str, ...]:
    """One of those above, or none for a passing event."""
    if statement.pinned:
        return ("pinned",)
    if "name" in statement.tags:
        return ("name",)
    if statement.bank == "events":
        return ("life event",) if statement.durable else ()
    if statement.durable:
        return ("allergy" if any("allergy" in tag for tag in statement.tags) else "durable",)
    if statement.bank == "current":
        return (PLAN,)
    if not statement.meaning.values.keys().isdisjoint(("home", "employer", "occupation")):
        return ("home and work",)
    if statement.written or "health" in statement.tags:
        return ("health or written",)
    return ("tagged" if statement.tags and not statement.meaning.ends else "other",)
