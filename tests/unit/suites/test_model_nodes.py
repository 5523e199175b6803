"""The locales that a model's nodes open."""

import pytest
from onnx import parser

from ort_parity.core.values.onnx_protos import pb
from ort_parity.suites.model_nodes import named_locales

DEFAULT = "en_US.UTF-8"


def locales_in(body, functions=""):
    text = f'<opset_import: ["": 21]> g (string[1] x, bool c) => (string[1] y) {{ {body} }} {functions}'
    return named_locales(pb.ModelProto.FromString(parser.parse_model(text).SerializeToString()))


@pytest.mark.parametrize(
    ("attributes", "locales"),
    [
        ("", (DEFAULT,)),
        ('<locale = "tr_TR">', ("tr_TR",)),
        ('<locale = "">', ()),
        ('<is_case_sensitive = 1, case_change_action = "NONE">', ()),
        ('<is_case_sensitive = 1, case_change_action = "LOWER">', (DEFAULT,)),
        ('<is_case_sensitive = 1, stopwords = ["a"]>', (DEFAULT,)),
    ],
)
def test_a_node_opens_one_unless_it_has_nothing_to_do(attributes, locales):
    assert locales_in(f"y = StringNormalizer {attributes} (x)") == locales


def test_an_op_of_that_name_in_another_domain_opens_none():
    assert locales_in("y = mine.StringNormalizer (x)") == ()


def test_subgraphs_count():
    branch = 'b () => (string[1] z) {{ z = StringNormalizer <locale = "{}"> (x) }}'
    body = f"y = If <then_branch = {branch.format('de_DE')}, else_branch = {branch.format('fr_FR')}> (c)"
    assert locales_in(body) == ("de_DE", "fr_FR")


def test_a_function_gets_its_locale_from_each_caller_or_from_its_default():
    functions = """
        <domain: "f"> Inner <name: string = "fr_FR"> (x) => (y) { y = StringNormalizer <locale: string = @name> (x) }
        <domain: "f"> Outer <where> (x) => (y) { y = f.Inner <name: string = @where> (x) }
        <domain: "f"> Unused (x) => (y) { y = StringNormalizer (x) }
        <domain: "f"> Endless (x) => (y) { y = f.Endless (x) }
    """
    body = 'a = f.Outer <where = "de_DE"> (x) b = f.Outer (a) y = f.Endless (b)'
    assert locales_in(body, functions) == ("de_DE", "fr_FR")
