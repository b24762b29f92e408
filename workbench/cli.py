"""The `workbench` command: a thin layer over the Python interface."""

from __future__ import annotations

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.errors import ExportNotice, InputError, Kind, WorkbenchError

if TYPE_CHECKING:
    from workbench.batch import Batch

ALL_WELL, FOUND, COULD_NOT_RUN, UNDECIDED = range(4)


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    arguments.rest = rest
    if arguments.rest and arguments.run is not _lab:
        parser.error(f"unrecognized arguments: {' '.join(arguments.rest)}")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows gives a pipe an encoding that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        _say("workbench: interrupted; files that were already there are unchanged")
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (WorkbenchError, OSError) as error:
        _say(f"workbench: {error}")
    except Exception:  # Python's own status for a crash is 1, which here means "something found".
        import traceback

        traceback.print_exc()
    return COULD_NOT_RUN


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "workbench",
        description="See, diagnose and review the boxes and clicks that Claude returns.",
        epilog="Exit status: 0 all well, 1 something found, 2 could not run, 3 undecided and nothing found.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    model = argparse.ArgumentParser(add_help=False)
    model.add_argument(
        "--model", metavar="ID", help='a model id, "standard" or "high", for input that names none'
    )
    batch = argparse.ArgumentParser(add_help=False, parents=[model])
    batch.add_argument("results", metavar="RESULTS", help="batch results, a log, records or a table")
    batch.add_argument("--images", metavar="DIR", required=True, help="the image folder")
    batch.add_argument("--mapped", action="store_true", help="the numbers claim to be original pixels")
    batch.add_argument(
        "--column",
        metavar="NAME=YOURS",
        type=_column,
        action="append",
        default=[],
        help="your own name for a column, as in reply=predicted or sent=meta.w,meta.h; repeatable",
    )
    batch.add_argument("--encoding", metavar="NAME", help="that of RESULTS, if it is not told rightly")
    batch.add_argument("--verdicts", metavar="FILE", help="the review log, if it is not beside the results")

    lab = commands.add_parser(
        "lab", help="open the notebooks in JupyterLab", epilog="Other options go to JupyterLab."
    )
    lab.add_argument(
        "folder", metavar="FOLDER", nargs="?", default="workbench-notebooks", help="where to copy them"
    )
    lab.set_defaults(run=_lab)

    check = commands.add_parser(
        "check", parents=[batch], help="say whether boxes are aligned, and if not, why"
    )
    check.add_argument("--truth", help="true marks, in any format that `evaluate` takes")
    check.add_argument("--sample", metavar="N", type=int, help="base the verdict on at most N images")
    check.add_argument("--json", action="store_true", help="print the verdict and every item as JSON")
    check.add_argument("--report", metavar="FILE.html", help="also write the HTML report")
    check.set_defaults(run=_check)

    verify = commands.add_parser(
        "verify", parents=[batch], help="say whether each value is printed where Claude says"
    )
    verify.add_argument("--json", action="store_true", help="print every item, with each value's status")
    verify.add_argument("--report", metavar="FILE.html", help="also write the HTML report")
    verify.set_defaults(run=_verify)

    evaluate = commands.add_parser("evaluate", parents=[batch], help="score a run against the truth")
    evaluate.add_argument(
        "--truth", required=True, help="COCO, YOLO, VOC, Label Studio, ScreenSpot or records"
    )
    evaluate.add_argument("--baseline", metavar="RESULTS", help="an earlier run; exit 1 if it is better")
    evaluate.add_argument("--metric", metavar="NAME", help="what the baseline is judged by")
    evaluate.add_argument(
        "--min", metavar="NAME=0.9", action="append", default=[], help="exit 1 below this; repeatable"
    )
    evaluate.add_argument("--iou", type=float, default=0.5, help="the overlap of a match (default: 0.5)")
    evaluate.add_argument("--ignore-labels", action="store_true", help="match boxes whatever their labels")
    evaluate.add_argument(
        "--tolerance", metavar="PX", type=float, default=10, help="for clicks on true points (default: 10)"
    )
    evaluate.add_argument("--skip-missing", action="store_true", help="leave out truth that has no result")
    evaluate.add_argument("--json", action="store_true", help="print the figures as JSON")
    evaluate.add_argument("--report", metavar="FILE.html", help="also write the HTML report")
    evaluate.set_defaults(run=_evaluate)

    export = commands.add_parser("export", parents=[batch], help="write the boxes in original pixels")
    export.add_argument(
        "--fix", action="store_true", help="diagnose first, and apply the fix if there is one"
    )
    export.add_argument(
        "--format", required=True, type=str.lower, choices=["jsonl", "csv", "coco", "yolo", "label-studio"]
    )
    export.add_argument(
        "--classes", metavar="A,B", help="for coco and yolo, the labels in the order of their numbers"
    )
    export.add_argument("--include-bad", action="store_true", help="for coco and yolo, keep items marked bad")
    export.add_argument("--image-url", metavar="START", help="for label-studio, how each image's URL starts")
    export.add_argument(
        "-o", "--output", metavar="OUT", help="a file, or for yolo a folder (default: stdout)"
    )
    export.set_defaults(run=_export)

    audit = commands.add_parser(
        "audit", parents=[model], help="find faults in a computer-use or browser-use run"
    )
    audit.add_argument("transcript", metavar="TRANSCRIPT", help="a transcript file or run folder")
    audit.add_argument("--screen", metavar="WxH", type=_size, help="the screen's size in points")
    audit.add_argument("--capture", metavar="WxH", type=_size, help="a raw screenshot's size in pixels")
    audit.add_argument(
        "--tool",
        metavar="NAME=FIELDS",
        type=_tool,
        action="append",
        default=[],
        help="describe a tool: poke=spot, poke=px,py, grab=screenshot, or plot= to leave it out (repeatable)",
    )
    audit.add_argument(
        "--landed",
        metavar="STEP=X,Y",
        type=_landed,
        action="append",
        default=[],
        help="where a step's click landed, in points (repeatable)",
    )
    audit.add_argument("--json", action="store_true", help="print the steps, findings and notes as JSON")
    audit.set_defaults(run=_audit)
    return parser


