"""The rules for labels. The assessor's grouping is taken as given, and the verifier names all."""

from functools import partial

import pytest

from standins.world import FACT, finding
from twosource.agent.evidence.facts import Assessment, Fact, Value
from twosource.agent.evidence.findings import Evidence, Proposal
from twosource.agent.evidence.labels import Labels
from twosource.agent.evidence.standings import standings
from twosource.agent.evidence.statements import Supported
from twosource.agent.report.citations import Citations
from twosource.agent.report.trust import dispute
from twosource.agent.text import languages


def length(site, metres="2,460", direct=True):
    return on(site, FACT.replace("2,460", metres), f"{metres} metres", direct)


def on(site, text, value="", direct=True):
    return finding(text, f"http://{site}.example/", value, direct)


def fact(*groups, standing="agreed", asked=True):
    values = tuple(Value(group[0].value, tuple(group)) for group in groups)
    return Fact("Tarn viaduct", "length", values, standing, asked)


def labelled(text, cited, *facts, dropped=(), vetoed=(), contradicting=(), given="", **more):
    """Return the statement, and the standing of the value asked if there is one."""
    findings = [*(each for f in facts for each in f.findings), *dropped]
    assessment = Assessment(Evidence(findings=findings, vetoed=vetoed), facts, **more)
    said = Supported(text, tuple(cited), tuple(each.quote for each in cited))
    labels = Labels(assessment, [said], contradicting, given)
    return labels.statements[said], next(iter(standings(labels)), None)


def rivals(trust):
    return [(rival.relation, rival.value) for rival in trust.rivals]


def marks(statement):
    return [(statement.text[: m.end].split()[-1], m.label) for m in statement.marks]


OPENED = "The Tarn viaduct opened on 30 May 2017."
OPENINGS = {"a": "The fair opens on 4 May or 5 May.", "b": "Expect it on 4 May, or else 5 May."}
A, B, C = map(length, "abc")
OTHER, NEAR = length("x", "2,640"), length("y", "2,470")


def test_two_independent_quotes_confirm_and_no_more_are_cited():
    statement, trust = labelled(FACT, [A, B, C], fact([A, B, C]))
    assert (statement.label, statement.quotes, statement.marks) == (
        "confirmed",
        (A.quote, B.quote),
        (),
    )
    assert (trust.value, trust.label, trust.rivals) == ("2,460 metres", "confirmed", ())


@pytest.mark.parametrize("asked", [True, False])
@pytest.mark.parametrize(
    ("text", "value", "other", "its_value"),
    [
        (OPENED, "30 May 2017", "It opened in 2017.", "2017"),
        (OPENED, "30 May 2017", "It opened in May 2017.", "May 2017"),
        (OPENED, "30 May 2017", "It opened in 2017.", "30 May 2017"),
        (OPENED, "30 May 2017", "It opened on 31 May 2017.", "31 May 2017"),
        ("The Tarn viaduct has 65 cables.", "65", "It has over 60 cables.", "over 60"),
        ("The Tarn viaduct has 60 cables.", "60", "It has over 60 cables.", "over 60"),
        ("The Tarn viaduct has 65 cables.", "65", "It has dozens of cables.", "dozens"),
        (FACT, "2,460 metres", "It is about 2,500 metres long.", "about 2,500 metres"),
        (FACT, "2,460 metres", "The Tarn viaduct is 2,460 feet long.", "2,460 feet"),
        (FACT, "2,460 metres", "The Tarn viaduct is very long.", "very long"),
        (FACT, "2,460 metres", "The Orb viaduct is 2,460 metres long.", "2,460 metres"),
        ("Microsoft bought 500 bitcoin.", "500", "MicroStrategy bought 500 bitcoin.", "500"),
        ("Acme costs $14 a month.", "$14 a month", "Acme costs $14 a year.", "$14 a year"),
        ("Acme costs $14.", "$14", "Acme costs €14.", "€14"),
        ("Acme has 60 staff.", "60", "Acme has up to 60 staff.", "up to 60"),
        ("Acme has 60 staff.", "60", "Acme has 60 to 90 staff.", "60 to 90"),
        ("Acme costs $14 a seat.", "$14", "Bolt costs $14 a seat.", "$14"),
        ("Acme costs $14–79.", "$14–79", "Acme costs $24–129.", "$24–129"),
        ("It was built by Ada Roux.", "Ada Roux", "It was built by Ada Okafor.", "Ada Okafor"),
        ("It was built by Ada Roux.", "Ada Roux", "It was built by an engineer.", "an engineer"),
    ],
)
def test_a_wrong_grouping_never_confirms(text, value, other, its_value, asked):
    both = [on("a", text, value), on("b", other, its_value)]
    statement, trust = labelled(text, both, fact(both, asked=asked))
    assert "confirmed" not in (statement.label, trust and trust.label)


