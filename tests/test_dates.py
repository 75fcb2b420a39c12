from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom.core.periods import between, period_of
from factloom.errors import UsageError
from factloom.text.dates import date_in_file_name, find_dates, read_date


@pytest.mark.parametrize(
    ("value", "bound"),
    [
        (2023, "2023"),
        ("476", "0476"),
        (date(2023, 1, 15), "2023-01-15"),
        (datetime(2023, 1, 15, 9, 30), "2023-01-15T09:30:00Z"),
        ("2023-01", "2023-01"),
        ("2023-12-03T21:49:04+02:00", "2023-12-03T19:49:04Z"),
        ("2023-12-03T21:49:04.250000Z", "2023-12-03T21:49:04.250000Z"),
        ("2023-05-08 13:56", "2023-05-08T13:56:00Z"),
        ("8 May 2023 at 1:56 pm", "2023-05-08T13:56:00Z"),
        ("20230115T093000Z", "2023-01-15T09:30:00Z"),
        (20230115, "2023-01-15"),
        ("2023/01/15", "2023-01-15"),
        ("January 2023", "2023-01"),
        ("15 Jan 2023", "2023-01-15"),
        ("Jan. 15th, 2023", "2023-01-15"),
        ("Sun, 15 Jan 2023 09:30:00 -0500", "2023-01-15T14:30:00Z"),
        ("Sun, 15 Jan 2023 09:30:00 EST", "2023-01-15T14:30:00Z"),
        ("03.04.2025", "2025-04-03"),
        ("25/03/2025", "2025-03-25"),
        ("03/25/2025", "2025-03-25"),
    ],
)
def test_a_value_is_read_with_its_precision(value: object, bound: str) -> None:
    assert read_date(value) == bound


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("soon", "cannot read 'soon'"),
        (None, "cannot read"),
        (True, "cannot read"),
        ("2023-02-30", "does not exist"),
        ("2023-00", "does not exist"),
        (0, "does not exist"),
        ("0001-01-01T00:00+05:00", "does not exist"),
        ("03/04/2025", "ambiguous; write it as 2025-03-04 or 2025-04-03"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(value: object, cause: str) -> None:
    with pytest.raises(UsageError, match=cause):
        read_date(value)


@pytest.mark.parametrize(
    ("name", "bound"),
    [
        ("2024-03-05-notes.md", "2024-03-05"),
        ("notes_20240305.txt", "2024-03-05"),
        ("report-2024-03.md", "2024-03"),
        ("minutes 5 March 2024.txt", "2024-03-05"),
        ("invoice-2041.txt", None),
        ("2024-02-31.md", None),
        ("order-120240305.txt", None),
    ],
)
def test_a_file_name_gives_a_date_only_with_a_month(name: str, bound: str | None) -> None:
    assert date_in_file_name(name) == bound


@pytest.mark.parametrize(
    ("text", "words", "first", "last"),
    [
        ("It opened on 4 March 2019.", "4 March 2019", "2019-03-04", "2019-03-04"),
        ("It opened on March 4, 2019.", "March 4, 2019", "2019-03-04", "2019-03-04"),
        ("In 1998 sales rose.", "1998", "1998", "1998"),
        ("Sales rose in Q2 2021.", "Q2 2021", "2021-04", "2021-06"),
        ("It grew in the 1990s.", "1990s", "1990", "1999"),
        ("She played in 1998–03.", "1998–03", "1998", "2003"),
        ("She left yesterday.", "yesterday", "2024-01-09", "2024-01-09"),
        ("She left last month.", "last month", "2023-12", "2023-12"),
        ("She left last week.", "last week", "2024-01-01", "2024-01-07"),
        ("She left last Friday.", "last Friday", "2024-01-05", "2024-01-05"),
        ("She left two years ago.", "two years ago", "2022", "2022"),
        ("She left in March.", "March", "2023-03", "2023-03"),
        ("She will leave in March.", "March", "2024-03", "2024-03"),
        ("She left in January last year.", "January last year", "2023-01", "2023-01"),
    ],
)
def test_a_date_in_prose_is_found(text: str, words: str, first: str, last: str) -> None:
    [found] = find_dates(text, "2024-01-10T08:00:00Z")
    assert (text[found.start : found.end], found.first, found.last) == (words, first, last)


@pytest.mark.parametrize(
    "text",
    ["It runs Server 2019.", "It cost $1999.", "It hired 2000 workers.", "We met Theresa May.", "In the last year"],
)
def test_quantities_and_names_are_not_dates(text: str) -> None:
    assert find_dates(text, "2024-01-10") == []


def test_a_relative_date_needs_a_reference_as_fine_as_itself() -> None:
    assert find_dates("last year") == []
    assert [found.first for found in find_dates("yesterday, last month and last year", "2024")] == ["2023"]


_PIECES = ["2023", "0000", "31", "1", "-", "/", ".", " ", "May", "ſep", "last ", "year", " ago", "T", ":", "Z", "٣"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text() | st.lists(st.sampled_from(_PIECES)).map("".join), st.sampled_from(["0001-01-01", "9999-12-31"]))
def test_any_text_gives_real_bounds_or_a_usage_error(text: str, reference: str) -> None:
    for found in find_dates(text, reference):
        period = between(found.first, found.last)
        assert period.start < period.stop
    try:
        bound = read_date(text)
    except UsageError:
        return
    assert period_of(bound)
