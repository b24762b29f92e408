import base64
import io
import warnings

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from pytest import approx

import workbench as wb
from tests.making import A4, blank, extent_of, with_blocks
from workbench.errors import ModelError, SpaceError
from workbench.render.labels import place_labels

RAW = [[200, 1100, 700, 1200]]
TRUE = [232.7, 1279.3, 814.4, 1395.6]  # By hand: x * 1075 / 924 and y * 1520 / 1307.
BLUE, ORANGE, PAPER = (0, 114, 178), (213, 94, 0), (255, 255, 170)


def rendered(figure, dpi=340):
    figure.axes[0].spines[:].set_visible(False)
    figure.set_dpi(dpi)
    (canvas := FigureCanvasAgg(figure)).draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].astype(np.int16)


def drawn_box(pixels, colour):
    """Where the lines of one colour lie on the coloured page, in the page's own pixels."""
    left, top, right, bottom = extent_of(np.abs(pixels - PAPER).sum(axis=2) < 40)
    page = pixels[top:bottom, left:right]
    return extent_of(np.abs(page - colour).sum(axis=2) < 90) * np.tile(np.divide(A4, page.shape[1::-1]), 2)


def drawn_centre(pixels, colour):
    box = drawn_box(pixels, colour)
    return (box[:2] + box[2:]) / 2


@pytest.fixture
def result():
    return wb.show(blank(A4, PAPER), RAW, "claude-haiku-4-5")


def test_the_figure_draws_the_box_where_it_truly_is(result):
    pixels = rendered(result.figure())
    assert drawn_box(pixels, BLUE) == approx(TRUE, abs=2.5)
    assert drawn_centre(pixels, BLUE) == approx([523.55, 1337.45], abs=1)


@pytest.mark.parametrize(
    "limits", [(0, 600, 400, 0), (130.5, 390, 300, 90.2), (-200, 400, 700, 50), (600, 0, 0, 400)]
)
def test_the_image_lies_where_matplotlib_would_put_it_also_after_a_zoom(limits):
    pixels = np.full((400, 600, 3), 255, np.uint8)
    pixels[120:250, 180:330] = ORANGE
    ours = wb.show(pixels, [], "high").figure()
    ours.legends.clear()
    theirs = Figure(ours.get_size_inches())
    theirs.add_axes(ours.axes[0].get_position()).imshow(pixels, extent=(0, 600, 400, 0))
    found = []
    for figure in (ours, theirs):
        figure.axes[0].axis(limits)
        figure.axes[0].set_axis_off()
        found.append(extent_of(np.abs(rendered(figure, 70) - ORANGE).sum(axis=2) < 230))
    assert found[0] == approx(found[1], abs=1)


def test_the_padded_layer_is_drawn_too_high(result):
    assert drawn_centre(rendered(result.figure("padded")), ORANGE) == approx([523.55, 1328.3], abs=1)


def test_the_still_picture_shows_the_same(result):
    bundle = result._repr_mimebundle_()
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(bundle["image/jpeg"])))).astype(int)
    assert drawn_centre(pixels, BLUE) == approx([523.55, 1337.45], abs=2.2)
    assert "resized size 924x1307" in bundle["text/plain"]
    assert "(232.7, 1279.3, 814.4, 1395.6)" in bundle["text/plain"]


def test_the_other_figures_state_the_error(result):
    assert "up to 9.5 px" in repr(result.compare())
    assert "up to 10.4 px" in repr(result.error_map())
    titles = [axes.get_title("left") for axes in result.magnify().axes]
    assert titles == ["Resized", "Padded: 9.5 px off, IoU 0.85"]
    assert isinstance(result.figure(), Figure)


@pytest.mark.parametrize("reply", [[], [[5, 5]], [[0, 0, 0, 0]], [[900, 900, 2000, 2000]]])
@pytest.mark.parametrize("size", [(1, 1), (3000, 7), (640, 480)])
def test_odd_images_and_marks_still_draw(size, reply):
    result = wb.show(blank(size), reply, "standard")
    figures = [result.figure("resized", "padded"), result.compare(), result.error_map()]
    with warnings.catch_warnings(action="error"):
        assert all(figure.to_jpeg().startswith(b"\xff\xd8") for figure in figures)
    assert "image/jpeg" in result._repr_mimebundle_()


def test_labels_stay_text():
    labels = ["$x_", "$\\frac{$", "<img onerror=x>"]
    result = wb.show(
        blank((600, 400)), {label: [50, 50 + 90 * n, 300, 90 + 90 * n] for n, label in enumerate(labels)}
    )
    figure = result.figure()
    for each in (figure, result.magnify()):
        rendered(each, 100)
    assert [text.get_text() for text in figure.axes[0].texts] == labels


def test_labels_stay_inside_the_picture_and_off_each_other():
    corners = np.random.default_rng(0).uniform(-20, 300, (80, 2))
    placed = place_labels(
        ["合計金額"] * 80, np.hstack([corners, corners + 30]), (300, 300), 16, lambda text: 12 * len(text)
    )
    covered = np.zeros((300, 300), int)
    for _, _, x, y, width in placed:
        assert 0 <= x <= 300 - width
        assert 0 <= y <= 300 - 16
        covered[round(y) : round(y + 16), round(x) : round(x + width)] += 1
    assert covered.max() == 1
    assert covered.sum() > 30 * 48 * 16


def test_readings_that_coincide_say_so():
    assert "same as Resized" in repr(wb.show(blank((560, 280)), RAW))


def test_show_needs_the_model_only_where_it_matters():
    with pytest.raises(ModelError, match="model is needed"):
        wb.show(blank(), RAW)
    assert wb.show(blank(), RAW, mapped=True).boxes.tolist() == RAW


def test_boxes_that_know_their_space_are_not_scaled_again(result):
    with pytest.raises(SpaceError, match="original 1075x1520"):
        wb.show(blank(), result.boxes, "standard")


def test_a_fix_changes_nothing_until_it_is_applied():
    case = wb.samples.a4()
    mistaken = wb.show(case.image, case.reply("standard")).under("padded").boxes
    result = wb.show(case.image, mistaken, "standard", mapped=True)
    diagnosis = result.diagnose()
    assert (diagnosis.verdict, diagnosis.cause) == ("misaligned", "padded")
    assert (
        diagnosis.fix().boxes.distance(case.truth).max() < 3.5 < 9 < result.boxes.distance(case.truth).max()
    )
    assert diagnosis.fix().diagnose().verdict == "aligned"
    assert [axes.get_title("left") for axes in diagnosis.figure().axes][1::2] == ["Before", "After"]


def test_dragged_boxes_are_the_truth_for_a_diagnosis():
    true = [[40, 40, 200, 100], [600, 80, 760, 200], [300, 500, 700, 560]]
    result = wb.show(with_blocks((800, 600), []), np.add(true, [25, -14] * 2), mapped=True)
    for index, box in enumerate(true):
        result.correct(index, box)
    assert result.diagnose().cause == "offset"
    assert result.diagnose().fix().boxes.array == approx(np.array(true), abs=1)
