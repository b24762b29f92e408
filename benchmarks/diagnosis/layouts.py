"""Random forms, receipts, tables and application windows, as HTML. Class `t` marks a target."""

from __future__ import annotations

from random import Random

_TEXT = """account address amount balance billing cancel customer date delivery details discount due export
filter history invoice item name number order payment phone price quantity reference report save search
settings share signature status subtotal tax total upload"""
WORDS = _TEXT.split()
FONTS = ("DejaVu Sans", "Liberation Sans", "Liberation Serif")


def words(random: Random, most: int = 3) -> str:
    return " ".join(random.choices(WORDS, k=random.randint(1, most))).capitalize()


def money(random: Random) -> str:
    return f"{random.lognormvariate(3, 1.5):,.2f}"


def form(random: Random) -> str:
    def field() -> str:
        rule = random.choice(("border", "border-bottom"))
        value = words(random) if random.random() < 0.8 else "&nbsp;"
        box, text = ("t", "") if rule == "border" else ("", "t")
        return (
            f'<div style="flex:{random.randint(1, 3)}"><small class=t>{words(random, 2)}</small>'
            f'<div class="{box}" style="{rule}:1px solid;padding:6px"><span class="{text}">{value}</span>'
            "</div></div>"
        )

    rows = "".join(
        f'<div style="display:flex;gap:18px;margin:{random.randint(10, 40)}px 0">'
        f"{''.join(field() for _ in range(random.randint(1, 3)))}</div>"
        for _ in range(16)
    )
    style = f"margin:{random.randint(40, 90)}px;font:{random.randint(13, 17)}px {random.choice(FONTS)}"
    return f'<body style="{style}"><h1><span class=t>{words(random)}</span></h1>{rows}'


def official(random: Random) -> str:
    """A form of cells that share their borders, with tick boxes and symbols."""

    def cell() -> str:
        content = random.choice(
            (
                f"<span class=t>{money(random)}</span>",
                f"<input class=t type=checkbox> {words(random)}",
                f"<span class=t>{random.choice('☎✉★⚙✔')}</span>",
                words(random),
                "&nbsp;",
            )
        )
        border = "outline:1px solid;outline-offset:-1px;margin:-0.5px"
        style = f"flex:{random.randint(2, 5)};{border};padding:{room}px"
        return (
            f'<div class=t style="{style}">{f"<small>{words(random, 2)}</small><br>" * tall}{content}</div>'
        )

    room, tall = random.randint(2, 10), random.random() < 0.6
    rows = ("".join(cell() for _ in range(random.randint(2, 5))) for _ in range(20))
    body = "".join(f'<div style="display:flex">{row}</div>' for row in rows)
    return f'<body style="margin:{random.randint(30, 90)}px;font:14px {random.choice(FONTS)}">{body}'


def article(random: Random) -> str:
    """Columns of headings and paragraphs."""
    gap = random.choice((0, 6, 14))
    blocks = "".join(
        f"<h4><span class=t>{words(random)}</span></h4>"
        * (random.random() < 0.3)
        + f'<p style="margin:{gap}px 0;text-indent:{14 * (not gap)}px;break-inside:avoid">'
        f"<span class=t>{words(random, 12)} {words(random, 90)}.</span>"
        for _ in range(30)
    )
    style = (
        f"margin:{random.randint(40, 90)}px;height:900px;columns:{random.randint(1, 3)};column-fill:auto;"
        f"font:{random.randint(11, 15)}px {random.choice(FONTS)};"
        f"text-align:{random.choice(('justify', 'left'))}"
    )
    return f'<body style="{style}">{blocks}'


def journal(random: Random) -> str:
    """Paragraphs, lists, tables and figures, each of which is one target."""

    def paragraph() -> str:
        return f"<span class=t>{words(random, 12)} {words(random, 160)}.</span>"

    def bullets() -> str:
        lines = (f"• {words(random, 14)}" for _ in range(random.randint(2, 8)))
        return f"<span class=t>{'<br>'.join(lines)}</span>"

    def figures() -> str:
        columns, rules = random.randint(2, 5), random.choice(("", "border-block:1px solid"))
        rows = (
            f"<tr><td>{words(random)}{''.join(f'<td align=right>{money(random)}' for _ in range(columns))}"
            for _ in range(random.randint(3, 22))
        )
        return f'<table class=t cellspacing=0 style="width:100%;font:inherit;{rules}">{"".join(rows)}</table>'

    def chart() -> str:
        shapes = "".join(
            f"<rect x={random.randint(0, 90)} y={random.randint(0, 90)} "
            f"width={random.randint(2, 50)} height=100 "
            f'fill="hsl({random.randint(0, 360)} {random.randint(0, 60)}% {random.randint(20, 85)}%)" />'
            for _ in range(random.randint(4, 25))
        )
        axes = random.choice(
            ('<path d="M0 0V100H100" fill=none stroke=black />', "<rect width=100 height=100 />")
        )
        size = f"width:{random.randint(60, 100)}%;height:{random.randint(100, 420)}px"
        return (
            f'<svg class=t viewBox="0 0 100 100" preserveAspectRatio=none style="{size}">{axes}{shapes}</svg>'
        )

    def heading() -> str:
        return f"<b class=t>{words(random, 5)}</b>"

    gap, kinds = random.randint(0, 14), (paragraph, paragraph, paragraph, heading, bullets, figures, chart)
    blocks = (
        f'<div style="margin:{gap}px 0;break-inside:avoid">{random.choice(kinds)()}</div>' for _ in range(30)
    )
    style = (
        f"margin:{random.randint(40, 80)}px;height:950px;columns:{random.randint(1, 2)};column-fill:auto;"
        f"font:{random.randint(11, 14)}px {random.choice(FONTS)};text-align:justify"
    )
    return f'<body style="{style}">{"".join(blocks)}'


