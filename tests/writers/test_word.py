import io

import docx
from support.writers import coefficients, document, full_document, rendered


def opened(report):
    return docx.Document(io.BytesIO(rendered(report, "docx")))


def test_headings_lists_links_and_pictures_are_words_own():
    file = opened(full_document(paper="Letter"))
    styled = [(paragraph.style.name, paragraph.text) for paragraph in file.paragraphs]
    assert ("Title", "Returns to schooling") in styled
    assert ("Heading 1", "2  Comparison") in styled
    assert ("Heading 2", "How to read it") in styled
    assert ("List Bullet", "Schooling pays. See Table 2.") in styled
    (reference,) = file.element.xpath("//w:instrText[starts-with(., 'REF')]/text()")
    start = f"//w:bookmarkStart[@w:name='{reference.split()[1]}']"
    marked = file.element.xpath(f"{start}/../w:bookmarkEnd/preceding-sibling::*//w:t/text()")
    assert marked == ["Table ", "2"]
    counters = file.element.xpath("//w:instrText[starts-with(., 'SEQ')]/text()")
    assert [counter.split()[1] for counter in counters] == ["Table", "Figure", "Table"]
    assert file.element.xpath("//wp:docPr/@descr") == ["A curve that peaks"]
    assert file.sections[0].page_width.inches == 8.5


def test_a_wide_table_is_split_with_repeating_headers_and_whole_pairs():
    tables = opened(document(coefficients(14, 40, groups=[("OLS", 14)]))).tables
    assert [len(table.columns) for table in tables] == [8, 8]
    for table in tables:
        rows = table._tbl.tr_lst
        assert [bool(row.xpath("w:trPr/w:tblHeader")) for row in rows[:4]] == [True] * 3 + [False]
        assert rows[0].xpath(".//w:gridSpan/@w:val") == ["7"]
        assert [bool(row.xpath(".//w:keepNext")) for row in rows[9:13]] == [True, False] * 2