@pytest.mark.parametrize(
    ("text", "value", "other"),
    [
        (FACT, "2,460 metres", "Das Viadukt über den Tarn ist 2.460 Meter lang."),
        (FACT, "2,460 metres", "It runs for 2460 m."),
        (OPENED, "30 May 2017", "Opening day was May 30, 2017."),
        ("The Tarn viaduct opened in 2017.", "2017", "It opened on 30 May 2017."),
        ("The Tarn viaduct has over 60 cables.", "over 60", "It has more than 60 cables."),
        ("It was built by Ada Roux.", "Ada Roux", "Its engineer was Ada Roux."),
        ("Prices start at $14.", "$14", "Plans begin at $14."),
        ("Standing desks help backs.", "yes", "Back pain eased in those who stood."),
    ],
)
def test_the_same_value_in_other_words_confirms(text, value, other):
    both = [on("a", text, value), on("b", other)]
    statement, trust = labelled(text, both, fact(both))
    assert (statement.label, trust.label) == ("confirmed", "confirmed")


def test_a_figure_that_only_the_user_gave_is_never_confirmed():
    both = [on(site, "The Pro plan is cheap.", "cheap") for site in "ab"]
    statement, trust = labelled("The Pro plan costs $9.", both, fact(both), given="Is Pro $9?")
    assert "confirmed" not in (statement.label, trust.label)


def test_pages_that_repeat_one_report_count_once():
    origins = {A.quote: A.quote, B.quote: A.quote}
    assert labelled(FACT, [A, B], fact([A, B]), origins=origins)[1].label == "unconfirmed"
    assert labelled(FACT, [A, B, C], fact([A, B, C]), origins=origins)[1].label == "confirmed"


def test_first_hand_is_no_second_site():
    _, trust = labelled(FACT, [A], fact([A]), first_hand=frozenset([A]))
    assert (trust.label, trust.first_hand) == ("unconfirmed", True)


def test_each_value_of_a_sentence_has_its_own_label():
    piers = on("c", "The Tarn viaduct has 7 piers.", "7", direct=False)
    text = "The Tarn viaduct is 2,460 metres long and has 7 piers."
    statement, trust = labelled(text, [A, B, piers], fact([A, B]), Fact.of(piers))
    assert (trust.label, statement.label) == ("confirmed", "unconfirmed")
    assert marks(statement) == [("7", "unconfirmed")]


def test_a_lone_name_is_marked_and_a_range_has_one_mark():
    built = on("a", "The pier was built by Ada Roux.", "Ada Roux")
    assert marks(labelled(built.claim, [built], Fact.of(built))[0]) == [("Roux", "unconfirmed")]
    price = on("a", "Tolls are $14–79.", "$14–79")
    assert marks(labelled(price.claim, [price], Fact.of(price))[0]) == [("$14–79", "unconfirmed")]