def _size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*(\d{1,6})\s*[xX×,]\s*(\d{1,6})\s*", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1440x900")
    return int(found[1]), int(found[2])


def _column(text: str) -> tuple[str, list[str]]:
    name, _, sources = text.partition("=")
    if not (name and sources):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form reply=predicted")
    joins_columns = name in ("size", "sent", "crop", "padding", "screen", "bbox", "point")
    return name, sources.split(",") if joins_columns else [sources]


def _say(message: object) -> None:
    print(_printable(message), file=sys.stderr)


def _printable(message: object) -> str:
    """Text from files, without the control characters that could steer a terminal."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", str(message))


def _load(arguments: argparse.Namespace) -> Batch:
    from workbench.loading import load

    options = {name: getattr(arguments, name) for name in ("model", "mapped", "encoding", "verdicts")}
    return load(arguments.results, arguments.images, columns=dict(arguments.column), **options)


def _lab(arguments: argparse.Namespace) -> int:
    from workbench.io.disk import atomic

    package, folder = Path(__file__).parent, Path(arguments.folder).expanduser().absolute()
    bundled = package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"
    notebooks = sorted(bundled.glob("*.ipynb"))
    for notebook in notebooks:
        if not os.path.lexists(folder / notebook.name):
            with atomic(folder / notebook.name) as file:
                file.write(notebook.read_bytes())
    first = f"--LabApp.default_url=/lab/tree/{notebooks[0].name}"
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder}", first, *arguments.rest]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # As in most containers. The token is still required.
        command.append("--allow-root")
    os.execv(sys.executable, command)


def _check(arguments: argparse.Namespace) -> int:
    batch = _load(arguments)
    diagnosis = batch.diagnose(arguments.truth, sample=arguments.sample)
    if arguments.report:
        batch.report(arguments.report, diagnosis)
    rate = batch.error_rate() if batch.is_reviewed else None
    if arguments.json:
        from workbench.check_json import write_check

        unusable = write_check(sys.stdout.buffer, list(batch.rows()), diagnosis, rate)
        _say_decisions(batch)
    else:
        damaged = diagnosis.assessment.unreadable.values()
        unusable = len(batch.filter(problem=True)) + len(damaged)
        paragraphs = [repr(diagnosis), "\n".join([repr(batch), *damaged]), *([repr(rate)] if rate else [])]
        print(_printable("\n\n".join(paragraphs)))
    is_off = diagnosis.verdict == "misaligned" or diagnosis.outliers
    if unusable or is_off or (rate and rate.known_bad and not rate.met):
        return FOUND
    if diagnosis.comparison and diagnosis.comparison.is_mislabelled:
        return FOUND
    if diagnosis.verdict == "undecided" or (rate and rate.unsure and not rate.met):
        return UNDECIDED
    return ALL_WELL


def _verify(arguments: argparse.Namespace) -> int:
    batch = _load(arguments)
    checked = batch.verify()
    if arguments.report:
        batch.report(arguments.report)
    if arguments.json:
        from workbench.io.datasets.records_writer import to_record, write_items

        write_items(map(to_record, batch.rows()), sys.stdout.buffer)
        _say(checked)
    else:
        print(_printable("\n\n".join(filter(None, [repr(checked), checked.list_doubts()]))))
    _say_decisions(batch)
    counts = checked.counts
    damaged = any(problem.kind != Kind.NO_OCR for problem in checked.unread.values())
    if counts["differs"] or counts["moved"] or damaged or len(batch.filter(problem=True)):
        return FOUND
    return UNDECIDED if counts["unreadable"] or not counts else ALL_WELL


def _evaluate(arguments: argparse.Namespace) -> int:
    from workbench.evaluate_command import evaluate

    batch = _load(arguments)
    output, gates = evaluate(batch, arguments)
    print(_printable(output), flush=True)
    _say_decisions(batch)
    for gate in gates:
        _say(gate)
    statuses = {gate.status for gate in gates}
    return FOUND if "failed" in statuses else UNDECIDED if "undecided" in statuses else ALL_WELL


def _export(arguments: argparse.Namespace) -> int:
    to_stdout = arguments.output in (None, "-")
    if to_stdout and arguments.format == "yolo":
        raise InputError("a YOLO export is a folder; name it with -o")
    batch, status = _load(arguments), ALL_WELL
    if arguments.fix:
        diagnosis = batch.diagnose()
        batch = diagnosis.fix()
        _say(diagnosis.explanation)
        if diagnosis.can_apply:
            _say("The export has this fix applied.")
        status = {"aligned": ALL_WELL, "misaligned": FOUND, "undecided": UNDECIDED}[diagnosis.verdict]
        if diagnosis.outliers:
            status = FOUND
    options = {"include_bad": arguments.include_bad, "image_url": arguments.image_url}
    if arguments.classes:
        options["classes"] = [name.strip() for name in arguments.classes.split(",")]
    with warnings.catch_warnings(record=True, action="always", category=ExportNotice) as notices:
        batch.export(sys.stdout.buffer if to_stdout else arguments.output, arguments.format, **options)
    for notice in notices:
        _say(notice.message)
    if len(batch.filter(problem=True)):
        _say(batch)
        return FOUND
    _say_decisions(batch)
    return status


def _say_decisions(batch: Batch) -> None:
    """Nobody should have to guess that the output has a fix, an edit or an assumption in it."""
    for line in batch.caveats() + batch.decisions():
        _say(line)


def _tool(text: str) -> tuple[str, list[str] | None]:
    name, equals, fields = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not a tool and its fields, such as poke=px,py")
    return name, [field.strip() for field in fields.split(",")] if fields else None


def _landed(text: str) -> tuple[int, tuple[float, float]]:
    number = r"\s*(-?\d{1,6}(?:\.\d+)?)\s*"
    if not (found := re.fullmatch(rf"(\d{{1,6}})={number},{number}", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a step and a position, such as 3=580,52")
    return int(found[1]), (float(found[2]), float(found[3]))


def _audit(arguments: argparse.Namespace) -> int:
    import json

    from workbench.replaying import replay

    audit = replay(
        arguments.transcript,
        model=arguments.model,
        screen=arguments.screen,
        capture=arguments.capture,
        tools=dict(arguments.tool),
        landed=dict(arguments.landed),
    ).audit()
    print(json.dumps(audit.to_json()) if arguments.json else _printable(audit))
    return {"errors": FOUND, "undecided": UNDECIDED, "clean": ALL_WELL}[audit.verdict]
