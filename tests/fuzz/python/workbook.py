"""An xlsx workbook. Each step replaces a part, and the harness zips them with good checksums.

A step for no part overwrites bytes of the zip itself, counting back from its end.
"""

import io
import zipfile

from openpyxl.xml.constants import PKG_REL_NS, REL_NS, SHEET_MAIN_NS

import motekey.importing.workbook  # noqa: F401 (an import loads it too late to be instrumented)
from tests.fuzz.python.device_list import imported
from tests.fuzz.python.material import KEYS, point_of
from tests.fuzz.scripts import script, step, steps_of


def _links(**targets):
    links = (
        f'<Relationship Id="{kind}" Type="{REL_NS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{PKG_REL_NS}">{"".join(links)}</Relationships>'


def _part(root, content):
    return f'<{root} xmlns="{SHEET_MAIN_NS}" xmlns:r="{REL_NS}">{content}</{root}>'


def _sheet(*names):
    header = '<row r="1"><c r="A1" t="s"><v>0</v></c><c r="C1" t="s"><v>1</v></c></row>'
    rows = "".join(f'<row>{name}<c/><c t="s"><v>2</v></c></row>' for name in names)
    return _part("worksheet", f"<sheetData>{header}{rows}</sheetData>")


_TEXTS = "<t>name</t>", "<r><t>public_x005F_key</t></r>", f"<t>{point_of(KEYS[0]).hex()}</t>"
_STYLES = '<numFmts><numFmt numFmtId="164" formatCode="0000"/></numFmts><cellXfs>'
_STYLES += '<xf/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs>'
_PARTS = {
    "sheet.xml": _sheet('<c t="inlineStr"><is><t>a</t></is></c>'),
    "strings.xml": _part("sst", "".join(f"<si>{text}</si>" for text in _TEXTS)),
    "styles.xml": _part("styleSheet", _STYLES),
    "book.xml": _part(
        "workbook", '<sheets><sheet name="Devices" state="hidden" r:id="worksheet"/></sheets>'
    ),
    "_rels/book.xml.rels": _links(
        worksheet="sheet.xml", sharedStrings="strings.xml", styles="styles.xml"
    ),
    "_rels/.rels": _links(officeDocument="book.xml"),
}


def fuzz(data):
    parts, steps = dict(_PARTS), steps_of(data)
    parts |= {[*parts][part]: content for part, _, content in steps if part < len(parts)}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    for part, back, content in steps:
        if part >= len(parts):
            packed.seek(-back, io.SEEK_END)
            packed.write(content)
    imported(packed.getvalue(), sheet="Devices" if steps[0][1] & 1 else None)


def seeds():
    numbers = (f'<c s="{style}"><v>{n}</v></c>' for style, n in enumerate((1.5, 42, 42)))
    others = ("<c><f>A1</f></c>", '<c t="e"><v>#N/A</v></c>', '<c t="b"><v>1</v></c>')
    others += ('<c t="str"><v>b</v></c>', "<c><v>x</v></c>")
    return [
        *(step(number, part.encode()) for number, part in enumerate(_PARTS.values())),
        step(0, _sheet(*numbers, *others).encode(), flags=1),
        script(step(len(_PARTS), b"\0", flags=7), step(len(_PARTS), b"\x08", flags=69)),
        step(len(_PARTS), b"\0\n", flags=5),  # which puts each part before the file's start
    ]
