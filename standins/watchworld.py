"""A shop whose price page can change, and a model's scripts for watching it."""

import re

from standins.web import article
from standins.world import filler

PRICING = "http://acme.example/pricing"


def price(amount):
    return f"The Pro plan costs €{amount} a seat a month."


def publish(world, amount=39, *more, url=PRICING, updated="2026-03-01"):
    paragraphs = f"Last updated {updated}.", price(amount), *more, filler(url)
    world.web.add(url, article("Acme pricing", *paragraphs))


def spots_prices(call):
    """A spotter for which only a sentence on the Pro plan is a fact."""
    sides = dict(re.findall(r"^([-+]) (\d+).*Pro plan", call.user, re.MULTILINE))
    change = {"before": int(sides.get("-", 0)), "after": int(sides.get("+", 0))}
    return {"changes": [change | {"query": "Acme Pro plan price"}] if sides else []}


def reports_prices(call):
    """A reporter that tells of the new price, and of what it means for twelve seats."""
    [(before, old)] = re.findall(r"^(\d+)\. Before: .*€(\d+)", call.user, re.MULTILINE)
    [new] = re.findall(r"^\d+\. Now.*€(\d+)", call.user, re.MULTILINE)
    current = call.user.partition("<changed-pages>")[2]
    after = [int(n) for n in re.findall(rf"^(\d+)\. .*€{new} ", current, re.MULTILINE)]
    text = f"Pro went from €{old} to €{new} a seat a month."
    text += f" For your 12 seats, that is €{{= ({new} - {old}) * 12 * 12}} more a year."
    return {"items": [{"text": text, "value": f"€{new}", "before": int(before), "after": after}]}


def populate(world):
    publish(world)
    world.replies |= {"Picks": spots_prices, "Bulletin": reports_prices}
    return world
