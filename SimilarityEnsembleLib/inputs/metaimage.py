"""ITK returns garbage, and no error, for a MetaImage whose compressed voxels are damaged."""

import os
import zlib
from pathlib import Path
from typing import BinaryIO

from .limits import MAX_VOXELS

_BLOCK_BYTES = 1 << 14  # unpacks to at most 17 MB
_ZLIB_OR_GZIP = 47


def check_compressed_voxels(path: Path) -> None:
    """Raises zlib.error or EOFError unless the stream is whole and its checksum right."""
    fields = {}
    with path.open("rb") as file:
        while b"ElementDataFile" not in fields and (line := file.readline()):
            key, _, value = line.partition(b"=")
            fields[key.strip()] = value.strip()
        if fields.get(b"CompressedData", b"")[:1].upper() not in (b"T", b"1"):
            return
        data_file = os.fsdecode(fields.get(b"ElementDataFile", b"LOCAL"))
        if data_file.upper() == "LOCAL":
            if _unpack(file) != int(fields.get(b"CompressedDataSize", -1)):
                raise EOFError("CompressedDataSize is missing or wrong")
        elif (path.parent / data_file).is_file():
            with (path.parent / data_file).open("rb") as detached:
                _unpack(detached)


def _unpack(file: BinaryIO) -> int:
    """Returns the length of the compressed stream."""
    unpacker, size, start = zlib.decompressobj(_ZLIB_OR_GZIP), 0, file.tell()
    while not unpacker.eof:
        if not (block := file.read(_BLOCK_BYTES)) or size > 8 * MAX_VOXELS:
            raise EOFError("the voxels do not end where they should")
        size += len(unpacker.decompress(block))
    return file.tell() - len(unpacker.unused_data) - start
