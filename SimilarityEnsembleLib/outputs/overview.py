"""A folder's table of volumes and its overview page: views of the summaries that it holds."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..atomic import write_if_changed
from ..classes import Classes
from ..errors import InputError, explain
from . import failures
from .edits import follow_edits
from .locks import turn_at
from .names import OVERVIEW_PAGE, VOLUMES_TABLE, Destination
from .record import Summary, examine, find_results, read_summary, source_of
from .staging import recover_abandoned
from .volumes_table import FAILED, LISTED, EarlierTable, write_table

Row = dict[str, Any]

_WORST_FIRST = (FAILED, "unreliable", "check", "ok", "")
_PASSES = 3


def overview_row(to: Destination, summary: Summary, error: str = "") -> Row:
    """What is kept of a scan once its files are written. A failed one has only a `listing`."""
    quality, listing = summary.get("quality") or {}, summary.get("listing", {})
    classes = Classes.from_json(summary.get("classes", ()))
    lesions = summary.get("lesions") or {}
    has_report = to.report.name in summary.get("files", ())
    return {
        "scan": to.name,
        **{key: listing.get(key) for key in LISTED},
        "contrast": "+".join([summary.get("contrast") or "", *summary.get("others", ())]),
        "verdict": FAILED if error else quality.get("verdict", ""),
        "reasons": [error] if error else list(quality.get("reasons", ())),
        "score": quality.get("score"),
        "partial": bool(quality.get("partial")),
        "volumes_ml": classes.with_totals(summary.get("volumes_ml", {})),
        "lesion_ml": lesions.get("ml"),
        "lesion_count": lesions.get("count"),
        "notes": list(summary.get("notes", ())),
        "report": to.report.relative_to(to.out).as_posix() if has_report else None,
        "source": source_of(summary),
        "edited": bool(summary.get("edited")),
    }


def _check_page(out: Path) -> None:
    with suppress(FileNotFoundError), (out / OVERVIEW_PAGE).open("rb") as file:
        if b"<title>Overview of " not in file.read(1000):
            raise InputError(
                f"{out / OVERVIEW_PAGE} is not from an earlier run, and would be overwritten. "
                "Move it, or use another output folder."
            )


_CHECKS = {VOLUMES_TABLE: EarlierTable.read, OVERVIEW_PAGE: _check_page}


def check_overview_is_ours(out: Path) -> None:
    for check in _CHECKS.values():
        with suppress(OSError):  # a locked file is not written either, and that is reported then
            check(out)


def has_overview(out: Path) -> bool:
    for name, check in _CHECKS.items():
        with suppress(InputError):
            with suppress(OSError):
                check(out)
            if (out / name).exists():
                return True
    return False


def update_overview(out: Path) -> None:
    """For a folder that a cohort has been written into. Any other is left as it is."""
    if has_overview(out):
        Overview(out).write()


class Overview:
    """Can be written again and again during a run: it reads only what has changed."""

    def __init__(
        self, out: Path, order: Iterable[str] = (), on_note: Callable[[str], None] = lambda _: None
    ) -> None:
        """The table keeps its earlier rows in place, and then follows `order`."""
        self._out, self._known = out, dict[tuple, Row | None]()
        self._on_note = on_note
        earlier: list[str] = []
        with suppress(OSError, InputError):
            earlier = list(EarlierTable.read(out).by_name)
        self._ranks = {name: rank for rank, name in enumerate(dict.fromkeys([*earlier, *order]))}

    def write(self) -> None:
        """Raises OSError if either file cannot be written, after writing the other."""
        recover_abandoned(self._out)
        self._out.mkdir(parents=True, exist_ok=True)
        for _ in range(_PASSES):  # another machine may add a result meanwhile, and write before us
            with turn_at(self._out, "table"):
                self._write(found := self._stamps())
            if self._stamps() == found:
                break

    def _stamps(self) -> list[tuple]:
        def stamp(path: Path) -> Any:
            with suppress(OSError):
                return (status := path.stat()).st_mtime_ns, status.st_size, status.st_ino

        return [(to, stamp(to.summary), stamp(to.labels)) for to in find_results(self._out)]

    def _write(self, found: list[tuple]) -> None:
        from .reports.overview_page import overview_page

        problems: list[OSError] = []

        def attempt(name: str, step: Callable[[], Any]) -> Any:
            try:
                return step()
            except (OSError, InputError) as error:
                cause = getattr(error, "strerror", None) or explain(error).rstrip(".")
                advice = "Close any program that has it open, and run the command again."
                problems.append(OSError(f"{self._out / name} is out of date ({cause}). {advice}"))

        earlier = attempt(VOLUMES_TABLE, lambda: EarlierTable.read(self._out))
        rows = self._rows(found, earlier or EarlierTable())
        if earlier and (
            copy := attempt(VOLUMES_TABLE, lambda: write_table(self._out, rows, earlier))
        ):
            self._on_note(f"{VOLUMES_TABLE} was written anew. The table as it was is in {copy}.")
        page = overview_page(sorted(rows, key=lambda row: _WORST_FIRST.index(row["verdict"])))
        content = page.encode(errors="replace")
        attempt(OVERVIEW_PAGE, lambda: _write_page(self._out, content))
        if problems:
            raise problems[0]

    def _rows(self, found: list[tuple], earlier: EarlierTable) -> list[Row]:
        self._known = {k: self._known[k] if k in self._known else _result_row(k[0]) for k in found}
        rows = {row["scan"]: row for row in self._known.values() if row}
        for name, cells in earlier.unrecorded_failures().items():
            if name not in rows:
                listing = {key: cells[key] for key in LISTED}
                failures.record(self._out, name, {"listing": listing}, cells["reasons"])
        sources = {row["source"] for row in rows.values()} - {None}
        for name, failure in failures.read_all(self._out).items():
            if row := rows.get(name):
                note = f"A later attempt failed, and this result was kept: {failure['error']}"
                rows[name] = row | {"notes": [*row["notes"], note]}
            elif source_of(failure) not in sources:  # or it has succeeded under another name
                rows[name] = overview_row(Destination(self._out, name), failure, failure["error"])
        ordered = sorted(rows, key=lambda name: (self._ranks.get(name, len(self._ranks)), name))
        return [earlier.fill_in(rows[name]) for name in ordered]


def _write_page(out: Path, content: bytes) -> None:
    _check_page(out)
    write_if_changed(out / OVERVIEW_PAGE, content)


def _result_row(to: Destination) -> Row | None:
    with turn_at(to.summary):
        return _examined_row(to)


def _examined_row(to: Destination) -> Row | None:
    if not (summary := read_summary(to)):
        return None
    try:
        condition = examine(to, summary, thorough=False)
        row = overview_row(to, follow_edits(to, summary, condition))
        if condition.broken:
            row["notes"].append(f"Missing or damaged: {', '.join(condition.broken)}.")
    except OSError as error:
        row = overview_row(to, summary)
        row["notes"].append(f"Its files could not be checked for edits. {explain(error)}")
    return row