def statement(random: Random) -> str:
    """Running text with some words marked, and lists of figures, in any font, spacing and colour."""

    def marked(text: str) -> str:
        return f'<span class=t style="{emphasis}">{text}</span>'

    def paragraph() -> str:
        parts = (f"{words(random, 7).lower()} {marked(words(random))}" for _ in range(random.randint(1, 5)))
        return f"<p style='margin:{random.randint(0, 12)}px 0'>{' '.join(parts)}</p>"

    def figures() -> str:
        columns, rule = random.randint(1, 6), random.choice(("", "", "border-bottom", "border"))
        start = f'<td style="{rule}:1px solid #888;text-align:{random.choice(("right", "left", "center"))}">'
        rows = "".join(
            f"<tr><td>{marked(words(random))}{''.join(start + marked(money(random)) for _ in range(columns))}"
            for _ in range(random.randint(2, 9))
        )
        style = f"width:{random.randint(40, 100)}%;border-collapse:collapse;font:inherit;color:inherit"
        return f'<table cellpadding={random.randint(0, 5)} style="{style}">{rows}</table>'

    ink, paper = random.choice((("#000", "#fff"), ("#555", "#eee"), ("#333", "#fff"), ("#ddd", "#222")))
    emphasis = f"white-space:nowrap;{random.choice(('', '', 'font-weight:bold', 'color:#37c'))}"
    family = random.choice((*FONTS, "Liberation Mono", "Nimbus Mono PS", "OCR B", "URW Bookman", "Z003"))
    style = (
        f"margin:{random.randint(20, 90)}px;color:{ink};background:{paper};"
        f"font:{random.randint(11, 26)}px/{random.uniform(1.1, 2):.2f} '{family}';"
        f"text-transform:{random.choice(('none', 'none', 'uppercase'))}"
    )
    return f'<body style="{style}">{"".join(random.choice((paragraph, figures))() for _ in range(20))}'


def receipt(random: Random) -> str:
    rows = "".join(
        f'<div style="display:flex;justify-content:space-between"><span class=t>{words(random, 2)}</span>'
        f"<span class=t>{money(random)}</span></div>{'<hr>' * (random.random() < 0.15)}"
        for _ in range(random.randint(14, 30))
    )
    paper = f"background:#f4f1e8;margin:{random.randint(20, 70)}px;padding:30px;color:#333"
    return (
        f'<body style="background:#6b5b4b"><div style="{paper};font:19px/1.5 DejaVu Sans Mono">'
        f"<h2 align=center><span class=t>{words(random, 2)}</span></h2>{rows}</div>"
    )


def table(random: Random) -> str:
    columns, ruled = random.randint(7, 12), random.random() < 0.5
    cell = "<td class=t style='border:1px solid #999'>{}" if ruled else "<td><span class=t>{}</span>"
    rows = "".join(
        f"<tr>{cell.format(words(random, 2))}{''.join(cell.format(money(random)) for _ in range(columns))}"
        for _ in range(60)
    )
    style = f"width:100%;border-collapse:collapse;text-align:right;font:13px {random.choice(FONTS)}"
    return f'<body style="margin:{random.randint(15, 60)}px"><table cellpadding=3 style="{style}">{rows}'


def sparse(random: Random) -> str:
    return "".join(
        f'<span class=t style="position:absolute;left:{random.randint(5, 65)}%;top:{top}%;'
        f'font:{random.randint(12, 24)}px {random.choice(FONTS)}">{words(random)}</span>'
        for top in random.sample(range(4, 96, 4), 8)
    )


def window(random: Random) -> str:
    ink, paper, panel, line = random.choice(
        (("#222", "#fff", "#f3f4f6", "#d5d8dd"), ("#ccc", "#1e1e1e", "#282a2d", "#3c3f44"))
    )

    def control() -> str:
        look = random.choice(
            ("background:#2563eb;color:#fff", f"border:1px solid {line}", f"background:{panel}", "")
        )
        padding = f"padding:7px {random.randint(10, 40)}px;border-radius:5px" if look else ""
        return f'<span class=t style="{look};{padding}">{words(random, 2)}</span>'

    def row(count: int) -> str:
        controls = "".join(control() for _ in range(count))
        return f'<div style="display:flex;flex-wrap:wrap;gap:14px;align-items:center">{controls}</div>'

    menu = "".join(f"<p><span class=t>{words(random, 2)}</span>" for _ in range(random.randint(6, 14)))
    cards = "".join(
        f'<div style="border:1px solid {line};padding:16px;width:{random.randint(220, 480)}px">'
        f"<h3><span class=t>{words(random)}</span></h3><p>{words(random, 25)}</p>{row(2)}</div>"
        for _ in range(random.randint(5, 10))
    )
    return (
        f'<body style="margin:0;display:flex;font:14px Liberation Sans;color:{ink};background:{paper}">'
        f'<nav style="background:{panel};padding:20px;min-width:{random.randint(150, 240)}px">{menu}</nav>'
        f'<main style="padding:20px;min-height:100vh">{row(6)}<br>'
        f'<div style="display:flex;flex-wrap:wrap;gap:20px">{cards}</div></main>'
    )
