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
JAPANESE_CHARACTER = re.compile("[※①-⓿⺀-鿿豈-﫿︰-﹏＀-￯\U00020000-\U0002ffff]")

# (family, weight, style) as the print style sheet names them.
PRINT_FACES = {
    ("Report Serif", "normal", "normal"): _MATPLOTLIB / "STIXGeneral.ttf",
    ("Report Serif", "bold", "normal"): _MATPLOTLIB / "STIXGeneralBol.ttf",
    ("Report Serif", "normal", "italic"): _MATPLOTLIB / "STIXGeneralItalic.ttf",
    ("Report Serif", "bold", "italic"): _MATPLOTLIB / "STIXGeneralBolIta.ttf",
    ("Report Mono", "normal", "normal"): _MATPLOTLIB / "DejaVuSansMono.ttf",
    ("Report Symbols", "normal", "normal"): _MATPLOTLIB / "DejaVuSans.ttf",
}


def font_face(family: str, url: str, weight: str = "normal", style: str = "normal") -> str:
    return (
        f'@font-face{{font-family:"{family}";font-weight:{weight};font-style:{style};'
        f'src:url("{url}")}}'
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
        return {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}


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
