"""Spanish is known from `es.toml` alone, so it shows what one language file can do."""

import re
from datetime import UTC, date, datetime

import pytest

from engram.recall.periods import named_period
from engram.text import languages
from engram.text.dates import NAMED_DAYS, happened_on
from engram.understanding.entities import find_entities
from engram.understanding.facts.clauses import clauses
from engram.understanding.facts.profile import find_entries

WEDNESDAY = datetime(2026, 3, 11, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Ayer por la mañana firmé el contrato", "2026-03-10"),
        ("El examen es pasado mañana", "2026-03-13"),
        ("Me mudé hace dos semanas", "2026-02-25"),
        ("Empiezo dentro de 3 días", "2026-03-14"),
        ("Fui al médico el lunes pasado", "2026-03-09"),
        ("Nos vemos el próximo viernes", "2026-03-13"),
        ("Nací el 17 de agosto de 1990", "1990-08-17"),
        ("La tienda abrió el 3 de diciembre", "2025-12-03"),
        ("Corro por la mañana", None),
        ("Nado cada lunes", None),
        ("Cerramos del 3 al 5 de mayo", None),
        ("Fue hace unas dos semanas", None),
        ("I gave Julio 5 tickets", None),
    ],
)
def test_spanish_dates(text, day):
    assert happened_on(text, WEDNESDAY, UTC) == (day and date.fromisoformat(day))


@pytest.mark.parametrize(
    ("question", "period"),
    [
        ("¿Qué hice la semana pasada?", "2026-03-02 2026-03-08"),
        ("¿Qué compré en julio?", "2025-07-01 2025-07-31"),
        ("¿Dónde estuve el fin de semana?", "2026-03-07 2026-03-08"),
        ("¿Qué dije hace tres días?", "2026-03-08 2026-03-08"),
        ("What do I like in Julio's plan?", None),
    ],
)
def test_spanish_periods(question, period):
    found = named_period(question, WEDNESDAY.date())
    assert (found and f"{found.first} {found.last}") == period


@pytest.mark.parametrize(
    ("said", "slots"),
    [
        ("Mi nombre es Lucía", ["name"]),
        ("Llámame Domingo", ["name"]),
        ("Respóndeme siempre en español", ["language"]),
        ("Prefiero respuestas cortas y directas", ["style/length", "style/candour"]),
        ("Pregúntame antes de borrar archivos", ["ask_first"]),
        ("Hola, soy Lucía. Háblame en inglés y sé breve.", ["name", "language", "style/length"]),
        ("Llámame mañana", []),
        ("Sé breve esta vez", []),
        ("Soy Latte", []),
    ],
)
def test_spanish_profile_phrases(said, slots):
    found = find_entries(said, said, clauses(said))
    assert [re.sub("(?<=ask_first).*", "", each.slot) for each in found] == slots


def test_a_month_of_one_language_is_still_a_name_in_another():
    assert find_entities("I had lunch with Julio in March", {}) == ["Julio"]


def test_every_entry_of_every_language_compiles():
    for key in languages.known_keys():
        re.compile(re.sub(r"\?P<\w+>", "", languages.expand(f"<{key}>")))


def test_the_named_days_of_periods_have_a_date():
    listed = languages.by_language("periods.named_days").values()
    assert {name for names in listed for name in names} <= NAMED_DAYS.keys()


def test_an_unknown_key_is_refused():
    with pytest.raises(ValueError, match=r"dates\.moons"):
        languages.expand("<dates.moons>")
