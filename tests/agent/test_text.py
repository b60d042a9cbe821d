import pytest

from twosource.agent import languages
from twosource.agent.text import names, ranking, spans, words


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


@pytest.mark.parametrize(
    ("text", "code"),
    [("Wie hoch ist der Berg?", "de"), ("heat pump cost", "en"), ("산 높이", "und")],
)
def test_guessing_the_language(text, code):
    assert languages.guess(text) == code


@pytest.mark.parametrize("code", languages.known())
def test_every_language_has_every_phrase_with_the_same_blanks(code):
    def blanks(language):
        phrases = languages.known()[language].phrases
        return {
            k: sorted(p.partition("}")[0] for p in v.split("{")[1:]) for k, v in phrases.items()
        }

    assert blanks(code) == blanks("en")
