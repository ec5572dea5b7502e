"""Figures of several plots, by mouse."""

import struct
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QGuiApplication, QImage

from engine.report import content as c
from gui.export.layout import aligned_plots
from gui.export.pictures import Picture, PictureSize
from gui.plotting.style import Style
from tests.gui import sample_pages as sample


@pytest.fixture
def arranging(user):
    """The dialog, with the fit of one model and the residuals of another."""
    user.menu("File", "Open example", "Tips")
    user.plot_menu("Add to a figure")
    user.press("Close")
    user.menu("Model", "Duplicate model")
    user.tab("Residuals")
    user.plot_menu("Add to Figure 1")
    return user


def sources(user):
    return [(plot.model, plot.view) for each in user.controller.document.compositions for plot in each.plots]


def test_plots_are_arranged_and_removed_with_undo(arranging):
    user, dialog = arranging, arranging.front
    first, second = sources(user)
    assert (first[1], second[1]) == ("fit", "residuals") and first[0] != second[0]
    user.press("Move earlier")
    assert sources(user) == [second, first] and dialog.picture.figure.figures[1].id == "fit"
    wide = dialog.dimensions
    user.press("1", dialog.columns)
    assert dialog.picture.figure.columns == 1 and dialog.dimensions.height > wide.height
    user.press("Remove from the figure")
    user.press("Remove from the figure")
    assert not sources(user) and not dialog.save_button.isEnabled()
    user.keys("Ctrl+Z")
    user.keys("Ctrl+Z")
    assert sources(user) == [second, first] and dialog.save_button.isEnabled()


def test_a_chosen_size_is_kept_and_the_caption_is_copied_or_included(arranging, tmp_path):
    user = arranging
    user.choose(user.front.preset, "One and a half columns")
    user.press("Close")
    user.menu("File", "Export", "Figure of several plots", "Figure 1")
    user.press("Copy the caption")
    caption = QGuiApplication.clipboard().text()
    assert caption.startswith("(A) ") and " (B) " in caption
    user.press("Include the caption")
    user.press("Save")
    user.name_file(tmp_path / "figure.svg")
    root = ElementTree.parse(tmp_path / "figure.svg").getroot()
    width, height = (float(root.get(side).removesuffix("mm")) for side in ("width", "height"))
    assert width == pytest.approx(120, abs=0.05) and height > 95
    texts = [text.text.strip() for text in root.findall(".//{*}text")]
    assert {"A", "B"} <= set(texts) and caption in " ".join(texts)


@pytest.mark.parametrize("name", ["figure.tif", "figure.tiff"])
def test_tiff_is_lzw_with_its_resolution_and_the_pixels_of_the_picture(arranging, tmp_path, name):
    user = arranging
    user.choose(user.front.format, "TIFF image")
    user.type(user.front.boxes["dpi"], "150", enter=False)
    picture = user.front.picture
    user.press("Save")
    user.name_file(tmp_path / name)
    tags = tiff_tags((tmp_path / name).read_bytes())
    compression, samples, x_resolution, unit = (tags[number] for number in (259, 277, 282, 296))
    assert (compression, samples, x_resolution, unit) == (5, 3, 150, 2)  # LZW, RGB, 150 to the inch
    assert QImage(str(tmp_path / name)) == picture.image()


def tiff_tags(content):
    """The short and rational entries of a little-endian file's first directory."""
    (start,) = struct.unpack_from("<I", content, 4)
    tags = {}
    for index in range(struct.unpack_from("<H", content, start)[0]):
        number, kind, _, value = struct.unpack_from("<HHII", content, start + 2 + 12 * index)
        ratio = struct.unpack_from("<II", content, value) if kind == 5 else (value & 0xFFFF, 1)
        tags[number] = ratio[0] / ratio[1]
    return tags


def test_axes_are_aligned_whatever_their_labels():
    plain = sample.fit_figure()
    wide = replace(plain, title="Titled", y=c.Axis("y", limits=(0, 900_000)))
    composite = c.Composite("", (plain, wide, wide, plain), 2, (170, 140), 8)
    boxes = [QRectF(x, y, 300, 250) for y in (0, 250) for x in (0, 300)]
    a, b, below, _ = (
        plot.panels[0].frame.view.rect for plot in aligned_plots(composite, Style.of_print(), boxes)
    )
    assert (a.top(), a.bottom()) == (b.top(), b.bottom())
    assert (a.left(), a.right()) == (below.left(), below.right())
    assert Picture(composite, PictureSize(127, 127, 50)).image().width() == 250
