"""The fonts that come with our dependencies, so that a page looks alike on every machine."""

import io
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def _package_folder(name: str) -> Path:
    # Importing matplotlib_fontja would change the user's own matplotlib settings.
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(name)
    return Path(spec.origin).parent


_MATPLOTLIB = _package_folder("matplotlib") / "mpl-data" / "fonts" / "ttf"
JAPANESE = _package_folder("matplotlib_fontja") / "fonts" / "ipaexg.ttf"
JAPANESE_CHARACTER = re.compile(
    "[\u203b\u2460-\u24ff\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0002ffff]"
)

# (family, weight, style) as the print style sheet names them.
PRINT_FACES = {
    ("Report Serif", "normal", "normal"): _MATPLOTLIB / "STIXGeneral.ttf",
    ("Report Serif", "bold", "normal"): _MATPLOTLIB / "STIXGeneralBol.ttf",
    ("Report Serif", "normal", "italic"): _MATPLOTLIB / "STIXGeneralItalic.ttf",
    ("Report Serif", "bold", "italic"): _MATPLOTLIB / "STIXGeneralBolIta.ttf",
    ("Report Mono", "normal", "normal"): _MATPLOTLIB / "DejaVuSansMono.ttf",
    ("Report Symbols", "normal", "normal"): _MATPLOTLIB / "DejaVuSans.ttf",
}
# Characters that both weights hold. If the regular face stood in for the bold, WeasyPrint would
# take the two for one font, and print all bold text in the regular face.
_LETTERS = (
    "U+20-7E,U+A0-180,U+384-38A,U+38C,U+38E-3A1,U+3A3-3CE,U+401-40C,U+40E-44F,U+451-45C,"
    "U+2010-2014,U+2018-2022,U+2026,U+2030,U+20AC,U+2113,U+2122,U+2212"
)
_MATHS = "U+2032,U+2190-2194,U+2211,U+221A,U+221E,U+2248,U+2260,U+2264-2265"
RANGES = {("Report Serif", "normal"): f"{_LETTERS},{_MATHS}", ("Report Serif", "italic"): _LETTERS}


def font_face(family: str, url: str, weight: str = "normal", style: str = "normal") -> str:
    only = f";unicode-range:{RANGES[family, style]}" if (family, style) in RANGES else ""
    return (
        f'@font-face{{font-family:"{family}";font-weight:{weight};font-style:{style};'
        f'src:url("{url}"){only}}}'
    )


def text_width(text: str, bold: bool = False) -> float:
    """In ems of the serif font, which is close to Times. A character it lacks is a full em."""
    advances = _advances("bold" if bold else "normal")
    return sum(advances.get(character, 1.0) for character in text)


@cache
def _advances(weight: str) -> dict[str, float]:
    from fontTools.ttLib import TTFont

    with TTFont(PRINT_FACES["Report Serif", weight, "normal"], lazy=True) as font:
        metrics, em = font["hmtx"], font["head"].unitsPerEm
        glyphs = {chr(code): glyph for code, glyph in font.getBestCmap().items() if code < 0x2460}
        return {character: metrics[glyph][0] / em for character, glyph in glyphs.items()}


def japanese_subset(characters: set[str]) -> bytes:
    """A WOFF font of just these characters: tens of kilobytes in place of six megabytes."""
    from fontTools import subset

    options = subset.Options(flavor="woff", hinting=False, layout_features=[])
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "vhea", "vmtx"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(characters))
    stream = io.BytesIO()
    with subset.load_font(str(JAPANESE), options, dontLoadGlyphNames=True) as font:
        subsetter.subset(font)
        subset.save_font(font, stream, options)
    return stream.getvalue()
