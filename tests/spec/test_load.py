import pytest

from reportgen import InputError
from reportgen.spec import load_spec


@pytest.fixture
def load(tmp_path):
    def loaded(content):
        (tmp_path / "s.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_spec(tmp_path / "s.toml")

    return loaded


def test_every_problem_is_reported_with_its_place(load):
    with pytest.raises(InputError) as refusal:
        load(
            'se = "HC9"\ntitel = "a"\n'
            '[[model]]\nname = "a"\nformula = "y ~ x"\nclustr = "g"\n[[model]]'
        )
    assert str(refusal.value).splitlines()[0] == "4 problems:"
    for expected in ("se: ", "Did you mean 'title'", "model #1.clustr", "model #2.name"):
        assert expected in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[data]\npath = "a"\nfocus = ["x"]', "above the first"),
        ('time = "date"', "belongs in the 'data' table"),
        ('[model]\nname = "a"', "double brackets"),
        ('[[lasso]]\nformula = "y ~ ."\nrules = "cv"', r"such as \['cv'\]"),
        ("title = “a”", "line 1.*straight quotes"),
        ('title = "表"'.encode("cp932"), "Save it as UTF-8"),
        ("x = " + "[" * 5000, "not valid TOML"),
    ],
)
def test_common_slips_get_their_remedy(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_a_spec_saved_by_notepad_loads_with_paths_beside_it(load, tmp_path):
    assert load('\ufeff[data]\r\npath = "d.csv"\r\n').data.path == tmp_path / "d.csv"
