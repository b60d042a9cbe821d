"""The words that stand around numbers. Data only."""

from twosource.agent.text.figures.lexicon import Lexicon, table, words

SCALES = Lexicon({
    "1e1": "十 십",
    "1e2": "hundred hundreds hundert 百 백",
    "1e3": "thousand thousands tausend tsd. tsd mille milliers mil mila migliaia duizend"
    " tys. тыс. тыс тысяч тысячи тысяча тис. ribu nghìn ngàn हज़ार हजार พัน 千 천",
    "1e4": "万 萬 만 หมื่น",
    "1e5": "lakh lakhs lac lacs लाख แสน",
    "1e6": "million millions mn mln mln. mio. mio mill. millionen millón millones milione milioni"
    " milhão milhões miljoen miljoner milionów miliony milyon juta triệu млн млн. миллион миллиона"
    " миллионов مليون ล้าน",
    "1e7": "crore crores cr cr. करोड़",
    "1e8": "億 亿 억",
    "1e9": "billion billions bn bln mrd. mrd milliarde milliarden milliard milliards md mds mld"
    " miliardo miliardi bilhão bilhões miljard miljarder miliardów milyar miliar tỷ tỉ млрд млрд."
    " миллиард миллиарда миллиардов مليار अरब",
    "1e11": "खरब",
    "1e12": "trillion trillions tn trn billionen bio. billón billones biljoen trilhão trilhões"
    " triliun trilyon трлн 兆 조",
})  # fmt: skip
# What follows a scale in a header such as 千人, where no space shows that the scale is a word.
COUNTERS = Lexicon(
    {"counter": "人 名 台 件 個 个 株 股 戸 户 世帯 辆 部 本 トン 명 대 건 개 주 톤 가구"}
)
SCALE_LETTERS = table({"1e3": "k K", "1e6": "m M MM mm", "1e9": "b B", "1e12": "T"})

CURRENCY_CODES = (
    "USD EUR GBP JPY CNY CHF INR CAD AUD NZD HKD SGD BRL MXN RUB KRW SEK NOK DKK PLN CZK HUF TRY"
    " ZAR NGN KES AED SAR ILS THB IDR MYR PKR UAH TWD VND ARS CLP EGP BTC"
)
# Signs stand on either side of an amount, names only after it.
CURRENCY_SIGNS = {code: code for code in CURRENCY_CODES.split()} | {
    "$": "$", "¥": "¥", "kr": "kr kr.", "USD": "USD US$ US_$ U.S.$ $US USD_$ USD$",
    "EUR": "EUR €", "GBP": "GBP £", "INR": "INR ₹ Rs Rs.", "CAD": "CAD C$ CA$",
    "AUD": "AUD A$ AU$", "NZD": "NZD NZ$", "HKD": "HKD HK$", "SGD": "SGD S$", "BRL": "BRL R$",
    "CNY": "CNY RMB", "RUB": "RUB ₽", "KRW": "KRW ₩", "TRY": "TRY ₺", "NGN": "NGN ₦",
    "UAH": "UAH ₴", "ILS": "ILS ₪", "PLN": "PLN zł", "CZK": "CZK Kč",
}  # fmt: skip
CURRENCY_NAMES = {
    "$": "dollar dollars dólar dólares dollari доллар доллара долларов ドル 달러",
    "USD": "us_dollars u.s._dollars us_dollar us-dollar 美元",
    "CAD": "canadian_dollars",
    "AUD": "australian_dollars",
    "EUR": "euro euros евро 欧元 ユーロ",
    "GBP": "pounds_sterling british_pounds 英镑",
    "JPY": "yen 円 日元",
    "CNY": "yuan renminbi 元",
    "CHF": "francs swiss_francs franken",
    "INR": "rupee rupees",
    "RUB": "rubles roubles rubel руб. руб рубль рубля рублей",
    "KRW": "원",
    "BRL": "reais",
    "NGN": "naira",
    "kr": "kronor kroner kronen",
    "cent": "cent cents ¢",
}
CURRENCIES = frozenset(CURRENCY_SIGNS) | frozenset(CURRENCY_NAMES)
# A sign or word that several units share.
SHARED_SIGNS = {
    "$": words("USD CAD AUD NZD HKD SGD MXN TWD ARS CLP"),
    "¥": words("JPY CNY"),
    "kr": words("SEK NOK DKK"),
    "pounds": words("GBP lb"),
    "°": words("°C °F"),
}
PERCENTAGES = {
    "%": "% percent per_cent pct prozent pour_cent por_ciento por_cento per_cento procent"
    " процент процента процентов percentile",
    "pp": "pp percentage_point percentage_points percentage-point prozentpunkt prozentpunkte"
    " prozentpunkten points_de_pourcentage puntos_porcentuales п.п. 个百分点",
    "bp": "bps basis_point basis_points basispunkte",
}

