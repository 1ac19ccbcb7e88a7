"""Error text that is safe to archive, log and send."""

import os
import re
import traceback
from pathlib import Path
from urllib.parse import unquote

from reportgen.errors import InputError, ReportgenError, private
from reportgen.report.language import Language
from reportgen.runs.causes import translated
from reportgen.spec import Spec


def explained(error: BaseException, spec: Spec) -> ReportgenError:
    """Any exception as an error whose `public` text holds no cell's text, SQL or secret.

    Nobody wrote an unexpected exception's text with that in mind, so all of it is private.
    """
    say = Language(spec.language)
    match error:
        case ReportgenError():
            text = translated(error, say)
        case MemoryError():
            text = say("runs.failure.memory")
        case KeyboardInterrupt() | SystemExit():
            text = say("runs.failure.stopped")
        case OSError(errno=int(code)) if code > 0:
            text = say("runs.failure.system", cause=os.strerror(code), detail=private(error))
        case _:
            frames = traceback.extract_tb(error.__traceback__)
            place = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else "?"
            name = type(error).__name__
            text = say("runs.failure.fault", name=name, place=place, detail=private(error))
    kind = InputError if isinstance(error, InputError) else ReportgenError
    return kind(redact(text, spec))


def redact(text: str, spec: Spec) -> str:
    """Hides the URLs that the spec takes from the environment, and the passwords in them."""
    for name in secret_variables(spec):
        url = os.environ.get(name, "").strip()
        passwords = re.findall(r"://[^:/]*:(.+)@", url)
        for secret in filter(None, (url, *passwords, *map(unquote, passwords))):
            text = text.replace(secret, f"<{name}>")
    return text


def secret_variables(spec: Spec) -> list[str]:
    """The environment variables that hold the spec's URLs."""
    names = [source.url_env for source in spec.data.sources]
    return list(filter(None, (*names, *(spec.delivery.variables if spec.delivery else ()))))
