"""Our page template, under a user's own blocks and style sheet, in a sandbox."""

import mimetypes
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.runtime import Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment

from reportgen.errors import InputError, did_you_mean
from reportgen.system.resources import bundled
from reportgen.writers.images import data_uri

PAGE, TABLES, STYLE = "report.html", "tables.html", "style.css"
OUR_PAGE, OUR_TABLES = f"reportgen/{PAGE}", f"reportgen/{TABLES}"

# What a mistake in a template's expression can raise.
_MISTAKES = (
    jinja2.TemplateError,
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)
_verdicts: dict[tuple[type, str], bool] = {}


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # A path has methods that read and write files.
        if isinstance(value, Path):
            return False
        # Jinja's verdict depends only on the type and the name, and a table asks in every cell.
        if (key := (type(obj), attr)) not in _verdicts:
            _verdicts[key] = super().is_safe_attribute(obj, attr, value)
        return _verdicts[key]


class Templates:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._environment = _Sandbox(
            loader=jinja2.FunctionLoader(self._source),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            optimized=False,
        )
        self.tables = SimpleNamespace()
        """The macros that write a table's rows. They call each other through this."""
        self._environment.globals["tables"] = self.tables
        vars(self.tables).update(self._macros(OUR_TABLES))
        self._page = self._environment.get_template(OUR_PAGE)
        self.css = ""
        if folder is None:
            return
        if not any((folder / name).is_file() for name in (PAGE, TABLES, STYLE)):
            raise InputError(
                f"[report] templates: {folder} is not a folder with a {PAGE} or a {STYLE} "
                f"or a {TABLES}. Add one, or correct the path, which is relative to the spec."
            )
        if (folder / STYLE).is_file():
            self.css = self._text(STYLE).replace("</", "<\\/")
        if (folder / TABLES).is_file():
            with self._explained():
                self._replace_macros(folder / TABLES)
        if (folder / PAGE).is_file():
            with self._explained():
                self._page = self._override(folder / PAGE)

    def render(self, **values: object) -> str:
        with self._explained():
            return self._page.render(asset=self._asset, **values)

    def _macros(self, name: str) -> dict[str, Macro]:
        exported = vars(self._environment.get_template(name).module)
        return {key: value for key, value in exported.items() if isinstance(value, Macro)}

    def _replace_macros(self, path: Path) -> None:
        known = vars(self.tables)
        for name, macro in self._macros(TABLES).items():
            if name not in known:
                raise InputError(
                    f"{path}: there is no macro '{name}'. {did_you_mean(name, known)} "
                    "Start the name of a macro of your own with an underscore."
                )
            known[name] = macro

    def _override(self, path: Path) -> jinja2.Template:
        """The user's blocks over ours. Whatever Jinja would pass over in silence is refused."""
        tree = self._environment.parse(self._text(PAGE), PAGE, str(path))
        known = list(self._page.blocks)
        for node in tree.body:
            if isinstance(node, nodes.Block) and node.name not in known:
                cause = f"there is no block '{node.name}'. {did_you_mean(node.name, known)}"
                raise InputError(f"{path}, line {node.lineno}: {cause}")
            if isinstance(node, nodes.Output) and not all(map(_is_blank, node.nodes)):
                cause = "text outside a block is never shown. Move it into one of"
                raise InputError(f"{path}, line {node.lineno}: {cause}: {', '.join(known)}.")
        if not tree.find(nodes.Extends):
            tree.body.insert(0, nodes.Extends(nodes.Const(OUR_PAGE), lineno=1))
            tree.set_environment(self._environment)
        code = self._environment.compile(tree, PAGE, str(path))
        return jinja2.Template.from_code(self._environment, code, self._environment.globals)

    def _source(self, name: str) -> tuple[str, str, None]:
        if name in (OUR_PAGE, OUR_TABLES):
            return (bundled("templates") / Path(name).name).read_text(encoding="utf-8"), name, None
        return self._text(name), str((self._folder or Path()) / name), None

    def _file(self, name: str) -> bytes:
        if self._folder:
            path = (self._folder / name).resolve()
            if path.is_relative_to(self._folder.resolve()) and path.is_file():
                try:
                    return path.read_bytes()
                except OSError as error:
                    raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        raise jinja2.TemplateNotFound(name, f"'{name}' is not a file in the template folder")

    def _text(self, name: str) -> str:
        try:
            return self._file(name).decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(
                f"[report] templates: {name} is not UTF-8. Save it as that."
            ) from error

    def _asset(self, name: str) -> str:
        media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
        return data_uri(self._file(name), media_type)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _MISTAKES as error:
            if self._folder is None:
                raise
            place = _place(error, self._folder)
            cause = error.message if isinstance(error, jinja2.TemplateError) else error
            raise InputError(
                f"{place}: {str(cause).rstrip('.')}. Correct the template; "
                "docs/templates.md lists its blocks and values."
            ) from error


def _is_blank(node: nodes.Node) -> bool:
    return isinstance(node, nodes.TemplateData) and not node.data.strip()


def _place(error: Exception, folder: Path) -> str:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return f"{error.filename}, line {error.lineno}"
    # Jinja rewrites the traceback so that a template's lines appear in it.
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename).is_relative_to(folder) and not frame.filename.endswith(".py"):
            return f"{frame.filename}, line {frame.lineno}"
    return str(folder / PAGE)