@pytest.mark.parametrize("standing", ["agreed", "disputed"])
def test_one_against_one_is_a_dispute_whatever_the_assessor_calls_it(standing):
    statement, trust = labelled(FACT, [A], fact([A], [OTHER], standing=standing))
    assert (statement.label, rivals(trust)) == ("disputed", [("differs", "2,640 metres")])


def test_one_stray_page_is_printed_and_does_not_undermine_two():
    _, trust = labelled(FACT, [A, B], fact([A, B], [OTHER], standing="disputed"))
    assert (trust.label, rivals(trust)) == ("confirmed", [("differs", "2,640 metres")])
    second = length("z", "2,640")
    assert labelled(FACT, [A, B], fact([A, B], [OTHER, second]))[1].label == "disputed"


@pytest.mark.parametrize(
    "facts",
    [
        [fact([A, B, OTHER])],
        [fact([A, B]), Fact.of(OTHER)],
        [fact([A, B], [OTHER], standing="scope")],
        [fact([A, B], [OTHER], standing="changed")],
    ],
    ids=["in the same value", "in another fact", "as another scope", "as older"],
)
def test_a_direct_answer_that_differs_is_printed_wherever_the_assessor_put_it(facts):
    (rival,) = labelled(FACT, [A, B], *facts)[1].rivals
    assert (rival.statement.quotes, rival.is_told) == ((OTHER.quote,), False)


def test_a_rival_that_is_only_cited_has_not_been_told():
    both = fact([A], [OTHER], standing="disputed")
    assert not labelled(FACT, [A, OTHER], both)[1].rivals[0].is_told
    text = "The Tarn viaduct is 2,460 metres long, or 2,640 metres by another count."
    assert labelled(text, [A, OTHER], both)[1].rivals[0].is_told


@pytest.mark.parametrize(
    "aside",
    [
        {"dropped": [OTHER], "contradicting": [OTHER]},
        {"vetoed": [Proposal(quote="?", claim="?", value="2,640 metres", direct=True)]},
    ],
)
def test_a_direct_answer_that_was_set_aside_withholds_confirmed(aside):
    statement, trust = labelled(FACT, [A, B], fact([A, B]), **aside)
    assert (statement.label, trust.label, trust.is_withheld) == ("unconfirmed", "unconfirmed", True)


def test_what_was_set_aside_and_agrees_or_is_no_answer_withholds_nothing():
    vetoed = [Proposal(quote="?", claim="?", value="2,460 m", direct=True)]
    dropped = [C, length("x", "2,640", direct=False)]
    _, trust = labelled(FACT, [A, B], fact([A, B]), dropped=dropped, vetoed=vetoed)
    assert (trust.label, trust.rivals) == ("confirmed", ())


def test_a_rival_without_figures_needs_the_assessor_or_the_verifier():
    ours, theirs = on("a", "It is by Eiffage.", "Eiffage"), on("b", "It is by Vinci.", "Vinci")
    apart = fact([ours]), Fact.of(theirs)
    assert labelled(ours.claim, [ours], *apart)[1].label == "unconfirmed"
    assert labelled(ours.claim, [ours], *apart, contradicting=[theirs])[1].label == "disputed"
    opposed = fact([ours], [theirs], standing="disputed")
    assert labelled(ours.claim, [ours], opposed)[1].label == "disputed"


@pytest.mark.parametrize("standing", ["agreed", "disputed"])
def test_amounts_within_five_percent_confirm_their_range(standing):
    _, trust = labelled(FACT, [A], fact([A], [NEAR], standing=standing))
    assert (trust.label, rivals(trust)) == ("confirmed", [("near", "2,470 metres")])


def test_what_is_counted_may_have_two_names():
    ours = on("a", "There are 412 Norvane Grill restaurants.", "412 Norvane Grill restaurants")
    theirs = on("b", "Norvane Grill has 420 stores.", "420 stores")
    _, trust = labelled(ours.claim, [ours], fact([ours], [theirs]), given="Norvane Grill?")
    assert (trust.label, rivals(trust)) == ("confirmed", [("near", "420 stores")])


