"""Invented transactions with every field that Plaid sends, about 1.5 kB each."""

import base64
import random
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import accumulate
from typing import Any

# Merchant, primary category, detailed category, the older category path, typical cents.
KNOWN = [
    ("Starbucks", "FOOD_AND_DRINK", "COFFEE", ["Food and Drink", "Coffee Shop"], 600),
    ("Trader Joe's", "FOOD_AND_DRINK", "GROCERIES", ["Shops", "Groceries"], 6_000),
    ("Amazon", "GENERAL_MERCHANDISE", "ONLINE_MARKETPLACES", ["Shops", "Digital Purchase"], 4_000),
    ("Uber", "TRANSPORTATION", "TAXIS_AND_RIDE_SHARES", ["Travel", "Taxi"], 2_000),
    ("Shell", "TRANSPORTATION", "GAS", ["Travel", "Gas Stations"], 4_500),
    ("Netflix", "ENTERTAINMENT", "TV_AND_MOVIES", ["Service", "Subscription"], 1_500),
    ("Walgreens", "MEDICAL", "PHARMACIES_AND_SUPPLEMENTS", ["Shops", "Pharmacies"], 2_500),
    ("United Airlines", "TRAVEL", "FLIGHTS", ["Travel", "Airlines"], 40_000),
    ("Con Edison", "RENT_AND_UTILITIES", "GAS_AND_ELECTRICITY", ["Service", "Utilities"], 12_000),
    (None, "INCOME", "WAGES", ["Transfer", "Payroll"], -250_000),
]
CITIES = [("Oakland", "CA"), ("Austin", "TX"), ("Portland", "OR"), ("Albany", "NY"), ("Tampa", "FL")]
PAYMENT_META = "by_order_of payee payer payment_method payment_processor ppd_id reason reference_number"
FIRST_DAY = date(2016, 1, 1)


def transactions(count: int, seed: int = 7) -> Iterator[dict[str, Any]]:
    rng = random.Random(seed)

    def new_id() -> str:
        return base64.b64encode(rng.randbytes(28), b"xy").decode()[:37]

    local = [
        (f"{family} {trade} {branch}", *rng.choice(KNOWN[:-1])[1:])
        for family in ("Alder", "Birch", "Cedar", "Hazel", "Linden", "Maple", "Rowan", "Willow")
        for trade in ("Market", "Supply", "Kitchen", "Garage", "Trading")
        for branch in ("North", "South", "East", "West", "Central", "Harbor", "Uptown", "Village")
    ]
    merchants = [(*merchant, new_id()) for merchant in KNOWN + local]
    weights = list(accumulate(1 / rank for rank in range(1, len(merchants) + 1)))
    accounts = [new_id() for _ in range(3)]
    for _ in range(count):
        merchant, primary, detailed, path, typical, entity = rng.choices(merchants, cum_weights=weights)[0]
        cents = round(typical * rng.lognormvariate(0, 0.6)) * (-1 if rng.random() < 0.02 else 1)
        day = FIRST_DAY + timedelta(rng.randrange(3653))
        authorized = day - timedelta(rng.randrange(3))
        clock = f"T{rng.randrange(24):02}:{rng.randrange(60):02}:00Z"
        online = rng.random() < 0.4
        city, region = rng.choice(CITIES)
        store = rng.randrange(1, 30)
        site = f"{(merchant or 'payroll').lower().replace(' ', '')}.example"
        logo = f"https://logos.example/merchants/{site}.png"
        place = {
            "address": f"{store * 37} Main St",
            "city": city,
            "region": region,
            "postal_code": f"0{store * 311:04}",
            "country": "US",
            "lat": round(rng.uniform(25, 48), 6),
            "lon": round(rng.uniform(-124, -70), 6),
            "store_number": str(store),
        }
        party = {"name": merchant, "type": "merchant", "logo_url": logo, "website": site, "entity_id": entity}
        yield {
            "account_id": rng.choice(accounts),
            "account_owner": None,
            "amount": cents / 100,
            "iso_currency_code": "USD",
            "unofficial_currency_code": None,
            "category": path,
            "category_id": str(13_000_000 + typical % 9973),
            "check_number": None,
            "counterparties": [party | {"confidence_level": "VERY_HIGH"}] if merchant else [],
            "date": day.isoformat(),
            "datetime": day.isoformat() + clock,
            "authorized_date": authorized.isoformat(),
            "authorized_datetime": authorized.isoformat() + clock,
            "location": dict.fromkeys(place) if online else place,
            "name": f"PURCHASE {merchant.upper()} #{store}" if merchant else "ACME PAYROLL PPD",
            "merchant_name": merchant,
            "merchant_entity_id": entity,
            "logo_url": logo,
            "website": site,
            "payment_meta": dict.fromkeys(PAYMENT_META.split()),
            "payment_channel": "online" if online else "in store",
            "pending": rng.random() < 0.01,
            "pending_transaction_id": new_id() if rng.random() < 0.5 else None,
            "personal_finance_category": {
                "primary": primary,
                "detailed": f"{primary}_{detailed}",
                "confidence_level": "VERY_HIGH",
            },
            "personal_finance_category_icon_url": f"https://icons.example/categories/PFC_{primary}.png",
            "transaction_id": new_id(),
            "transaction_code": None,
            "transaction_type": "digital" if online else "place",
        }
