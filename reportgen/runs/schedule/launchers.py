"""A crontab line, a systemd timer or a GitHub Actions workflow that calls `schedule --once`.

None of them holds the spec's own cron line. They only wake reportgen, which alone knows about
the time zone, clock changes, missed runs and undelivered mail.
"""

import json
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from cronsim import CronSim

from reportgen.errors import InputError
from reportgen.runs.archive.store import Archive
from reportgen.runs.names import safe_name, short_hash
from reportgen.runs.schedule.scheduler import out_folder, schedule_of
from reportgen.runs.secrets import secret_variables
from reportgen.spec import Spec

_DISTRIBUTION = "reportgen-econ"
_SECRETS = ".config/reportgen/env"
_SHORTEST_GITHUB_STEP = 5


def crontab(specs: Sequence[Spec]) -> str:
    command = shlex.join(_command(specs)).replace("%", r"\%")
    notes = ["Add this with `crontab -e`.", *_timetable(specs)]
    if variables := _variables(specs):
        notes.append(_secrets_note(variables))
        command = f'set -a; . "$HOME/{_SECRETS}"; {command}'
    return f"{_comments(notes)}*/{_step(specs)} * * * * {command}\n"


def systemd(specs: Sequence[Spec]) -> str:
    # A unit's name is ASCII. The hash tells apart specs that differ only in folder or in script.
    paths = "\n".join(sorted(str(_path(spec)) for spec in specs))
    name = _ascii(f"reportgen-{safe_name(_path(specs[0]).stem)}-{short_hash(paths)}")
    program, *arguments = _command(specs)
    # Variables are expanded in the arguments but not in the program's own path.
    words = (program, *(argument.replace("$", "$$") for argument in arguments))
    command = " ".join('"' + word.replace('"', r"\"").replace("%", "%%") + '"' for word in words)
    variables = _variables(specs)
    secrets = f"{_comments([_secrets_note(variables)])}EnvironmentFile=%h/{_SECRETS}\n"
    return f"""\
# ~/.config/systemd/user/{name}.service
[Unit]
Description=Run the reportgen specs that are due

[Service]
Type=oneshot
{secrets if variables else ""}ExecStart={command}
SuccessExitStatus=3
KillMode=mixed
OOMPolicy=continue

# ~/.config/systemd/user/{name}.timer
{_comments(_timetable(specs))}\
# Start it with: systemctl --user enable --now {name}.timer && loginctl enable-linger
[Timer]
OnCalendar=*:0/{_step(specs)}
AccuracySec=1s

[Install]
WantedBy=timers.target
"""


def github(specs: Sequence[Spec]) -> str:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    def listed(paths: Sequence[Path]) -> str:
        return quoted("\n".join(dict.fromkeys(map(_in_repository, paths))))

    crons = dict.fromkeys(line for spec in specs for line in _utc_lines(spec))
    command = shlex.join(
        ["reportgen", "schedule", "--once", *map(_in_repository, map(_path, specs))]
    )
    reports = [out_folder(spec) for spec in specs]

    def key(spec: Spec) -> str:
        return _ascii("reportgen-" + Archive.of(spec, "").folder.name)

    def cache(spec: Spec) -> str:
        """An entry never changes, so each run saves under a new key of at most 512 characters.

        It is found only with the same paths, so each spec has its own, which outlives the others.
        """
        return f"""\
        with:
          path: {listed([Archive.of(spec, "").folder, out_folder(spec)])}
          key: {key(spec)}-${{{{ github.run_id }}}}-${{{{ github.run_attempt }}}}
"""

    restore = "".join(
        f"      - uses: actions/cache/restore@v4\n{cache(s)}          restore-keys: {key(s)}-\n"
        for s in specs
    )
    save = "".join(
        f"      - if: always()\n        uses: actions/cache/save@v4\n{cache(s)}" for s in specs
    )
    secrets = "".join(f"          {quoted(v)}: ${{{{ secrets.{v} }}}}\n" for v in _variables(specs))
    wakes = "".join(f"    - cron: {quoted(line)}\n" for line in crons)
    env = f"        env:\n{secrets}" if secrets else ""
    return f"""\
# Save as .github/workflows/reportgen.yml.
{_comments(_installation())}\
# In a public repository GitHub stops the schedule after 60 days without activity, such as a commit.
{_comments(_timetable(specs))}\
name: reportgen
"on":
  workflow_dispatch:
  schedule:
{wakes}permissions:
  contents: read
concurrency: {key(specs[0])}
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "{sys.version_info.major}.{sys.version_info.minor}"
      - run: pip install -r requirements.txt && python -m reportgen.writers.pango
{restore}      - run: {quoted(command)}
{env}{save}      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: {listed(reports)}
"""


