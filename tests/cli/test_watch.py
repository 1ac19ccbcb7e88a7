import signal
import subprocess
import threading

from support.runs import HOOK, Project, command, sample


def test_each_save_rebuilds_and_an_error_does_not_end_it(tmp_path):
    tables = f'[report]\ntemplates = "look"\nsections = "findings"\n[history]\n{HOOK}'
    project = Project.make(tmp_path, tables)
    (tmp_path / "look").mkdir()
    (tmp_path / "look/style.css").touch()
    run = command("run", project.path, "--watch", "--format", "html,json")
    with subprocess.Popen(run, stderr=subprocess.PIPE, text=True) as process:
        limit = threading.Timer(120, process.kill)
        limit.start()

        def next_build():
            lines = []
            while not (line := process.stderr.readline()).startswith("Watching"):
                assert line, lines
                lines.append(line)
            return "".join(lines)

        def save(path, text):
            draft = tmp_path / "draft"
            draft.write_text(text)
            draft.replace(path)
            return next_build()

        try:
            assert "Left out while watching: [history], [delivery]" in next_build()
            save(project.data, sample(70).to_csv(index=False))
            assert project.result()["data"]["rows_read"] == 70
            good = project.path.read_text()
            assert "not valid TOML" in save(project.path, "[data")
            assert "no column 'w'" in save(project.path, good.replace("x + z", "x + w"))
            save(project.path, f'title = "Mended"\n{good}')
            assert project.result()["title"] == "Mended"
            page = project.out / "study.html"
            for word in ("Draft", "Final"):
                block = f"{{% block footer %}}{word} copy{{% endblock %}}"
                save(tmp_path / "look/report.html", block)
                assert f"{word} copy" in page.read_text(encoding="utf-8")
        finally:
            process.send_signal(signal.SIGINT)
            limit.cancel()
    assert process.returncode == 0
    assert not (tmp_path / "history").exists()
