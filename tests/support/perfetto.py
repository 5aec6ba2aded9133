"""Decodes Perfetto's protobuf into events like those of Chrome's JSON."""
import struct
from collections import defaultdict

PHASES = {1: "B", 2: "E", 3: "i", 4: "C"}


def _varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 128:
            return value, at


def _fields(data):
    """{field number: [values]}"""
    fields, at = defaultdict(list), 0
    while at < len(data):
        key, at = _varint(data, at)
        if key & 7 == 0:
            value, at = _varint(data, at)
        else:
            size, at = (8, at) if key & 7 == 1 else _varint(data, at)
            value, at = data[at:at + size], at + size
            assert len(value) == size
        fields[key >> 3].append(value)
    return fields


def _real(data):
    return struct.unpack("<d", data)[0]


def _argument(data):
    fields = _fields(data)
    if fields[4]:
        return fields[10][0].decode(), (fields[4][0] + 2**63) % 2**64 - 2**63
    return fields[10][0].decode(), _real(fields[5][0]) if fields[5] else fields[6][0].decode()


class Trace:
    def __init__(self, data):
        self.metadata, self.events = {}, []
        self.tracks = {}  # by uuid: pid, tid and name
        sequences = defaultdict(lambda: {"names": {}})
        for packet in map(_fields, _fields(data)[1]):
            sequence = sequences[packet[10][0]]
            for pair in (_fields(pair) for bundle in packet[5] for pair in _fields(bundle)[2]):
                self.metadata[pair[1][0].decode()] = pair[2][0].decode()
            for clocks in packet[6]:
                sequence["ns"] = _fields(_fields(clocks)[1][0])[2][0]
            for defaults in packet[59]:
                sequence["track"] = _fields(_fields(defaults)[11][0])[11][0]
            for name in (_fields(name) for names in packet[12] for name in _fields(names)[2]):
                sequence["names"][name[1][0]] = name[2][0].decode()
            for descriptor in packet[60]:
                self._add_track(_fields(descriptor))
            for event in packet[11]:
                sequence["ns"] += packet[8][0]
                self._add_event(_fields(event), sequence)

    def _add_track(self, fields):
        if fields[3] or fields[4]:
            task = _fields((fields[3] or fields[4])[0])
            track = task[1][0], (task[2] or [0])[0], (task[5] or task[6])[0].decode()
        else:
            pid = self.tracks[fields[5][0]][0] if fields[5] else 0
            track = pid, -fields[1][0], fields[2][0].decode()
        self.tracks[fields[1][0]] = track

    def _add_event(self, fields, sequence):
        uuid = (fields[11] or [sequence["track"]])[0]
        pid, tid, track_name = self.tracks[uuid]
        phase = PHASES[fields[9][0]]
        name = sequence["names"][fields[10][0]] if fields[10] else b"".join(fields[23]).decode()
        stack = sequence.setdefault(uuid, [])
        if phase == "B":
            stack.append(name)
        elif phase == "E" and stack:
            name = stack.pop()
        self.events.append({
            "ph": phase, "name": name, "ts": sequence["ns"] / 1000, "pid": pid, "tid": tid,
            "track": track_name, "cat": b"".join(fields[22]).decode(),
            "args": dict(map(_argument, fields[4])), "values": list(map(_real, fields[44])),
            "flows": fields[47], "ended_flows": fields[48],
        })


def perfetto(work, *arguments):
    return Trace(work.fprof("convert", "--to", "perfetto", *arguments, text=False).stdout)