@pytest.mark.parametrize(("a", "b"), [("30 May 2017", "31 May 2017"), ("2017", "2018")])
def test_dates_are_never_near(a, b):
    ours, theirs = on("a", f"It opened: {a}.", a), on("b", f"It opened: {b}.", b)
    assert labelled(ours.claim, [ours], fact([ours], [theirs]))[1].label == "disputed"


def test_a_near_amount_from_the_same_site_confirms_nothing():
    near = length("news.a", "2,470")
    assert labelled(FACT, [A], fact([A], [near]))[1].label == "unconfirmed"


def test_an_older_value_is_no_dispute_unless_the_answer_uses_it():
    changed = fact([A], [OTHER], standing="changed")
    _, current = labelled(FACT, [A], changed)
    assert (current.label, rivals(current)) == ("unconfirmed", [("older", "2,640 metres")])
    _, stale = labelled(OTHER.claim, [OTHER], changed)
    assert (stale.label, rivals(stale)) == ("disputed", [("newer", "2,460 metres")])


def test_another_sentence_of_a_page_that_repeats_a_report_is_no_second_source():
    noted = on("b", "A survey measured the viaduct.")
    origins = {A.quote: A.quote, noted.quote: A.quote}
    assert labelled(FACT, [A, B], fact([A, B]), origins=origins)[1].label == "unconfirmed"


@pytest.mark.parametrize("texts", [["It is already open.", OPENED], ["It is already open."]])
def test_a_sentence_without_the_value_does_not_confirm_it(texts):
    both = (on("a", OPENED, "30 May 2017"), on("b", "The Tarn viaduct opened in 2017.", "2017"))
    said = [Supported(text, both, tuple(each.quote for each in both)) for text in texts]
    (trust,) = standings(Labels(Assessment(Evidence(findings=both), [fact(both)]), said, (), ""))
    assert (trust.label, trust.statement.text) == ("unconfirmed", texts[-1])


@pytest.mark.parametrize("is_grouped", [True, False])
@pytest.mark.parametrize(
    ("other", "label"),
    [
        ("It was run on Sunday, November 3.", "unconfirmed"),
        ("It is on November's first Sunday.", "confirmed"),
    ],
)
def test_the_names_in_a_phrase_do_not_confirm_the_phrase(other, label, is_grouped):
    ours = on("a", "It is held on the first Sunday of November.", "first Sunday of November")
    theirs = on("b", other, direct=False)
    facts = [fact([ours, theirs])] if is_grouped else [fact([ours]), Fact.of(theirs)]
    statement, trust = labelled(ours.claim, [ours, theirs], *facts)
    assert (trust.value, trust.label, statement.label) == (ours.value, label, label)


@pytest.mark.parametrize("value", ["Ada Roux (58 bridges)", "Ada Roux, 58 bridges"])
def test_the_line_is_for_the_value_asked_and_not_for_a_figure_beside_it(value):
    ours = on("a", "The record is held by Ada Roux, with 58 bridges.", value)
    theirs = on("b", "The record is 58 bridges.", "58 bridges")
    _, trust = labelled(ours.claim, [ours, theirs], fact([ours, theirs]))
    assert (trust.value, trust.label) == ("Ada Roux", "unconfirmed")


@pytest.mark.parametrize(("day", "label"), [(5, "confirmed"), (12, "unconfirmed")])
def test_a_weekday_does_not_stand_for_its_date(day, label):
    ours = on("a", "The fair opens on Thursday, September 5.", "Thursday, September 5")
    theirs = on("b", f"Come on Thursday, September {day} for its opening.", direct=False)
    _, trust = labelled(ours.claim, [ours, theirs], fact([ours, theirs]))
    assert trust.label == label
    assert "September 5" in trust.value


