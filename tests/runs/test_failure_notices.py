"""What readers are told when a run, a group or a delivery goes wrong."""

import io
import json

import docx
import openpyxl
import pypdf
import pytest
from support.runs import HOOK, MODELS, Project, sample

from reportgen.errors import ReportgenError
from reportgen.runs.batch import workers
from reportgen.runs.delivery import transport
from reportgen.writers.formats import FORMATS

GOOD = sample().to_csv(index=False)
QUERY = 'url_env = "DB"\nquery = "select * from absent"'


def notice_of_failure(project, hook):
    with pytest.raises(ReportgenError):
        project.run()
    return hook.received[-1]["text"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "見つからない"),
        ("", "空である"),
        ("t,y,x,z\n", "空である"),
        ("<html><body>Sign in</body></html>\n", "ウェブページ"),
        (GOOD + "61,2", "途中で切れて"),
        (GOOD + "61,2,3,4,5\n", "セルの数"),
        (GOOD + "61,2,ひみつ,4\n", "数値として読めない"),
        (GOOD.replace("z", "w"), "必要な列"),
        (GOOD + "60,2,3,4\n", "重複"),
        ("t,y,x,z\n1,2,3,4\n2,,4,5\n", "行が足りない"),
        (sample().assign(y=1).to_csv(index=False), "同じ値"),
    ],
    ids=lambda value: None if value is None else str(len(value)),
)
def test_a_japanese_notice_gives_the_cause_in_japanese(tmp_path, hook, data, cause):
    project = Project.make(tmp_path, HOOK, top='language = "ja"', data='time = "t"')
    project.data.unlink()
    if data is not None:
        project.data.write_text(data, "utf-8")
    text = notice_of_failure(project, hook)
    assert cause in text
    assert text.count("詳細（英語）") == 1
    assert "ひみつ" not in text


@pytest.mark.parametrize(
    ("source", "url", "cause"),
    [
        (QUERY, "", "環境変数"),
        (QUERY, "sqlite://", "クエリ"),
        (QUERY, "sqlite:///file:absent.db?uri=true", "接続できない"),
        ('path = "*.csv"', "", "同じ内容"),
        ('path = "study.csv"\n[[data.join]]\npath = "side.txt"\non = "t"', "", "一致する行"),
        ('path = "study.csv"', "", "同名のファイル"),
    ],
)
def test_so_does_one_about_other_sources(tmp_path, hook, monkeypatch, source, url, cause):
    monkeypatch.setenv("DB", url)
    project = Project.make(tmp_path)
    project.path.write_text(f'language = "ja"\n[data]\n{source}\n{MODELS}{HOOK}')
    project.out.mkdir()
    (tmp_path / "copy.csv").write_bytes(project.data.read_bytes())
    (tmp_path / "side.txt").write_text("t,w\n100,1\n101,2\n")
    (project.out / "study.json").write_text("mine")
    assert cause in notice_of_failure(project, hook)


def test_a_last_good_report_is_spoken_of_only_if_there_is_one(tmp_path, hook):
    project = Project.make(tmp_path, HOOK, frame=sample(0))
    assert "last good report" not in notice_of_failure(project, hook)
    project.write_data(sample())
    project.run()
    project.write_data(sample(0))
    assert "last good report" in notice_of_failure(project, hook)


def test_rows_that_damage_leaves_uncounted_are_put_down_to_it(tmp_path):
    project = Project.make(tmp_path)
    project.run()
    (project.archive.run_folder(1) / "snapshots/study.arrow").write_bytes(b"")
    project.write_data(sample(64))
    assert project.changes()[0].endswith("history is damaged.")


def test_a_chat_message_that_is_not_confirmed_goes_once(tmp_path, hook, monkeypatch):
    monkeypatch.setenv("HOOK", f"mmost://127.0.0.1:{hook.server_port}/s3cret-token")
    monkeypatch.setattr(transport, "WEBHOOK_SECONDS", 0.2)
    hook.delay = 0.6
    project = Project.make(tmp_path, HOOK)
    (message,) = project.run().messages
    assert "but may have it. It is not sent again." in message
    assert len(hook.requests) == 1


def opening_of(path):
    content = io.BytesIO(path.read_bytes())
    match path.suffix:
        case ".pdf":
            return pypdf.PdfReader(content).pages[0].extract_text()
        case ".docx":
            return " ".join(paragraph.text for paragraph in docx.Document(content).paragraphs)
        case ".xlsx":
            return openpyxl.load_workbook(content).active["A1"].value
        case ".json":
            return json.load(content).get("out_of_date", "")
    return path.read_text("utf-8")


def test_a_failed_group_is_marked_once_in_every_format(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "cpu_count", lambda: 1)
    formats, whole = [*FORMATS, "json"], sample().assign(area=["A", "B.1"] * 30)
    tables = '[report]\nsections = ["sample"]'
    project = Project.make(tmp_path, tables, top='by = "area"', frame=whole)
    project.run(formats)
    project.write_data(whole.assign(y=whole.y.mask(whole.area != "A")))
    for _ in range(2):
        project.run(["json"])
        files = [path for path in (project.out / "study").iterdir() if path.is_file()]
        marks = sorted((path.name[0], opening_of(path).count("Out of date")) for path in files)
        assert marks == [("A", 0)] * len(formats) + [("B", 1)] * len(formats)
