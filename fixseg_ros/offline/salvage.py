"""The whole messages of a bag file whose end is missing, as a crash or a full disk leaves it.

rosbags opens a file through the index at its end. These readers go through it from the front instead.
"""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from lz4.frame import LZ4FrameDecompressor

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

Record = tuple[str, str, int, bytes]  # topic, type, log time in ns, serialised message

MCAP_MAGIC = b"\x89MCAP0\r\n"
_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 2, 3, 4, 5, 6, 15  # MCAP's record kinds
_LARGEST_CHUNK = 1 << 30
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}


def mcap_records(path: Path) -> Iterator[Record]:
    """The messages of an MCAP file. Raises EOFError where it is cut off."""
    types: dict[bytes, str] = {}
    channels: dict[bytes, tuple[str, str]] = {}
    with path.open("rb") as file:
        if file.read(8) != MCAP_MAGIC:
            raise ValueError("not an MCAP file")
        for kind, body in _mcap_unchunked(file):
            if kind == _SCHEMA:
                types[body[:2]] = _counted(body, 2).decode()
            elif kind == _CHANNEL:
                channels[body[:2]] = _counted(body, 4).decode(), types.get(body[2:4], "")
            elif kind == _MESSAGE:
                yield *channels[body[:2]], _number(body[6:14]), body[22:]
            elif kind in (_DATA_END, _FOOTER):
                return
    raise EOFError


def seal_mcap(path: Path) -> None:
    """Cut a half-written MCAP file back to whole records and end it, so that any reader opens it. It only shrinks."""
    ending = struct.pack("<BQI", _DATA_END, 4, 0) + struct.pack("<BQQQI", _FOOTER, 20, 0, 0, 0) + MCAP_MAGIC
    room, end = path.stat().st_size - len(ending), 8
    with path.open("r+b") as file:
        while True:
            file.seek(end)
            head = file.read(9)
            if len(head) < 9 or head[0] == _DATA_END or end + 9 + _number(head[1:]) > room:
                break
            end += 9 + _number(head[1:])
        file.seek(end)
        file.write(ending)
        file.truncate()


def ros1_records(path: Path) -> Iterator[Record]:
    """The messages of a ROS 1 bag. Raises EOFError at its end, since a bag that needs this has no index."""
    channels: dict[bytes, tuple[str, str]] = {}
    with path.open("rb") as file:
        if file.read(len(_ROS1_MAGIC)) != _ROS1_MAGIC:
            raise ValueError("not a ROS 1 bag")
        for header, body in _ros1_unchunked(file):
            if header[b"op"] == b"\x07":
                kind = _ros1_fields(body)[b"type"].decode().replace("/", "/msg/")
                channels[header[b"conn"]] = header[b"topic"].decode(), kind
            elif header[b"op"] == b"\x02":
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield *channels[header[b"conn"]], seconds * 10**9 + nanoseconds, body
    raise EOFError


def sqlite_records(path: Path) -> Iterator[Record]:
    """The messages of a .db3 file. Raises sqlite3.DatabaseError at the first page that is missing."""
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # else SQLite refuses a file shorter than its header says
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        last = -1
        # One row at a time, because a cursor reads ahead and would lose the last whole message.
        query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        while row := database.execute(query, (last,)).fetchone():
            last, (topic, kind) = row[0], topics[row[1]]
            yield topic, kind, row[2], row[3]


def _mcap_unchunked(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
    while len(head := stream.read(9)) == 9:
        size = _number(head[1:])
        body = stream.read(min(size, _LARGEST_CHUNK))
        if head[0] == _CHUNK:
            compression = _counted(body, 28)
            yield from _mcap_unchunked(_inflated(body[40 + len(compression) :], compression))
        elif len(body) == size:
            yield head[0], body


def _ros1_unchunked(stream: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    while length := _number(stream.read(4)):
        head = stream.read(min(length, _LARGEST_CHUNK) + 4)
        if len(head) < length + 4:
            return
        header, size = _ros1_fields(head[:-4]), _number(head[-4:])
        if header[b"op"] == b"\x05":  # the recorder writes a chunk's size, 0 until then, when it closes the chunk
            chunk = stream.read(min(size or _LARGEST_CHUNK, _LARGEST_CHUNK))
            yield from _ros1_unchunked(_inflated(chunk, header[b"compression"]))
        elif len(body := stream.read(min(size, _LARGEST_CHUNK))) == size:
            yield header, body


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while at < len(data):
        field = _counted(data, at)
        name, _, value = field.partition(b"=")
        fields[name] = value
        at += 4 + len(field)
    return fields


def _inflated(data: bytes, compression: bytes) -> BinaryIO:
    """As much of a chunk as its bytes give."""
    if compression in (b"", b"none"):
        return BytesIO(data)
    return BytesIO(_DECOMPRESSORS[compression]().decompress(data))


def _counted(data: bytes, at: int) -> bytes:
    return data[at + 4 : at + 4 + _number(data[at : at + 4])]


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")