def _installation() -> list[str]:
    """Names the source that this copy came from, where a runner could reach it too."""
    origin = {}
    with suppress(PackageNotFoundError):
        origin = json.loads(distribution(_DISTRIBUTION).read_text("direct_url.json") or "{}")
    url, version = urlsplit(origin.get("url", "")), origin.get("vcs_info")
    if url.scheme == "https":
        source = url._replace(netloc=url.netloc.rpartition("@")[2], query="").geturl()
        source = f"{version['vcs']}+{source}@{version['commit_id']}" if version else source
        line = f"{_DISTRIBUTION} @ {source}"
    else:
        line = f"{_DISTRIBUTION} @ git+URL   (URL: the repository that you installed it from)"
    return [
        "Put this line in requirements.txt. The name 'reportgen' on PyPI is another project.",
        f"  {line}",
    ]


def _ascii(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", name)


def _utc_lines(spec: Spec) -> list[str]:
    """Every day, at each UTC time that the spec's times of day take in the coming year.

    A wake every day also keeps the cached history, which GitHub drops after a week unused.
    """
    schedule, today = schedule_of(spec), datetime.now(UTC)
    times, zone = CronSim(schedule.cron, today), ZoneInfo(schedule.timezone)
    offsets = {(today + timedelta(days)).astimezone(zone).utcoffset() for days in range(366)}
    hours: dict[int, set[int]] = {}
    for offset in (int(offset.total_seconds()) // 60 for offset in offsets if offset is not None):
        for local in (60 * hour + minute for hour in times.hours for minute in times.minutes):
            steps = -(-(local - offset) // _SHORTEST_GITHUB_STEP)
            hour, minute = divmod(steps * _SHORTEST_GITHUB_STEP % 1440, 60)
            hours.setdefault(minute, set()).add(hour)
    return [f"{m} {','.join(map(str, sorted(hours[m])))} * * *" for m in sorted(hours)]


def _step(specs: Sequence[Spec]) -> int:
    """Every time zone is a whole number of five minutes from every other."""
    minutes = (m for s in specs for m in CronSim(schedule_of(s).cron, datetime.now(UTC)).minutes)
    return 1 if any(minute % 5 for minute in minutes) else 5


def _path(spec: Spec) -> Path:
    assert spec.path is not None
    return spec.path


def _command(specs: Sequence[Spec]) -> list[str]:
    paths = (_writable(str(_path(spec))) for spec in specs)
    return [_writable(sys.executable), "-P", "-m", "reportgen", "schedule", "--once", *paths]


def _writable(path: str, also: str = "") -> str:
    bad = [c for c in path if c == "\\" or c in also or not (c.isprintable() or c == "\u3000")]
    if bad:
        raise InputError(f"{path!r}: {bad[0]!r} cannot be written safely here. Rename the path.")
    return path


def _in_repository(path: Path) -> str:
    if not path.resolve().is_relative_to(Path.cwd()):
        raise InputError(f"{path}: it is outside this folder. Run this in the repository's root.")
    # A workflow expands ${{ }} everywhere, and takes the paths of its cache as patterns.
    return "./" + _writable(path.resolve().relative_to(Path.cwd()).as_posix(), "{}*?[]")


def _variables(specs: Sequence[Spec]) -> list[str]:
    found = list(dict.fromkeys(name for spec in specs for name in secret_variables(spec)))
    if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in found):
        raise InputError("data.url_env: give a name of letters, digits and underscores.")
    return found


def _secrets_note(variables: Sequence[str]) -> str:
    return f"Set {', '.join(variables)} in ~/{_SECRETS} (mode 600), each as NAME='value'."


def _timetable(specs: Sequence[Spec]) -> list[str]:
    lines = [(_writable(_path(spec).name), schedule_of(spec)) for spec in specs]
    return [
        "Each wake runs only what is due:",
        *(f"  {name} at {schedule.cron} in {schedule.timezone}" for name, schedule in lines),
    ]


def _comments(lines: Sequence[str]) -> str:
    return "".join(f"# {line}\n" for line in lines)
