from hypothesis import given, strategies as st

from dagcheck.graph.statement import Statement, parse_statement

names = st.text(st.sampled_from("ab_|,\"' \\⊥“”\n"), min_size=1, max_size=6)


@given(st.lists(names, min_size=2, max_size=5, unique=True))
def test_a_printed_statement_reads_back_the_same(chosen):
    statement = Statement(tuple(chosen[:1]), tuple(chosen[1:3]), tuple(chosen[3:]))
    assert parse_statement(str(statement)) == statement


def test_only_names_that_need_quotes_get_them():
    assert str(Statement(("weight, kg",), ("body mass",), ("m",))) == '"weight, kg" _||_ body mass | m'
