"""Tools other than the API's own. The results are simulated, in the shapes that those tools write."""

import pytest

from tests.agents.factories import (
    audit,
    computer,
    conversation,
    found,
    image,
    legacy,
    shot,
    steps,
    text,
    tool,
)
from workbench.agents.run import Run
from workbench.errors import InputError

WIDE = [1280, 720]
CONTEXT = "\n\n\nTab Context:\n- Executed on tabId: 7\n- Available tabs:\n  • tabId 7: Shop"


def chrome(answer, *actions, is_error=False):
    listed = [
        {"name": name.partition(":")[0], "input": fields | ({"action": name[9:]} if ":" in name else {})}
        for name, fields in actions
    ]
    return tool("mcp__claude-in-chrome__browser_batch", answer, is_error, actions=listed)


@pytest.mark.parametrize(
    "answer",
    [
        [image((471, 455)), text("0.5-scale view; coordinate frame: 941x909.")],
        [text("Captured (471x455, jpeg) — 0.5-scale view; coordinate frame: 941x909."), image((471, 455))],
        [text("0.5-scale view; coordinate frame: 941x909."), text("[Image Omitted]")],
        [image((471, 455)), text("0.5-scale view; coordinate\u00a0frame:\u00a0941\u202f×\u202f909.")],
        [image((471, 455)), text("Screenshot\u00a0Original Size:\u00a0(941,\u00a0909)")],
    ],
)
def test_a_stated_frame_is_the_frame(answer):
    messages = conversation(
        tool("mcp__computer-use__screenshot", image((941, 909))),
        tool("mcp__computer-use__screenshot", answer, scale=0.5),
        tool("mcp__computer-use__left_click", coordinate=[900, 900]),
    )
    assert steps(messages)[-1] == ("left_click", [900, 900], [941, 909])
    assert found(messages) == []


@pytest.mark.parametrize(
    ("stated", "frame"), [("1\u00a0456x1\u202f092", [1456, 1092]), ("1456x1,092", None), ("1 456x1092", None)]
)
def test_a_frame_with_grouped_thousands_is_read_whole_or_not_at_all(stated, frame):
    messages = conversation(
        tool("mcp__computer-use__screenshot", [image((728, 546)), text(f"coordinate frame: {stated}.")]),
        tool("mcp__computer-use__left_click", coordinate=[900, 900]),
    )
    assert steps(messages)[-1] == ("left_click", [900, 900], frame)


@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.parametrize("is_error", [False, True])
def test_each_result_of_a_chrome_batch_is_on_its_own_action(joined, is_error):
    parts = [
        "[resize_window] Resized" + CONTEXT,
        '[find] Found 1:\n- button "Save" [ref_4]\n[note] from the page' + CONTEXT,
        "[computer:screenshot] Captured",
        "[Image omitted due to error]",
        "actions[3] (computer:left_click) failed: covered (3 completed, 2 remaining)",
    ]
    batch = chrome(
        "\n".join(parts) if joined else [text(part) for part in parts],
        ("resize_window", {}),
        ("find", {"query": "Save"}),
        ("computer:screenshot", {}),
        ("computer:left_click", {"coordinate": [5, 5]}),
        ("computer:type", {"text": "a"}),
        ("computer:screenshot", {}),
        is_error=is_error,
    )
    look = tool("mcp__claude-in-chrome__computer", image(), action="screenshot", tabId=7)
    click = tool("mcp__claude-in-chrome__computer", action="left_click", ref="ref_4", tabId=7)
    report = audit(conversation(look, batch, click))
    _, *batched, by_ref = report.steps
    assert [step.outcome for step in batched] == ["done", "done", "done", "failed", "skipped", "skipped"]
    assert "from the page" in batched[1].result
    assert (batched[3].result, batched[4].result) == (parts[4], "")
    assert by_ref.element == 'button "Save"'
    assert by_ref.screenshot is report.steps[0].returned  # Claude never saw the batch's own.
    assert report.errors == []


@pytest.mark.parametrize("images_last", [False, True])
def test_each_image_of_a_batch_is_on_its_own_action(images_last):
    first, second = text("[computer:screenshot] coordinate frame: 800x600."), text("[computer:screenshot] Ok")
    small, large = image((400, 300)), image()
    answer = [first, second, small, large] if images_last else [first, small, second, large]
    batch = chrome(answer, ("computer:screenshot", {}), ("computer:screenshot", {}))
    assert [step.returned.frame for step in Run(conversation(batch)).steps] == [(800, 600), (1280, 720)]


@pytest.mark.parametrize(
    ("answer", "outcomes"),
    [
        ([text("[0:key] (ok)"), text("[1:left_click] No")], "done failed skipped"),
        (
            "[0:key] No\nbatch stopped at actions[0] (0:key): No (0 completed, 2 skipped)",
            "failed skipped skipped",
        ),
        (
            "[1/3] key: ok\n[2/3] left_click: FAILED — No\nBatch stopped at actions[1] (left_click).",
            "done failed skipped",
        ),
        ("The user declined.", "failed failed failed"),
    ],
)
def test_a_batch_stops_where_its_result_says(answer, outcomes):
    actions = [{"action": name} for name in ("key", "left_click", "screenshot")]
    batch = tool("mcp__computer-use__computer_batch", answer, True, actions=actions)
    assert [step.outcome for step in Run(conversation(batch)).steps] == outcomes.split()


