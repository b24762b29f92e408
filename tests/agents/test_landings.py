import base64
import io

import pytest
from PIL import Image

import workbench as wb
from tests.agents.factories import computer, conversation, legacy, shot
from workbench.agents.changes import screen_change
from workbench.errors import InputError
from workbench.samples import runs

AIMS = [(290, 26), (600, 400)]
CLICKS = conversation(shot((1440, 900)), *(computer("left_click", coordinate=aim) for aim in AIMS))


@pytest.mark.parametrize(
    ("landed", "known", "reading"),
    [
        ([(290, 26), (601, 400)], {}, "resized"),
        ([(580, 52), (1200, 800)], {}, "pixel-ratio:2"),
        ({"1": (580, 52)}, {"capture": (2880, 1800)}, "pixel-ratio"),
        ({2: (900, 600)}, {}, "pixel-ratio:1.5"),
        ([(870, 78), (1439, 899)], {}, "pixel-ratio:3"),  # The second stopped at the corner.
        ({2: (400, 267)}, {}, "pixel-ratio:twice:1.5"),
        ([(290, 106), (600, 480)], {}, "offset"),
        ({1: (290, 106)}, {}, None),
        ([(580, 52), (600, 400)], {}, None),
    ],
)
def test_logged_positions_name_the_reading(landed, known, reading):
    run = wb.replay(CLICKS, screen=(1440, 900), landed=landed, **known)
    assert run.explain_landings().reading == reading
    assert [finding.rule for finding in run.audit().errors] == (
        [] if reading == "resized" else ["missed-click"]
    )


def test_numbers_used_as_points_are_told_from_the_other_mistakes():
    log = [step.coordinate for step in wb.replay(runs.missed_clicks()).steps if step.coordinate]
    explanation = wb.replay(runs.missed_clicks(), screen=runs.SCREEN, landed=log).explain_landings()
    assert (explanation.reading, explanation.also) == ("pixel-ratio:raw", ())
    assert "8 of 8 clicks missed" in repr(explanation)


def test_a_landing_marked_in_the_timeline_can_be_moved_and_removed():
    run = wb.replay(CLICKS, screen=(720, 450))
    run.widget.on_land(1, [100, 100], [1440, 900])
    run.widget.on_land(1, [586, 47], [1440, 900])
    assert run.landed == {1: (293, 24)}
    assert run.widget.on_step(1)["landing"]["reading"] == "pixel-ratio"
    assert run.widget.summary["flags"] == [[1, "advice"]]
    run.widget.on_forget_landing(1)
    assert run.audit().findings == []


@pytest.mark.parametrize(
    ("known", "reason"),
    [
        ({"landed": {1: (1, 1)}, "screen": None}, "needs screen="),
        ({"landed": {0: (1, 1)}}, "has no position"),
        ({"landed": {9: (1, 1)}}, "no step 9"),
        ({"landed": {1: "here"}}, "must be 2 numbers"),
        ({"landed": [(1, 1)]}, "2 clicks were carried out"),
        ({"landed": 5}, "landed must be"),
    ],
)
def test_bad_positions_are_refused(known, reason):
    with pytest.raises(InputError, match=reason):
        wb.replay(CLICKS, **{"screen": (1440, 900)} | known)


def screen_with(*boxes, compression=1, size=(1280, 720)):
    picture, file = Image.new("L", size, 255), io.BytesIO()
    for box in boxes:
        picture.paste(0, box)
    picture.save(file, "PNG", compress_level=compression)
    return {"type": "image", "source": {"type": "base64", "data": base64.b64encode(file.getvalue()).decode()}}


@pytest.mark.parametrize(
    ("after", "change"),
    [
        (screen_with(), "none"),
        (screen_with(compression=9), "none"),
        (screen_with((1250, 5, 1256, 15)), "slight"),
        (screen_with((105, 95, 106, 110)), "changed"),
        (screen_with((900, 500, 960, 530)), "changed"),
        ("[Image Omitted]", None),
    ],
    ids=["same file", "same pixels", "clock", "caret at the click", "elsewhere", "pruned"],
)
def test_whether_a_click_changed_the_screen(after, change):
    click = legacy("left_click", after, coordinate=[100, 100])
    run = wb.replay(conversation(legacy("screenshot", screen_with()), click))
    assert screen_change(run, run.steps[1]) == change


@pytest.mark.parametrize("model", ["standard", None])
def test_a_tick_at_the_click_is_a_change_on_a_screenshot_that_claude_saw_smaller(model):
    """On the standard tier 1920x1080 is seen at 1456x819, so (1092, 614) is (1440, 810) of the screenshot."""
    before, after = (screen_with(*tick, size=(1920, 1080)) for tick in ([], [(1436, 806, 1444, 814)]))
    click = legacy("left_click", after, coordinate=[1092, 614])
    run = wb.replay(conversation(legacy("screenshot", before), click), model=model)
    assert run.unchanged_clicks() == []


def test_a_click_is_compared_with_the_screenshot_just_before_it():
    first, second = (computer("left_click", coordinate=[n, n]) for n in (1, 2))
    run = wb.replay(conversation(shot(), [first, shot(shade=99), second, shot(shade=99)]))
    assert [step.index for step in run.unchanged_clicks()] == [3]
    assert "identical after 1 of 2 clicks, at step 3" in str(run.audit())
