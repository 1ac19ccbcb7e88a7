from reportgen.report.document import Bullets, Code, Heading, Paragraph, Span, Table
from reportgen.report.sections.commentary import commentary_blocks


def text_of(spans):
    return "".join(span.text for span in spans)


def only_paragraph(markdown):
    (block,) = commentary_blocks(markdown, "Title")
    return block.text


def test_markdown_becomes_blocks():
    blocks = commentary_blocks("## Why\n\nText.\n\n1. a\n2. b\n\n> Said.\n\n    x = 1\n", "T")
    assert [type(block) for block in blocks] == [Heading, Paragraph, Bullets, Paragraph, Code]
    assert blocks[2].ordered
    assert blocks[3] == Paragraph((Span("Said."),), role="quote")
    assert blocks[4] == Code("x = 1")


def test_styles_nest():
    assert only_paragraph("**a *b*** `c`") == (
        Span("a ", strong=True),
        Span("b", strong=True, emphasis=True),
        Span(" "),
        Span("c", code=True),
    )


def test_raw_html_stays_text():
    html = "<script>alert(1)</script> <b>x</b>"
    assert only_paragraph(html) == (Span(html),)


def test_an_image_leaves_only_its_description():
    assert only_paragraph("![A map](map.png)") == (Span("A map"),)


def test_only_web_mail_and_inner_links_are_kept():
    spans = only_paragraph("[a](https://example.org) [b](#lasso) [c](notes.txt) [d](ftp://x)")
    assert [span.link for span in spans if span.link] == ["https://example.org", "#lasso"]
    assert text_of(spans) == "a b c d"


def test_a_line_break_is_a_space_except_in_japanese():
    assert text_of(only_paragraph("one\ntwo")) == "one two"
    assert text_of(only_paragraph("賃金は\n上がる")) == "賃金は上がる"


def test_an_inner_list_loses_no_words():
    (bullets,) = commentary_blocks("- a\n  - b\n  - c\n- d", "T")
    assert [text_of(item.text) for item in bullets.items] == ["a – b – c", "d"]


def test_a_table_takes_the_heading_above_as_its_caption():
    (table,) = commentary_blocks("### Earlier work\n\n| Study | b |\n|---|--:|\n| X | 0.07 |", "T")
    assert isinstance(table, Table)
    assert (table.caption, table.align) == ("Earlier work", "ld")
    assert [cell.text for cell in table.body[0].rows[0]] == ["X", "0.07"]
