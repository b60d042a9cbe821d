import re

import pytest

from twosource.agent.text import languages, names, ranking, spans, words


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith of the U.S. Navy paid $4.50.", "He left."],
        ["Sie kam am 3. Mai an.", "Es kostete ca. 5 Mio. Euro."],
        ["She said “no.”", "It rose by 5%.", "Why?"],
        ["It opened in 2019.", "2020 was worse."],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert [span.of(text) for span in spans.sentences(text)] == sentences


def test_marks_are_no_part_of_a_sentence_and_a_row_is_one():
    text = "# Plans\n- One thing\n| Plan | Price |\n| Pro. New | 49 |\n橋は長い。とても長い。"
    assert [span.of(text) for span in spans.sentences(text)] == [
        "Plans",
        "One thing",
        "| Plan | Price |",
        "| Pro. New | 49 |",
        "橋は長い。",
        "とても長い。",
    ]
    assert spans.heading_above(text, text.index("49")) == "Plans"
    assert spans.table_header(text, text.index("49")) == "| Plan | Price |"
    assert spans.table_header(text, text.index("橋")) == ""


def test_an_endless_sentence_is_cut():
    assert max(s.end - s.start for s in spans.sentences("word " * 500 + "x" * 900)) <= 400


def test_the_best_passages_of_a_long_text_fit_the_limit():
    text = "\n".join(["Nothing to see in this line."] * 900 + ["The toll is €4."] + ["More."] * 900)
    best = ranking.best_passages(text, ["toll"], 1000)
    assert any("The toll is €4." in span.of(text) for span in best)
    assert sum(span.end - span.start for span in best) <= 1010


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("The bridge was built by Brand X in France.", [["Brand", "X"], ["France"]]),
        ("Prices rose. iPhone sales fell.", [["iPhone"]]),
        ("Die Brücke wurde von der Firma Eiffage gebaut.", [["Firma", "Eiffage"]]),
    ],
)
def test_names(text, found):
    assert names.find(text) == found


def test_keywords():
    assert words.keywords("What's the highest point in the US?") == "highest point US"


SAMPLES = {
    "en": """heat pump cost|Rio de Janeiro population|la liga top scorer|die casting tolerances
        |van der Waals radius|son of Zeus|us gdp per capita|miles per gallon van|MIT tuition
        |Who sang La Vie en Rose?|crème de la crème meaning|são paulo metro|Les Misérables cast
        |What does 改善 mean?|de facto vs de jure|El Niño forecast|die hard man war|pour over ratio
        |chili con carne|amateur van conversion|chauffeur per diem|tornados en route|WHO IS HE?
        |plateau de Gaulle|las vegas los angeles bus|bazaar van hire|entrepreneur visa de""",
    "de": "Wie hoch ist der Berg?|Was kostet ein Tesla?|Die Brücke ist 2460 Meter lang.",
    "fr": "Quelle est la capitale du Pérou ?|Qui a écrit Candide ?|La tour mesure 330 mètres.",
    "es": "¿Cuánto cuesta un Tesla?|quien es el presidente de Chile|El puente mide 2460 metros.",
    "it": "Quanto costa una Tesla?|Chi ha scritto Pinocchio?|Il ponte è lungo 2460 metri.",
    "pt": "Quanto custa um Tesla?|Qual é a capital do Peru?|A ponte tem 2460 metros.",
    "nl": "Wat kost een Tesla?|Wie is de koning van Spanje?|De brug werd in 2004 geopend.",
    "pl": "Ile kosztuje Tesla?|Kto napisał Lalkę?|Most ma 2460 metrów długości.",
    "tr": "Tesla ne kadar?|Peru'nun başkenti neresi?|Köprü 2460 metre uzunluğundadır.",
    "ru": "Сколько стоит Tesla Model Y?|высота Эльбруса|Длина моста 2460 метров.",
    "uk": "Скільки коштує Tesla Model Y?|Хто написав Кобзар?|Довжина мосту 2460 метрів.",
    "zh": "iPhone 17 Pro 多少钱？|這座橋有多長？",
    "ja": "iPhone 17 Proの価格は？|富士山の高さ",
    "ko": "iPhone 17 Pro 가격|산 높이",
    "und": "Πόσο ψηλό είναι το βουνό;|كم ارتفاع الجبل؟|Колико је висока планина?",
}


@pytest.mark.parametrize("code", SAMPLES)
def test_guessing_the_language(code):
    guessed = {text: languages.guess(text.strip()) for text in SAMPLES[code].split("|")}
    assert guessed == dict.fromkeys(guessed, code)


@pytest.mark.parametrize("code", languages.known())
def test_a_negation_is_never_dropped_as_a_small_word(code):
    assert not languages.negations(code) & languages.stopwords(code)


@pytest.mark.parametrize("code", languages.known())
def test_every_language_has_every_phrase_with_the_same_blanks(code):
    def blanks(language):
        phrases = languages.known()[language].phrases
        return {k: sorted(re.findall(r"{(\w*)", v)) for k, v in phrases.items()}

    assert blanks(code) == blanks("en")


@pytest.mark.parametrize(
    ("text", "said", "language"),
    [
        ("How many World Cups has Argentina won?", "es", "en"),
        ("Wie lang ist die Brücke von Lyon?", "fr", "de"),
        ("precio iPhone 17", "es", "es"),
        ("Hur lång är bron i Malmö?", "sv", "sv"),
        ("Wie lang ist die Brücke?", "nonsense", "de"),
    ],
)
def test_a_model_names_the_language_unless_it_is_plainly_wrong(text, said, language):
    assert languages.of_text(text, said) == language
