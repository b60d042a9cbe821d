"""Units of measure, their spellings and their sizes."""

from decimal import Decimal
from fractions import Fraction

from twosource.agent.text.figures.lexicon import Lexicon
from twosource.agent.text.figures.vocabulary import (
    CURRENCY_NAMES,
    CURRENCY_SIGNS,
    PERCENTAGES,
    SHARED_SIGNS,
)

# dimension -> symbol -> (size in the dimension's base unit, other spellings)
_MEASURES = {
    "length": {
        "nm": ("1e-9", "nanometers nanometres"),
        "mm": ("0.001", "millimeter millimeters millimetre millimetres мм"),
        "cm": ("0.01", "centimeter centimeters centimetre centimetres zentimeter см"),
        "m": ("1", "meter meters metre metres metern mètres metros metri м метров метра 米"),
        "km": ("1000", "kms kilometer kilometers kilometre kilometres kilometern kilomètres"
               " kilómetros км километров 公里"),
        "inch": ("0.0254", "inches zoll pouces pulgadas ″"),
        "ft": ("0.3048", "foot feet fuß pieds ′"),
        "yd": ("0.9144", "yard yards"),
        "mi": ("1609.344", "mile miles meilen millas"),
    },
    "mass": {
        "mg": ("1e-6", "milligram milligrams"),
        "g": ("0.001", "gram grams gramm grammes gramos"),
        "kg": ("1", "kilo kilos kilogram kilograms kilogramm kilogramos кг 公斤"),
        "t": ("1000", "ton tons tonne tonnes tonnen metric_tons toneladas тонн 吨"),
        "oz": ("0.028349523125", "ounce ounces"),
        "lb": ("0.45359237", "lbs"),
        "pounds": ("0.45359237", "pound pfund"),
    },
    "area": {
        "m²": ("1", "m2 sqm sq_m square_meters square_metres quadratmeter mètres_carrés"),
        "km²": ("1e6", "km2 sq_km square_km square_kilometers square_kilometres quadratkilometer"),
        "ha": ("1e4", "hectare hectares hektar hectáreas"),
        "acres": ("4046.8564224", "acre"),
        "ft²": ("0.09290304", "sq_ft sq._ft sqft square_feet square_foot square-foot"),
        "mi²": ("2589988.110336", "sq_mi square_miles square_mile"),
    },
    "volume": {
        "ml": ("0.001", "milliliters millilitres"),
        "l": ("1", "liter liters litre litres litern litros"),
        "m³": ("1000", "m3 cubic_meters cubic_metres kubikmeter"),
        "gal": ("3.785411784", "gallon gallons"),
    },
    "temperature": {
        "°C": ("1", "°_C ℃ celsius degrees_celsius degrees_c grad_celsius"),
        "°F": ("5/9", "°_F ℉ fahrenheit degrees_fahrenheit degrees_f"),
        "kelvin": ("1", ""),
    },
    "angle": {"°": ("1", "degree degrees grad degrés grados")},
    "speed": {
        "km/h": ("1", "kph kmh kilometers_per_hour kilometres_per_hour km_per_hour"),
        "mph": ("1.609344", "miles_per_hour miles_an_hour"),
        "m/s": ("3.6", "meters_per_second metres_per_second"),
        "knots": ("1.852", "knot knoten"),
    },
    "time": {
        "ms": ("0.001", "milliseconds"),
        "seconds": ("1", "sec second sekunden secondes segundos"),
        "minutes": ("60", "min mins minute minuten minutos минут"),
        "hours": ("3600", "h hr hrs hour stunde stunden heures horas часов 小时"),
        "days": ("86400", "day tage tagen jours días dias giorni дней дня"),
        "weeks": ("604800", "week wochen semaines semanas"),
        "months": ("2628000", "month monate monaten mois meses mesi месяцев"),
        "years": ("31536000", "year yrs jahre jahren ans années años anos anni лет"),
        "decades": ("315360000", "decade"),
    },
    "data": {
        "bytes": ("1", "byte"),
        "KB": ("1e3", "kb kilobytes"),
        "MB": ("1e6", "mb megabyte megabytes"),
        "GB": ("1e9", "gb Go gigabyte gigabytes гб"),
        "TB": ("1e12", "tb terabyte terabytes"),
        "KiB": ("1024", ""),
        "MiB": ("1048576", ""),
        "GiB": ("1073741824", ""),
    },
    "power": {
        "W": ("1", "watt watts"),
        "kW": ("1e3", "kilowatt kilowatts"),
        "MW": ("1e6", "megawatt megawatts"),
        "GW": ("1e9", "gigawatt gigawatts"),
    },
    "energy": {"Wh": ("1", ""), "kWh": ("1e3", ""), "MWh": ("1e6", ""), "TWh": ("1e12", "")},
    "frequency": {"Hz": ("1", "hz"), "MHz": ("1e6", "mhz"), "GHz": ("1e9", "ghz")},
    "charge": {"mAh": ("1", "mah")},
    "rate": {"Mbps": ("1", "mbps mbit/s"), "Gbps": ("1e3", "gbps gbit/s")},
}  # fmt: skip
_ZEROS = {"°F": Fraction(32), "kelvin": Fraction("273.15")}
_SIZES = {
    symbol: (name, Fraction(size))
    for name, units in _MEASURES.items()
    for symbol, (size, _) in units.items()
} | {
    "pp": ("points", Fraction(100)),
    "bp": ("points", Fraction(1)),
    "$": ("dollars", Fraction(100)),
    "cent": ("dollars", Fraction(1)),
}

PREFIXES = Lexicon(CURRENCY_SIGNS)
SUFFIXES = Lexicon(
    {unit: f"{unit} {row[1]}" for units in _MEASURES.values() for unit, row in units.items()}
    | PERCENTAGES
    | CURRENCY_NAMES
    | {unit: f"{signs} {CURRENCY_NAMES.get(unit, '')}" for unit, signs in CURRENCY_SIGNS.items()}
)


def dimension(unit: str) -> str:
    return _SIZES[unit][0] if unit in _SIZES else ""


def same_unit(a: str, b: str) -> bool:
    return a == b or a in SHARED_SIGNS.get(b, ()) or b in SHARED_SIGNS.get(a, ())


def convertible(a: str, b: str) -> bool:
    return same_unit(a, b) or dimension(a) == dimension(b) != ""


def convert(value: Decimal, source: str, target: str) -> Decimal:
    """The value in the target unit; unchanged if the units are not of one dimension."""
    if source == target or not dimension(source) == dimension(target) != "":
        return value
    base = (Fraction(value) - _ZEROS.get(source, 0)) * _SIZES[source][1]
    result = base / _SIZES[target][1] + _ZEROS.get(target, 0)
    return Decimal(result.numerator) / result.denominator