def test_each_side_of_a_dispute_is_credited_only_to_its_own_pages():
    toll = on("t", "The toll is €9.", "€9", direct=False)
    text = "It is 2,460 metres or 2,640 metres long, and the toll is €9."
    lengths = fact([A], [OTHER], standing="disputed", asked=False)
    statement, standing = labelled(text, [A, OTHER, toll], lengths, Fact.of(toll))
    cite = Citations([statement], {}).marks
    said = dispute(standing, standing.rivals, partial(languages.phrase, "en"), cite)
    assert "".join(span.text for span in said).endswith(
        "2,460 metres [1]. One other page says 2,640 metres [2]."
    )


def test_a_limit_confirms_what_every_reader_took_for_a_limit():
    ours = on("a", "Tremors register up to mB=5.5 there.", "up to 5.5")
    theirs = on("b", "Tremors register up to 5.5 on that scale.", "up to 5.5")
    both = fact([ours, theirs], asked=False)
    assert marks(labelled("Tremors can reach 5.5.", [ours, theirs], both)[0]) == [
        ("5.5", "confirmed")
    ]


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("It is a third-party toll.", "It is dear."),
        ("It was copied in the US.", "The United States has one too."),
        ("It was copied in the United States.", "The U.S. has one too."),
    ],
)
def test_trivia_and_another_form_of_a_name_get_no_mark(text, other):
    ours, theirs = on("a", text), on("b", other)
    assert labelled(text, [ours, theirs], Fact.of(ours), Fact.of(theirs))[0].marks == ()


def test_only_the_disputed_part_of_a_value_is_marked_as_disputed():
    ours, theirs = (
        on(site, f"The toll was {toll} in 2019.", f"{toll} in 2019")
        for site, toll in (("a", "$9"), ("b", "$14"))
    )
    statement, _ = labelled(ours.claim, [ours], fact([ours], [theirs], asked=False))
    assert marks(statement) == [("$9", "disputed"), ("2019", "unconfirmed")]


def test_an_amount_that_the_answer_does_not_give_is_in_no_dispute():
    both = fact([A], [OTHER], standing="disputed", asked=False)
    statement, trust = labelled("It is a long viaduct.", [A], both)
    assert (statement.label, trust) == ("unconfirmed", None)


@pytest.mark.parametrize(("speaker", "label"), [("", "unconfirmed"), ("Bolt", "disputed")])
def test_two_amounts_in_one_pages_own_voice_are_two_plans(speaker, label):
    page = on("a", "The base trim costs $30,000. The top trim costs $45,000.")
    base, top = (
        page.model_copy(
            update={"quote": page.quote.model_copy(update=span), "value": price, "speaker": who}
        )
        for span, price, who in (({"end": 28}, "$30,000", ""), ({"start": 29}, "$45,000", speaker))
    )
    assert labelled(base.quote.text, [base], fact([base], [top], asked=False))[0].label == label


@pytest.mark.parametrize("standing", ["scope", "changed"])
def test_an_old_or_scoped_answer_is_a_value_and_a_quote_only_if_it_contradicts(standing):
    ours, named = on("a", "It is by Eiffage.", "Eiffage"), on("b", "It is by Vinci.", "Vinci")
    vague = on("c", "A group of firms built it.", "a consortium")
    facts = fact([ours], [named], [vague], standing=standing)
    assert [r.value for r in labelled(ours.claim, [ours], facts)[1].rivals] == ["Vinci"]
    assert len(labelled(ours.claim, [ours], facts, contradicting=[vague])[1].rivals) == 2


def test_one_quote_speaks_for_the_opposing_stances():
    ours, *theirs = (
        on(site, f"It is {view}.", view)
        for site, view in zip("abc", ("fine", "dull", "ugly"), strict=True)
    )
    views = fact([ours], *([each] for each in theirs), standing="disputed")
    (rival,) = labelled(ours.claim, [ours], views)[1].rivals
    assert rival.statement.quotes == tuple(each.quote for each in theirs)


