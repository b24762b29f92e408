import math
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.errors import InputError, ModelError
from workbench.geometry.spaces import Size

sizes = st.tuples(st.integers(1, 9000), st.integers(1, 9000))
LIMITS = {"standard": (1568, 1568), "high": (2576, 4784)}


@pytest.mark.parametrize(
    ("size", "standard", "standard_tokens", "high", "high_tokens"),
    [
        ((200, 200), (200, 200), 64, (200, 200), 64),
        ((1000, 1000), (1000, 1000), 1296, (1000, 1000), 1296),
        ((1092, 1092), (1092, 1092), 1521, (1092, 1092), 1521),
        ((1920, 1080), (1456, 819), 1560, (1920, 1080), 2691),
        ((3840, 2160), (1456, 819), 1560, (2576, 1449), 4784),
        ((1075, 1520), (924, 1307), 1551, (1075, 1520), 2145),
        ((1440, 900), (1389, 868), 1550, (1440, 900), 1716),
        ((2560, 1440), (1456, 819), 1560, (2560, 1440), 4784),
        ((3456, 2234), (1372, 887), 1568, (2383, 1540), 4730),
        ((1170, 2532), (725, 1568), 1456, (1170, 2532), 3822),
        ((4032, 3024), (1270, 952), 1564, (2212, 1659), 4740),
        ((2480, 3508), (924, 1307), 1551, (1623, 2296), 4756),
        ((8000, 8000), (1092, 1092), 1521, (1932, 1932), 4761),
        ((8000, 1), (1568, 1), 56, (2576, 1), 92),
    ],
)
def test_known_sizes(size, standard, standard_tokens, high, high_tokens):
    assert (wb.resized_size(size, "standard"), wb.resized_size(size, "high")) == (standard, high)
    assert (wb.image_tokens(standard), wb.image_tokens(high)) == (standard_tokens, high_tokens)


def test_the_published_4_by_3_row_is_one_pixel_from_the_published_rule():
    assert wb.resized_size((2000, 1500), "standard") == (1269 + 1, 952)
    assert wb.image_tokens((1270, 952)) == 1564
    assert wb.resized_size((2000, 1500), "high") == (2000, 1500)


@pytest.mark.parametrize(
    ("size", "tier", "expected"),
    [
        ((1232, 1067), "standard", (1176, 1019)),
        ((1328, 1016), "standard", (1244, 952)),
        ((2000, 1925), "high", (1960, 1887)),
        ((2920, 2780), "high", (1970, 1876)),
        ((1280, 1000), "standard", (1232, 962)),
        ((2880, 1800), "high", (2420, 1512)),
    ],
)
def test_sizes_that_tell_the_rule_from_its_lookalikes(size, tier, expected):
    assert wb.resized_size(size, tier) == expected


def test_padding_and_the_limit_that_applies():
    assert wb.padded_size((924, 1307)) == (924, 1316)
    limits = [wb.tier_of("standard").limit(Size(*size)) for size in [(1075, 1520), (1170, 2532), (800, 600)]]
    assert limits == ["tokens", "edge", None]


@given(sizes, st.sampled_from(list(LIMITS)))
def test_agrees_with_a_linear_scan(size, tier):
    edge, budget = LIMITS[tier]
    long, short = max(size), min(size)
    candidates = [
        (long, short),
        *((n, max(1, round(n / (long / short)))) for n in range(min(long, edge), 0, -1)),
    ]
    best = next(
        c for c in candidates if c[0] <= edge and math.ceil(c[0] / 28) * math.ceil(c[1] / 28) <= budget
    )
    resized = wb.resized_size(size, tier)
    assert resized == (best if size[0] >= size[1] else best[::-1])
    assert wb.resized_size(resized, tier) == resized


@pytest.mark.parametrize(
    "model",
    """claude-opus-5 claude-opus-6 claude-opus-4-7 claude-opus-4-10 claude-haiku-5-5 claude-fable-5-2
    anthropic.claude-opus-5 global.anthropic.claude-opus-4-8-v1 anthropic/claude-sonnet-5.5
    claude-opus-5[1m] claude-sonnet-5-latest claude-opus-5-20260101 Claude-Opus-4.7 HIGH""".split(),
)
def test_high_tier_models(model):
    assert wb.tier_of(model).name == "high"


@pytest.mark.parametrize(
    "model",
    """claude-haiku-4-5 claude-haiku-4-5-20251001 claude-haiku-4-5@20251001 claude-opus-4-20250514
    claude-opus-4-0 claude-4-opus-20250514 claude-opus-4-1-20250805 claude-3-5-haiku-20241022
    claude-3-7-sonnet-latest claude-3-opus-20240229
    us.anthropic.claude-sonnet-4-5-20250929-v1:0 anthropic.claude-opus-4-6-v1
    claude-sonnet-4-6[1m] claude-sonnet-4@20250514 standard""".split(),
)
def test_standard_tier_models(model):
    assert wb.tier_of(model).name == "standard"


@pytest.mark.parametrize("model", ["claude-mythos-preview", "<synthetic>", "gpt-5", "", "opus", 4.7])
def test_a_model_that_cannot_be_placed_says_how_to_name_the_tier(model):
    with pytest.raises(ModelError, match=r'"standard".*"high"'):
        wb.resized_size((100, 100), model)


def test_the_model_may_be_left_out_only_where_it_does_not_matter():
    assert wb.resized_size((1280, 720)) == (1280, 720)
    with pytest.raises(ModelError, match=r"924x1307.*1075x1520"):
        wb.resized_size((1075, 1520))


@pytest.mark.parametrize("size", [(0, 5), (5,), (1.5, 2), "12", None, (float("nan"), 1), (-3, 4)])
def test_a_bad_size_is_refused(size):
    with pytest.raises(InputError, match="size must be"):
        wb.resized_size(size, "high")


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ('[models]\nmythos-preview.tier = "high"\n[tiers]\nhigh.edge = 1400', "(1400, 700)"),
        ("[tiers]\nhigh.egde = 1400", "tiers.high.egde is not a known setting"),
    ],
)
def test_a_user_can_override_the_facts(tmp_path, override, expected):
    (tmp_path / "facts.toml").write_text(override)
    code = "import workbench as wb; print(repr(wb.resized_size((4000, 2000), 'claude-mythos-preview')))"
    environment = os.environ | {"WORKBENCH_FACTS": str(tmp_path / "facts.toml")}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert expected in done.stdout + done.stderr
