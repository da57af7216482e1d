"""What ITK does not check in an NRRD or a MetaImage, or dies of."""

import re
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from . import limits
from .formats import NRRD, image_suffix
from .volume import Grid

_MAX_HEADER_BYTES = 1 << 22
_MAX_AXES = 7
_BLOCK_BYTES = 1 << 14  # unpacks to at most 17 MB
_ZLIB_OR_GZIP = 47
_ANATOMICAL = re.compile("(ras|las|lps)t?|(right|left).?(anterior|posterior).?superior.*")
_MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "": 1.0, "???": 1.0}
_MM_PER_UNIT |= dict.fromkeys(("um", "µm", "μm", "micron", "microns"), 0.001)
_METRE = re.compile("(?:(c)enti|(m)illi|(u|micro))?met(?:er|re)s?")


@dataclass(frozen=True)
class TextHeader:
    path: Path
    is_nrrd: bool
    text: bytes
    fields: dict[str, str]
    """By their names in lower case, without spaces."""

    @classmethod
    def read(cls, path: Path) -> "TextHeader":
        is_nrrd, text, fields = image_suffix(path) in NRRD, bytearray(), {}
        with path.open("rb") as file:
            while line := file.readline(_MAX_HEADER_BYTES - len(text)):
                text += line
                key, *value = re.split(b": " if is_nrrd else b"[=:]", line, maxsplit=1)
                name = b"".join(key.lower().split()).decode("latin-1")
                fields[name] = b"".join(value).strip().decode(errors="surrogateescape")
                if name == "ndims" and not 0 < float(fields[name]) <= _MAX_AXES:
                    raise ValueError(f"it claims {fields[name]} dimensions")
                if name == ("" if is_nrrd else "elementdatafile"):
                    break
        return cls(path, is_nrrd, bytes(text), fields)

    @property
    def data_file(self) -> str:
        """What the header says of detached voxels: a file, a pattern or LIST. Otherwise ""."""
        name = self.fields.get("datafile" if self.is_nrrd else "elementdatafile", "")
        return "" if name.upper() == "LOCAL" else name

    def complete(self, grid: Grid) -> Grid:
        """ITK guesses a missing orientation, and takes every unit for a millimetre."""
        if not self.is_nrrd:
            if self.fields.keys() & {"transformmatrix", "orientation", "rotation"}:
                return grid
            doubt = "The header has no TransformMatrix, so the axes were taken to be LPS."
            return replace(grid, doubts=(doubt,))
        if not (
            _ANATOMICAL.fullmatch(self.fields.get("space", "").lower())
            and "spacedirections" in self.fields
        ):
            raise limits.no_orientation(str(self.path), "it has no anatomical space and directions")
        scale = self._mm_per_unit()
        return replace(grid, spacing_mm=grid.spacing_mm * scale, origin_mm=grid.origin_mm * scale)

    def _mm_per_unit(self) -> float:
        stated = self.fields.get("spaceunits", "")
        units = [
            _METRE.sub(lambda m: f"{m[1] or m[2] or 'u' * bool(m[3])}m", unit.strip())
            for unit in re.findall('"([^"]*)"', stated.lower())[:3]
        ]
        scales = {_MM_PER_UNIT.get(unit) for unit in units or ["mm"]}
        if len(scales) > 1 or (scale := scales.pop()) is None:
            raise InputError(f"{self.path} has the space units {stated}. Use mm for all three.")
        return scale

    def check_compressed_voxels(self) -> None:
        """ITK returns garbage for a damaged MetaImage. Raises zlib.error or EOFError."""
        if self.is_nrrd or self.fields.get("compresseddata", "")[:1].upper() not in ("T", "1"):
            return
        if not self.data_file:
            with self.path.open("rb") as file:
                file.seek(len(self.text))
                if _unpack(file) != int(self.fields.get("compresseddatasize", -1)):
                    raise EOFError("CompressedDataSize is missing or wrong")
        elif (detached := self.path.parent / self.data_file).is_file():
            with detached.open("rb") as file:
                _unpack(file)


def _unpack(file: BinaryIO) -> int:
    """Returns the length of the compressed stream."""
    unpacker, size, start = zlib.decompressobj(_ZLIB_OR_GZIP), 0, file.tell()
    while not unpacker.eof:
        if not (block := file.read(_BLOCK_BYTES)) or size > 8 * limits.MAX_VOXELS:
            raise EOFError("the voxels do not end where they should")
        size += len(unpacker.decompress(block))
    return file.tell() - len(unpacker.unused_data) - start
