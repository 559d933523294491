"""The least that makes a file of Nikon's or Leica's, since no open library writes them."""

import struct
from pathlib import Path

import numpy as np

ND2_MAGIC, ND2_END = 0x0ABECEDA, b"ND2 CHUNK MAP SIGNATURE 0000001!"
PLAIN = {bool: (1, "?"), int: (3, "I"), float: (6, "d")}


def _variant(name, value):
    label = f"{name}\0".encode("utf-16-le")
    if isinstance(value, dict):
        kind, body = 11, b"".join(_variant(*each) for each in value.items())
        body = struct.pack("<IQ", len(value), 14 + len(label) + len(body)) + body + bytes(8 * len(value))
    elif isinstance(value, str):
        kind, body = 8, f"{value}\0".encode("utf-16-le")
    else:
        kind, body = PLAIN[type(value)][0], struct.pack("<" + PLAIN[type(value)][1], value)
    return bytes([kind, len(label) // 2]) + label + body


def save_nd2(path, pixels, step=0.5, depth=2.0, colour=False, frames=None, seconds=None):
    """`pixels` are 16-bit positions, slices, rows, columns and channels, after any time points.

    Those were planned 3 s apart, and taken at `seconds`.
    """
    *times, positions, slices, height, width, channels = pixels.shape
    layers = pixels.reshape(-1, height, width, channels)[:frames]
    attributes = {"uiWidth": width, "uiHeight": height, "uiComp": channels, "uiSequenceCount": len(layers)}
    attributes |= {"uiWidthBytes": 2 * width * channels, "uiBpcInMemory": 16, "uiBpcSignificant": 16}
    plane = {"uiCompCount": 3 if colour else 1, "pFluorescentProbe": {"m_sName": ""}}
    planes = {f"a{index}": plane for index in range(1 if colour else channels)}
    picture = {"bCalibrated": bool(step), "dCalibration": float(step)}
    picture["sPicturePlanes"] = {"uiCount": len(planes), "sPlaneNew": planes}
    loops = {"eType": 4, "uLoopPars": {"uiCount": slices, "dZStep": depth}}
    points = {f"i{index}": {"dPosName": f"well {index}"} for index in range(positions)}
    loops = (
        {"eType": 2, "uLoopPars": {"Points": points}, "ppNextLevelEx": {"i0": loops}}
        if positions > 1
        else loops
    )
    for count in times:
        plan = {"uiCount": count, "dStart": 0.0, "dPeriod": 3000.0, "dDuration": 0.0}
        loops = {"eType": 1, "uLoopPars": plan, "ppNextLevelEx": {"i0": loops}}
    chunks = {
        b"ImageAttributesLV!": _variant("SLxImageAttributes", attributes),
        b"ImageMetadataSeqLV|0!": _variant("SLxPictureMetadata", picture),
        b"ImageMetadataLV!": _variant("SLxExperiment", loops),
    } | {b"ImageDataSeq|%d!" % index: bytes(8) + each.tobytes() for index, each in enumerate(layers)}
    if seconds:
        stamps = np.add.outer(seconds, np.arange(positions * slices) / 100)
        chunks[b"CustomData|AcqTimesCache!"] = (1000 * stamps).tobytes()

    def chunk(name, data):
        return struct.pack("<IIQ", ND2_MAGIC, len(name), len(data)) + name + data

    contents, index = chunk(b"ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0")), b""
    for name, data in chunks.items():
        index += name + struct.pack("<QQ", len(contents), len(data))
        contents += chunk(name.ljust(4072, b"\0"), data)
    index += ND2_END + struct.pack("<Q", len(contents))
    Path(path).write_bytes(contents + chunk(b"ND2 FILEMAP SIGNATURE NAME 0001!", index))
    return Path(path)


def save_lif(path, images, step=0.5, depth=2.0, codes=(1, 2, 3), seconds=()):
    """`images` are 16-bit slices, rows, columns and channels, after any time points 3 s apart, by name.

    `codes` are of columns, rows and slices: 1 is X, 2 Y, 3 Z and 10 tiles. `seconds` stamp each plane.
    """
    elements, blocks = "", b""
    for name, pixels in images.items():
        stored = np.ascontiguousarray(np.moveaxis(pixels, -1, -3))
        channels = "".join(
            f'<ChannelDescription DataType="0" ChannelTag="0" Resolution="16" Min="0" Max="65535" '
            f'NameOfMeasuredQuantity="" Unit="" LUTName="Gray" IsLUTInverted="0" '
            f'BytesInc="{index * stored.strides[-3]}" BitInc="0"/>'
            for index in range(stored.shape[-3])
        )
        dimensions = "".join(
            f'<DimensionDescription DimID="{code}" NumberOfElements="{stored.shape[axis]}" Origin="0" '
            f'Length="{(stored.shape[axis] - 1) * side / 1e6}" Unit="m" '
            f'BytesInc="{stored.strides[axis]}" BitInc="0"/>'
            for code, axis in zip((*codes, 4), (-1, -2, -4, -5)[: stored.ndim - 1], strict=False)
            for side in [{3: depth, 4: 3e6}.get(code, step)]
        )
        stamps = " ".join(f"{132 * 10**15 + round(each * 1e7):x}" for each in seconds)
        elements += (
            f'<Element Name="{name}"><Data><Image><ImageDescription><Channels>{channels}</Channels>'
            f"<Dimensions>{dimensions}</Dimensions></ImageDescription>"
            f"<TimeStampList>{stamps}</TimeStampList></Image></Data>"
            f'<Memory Size="{stored.nbytes}" MemoryBlockID="MemBlock_{name}"/><Children/></Element>'
        )
        label = f"MemBlock_{name}".encode("utf-16-le")
        head = struct.pack("<IIBQBI", 0x70, 14 + len(label), 0x2A, stored.nbytes, 0x2A, len(label) // 2)
        blocks += head + label + stored.tobytes()
    root = f'<Element Name="project"><Children>{elements}</Children></Element>'
    text = f'<LMSDataContainerHeader Version="2">{root}</LMSDataContainerHeader>'.encode("utf-16-le")
    Path(path).write_bytes(struct.pack("<IIBI", 0x70, 5 + len(text), 0x2A, len(text) // 2) + text + blocks)
    return Path(path)
