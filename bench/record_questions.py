"""Twenty questions about money, each as plain SQL and as a separate computation in `Decimal`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from itertools import accumulate
from typing import Any

from harkback import Client

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True, slots=True)
class Payment:
    amount: Decimal
    day: str
    merchant: str | None
    name: str
    primary: str
    detailed: str
    labels: list[str]
    parties: list[str]
    account: str
    channel: str
    city: str | None
    postal_code: str | None
    pending: bool

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Payment":
        category, place = given["personal_finance_category"], given["location"]
        return cls(
            *(Decimal(repr(given["amount"])), given["date"], given["merchant_name"], given["name"]),
            *(category["primary"], category["detailed"], given["category"]),
            [party["name"] for party in given["counterparties"]],
            *(given["account_id"], given["payment_channel"], place["city"], place["postal_code"]),
            given["pending"],
        )


def total(payments: Iterable[Payment]) -> Decimal:
    return sum((p.amount for p in payments), Decimal())


def totals(payments: Iterable[Payment], key: Callable[[Payment], Any]) -> Rows:
    sums: defaultdict[Any, Decimal] = defaultdict(Decimal)
    for p in payments:
        sums[key(p)] += p.amount
    return sorted(sums.items())


def questions(held: list[Payment]) -> dict[str, tuple[str, Rows]]:
    out = [p for p in held if p.amount > 0]
    months = totals((p for p in held if p.day.startswith("2025")), lambda p: p.day[:7])
    coffee = [p for p in out if p.detailed == "FOOD_AND_DRINK_COFFEE"]
    fuel = totals((p for p in held if p.merchant == "Shell"), lambda p: p.day[:4])
    visits = Counter(p.merchant for p in held if p.merchant)
    largest = {
        primary: max(p.amount for p in held if p.primary == primary) for primary in {p.primary for p in held}
    }
    return {
        "spent at one merchant in a year": (
            "SELECT SUM(amount) FROM transactions WHERE merchant_name = 'Starbucks' "
            "AND date BETWEEN '2024-01-01' AND '2024-12-31'",
            [(total(p for p in held if p.merchant == "Starbucks" and p.day[:4] == "2024"),)],
        ),
        "net of everything": ("SELECT SUM(amount) FROM transactions", [(total(held),)]),
        "income since a day": (
            "SELECT -SUM(amount) FROM transactions WHERE personal_finance_category_primary = 'INCOME' "
            "AND date >= '2023-04-06'",
            [(-total(p for p in held if p.primary == "INCOME" and p.day >= "2023-04-06"),)],
        ),
        "still pending": (
            "SELECT COUNT(*), SUM(amount) FROM transactions WHERE pending = true",
            [(sum(p.pending for p in held), total(p for p in held if p.pending))],
        ),
        "refunds from a merchant": (
            "SELECT SUM(ABS(amount)) FROM transactions WHERE merchant_name = 'Trader Joe''s' AND amount < 0",
            [(-total(p for p in held if p.merchant == "Trader Joe's" and p.amount < 0),)],
        ),
        "average coffee": (
            "SELECT ROUND(AVG(amount), 2) FROM transactions "
            "WHERE personal_finance_category_detailed = 'FOOD_AND_DRINK_COFFEE' AND amount > 0",
            [((total(coffee) / len(coffee)).quantize(Decimal("0.01"), ROUND_HALF_UP),)],
        ),
        "spending by category": (
            "SELECT personal_finance_category_primary, SUM(amount) FROM transactions "
            "WHERE amount > 0 AND NOT pending GROUP BY 1 ORDER BY 1",
            totals((p for p in out if not p.pending), lambda p: p.primary),
        ),
        "top ten merchants": (
            "SELECT merchant_name, SUM(amount) AS spent FROM transactions WHERE merchant_name IS NOT NULL "
            "GROUP BY merchant_name ORDER BY spent DESC LIMIT 10",
            sorted(totals((p for p in held if p.merchant), lambda p: p.merchant), key=lambda r: -r[1])[:10],
        ),
        "spending by month": (
            "SELECT strftime('%Y-%m', date) AS month, SUM(amount) FROM transactions WHERE amount > 0 "
            "GROUP BY month ORDER BY month",
            totals(out, lambda p: p.day[:7]),
        ),
        "net by account": (
            "SELECT account_id, SUM(amount) FROM transactions GROUP BY account_id ORDER BY account_id",
            totals(held, lambda p: p.account),
        ),
        "online against in store": (
            "SELECT payment_channel, SUM(amount) FROM transactions WHERE date >= '2025-01-01' "
            "GROUP BY 1 ORDER BY 1",
            totals((p for p in held if p.day >= "2025"), lambda p: p.channel),
        ),
        "most visited merchants": (
            "SELECT merchant_name, COUNT(*) FROM transactions WHERE merchant_name NOTNULL "
            "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5",
            sorted(visits.items(), key=lambda row: (-row[1], row[0]))[:5],
        ),
        "money in and out": (
            "SELECT SUM(CASE WHEN amount > 0 THEN amount ELSE 0 END), "
            "SUM(CASE WHEN amount < 0 THEN -amount ELSE 0 END) FROM transactions WHERE date LIKE '2022%'",
            [
                (
                    total(p for p in out if p.day[:4] == "2022"),
                    -total(p for p in held if p.day[:4] == "2022" and p.amount < 0),
                )
            ],
        ),
        "largest in each category": (
            "SELECT personal_finance_category_primary, MAX(amount) FROM transactions GROUP BY 1 ORDER BY 1",
            sorted(largest.items()),
        ),
        "running total by month": (
            "SELECT strftime('%Y-%m', date) AS month, "
            "SUM(SUM(amount)) OVER (ORDER BY strftime('%Y-%m', date)) "
            "FROM transactions WHERE date >= '2025-01-01' GROUP BY month ORDER BY month",
            list(zip(dict(months), accumulate(dict(months).values()), strict=True)),
        ),
        "fuel against the year before": (
            "WITH years AS (SELECT CAST(strftime('%Y', date) AS INTEGER) AS year, SUM(amount) AS spent "
            "FROM transactions WHERE merchant_name = 'Shell' GROUP BY year) "
            "SELECT a.year, ROUND(a.spent - b.spent, 2) FROM years a "
            "JOIN years b ON b.year = a.year - 1 ORDER BY 1",
            [(int(year), spent - fuel[n][1]) for n, (year, spent) in enumerate(fuel[1:])],
        ),
        "rides at weekends": (
            "SELECT SUM(amount) FROM transactions WHERE name LIKE '%uber%' "
            "AND strftime('%w', date) IN ('0', '6')",
            [(total(p for p in held if "UBER" in p.name and date.fromisoformat(p.day).weekday() >= 5),)],
        ),
        "one postal code, by city": (
            "SELECT location_city, SUM(amount) FROM transactions WHERE location_postal_code = '00311' "
            "GROUP BY 1 ORDER BY 1",
            totals((p for p in held if p.postal_code == "00311"), lambda p: p.city),
        ),
        "a label in an array": (
            "SELECT SUM(amount) FROM transactions, json_each(category) WHERE value = 'Travel' "
            "AND strftime('%Y-%m', date) = '2025-07'",
            [(total(p for p in held if "Travel" in p.labels and p.day[:7] == "2025-07"),)],
        ),
        "a counterparty in an array of objects": (
            "SELECT SUM(amount) FROM transactions WHERE date >= '2025-01-01' AND EXISTS "
            "(SELECT 1 FROM json_each(counterparties) WHERE value ->> 'name' = 'Netflix')",
            [(total(p for p in held if "Netflix" in p.parties and p.day >= "2025"),)],
        ),
    }


def answer(client: Client, user: str, sql: str) -> Rows:
    """Nothing is rounded here, so a stray digit in a reply is a wrong answer."""
    rows = client.query_records(user, sql, timeout=600).rows
    return [tuple(Decimal(repr(cell)) if isinstance(cell, float) else cell for cell in row) for row in rows]