HEDGES = Lexicon({
    "about": "about around roughly approximately approx. circa c. ca. some estimated close_to ~ ≈"
    " rund etwa ungefähr environ quelque aproximadamente alrededor_de cerca_de unos unas"
    " ongeveer około около примерно 约 約",
    "over": "over above more_than at_least exceeds exceeded exceeding exceed upwards_of"
    " in_excess_of greater_than no_less_than no_fewer_than > ≥ über mehr_als mindestens plus_de"
    " au_moins más_de mais_de più_di oltre meer_dan ponad более свыше 超过",
    "under": "under below less_than fewer_than at_most up_to no_more_than not_more_than < ≤"
    " unter weniger_als bis_zu moins_de menos_de meno_di менее",
    "nearly": "nearly almost just_under fast knapp beinahe presque près_de casi quase quasi bijna"
    " prawie почти 近",
})  # fmt: skip
MINUS = Lexicon({"-": "minus negative минус"})

_EACH = "/ /_ per_ a_ an_ each_ every_ pro_ im_ par_ al_ por_ в_ /user/ per_user_per_ per_user/"
_PERIODS = {
    "hour": ("hour hr stunde heure hora час", "hourly"),
    "day": ("day tag jour día день", "daily täglich"),
    "week": ("week wk woche semaine semana неделю", "weekly wöchentlich"),
    "month": ("month mo monat mois mes mês месяц", "monthly monatlich mensuel mensuales"),
    "year": ("year yr annum jahr an año ano год", "yearly annual annually jährlich anuales"),
}
PERIODS = Lexicon({
    period: " ".join([adverbs, *(each + noun for each in _EACH.split() for noun in nouns.split())])
    for period, (nouns, adverbs) in _PERIODS.items()
})  # fmt: skip
PERIOD_ADVERBS = table({period: adverbs for period, (_, adverbs) in _PERIODS.items()})

RANGE_WORDS = words("- – — ~ to and or bis und à et a y e до 至 到")
YEAR_CUES = words("in since until during year fiscal im seit jahr jahre en depuis desde nel em в")
COUNT_CUES = words("has have had employs employed sold are were with killed hat beschäftigt")
# Words that neither name a number nor say what it counts.
FUNCTION_WORDS = words(
    "a an the and or but of in on at to by for from with as is are was were be been has have had"
    " that which who when while than per it its this these those all only between after before"
    " according since so if not now out each more total der die das und von mit im bis le la les"
    " et de des el los y en ist sind est sont es für pour para"
)

# Frequent words that show how a text writes its decimals.
LANGUAGES = table({
    "en": "the and of is was with that for has are from by it costs at to",
    "de": "der das und ist mit für von nicht ein eine wurde sind im auf kostet beträgt rund etwa",
    "fr": "le les est une dans pour avec sont du coûte environ",
    "es": "el los las es cuesta tiene más fue",
    "other": "il della che sono di não uma são custa het een zijn och är jest się и в на что это"
    " ve bir yang dengan",
})  # fmt: skip
