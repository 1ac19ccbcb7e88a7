import io

import pdfplumber
import pytest
from support.writers import document, full_document, rendered

from reportgen.errors import InputError


def folder_with(tmp_path, **files):
    folder = tmp_path / "house"
    folder.mkdir()
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    return folder


@pytest.mark.parametrize("opening", ["", '{% extends "reportgen/report.html" %}'])
def test_a_block_replaces_ours_and_the_rest_stays(tmp_path, opening):
    page = """
    {% block masthead %}<p>Draft: {{ document.title }}</p>{{ super() }}{% endblock %}
    {% block table %}{{ super() }}<p>Source of {{ table.label }}</p>{% endblock %}
    {% block footer %}{% include "legal.html" %}{% endblock %}
    """
    folder = folder_with(tmp_path, report_html=opening + page, legal_html="Views are our own.")
    report = full_document(templates=folder)
    html = rendered(report, "html").decode()
    pdf = "".join(
        p.extract_text() for p in pdfplumber.open(io.BytesIO(rendered(report, "pdf"))).pages
    )
    for text in ("Draft: Returns", "Research Department", "Source of Table 2", "Views are our own"):
        assert text in html and text in pdf


def test_values_are_escaped_and_files_are_embedded(tmp_path):
    page = '{% block preface %}<b>{{ document.title }}</b>{{ asset("a.svg") }}{% endblock %}'
    folder = folder_with(tmp_path, report_html=page, a_svg="abc", style_css="h1 > b {color:red}")
    html = rendered(document(title="<i>", templates=folder), "html").decode()
    assert "<b>&lt;i&gt;</b>data:image/svg+xml;base64,YWJj" in html
    assert "h1 > b {color:red}</style>" in html


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{% if %}", "Expected an expression"),
        ("{{ titel }}", "'titel' is undefined"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ 1 | nofilter }}", "No filter named"),
        ("{{ document.__class__.__init__ }}", "unsafe"),
        ("{{ document.templates.parent }}", "unsafe"),
        ("{{ document['templates'].parent }}", "unsafe"),
        ("{{ say.__globals__ }}", "unsafe"),
        ('{% include "../outside.txt" %}', "not a file in the template folder"),
        ('{{ asset("../outside.txt") }}', "not a file in the template folder"),
    ],
)
def test_a_mistake_names_the_template_and_line(tmp_path, line, cause):
    (tmp_path / "outside.txt").write_text("private")
    folder = folder_with(tmp_path, report_html=f"{{% block footer %}}\n{line}\n{{% endblock %}}")
    with pytest.raises(InputError, match=f"house.report.html, line 2: .*{cause}"):
        rendered(document(templates=folder), "html")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"report_html": "{% block foter %}{% endblock %}"}, "line 1: .*Did you mean 'footer'"),
        ({"report_html": "<p>Hello</p>"}, "line 1: text outside a block"),
        ({"reprot_html": ""}, "not a folder with a report.html or a style.css"),
        (
            {
                "report_html": "{% block head %}{% include 'a.html' %}{% endblock %}",
                "a_html": "\n{{",
            },
            "a.html, line 2",
        ),
    ],
)
def test_nothing_in_the_folder_is_silently_ignored(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        rendered(document(templates=folder_with(tmp_path, **files)), "html")


def test_a_users_macro_replaces_ours_and_can_call_it(tmp_path):
    (tmp_path / "tables.html").write_text(
        '{% import "reportgen/tables.html" as ours %}{% macro cell(cell) %}'
        '{% if cell.value and cell.value < 0 %}<td class="loss">{{ cell.text }}</td>'
        "{% else %}{{ ours.cell(cell) }}{% endif %}{% endmacro %}"
    )
    page = rendered(full_document(templates=tmp_path), "html").decode()
    assert '<td class="loss">−0.500</td>' in page and ">9.500</td>" in page
    (tmp_path / "tables.html").write_text("{% macro cel(cell) %}{% endmacro %}")
    with pytest.raises(InputError, match=r"no macro 'cel'.*'cell'"):
        rendered(full_document(templates=tmp_path), "html")
