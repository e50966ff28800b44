"""UUIDs as 16 bytes, and as the text that `str(uuid.UUID)` gives."""

import binascii

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BYTES = 16
_RAW = pa.binary(_BYTES)
_DASHES = [8, 12, 16, 20]  # the hexadecimal digits before each
_CHARACTERS = 2 * _BYTES + len(_DASHES)
_BINARY_TYPES = (_RAW, pa.binary(), pa.large_binary(), pa.binary_view())
_SAMPLE_IDS = 64


def are_uuids(ids: pa.Array) -> bool:
    """Polars, Spark and older Parquet writers have only plain bytes for them, and those are never text."""
    if ids.type not in _BINARY_TYPES:
        return bool(ids.type == pa.uuid())
    values = ids.cast(pa.large_binary())
    if pc.min_max(pc.binary_length(values)).as_py() != {"min": _BYTES, "max": _BYTES}:
        return False
    try:
        sample = values.drop_null()[:_SAMPLE_IDS].cast(pa.large_string())
    except pa.ArrowInvalid:
        return True
    return bool(pc.any(pc.match_substring_regex(sample, "[[:cntrl:]]")).as_py())


def uuids_as_text(ids: pa.Array) -> pa.Array:
    raw = ids.storage if ids.type == pa.uuid() else ids.cast(pa.large_binary()).cast(_RAW)
    data = raw.buffers()[1].slice(raw.offset * _BYTES, len(raw) * _BYTES)
    digits = np.frombuffer(binascii.hexlify(data), np.uint8).reshape(-1, 2 * _BYTES)
    characters = np.ascontiguousarray(np.insert(digits, _DASHES, ord("-"), axis=1))
    present = raw.is_valid().buffers()[1]
    text = pa.Array.from_buffers(pa.binary(_CHARACTERS), len(raw), [present, pa.py_buffer(characters)])
    return text.cast(pa.large_binary()).view(pa.large_string())


def uuids_from_text(text: pa.Array) -> pa.Array:
    """Raises ValueError for other text."""
    digits = pc.replace_substring(text, "-", "").cast(pa.large_binary()).cast(pa.binary(2 * _BYTES))
    data = binascii.unhexlify(digits.buffers()[1].slice(0, len(digits) * 2 * _BYTES))
    return pa.Array.from_buffers(_RAW, len(digits), [None, pa.py_buffer(data)])