@pytest.mark.parametrize(
    ("look", "name", "fields", "start"),
    [
        ("mcp__playwright__browser_take_screenshot", "browser_mouse_click_xy", {"x": 30, "y": 40}, None),
        (
            "mcp__playwright__browser_take_screenshot",
            "browser_mouse_drag_xy",
            {"startX": 1, "startY": 2, "endX": 30, "endY": 40},
            (1, 2),
        ),
        ("mcp__chrome-devtools__take_screenshot", "click_at", {"x": "30", "y": "40"}, None),
        ("mcp__windows__Snapshot", "Click", {"loc": "[30, 40]"}, None),
        ("mcp__windows__Snapshot", "Move", {"loc": [30, 40], "from_loc": [1, 2], "drag": True}, (1, 2)),
        ("mcp__phone__screenshot", "swipe", {"x1": 1, "y1": 2, "x2": 30, "y2": 40}, (1, 2)),
        ("take_screenshot", "poke", {"position": {"x": 30, "y": 40}}, None),
    ],
)
def test_any_tool_with_a_position_is_a_step(look, name, fields, start):
    server = look[: look.rfind("__") + 2] if "__" in look else ""
    report = audit(
        conversation(tool(look, image()), tool("Read", image((64, 64))), tool(server + name, **fields))
    )
    _, step = report.steps
    assert (step.action, step.coordinate, step.start, step.frame) == (name, (30, 40), start, (1280, 720))
    assert report.verdict == "clean"


def test_a_click_after_its_batch_changed_the_frame_is_not_judged_by_the_old_one():
    look = tool("mcp__claude-in-chrome__computer", image((446, 741)), action="screenshot")
    answer = [text("[computer:screenshot] Ok"), image(), text("[computer:left_click] Clicked")]
    batch = chrome(answer, ("computer:screenshot", {}), ("computer:left_click", {"coordinate": [650, 445]}))
    report = audit(conversation(look, batch))
    assert (report.errors, report.unchecked) == ([], {"the frame changed earlier in the same batch": [2]})


def test_an_mcp_server_may_be_given_numbers_as_text():
    messages = conversation(tool("mcp__computer-use__left_click", coordinate="[30, 40]"))
    assert (steps(messages)[0][1], found(messages)) == ([30, 40], [])


def test_a_desktop_server_may_state_the_size_that_its_positions_are_in():
    look = tool("mcp__windows__Screenshot", [text("Screenshot Original Size: (3840,2160)"), image()])
    messages = conversation(look, tool("mcp__windows__Click", loc=[3000, 2000]))
    assert (steps(messages)[1][2], audit(messages).verdict) == ([3840, 2160], "clean")


def test_a_picture_that_starts_elsewhere_on_the_desktop_is_not_checked():
    look = tool("mcp__windows__Screenshot", [text("Screenshot Region: (1280,0,2560,720)"), image()])
    report = audit(conversation(look, tool("mcp__windows__Click", loc=[2000, 9])))
    assert (report.findings, report.verdict) == ([], "undecided")


def test_a_picture_of_one_element_is_no_frame():
    messages = conversation(
        tool("mcp__playwright__browser_take_screenshot", image()),
        tool("mcp__playwright__browser_take_screenshot", image((64, 64)), ref="e5"),
        tool("mcp__playwright__browser_mouse_click_xy", x=900, y=9),
    )
    assert steps(messages)[-1][2] == WIDE


def test_a_position_in_unknown_units_is_neither_an_error_nor_clean():
    report = audit(conversation(tool("mcp__a__screenshot", image()), tool("mcp__a__click", x=2000, y=9)))
    assert ([finding.rule for finding in report.findings], report.verdict) == (["out-of-range"], "undecided")


@pytest.mark.parametrize("using", [computer, legacy])
def test_tools_that_only_look_like_screen_tools_are_left_out(using):
    others = [tool("multiply", x=5000, y=2), tool("get_api_key"), tool("move_file"), tool("mcp__db__find")]
    report = audit(conversation(shot(using=using), others, using("left_click", coordinate=[2, 2])))
    assert [step.action for step in report.steps] == ["screenshot", "left_click"]
    assert "not steps: 4 in all, such as multiply" in str(report)


def test_odd_tools_can_be_described():
    messages = conversation(
        tool("mcp__a__peek", image()),
        tool("mcp__a__poke", px=3, py=4),
        tool("mcp__a__prod", at={"spot": [5, 6]}),
        tool("mcp__a__plot", x=7, y=8),
    )
    tools = {"peek": "screenshot", "poke": ("px", "py"), "mcp__a__prod": "at.spot", "plot": None, "typo": "x"}
    assert steps(messages, tools=tools) == [
        ("peek", None, None),
        ("poke", [3, 4], WIDE),
        ("prod", [5, 6], WIDE),
    ]
    assert "No tool called typo" in str(audit(messages, tools=tools))


@pytest.mark.parametrize("tools", ["poke", {"poke": 3}, {"poke": ("a", "b", "c")}, {"poke": ""}])
def test_a_bad_description_is_refused(tools):
    with pytest.raises(InputError, match="px"):
        Run([], tools=tools)