def test_an_answer_that_both_judges_set_aside_is_printed_and_withholds_nothing():
    _, trust = labelled(FACT, [A, B], fact([A, B]), dropped=[OTHER])
    assert (trust.label, rivals(trust)) == ("confirmed", [("doubt", "2,640 metres")])


def test_a_doubt_on_the_value_asked_leaves_the_other_values_of_its_quotes_alone():
    both = [on(site, text, "4 May or 5 May") for site, text in OPENINGS.items()]
    stale = on("x", "It opens on 19 June.", "19 June")
    opening = Fact("Fair", "opening", (Value("4 May", tuple(both)),), asked=True)
    assessment = Assessment(Evidence(findings=[*both, stale]), [opening])
    quotes = tuple(each.quote for each in both)
    said = [Supported(t, tuple(both), quotes) for t in ("It opens on 4 May.", "Or on 5 May.")]
    labels = Labels(assessment, said, [stale], "")
    assert standings(labels)[0].is_withheld
    assert marks(labels.statements[said[1]]) == [("May", "confirmed")]


@pytest.mark.parametrize(
    ("speaker", "label"), [("Tarnrail's archive", "unconfirmed"), ("Ada Roux", "confirmed")]
)
def test_a_page_that_credits_the_other_site_is_no_second_source(speaker, label):
    both = [
        finding(FACT, "http://tarnrail.com/", "2,460 metres", True),
        on("b", "It runs for 2,460 metres.", "2,460 metres").model_copy(
            update={"speaker": speaker}
        ),
    ]
    for cited in (both, both[::-1]):
        assert labelled(FACT, cited, fact(cited))[1].label == label


@pytest.mark.parametrize("standing", ["scope", "changed"])
def test_one_old_or_scoped_value_speaks_for_those_that_contradict_nothing(standing):
    third = length("z", "3,100")
    facts = fact([A], [OTHER], [third], standing=standing)
    assert [r.value for r in labelled(FACT, [A], facts)[1].rivals] == ["2,640 metres"]
    assert len(labelled(FACT, [A], facts, contradicting=[third])[1].rivals) == 2
    text = "The Tarn viaduct is 2,460 metres long, and 3,100 metres with its old ramps."
    (rival,) = labelled(text, [A, third], facts)[1].rivals
    assert (rival.value, rival.is_told) == ("3,100 metres", True)


@pytest.mark.parametrize(("metres", "is_told"), [("2,640", True), ("3,100", False)])
def test_a_rival_is_told_from_a_quote_that_stands_under_another_fact(metres, is_told):
    view = on("v", f"It is worth a visit, at {metres} metres.", "worth a visit", direct=False)
    values = Value(A.value, (A,)), Value(OTHER.value, (OTHER,), shared=(view,))
    facts = [Fact("Tarn viaduct", "length", values, "disputed"), Fact.of(view)]
    said = [Supported(each.claim, (each,), (each.quote,)) for each in (view, A)]
    (trust,) = standings(
        Labels(Assessment(Evidence(findings=[A, OTHER, view]), facts), said, (), "")
    )
    assert [rival.is_told for rival in trust.rivals] == [is_told]


@pytest.mark.parametrize(
    ("text", "value", "before"),
    [
        ("It has mute swans, Canada geese and owls.", "Canada geese, owls", "geese"),
        ("It was Ada Roux who built it.", "Ada Roux", "Roux"),
        ("It has a 14-day trial.", "14-day", "14-day"),
        ("It is a two-player game.", "", "two-player"),
    ],
)
def test_a_mark_splits_no_word_and_no_value(text, value, before):
    ours = on("a", text, value)
    assert marks(labelled(text, [ours], Fact.of(ours))[0]) == [(before, "unconfirmed")]
