"""What is particular to Plaid's transactions."""

from collections.abc import Container

import msgspec

KEY = "transaction_id"
PENDING_KEY = "pending_transaction_id"
ACCOUNT_KEY = "account_id"

NOTES = (
    "Plaid transactions: a positive amount is money out, a negative one is money in. "
    "pending=1 has not posted yet. date is the posting day, authorized_date the day of purchase."
)

# The columns that questions are about, most used first. They lead descriptions, hints and indexes.
MAIN_COLUMNS = (
    "amount",
    "date",
    "merchant_name",
    "personal_finance_category_primary",
    "pending",
    "account_id",
    "personal_finance_category_detailed",
    "payment_channel",
    "iso_currency_code",
    "category",
    "name",
    "location_city",
    "counterparties",
    "authorized_date",
)


ACCOUNT_COLUMNS = ("account_id", "name", "subtype", "balances_current")


class Removed(msgspec.Struct):
    transaction_id: str


class Response(msgspec.Struct):
    """From /transactions/get or /transactions/sync."""

    transactions: list[msgspec.Raw] | None = None
    added: list[msgspec.Raw] | None = None
    modified: list[msgspec.Raw] | None = None
    removed: list[Removed] | None = None
    accounts: list[msgspec.Raw] | None = None

    @property
    def is_one(self) -> bool:
        return any(part is not None for part in (self.transactions, self.added, self.modified, self.removed))

    @property
    def records(self) -> list[msgspec.Raw]:
        return [*(self.transactions or ()), *(self.added or ()), *(self.modified or ())]


def is_transaction(fields: Container[str]) -> bool:
    return all(name in fields for name in (KEY, ACCOUNT_KEY, "amount", "date", "pending"))


def accounts_collection(name: str) -> str:
    return f"{name}_accounts"
