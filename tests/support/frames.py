"""A dump's bytes, taken apart and put together without fprof, as docs/format.md describes them."""
import ctypes
import struct
from dataclasses import dataclass

RUN, PROCESS, EVENTS, NAMES, SKIPPED, NOTICE, DROPPED, CPU = range(1, 9)
EXIT, FIRST_ENTRY = 1, 16
PREFIX = struct.Struct("<4sHHI")

_zstd = ctypes.CDLL("libzstd.so.1")
_zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
_compressor = ctypes.c_void_p(_zstd.ZSTD_createCCtx())
_zstd.ZSTD_CCtx_setParameter(_compressor, 201, 1)  # ZSTD_c_checksumFlag


def _call(name, *arguments):
    function = getattr(_zstd, name)
    function.restype = ctypes.c_ssize_t
    result = function(*[ctypes.c_size_t(a) if isinstance(a, int) else a for a in arguments])
    assert result >= 0, name
    return result


def compress(content):
    room = ctypes.create_string_buffer(len(content) + len(content) // 100 + 100)
    size = _call("ZSTD_compress2", _compressor, room, len(room), content, len(content))
    return room[:size]


def take_frame(data):
    """The first zstd frame's content, and the bytes after the frame."""
    size = _call("ZSTD_findFrameCompressedSize", data, len(data))
    content = ctypes.create_string_buffer(_call("ZSTD_getFrameContentSize", data, size))
    _call("ZSTD_decompress", content, len(content), data, size)
    return content.raw, data[size:]


@dataclass
class Frame:
    offset: int
    bytes: bytes
    kind: int
    head: bytes
    body: bytes

    def columns(self):
        """The codes and the deltas of a frame of events, and the rest of its body."""
        codes, rest = take_frame(self.body)
        deltas, rest = take_frame(rest)
        return memoryview(codes).cast("H").tolist(), deltas, rest

    def entries(self):
        return sum(code >= FIRST_ENTRY for code in self.columns()[0]) if self.kind == EVENTS else 0


def split(data):
    frames, offset = [], 0
    while offset < len(data):
        content, rest = take_frame(data[offset:])
        if not content:  # padding
            offset = len(data) - len(rest)
            continue
        magic, version, kind, head_size = PREFIX.unpack_from(content)
        assert (magic, version) == (b"FPRF", 1 if kind <= NAMES else 2)
        end, body_at = len(data) - len(rest), PREFIX.size + head_size
        frames.append(
            Frame(offset, data[offset:end], kind, content[PREFIX.size:body_at], content[body_at:]))
        offset = end
    return frames


def pack(*values):
    """Numbers as varints, text with its final zero, and bytes as they are."""
    packed = bytearray()
    for value in values:
        if isinstance(value, int):
            while value >= 0x80:
                packed.append(value & 0x7F | 0x80)
                value >>= 7
            packed.append(value)
        else:
            packed += value.encode() + b"\0" if isinstance(value, str) else value
    return bytes(packed)


def record(kind, head, body=b"", version=1):
    return compress(PREFIX.pack(b"FPRF", version, kind, len(head)) + head + body)


def without_lows(frame):
    """The frame's bytes, less the fields that end a head of events since version 2."""
    if frame.kind != EVENTS:
        return frame.bytes
    end = len(frame.head) - 4
    for _ in range(3):
        end -= 1
        while frame.head[end - 1] & 0x80:
            end -= 1
    return record(EVENTS, frame.head[:end], frame.body)


def module(path):
    return pack(path, 4, b"\1\2\3\4", 0, 0)


def events(codes, addresses, path="/no/program", first_event=0, depth=0, stack=(), thread=1,
           start_ns=None, alive_ns=0, lows=b""):
    """A frame of events, one nanosecond apart. Code FIRST_ENTRY + i enters addresses[i]."""
    who = pack(1, 100, "program", thread, 100 + thread, "thread", 0, 0, "", 0, 0)
    when = pack(0, 0, 0, 1 << 32, start_ns or 1000 + first_event, alive_ns, first_event)
    functions = pack(1, module(path), len(addresses), *(n for a in addresses for n in (2, a)))
    head = who + when + pack(len(codes), 0, 0, functions, depth, *stack, 0, lows)
    body = compress(struct.pack(f"<{len(codes)}H", *codes)) + compress(b"\1" * len(codes))
    return record(EVENTS, head, body)


def names(symbols, path="/no/program"):
    """A record of names, from {address: symbol}."""
    entries = (pack(address, symbol, "", 0) for address, symbol in symbols.items())
    return record(NAMES, module(path) + b"".join(entries))
