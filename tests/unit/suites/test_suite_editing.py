import tomllib

import pytest

from ort_parity.suites.spec import MODEL_OPTIONS
from ort_parity.suites.suite_editing import with_list_changed

INPUTS = MODEL_OPTIONS["load_inputs"]
ADDED = 'load_inputs = ["new"]\n'
# The added line belongs at the `@`.
LAYOUTS = [
    '[[difference]]\nreason = """\n[[model]]\n"""\n[[model]]\npath = "a"\n@',
    '# Mine\n[[model]]\npath = "a"  # why\n@\n# The next\n[[model]]\npath = "b"\n',
    '[[model]]\npath = "a"\n@[model.atol]\ny = 1\n',
    '[[model]]\npath = "a"\n@atol.y = 1\n',
    '[[model]]\npath = "a"\nval_range = [\n  0,  # low\n  1,\n]\n@\n[[difference]]\nid = "x"\n[[model]]\npath = "b"\n',
    "\ufeff[[ \"model\" ]]\npath = 'a'\natol = { y = 1 }\n@",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_new_key_changes_nothing_else(layout, newline):
    edited = with_list_changed(layout.replace("@", "").replace("\n", newline), 0, INPUTS, [], "new")
    assert edited == layout.replace("@", ADDED).replace("\n", newline)


@pytest.mark.parametrize(
    ("text", "staying", "expected"),
    [
        ('[[model]]\npath = "a"', [], {"load_inputs": ['n"\\é']}),
        ('model = [{ path = "a" }]  # why', [], {"load_inputs": ['n"\\é']}),
        ('[[model]]\npath = "a"\ninputs = "x"  # why\n', [], {"inputs": 'n"\\é'}),
        ('[[model]]\npath = "a"\ninputs = "x"  # why\n', [0], {"inputs": ["x", 'n"\\é']}),
        ('[[model]]\npath = "a"\ninputs = [\n "x",  # why\n "y",\n]\n', [0], {"inputs": ["x", 'n"\\é']}),
        ('[[model]]\npath = "a"\ninputs = { x = [1] }\n', [0], {"inputs": [{"x": [1]}, 'n"\\é']}),
        ('[[model]]\npath = "a"\ninputs.x = [1]\ninputs.y = [1]\n', [0], {"inputs": [{"x": [1], "y": [1]}, 'n"\\é']}),
        ('[[model]]\npath = "a"\n[model.inputs]\nx = [1]\n', [0], {"inputs": [{"x": [1]}, 'n"\\é']}),
        ('[[model]]\npath = "a"\n[[model.inputs]]\nx = [1]\n', [0], {"inputs": [{"x": [1]}, 'n"\\é']}),
    ],
)
def test_every_spelling_of_a_list_can_be_changed(text, staying, expected):
    edited = with_list_changed(text, 0, INPUTS, staying, 'n"\\é')
    assert tomllib.loads(edited) == {"model": [{"path": "a", **expected}]}
    assert edited.count("# why") == text.count("# why")


def test_lines_may_end_in_a_lone_carriage_return():
    assert with_list_changed('[[model]]\rpath = "a"\r', 0, INPUTS, [], "new") == '[[model]]\npath = "a"\n' + ADDED
