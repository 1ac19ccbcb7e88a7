"""Error text that is safe to archive, log and send."""

import os
import re
from urllib.parse import unquote

from reportgen.errors import ReportgenError
from reportgen.spec import Spec


def describe(error: BaseException, spec: Spec) -> str:
    match error:
        case ReportgenError():
            text = str(error)
        case MemoryError():
            text = "The run ran out of memory. Use fewer rows or columns, or a larger machine."
        case KeyboardInterrupt() | SystemExit():
            text = "The run was stopped before it finished."
        case OSError():
            text = f"The system refused: {error}"
        case _:
            text = f"A fault in reportgen: {type(error).__name__}: {error}"
    return redact(text, spec)


def redact(text: str, spec: Spec) -> str:
    """Hides the URLs that the spec takes from the environment, and the passwords in them."""
    for name in secret_variables(spec):
        url = os.environ.get(name, "").strip()
        passwords = re.findall(r"://[^:/]*:(.+)@", url)
        for secret in filter(None, (url, *passwords, *map(unquote, passwords))):
            text = text.replace(secret, f"<{name}>")
    return text


def secret_variables(spec: Spec) -> list[str]:
    names = (spec.data.url_env, *(spec.delivery.variables if spec.delivery else ()))
    return list(filter(None, names))
