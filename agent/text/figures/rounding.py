"""How far a rounded value may lie from the exact one."""

from decimal import Decimal

# The most that each hedge may stretch a value, as a share of it.
_SLACK = {
    "about": Decimal("0.1"),
    "nearly": Decimal("0.1"),
    "over": Decimal("0.25"),
    "under": Decimal("0.2"),
}


def step(value: Decimal) -> Decimal:
    """The place of the last significant digit: 100 for 1,200."""
    return Decimal(1).scaleb(int(value.normalize().as_tuple().exponent))


def rounds_to(exact: Decimal, stated: Decimal, hedge: str) -> bool:
    """Whether "<hedge> <stated>" is an honest way to say the exact value."""
    if exact == stated or not hedge:
        return exact == stated
    gap = abs(exact - stated)
    if gap > abs(stated) * _SLACK[hedge]:
        return False
    if hedge == "about":
        return gap <= step(stated) / 2
    return gap < step(stated) and (exact > stated) == (hedge == "over")
