"""Keeping users' names as text wherever they are shown: never markup, a formula or a command."""

import re
import unicodedata

_BREAKS = re.compile(r"[\t\n\r\u2028\u2029]+")
# Control characters, overrides of the writing direction, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

# A plain interval keeps its brackets: many viewers would set \[.30, .60\] as a formula.
_MARKDOWN_INLINE = re.compile(
    r"(?P<interval>\[[−\d.]+, [−\d.]+\](?![(:]))|"
    r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
)
_MARKDOWN_OPENING = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))")


def one_line(text: str) -> str:
    """Printable characters only, on one line."""
    return _UNPRINTABLE.sub("\ufffd", _BREAKS.sub(" ", text))


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + text if is_formula else text


def markdown_text(text: str) -> str:
    inline = _MARKDOWN_INLINE.sub(lambda found: found["interval"] or "\\" + found[0], one_line(text).strip())
    return _MARKDOWN_OPENING.sub(r"\1\\\2", inline)


_LATEX = {
    **{character: "\\" + character for character in "#$%&{}"},
    # Brackets and stars would be read as arguments after \\ and \item.
    **{character: "{" + character + "}" for character in "[]*"},
    "_": r"\_\allowbreak{}",
    "/": r"/\allowbreak{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "\u00a0": "~",
    **dict.fromkeys("\u2009\u202f", r"\,"),
    **{character: character for character in "–—‘’“”…†‡•€"},
    **{character: rf"\textsuperscript{{{unicodedata.digit(character)}}}" for character in "⁰⁴⁵⁶⁷⁸⁹"},
    **{character: rf"\textsubscript{{{digit}}}" for digit, character in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{
        character: f"${command}$"
        for character, command in {
            **{"−": "-", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∞": r"\infty"},
            **{"→": r"\rightarrow", "←": r"\leftarrow", "↔": r"\leftrightarrow", "√": r"\surd", "′": "'"},
            **{"λ": r"\lambda", "Λ": r"\Lambda"},
            **{letter: "\\" + unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"},
            **{letter: "\\" + unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΥΦΨΩ"},
        }.items()
    },
}
_LATIN_BEYOND_T1 = "ĦħĸĿŀŉŦŧſ"
_LIGATURE = re.compile(r"([-<>,'])(?=\1)")


def latex_text(text: str) -> str:
    """Text for pdflatex with T1 fonts. A character that they lack is shown as its code point."""
    characters = unicodedata.normalize("NFC", one_line(text))
    return _LIGATURE.sub(r"\1{}", "".join(map(_latex_character, characters)))


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    if character < "\u0180" and character not in _LATIN_BEYOND_T1:
        return character
    return rf"<U+{ord(character):04X}>\allowbreak{{}}"
